"""SAM for the click tool, prepared ahead for the picture and for the part of it in view."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from csli.editing import clicks
from csli.editing.clicks import Choices, Outliner, Prompt
from csli.editing.close_up import CloseUp, whole, window_for
from csli.masks import Mask, Window
from csli_gui.bridge import Task
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.loading import Loaded
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.analysis import Source
    from csli.networks.sam import Sam

Answer = Callable[[Mask | None, bool], None]
"""Takes a full-size mask, and whether it is the last word."""


class Outlining(QObject):
    improved = Signal()
    """A better way to answer has become ready."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._sam: Sam | None = None
        self._rough: tuple[Backdrop, Outliner] | None = None
        self.whole: Outliner | None = None
        self.zoomed: Outliner | None = None
        self._wanted: Window | None = None
        self._preparing: Window | None = None
        session.picture_changed.connect(self._forget)
        session.analysis_changed.connect(self._prepare_unasked)

    def _forget(self) -> None:
        self._session.bridge.cancel("embed", "click")
        self._rough = self.whole = self.zoomed = self._wanted = self._preparing = None

    def _prepare_unasked(self) -> None:
        if self._session.analysis:
            self.improved.emit()
            # Someone who fuses their own masks fetches no network until they take the click tool.
            if self._session.choice.proposals is None:
                self._prepare()

    def look_at(self, visible: Window) -> None:
        if backdrop := self._session.backdrop:
            self._wanted = window_for(backdrop.shape, visible, clicks.SIDE)
            self._prepare()

    def _prepare(self) -> None:
        picture, bridge = self._session.picture, self._session.bridge
        if picture is None:
            return
        if self._sam is None:
            if not bridge.is_busy("sam"):
                bridge.submit("sam", self._open_sam)
            return
        window = self._wanted or whole(picture.backdrop.shape)
        ready = [outliner.close_up.window for outliner in (self.whole, self.zoomed) if outliner]
        if window not in ready and (window != self._preparing or not bridge.is_busy("embed")):
            self._preparing = window
            bridge.submit(
                "embed", lambda task: task.post(self._ready, self._outliner(picture, window, task))
            )

    def _open_sam(self, task: Task) -> None:
        from csli.networks.sam import Sam

        task.post(
            self._opened, Sam(clicks.SIDE, self._session.choice.weights, task.progress, ahead=True)
        )

    def _opened(self, sam: Sam) -> None:
        self._sam = sam
        self._prepare()

    def prepare_ahead(self, picture: Loaded, task: Task) -> None:
        """On a worker: put a picture's embedding in the cache."""
        if self._sam:
            self._outliner(picture, whole(picture.backdrop.shape), task)

    def _outliner(self, picture: Loaded, window: Window, task: Task) -> Outliner:
        from csli.pipeline import embed

        assert self._sam is not None
        close_up = CloseUp(picture.backdrop.pixels, window, clicks.SIDE)
        task.check()
        is_whole = window == whole(picture.backdrop.shape)
        return Outliner(
            self._sam,
            close_up,
            embed(self._sam, close_up.small, self._session.cache if is_whole else None),
        )

    def _rough_outliner(self, source: Source | None, backdrop: Backdrop) -> Outliner | None:
        """On a worker: the engine's own, smaller SAM, whose embedding is in the cache already."""
        if source is None or self._session.choice.proposals:
            return None
        from csli.pipeline import Pipeline, embed
        from csli.survey import WORKING_SIDE

        if not isinstance(source, Pipeline):
            return None
        rough = self._rough
        if rough is None or rough[0] is not backdrop:
            close_up = CloseUp(backdrop.pixels, whole(backdrop.shape), WORKING_SIDE)
            embedding = embed(source.sam, close_up.small, self._session.cache)
            rough = self._rough = backdrop, Outliner(source.sam, close_up, embedding)
        return rough[1]

    def _ready(self, outliner: Outliner) -> None:
        if outliner.close_up.window == whole(outliner.close_up.picture_shape):
            self.whole = outliner
        else:
            self.zoomed = outliner
        self.improved.emit()

    @property
    def is_ready(self) -> bool:
        """Whether SAM is prepared for what is in view."""
        return any(
            o and self._wanted in (None, o.close_up.window) for o in (self.whole, self.zoomed)
        )

    def ask(self, prompt: Prompt, cycle: int, sharp: bool, answer: Answer) -> None:
        """Answer from the best that is ready. `cycle` steps on from the likeliest choice."""
        analysis, backdrop = self._session.analysis, self._session.backdrop
        if backdrop is None:
            return
        evidence, is_final, outliner = (
            analysis.evidence if analysis else None,
            self.is_ready,
            self.whole,
        )
        is_zoomed = self._wanted not in (None, whole(backdrop.shape))
        if is_zoomed and self.zoomed and self.zoomed.close_up.holds(prompt.points):
            outliner = self.zoomed

        source = self._session.source

        def pick(choices: Choices | None) -> Mask | None:
            return choices.masks[(choices.best + cycle) % len(choices.masks)] if choices else None

        def job(task: Task) -> None:
            best = outliner or self._rough_outliner(source, backdrop)
            if best is None:
                mask = (
                    pick(clicks.from_proposals(evidence, prompt, backdrop.shape))
                    if evidence
                    else None
                )
                task.post(answer, mask and mask.resized(backdrop.shape), False)
                return
            mask, close_up = pick(best.outline(prompt, evidence)), best.close_up
            needs_edges = sharp and mask is not None and close_up.is_reduced
            task.post(answer, mask and close_up.enlarged(mask, False), is_final and not needs_edges)
            if needs_edges and mask:
                task.check()
                task.post(answer, close_up.enlarged(mask, True), is_final)

        self._session.bridge.submit("click", job)
