"""The middle of the window: the canvas showing the chosen stage, and its legend."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QVBoxLayout, QWidget

from csli.debugging.readings import Spot, spot_at
from csli.wording import counted
from csli_gui import stages
from csli_gui.canvas.canvas import Canvas, Pointed
from csli_gui.canvas.layers import LabelLayer, Layer
from csli_gui.canvas.pane import Pane
from csli_gui.colours import WHITE, packed
from csli_gui.focus import Focus, Stage
from csli_gui.panels.legend import LegendBar
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.debugging.frames import Frame

_LISTED = 6
_FILL, _EDGE = (packed(np.array([0 * WHITE, WHITE]), np.array([0, share])) for share in (0.12, 1))


class StageView(QWidget):
    def __init__(self, session: Session, focus: Focus) -> None:
        super().__init__()
        self._session, self._focus = session, focus
        self.canvas, self.legend = Canvas(), LegendBar()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self.legend)
        self._pointed: Pointed | None = None
        session.picture_changed.connect(lambda: self.canvas.set_backdrop(session.backdrop))
        for signal in (session.playback.changed, session.experiment_changed, focus.changed):
            signal.connect(self._redraw)
        focus.hover_changed.connect(self._highlight)
        self.canvas.hovered.connect(self._hover)
        self.canvas.clicked.connect(self._click)
        self.canvas.double_clicked.connect(self._enlarge)

    def _redraw(self) -> None:
        playback, pinned, focus = self._session.playback, self._session.pinned, self._focus
        if playback.frame is None or focus.masks_hidden:
            panes, legend = [Pane()], stages.Legend("Masks are hidden (V)." * focus.masks_hidden)
        elif pinned:
            panes, legend = stages.compared(pinned, playback.reel, playback.index, focus)
        else:
            panes, legend = stages.draw(playback.reel, playback.index, focus)
        self.canvas.set_panes(panes)
        self.legend.show_legend(legend)
        self._highlight()

    def _spot(self, frame: Frame, pointed: Pointed) -> Spot:
        return spot_at(frame.step, self.canvas.viewport.shape, pointed.row, pointed.column)

    def _object_at(self, pointed: Pointed | None) -> int | None:
        frame = self._session.playback.frame
        if frame is None or pointed is None:
            return None
        if self._focus.stage is Stage.THETA:
            return pointed.pane.key
        place = frame.owners[self._spot(frame, pointed).superpixel]
        return frame.step.objects[place].id if place >= 0 else None

    def _hover(self, pointed: Pointed | None) -> None:
        self._pointed = pointed
        if self._focus.stage is Stage.PROPOSALS:
            self._focus.hover(proposal=pointed.pane.key if pointed else None)
        else:
            self._focus.hover(object=self._object_at(pointed))
        self._highlight()

    def _highlight(self) -> None:
        frame, focus, pointed = self._session.playback.frame, self._focus, self._pointed
        layers: list[Layer] = []
        note = ""
        if frame and not focus.masks_hidden:
            scene, cells = frame.step.scene, None
            places = [n for n, s in enumerate(frame.step.objects) if s.id == focus.hovered_object]
            if pointed and focus.stage in (Stage.SUPERPIXELS, Stage.THETA):
                spot = self._spot(frame, pointed)
                cells, note = np.arange(len(frame.owners)) == spot.superpixel, self._describe(spot)
            elif places and not self._session.pinned:
                cells = frame.owners == places[0]
            if cells is not None:
                layers.append(
                    LabelLayer(scene.partition.labels, _FILL, _EDGE, cells.astype(np.uint8))
                )
            if focus.hovered_proposal in range(len(scene.evidence.proposals)):
                mask = scene.evidence.proposals[focus.hovered_proposal or 0].mask
                layers.append(stages.outlined([mask], ["#ffffff"], 0.2))
        self.canvas.set_highlight(layers, note)

    def _describe(self, spot: Spot) -> str:
        run = self._session.playback.reel.run
        shares = [f"{run.name(state)}: {share:.2f}" for state, share in spot.shares]
        numbers = [f"#{number}" for number in spot.proposals]
        return "\n".join(
            [
                f"Superpixel {spot.superpixel}: {counted(spot.pixels, 'pixel')}",
                f"θ   {_shortened(shares, ',   ')}" if shares else "No object in this step",
                f"In {counted(len(numbers), 'proposal')}   {_shortened(numbers, ' ')}",
            ]
        )

    def _click(self, pointed: Pointed | None) -> None:
        if pointed is None:
            self._focus.clear()
        elif self._focus.stage is Stage.PROPOSALS and pointed.pane.key is not None:
            self._focus.set(proposal=pointed.pane.key)
        else:
            spot = (pointed.row, pointed.column)
            self._focus.set(object=self._object_at(pointed), proposal=None, spot=spot)

    def _enlarge(self, pointed: Pointed | None) -> None:
        if pointed and self._focus.stage in (Stage.THETA, Stage.PROPOSALS):
            self._focus.toggle_side_by_side()


def _shortened(items: list[str], separator: str) -> str:
    return separator.join(items[:_LISTED] + ["…"] * (len(items) > _LISTED))
