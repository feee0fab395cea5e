"""The middle of the window: the canvas showing the chosen stage, and its legend."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from csli.trace.tables import Spot, spot_at
from csli.utils.text import counted
from csli_gui import stages
from csli_gui.canvas.canvas import Canvas, Pointed
from csli_gui.canvas.layers import Layer
from csli_gui.canvas.pane import Pane
from csli_gui.focus import Focus, Stage
from csli_gui.laboratory import Laboratory
from csli_gui.panels.legend import LegendBar
from csli_gui.regions.bar import RegionBar
from csli_gui.regions.stage import RegionStage
from csli_gui.regions.work import RegionWork
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView

if TYPE_CHECKING:
    from csli.trace.frames import Frame

_LISTED = 6


class StageView(QWidget):
    redrawn = Signal()

    def __init__(
        self, session: Session, laboratory: Laboratory, focus: Focus, regions: RegionWork
    ) -> None:
        super().__init__()
        self._editor, self._laboratory, self._focus = session.editor, laboratory, focus
        self._playback = laboratory.playback
        self.canvas, self.legend = Canvas(), LegendBar()
        self.sheet = SheetView(session.editor, self.canvas)
        self.regions, self.region_bar = RegionStage(regions, focus), RegionBar(regions, focus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self.legend)
        layout.addWidget(self.region_bar)
        self._pointed: Pointed | None = None
        self._drew_sheet = False
        session.picture_changed.connect(lambda: setattr(self, "_pointed", None))
        session.picture_changed.connect(lambda: self.canvas.set_backdrop(session.backdrop))
        for signal in (
            session.editor.changed,
            self.sheet.changed,
            laboratory.changed,
            focus.changed,
        ):
            signal.connect(self._redraw)
        self._playback.changed.connect(self._follow_run)
        self.regions.steps.changed.connect(self._follow_regions)
        focus.hover_changed.connect(self._highlight)
        self.canvas.hovered.connect(self._hover)
        self.canvas.clicked.connect(self._click)
        self.canvas.double_clicked.connect(self._enlarge)

    @property
    def shows_sheet(self) -> bool:
        """The Result stage shows the project's objects, unless the run is being looked into."""
        playback, laboratory = self._playback, self._laboratory
        is_stepping = playback.frame and not playback.is_at_end and playback.mode != "running"
        looks_into_run = playback.frame and (
            is_stepping or laboratory.is_experiment or laboratory.pinned
        )
        return self._focus.stage is Stage.RESULT and bool(self._focus.tool or not looks_into_run)

    def _follow_run(self) -> None:
        if not (self._drew_sheet and self.shows_sheet) and self._focus.stage is not Stage.REGIONS:
            self._redraw()

    def _follow_regions(self) -> None:
        if self._focus.stage is Stage.REGIONS:
            self._redraw()

    def _redraw(self) -> None:
        playback, pinned, focus = self._playback, self._laboratory.pinned, self._focus
        panes, legend, self._drew_sheet = [Pane()], stages.Legend(), self.shows_sheet
        if focus.masks_hidden:
            legend = stages.Legend("Masks are hidden (V).")
        elif self.shows_sheet:
            if sheet := self._editor.sheet:
                panes, legend = [self.sheet.pane(sheet)], stages.Legend(self._advice())
        elif focus.stage is Stage.REGIONS:
            panes, legend = self.regions.draw()
        elif playback.frame and pinned:
            panes, legend = stages.compared(pinned, playback.reel, playback.index, focus)
        elif playback.frame:
            panes, legend = stages.draw(playback.reel, playback.index, focus)
            if focus.stage is Stage.RESULT and playback.is_at_end:
                legend = stages.Legend(
                    "An experiment. The project gets these objects only by Apply."
                )
        self.canvas.set_panes(panes)
        self.legend.show_legend(legend)
        self._highlight()
        self.redrawn.emit()

    def _advice(self) -> str:
        editor, tool = self._editor, self.canvas.tool
        if tool is None:
            return (
                "Dashed objects are proposed. Click one to see why; Enter accepts, Delete removes."
            )
        target = editor.target(tool.starts_new)
        if not tool.paints or (target is None and not editor.paint_ignored):
            return tool.hint
        if editor.paint_ignored or target is None:
            return f"Ignore region.  {tool.hint}"
        name = editor.classes[target.class_id].name
        return f"{'Selected' if target.mask.area else 'New'} {name}.  {tool.hint}"

    def _spot(self, frame: Frame, pointed: Pointed) -> Spot:
        return spot_at(frame.step, self.canvas.viewport.shape, pointed.row, pointed.column)

    def _object_at(self, pointed: Pointed | None) -> int | None:
        frame, sheet = self._playback.frame, self._editor.sheet
        if self.shows_sheet:
            item = sheet.object_at(pointed.row, pointed.column) if sheet and pointed else None
            return item.id if item else None
        if frame is None or pointed is None or self._focus.stage is Stage.REGIONS:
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
        frame, focus, pointed = self._playback.frame, self._focus, self._pointed
        layers: list[Layer] = []
        note = ""
        if self.canvas.tool:
            return
        item = self._editor.sheet.get(focus.hovered_object) if self._editor.sheet else None
        if item and self.shows_sheet and not focus.masks_hidden:
            layers.append(stages.outlined([item.mask], ["#ffffff"], 0.12))
        if focus.stage is Stage.REGIONS:
            if pointed and not focus.masks_hidden:
                layers, note = self.regions.point_at(pointed)
        elif frame and not focus.masks_hidden:
            scene, cells = frame.step.scene, None
            places = [n for n, s in enumerate(frame.step.objects) if s.id == focus.hovered_object]
            if pointed and focus.stage in (Stage.SUPERPIXELS, Stage.THETA):
                spot = self._spot(frame, pointed)
                cells, note = np.arange(len(frame.owners)) == spot.superpixel, self._describe(spot)
            elif places and not self._laboratory.pinned:
                cells = frame.owners == places[0]
            if cells is not None:
                layers.append(stages.lit(scene.partition.labels, cells))
            if focus.hovered_proposal in range(len(scene.evidence.proposals)):
                mask = scene.evidence.proposals[focus.hovered_proposal or 0].mask
                layers.append(stages.outlined([mask], ["#ffffff"], 0.2))
        self.canvas.set_highlight(layers, note)

    def _describe(self, spot: Spot) -> str:
        run = self._playback.reel.run
        shares = [f"{run.name(state)}: {share:.2f}" for state, share in spot.shares]
        numbers = [f"#{number}" for number in spot.proposals]
        return "\n".join(
            [
                f"Superpixel {spot.superpixel}: {counted(spot.pixels, 'pixel')}",
                f"θ   {_shortened(shares, ',   ')}" if shares else "No object in this step",
                f"In {counted(len(numbers), 'proposal')}   {_shortened(numbers, ' ')}",
            ]
        )

    def _click(self, pointed: Pointed | None, extends: bool) -> None:
        if self.shows_sheet:
            key, kept = self._object_at(pointed), self._editor.selection if extends else []
            self._editor.select(
                [n for n in kept if n != key] + ([key] if key and key not in kept else [])
            )
            self._focus.set(
                object=None, proposal=None, spot=pointed and (pointed.row, pointed.column)
            )
        elif pointed is None or self._focus.stage is Stage.REGIONS:
            self._focus.clear()
        elif self._focus.stage is Stage.PROPOSALS and pointed.pane.key is not None:
            self._focus.set(proposal=pointed.pane.key)
        else:
            spot = (pointed.row, pointed.column)
            self._focus.set(object=self._object_at(pointed), proposal=None, spot=spot)

    def _enlarge(self, pointed: Pointed | None) -> None:
        if pointed and self._focus.stage.has_panes:
            if self._focus.stage is Stage.REGIONS and pointed.pane.key is not None:
                self.regions.enlarged = pointed.pane.key
            self._focus.toggle_side_by_side()


def _shortened(items: list[str], separator: str) -> str:
    return separator.join(items[:_LISTED] + ["…"] * (len(items) > _LISTED))
