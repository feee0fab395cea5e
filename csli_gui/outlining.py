"""The click tool's SAM or graph cuts, prepared ahead for the picture and for the part in view."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Signal

from csli.data.crop import Crop, whole, window_for
from csli.data.masks import Mask, Window
from csli.sources.interactive import sam as clicks
from csli.sources.interactive.sam import Choices, Outliner, Prompt
from csli_gui.bridge import Task
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.loading import Loaded
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.engine.pipeline import Pipeline
    from csli.networks.sam import Sam
    from csli.sources.cpmc.proposer import Cpmc
    from csli.sources.interactive.graph_cuts import Cutter

Answer = Callable[[Mask | None, bool], None]
"""Takes a full-size mask, and whether it is the last word."""


class Outlining(QObject):
    improved = Signal()
    """A better way to answer has become ready."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._means: Sam | Cpmc | None = None
        self._cuts = False
        self._rough: tuple[Backdrop, Outliner] | None = None
        self.whole: Outliner | Cutter | None = None
        self.zoomed: Outliner | Cutter | None = None
        self._wanted: Window | None = None
        self._preparing: Window | None = None
        session.picture_changed.connect(self._forget)
        session.analysis_changed.connect(self._prepare_unasked)
        session.source_changed.connect(self._follow_source)
        self._follow_source()

    def _follow_source(self) -> None:
        """With a model that needs no network, the click tool fetches none either."""
        choice = self._session.choice
        if self._cuts != (cuts := choice.own_proposer == "cpmc" and not choice.needs_networks):
            self._session.bridge.cancel("sam")
            self._means, self._cuts = None, cuts
            self._forget()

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
        if (means := self._means) is None:
            if not bridge.is_busy("sam"):
                bridge.submit("sam", self._open_cpmc if self._cuts else self._open_sam)
            return
        window = self._wanted or whole(picture.backdrop.shape)
        ready = [outliner.crop.window for outliner in (self.whole, self.zoomed) if outliner]
        if window not in ready and (window != self._preparing or not bridge.is_busy("embed")):
            self._preparing = window
            bridge.submit(
                "embed",
                lambda task: task.post(self._ready, self._outliner(means, picture, window, task)),
            )

    def _open_sam(self, task: Task) -> None:
        from csli.networks.sam import Sam

        task.post(
            self._opened, Sam(clicks.SIDE, self._session.choice.weights, task.progress, ahead=True)
        )

    def _open_cpmc(self, task: Task) -> None:
        from csli.sources.cpmc.model import PaperModel

        task.post(self._opened, PaperModel.load().cpmc)

    def _opened(self, means: Sam | Cpmc) -> None:
        self._means = means
        self._prepare()

    def prepare_ahead(self, picture: Loaded, task: Task) -> None:
        """On a worker: put a picture's embedding in the cache."""
        if (means := self._means) and not self._cuts:
            self._outliner(means, picture, whole(picture.backdrop.shape), task)

    def _outliner(
        self, means: Sam | Cpmc, picture: Loaded, window: Window, task: Task
    ) -> Outliner | Cutter:
        # Neither kind's imports are paid for by those who use the other.
        if not hasattr(means, "embed"):
            from csli.sources.cpmc.proposer import SIDE
            from csli.sources.interactive.graph_cuts import Cutter

            return Cutter(means, Crop(picture.backdrop.pixels, window, SIDE))
        from csli.sources.feature_cache import embed

        sam, crop = cast("Sam", means), Crop(picture.backdrop.pixels, window, clicks.SIDE)
        task.check()
        cache = self._session.cache if window == whole(picture.backdrop.shape) else None
        return Outliner(sam, crop, embed(sam, crop.small, cache))

    def _rough_outliner(self, source: Pipeline | None, backdrop: Backdrop) -> Outliner | None:
        """On a worker: the engine's own, smaller SAM, whose embedding is in the cache already."""
        if source is None or not self._session.choice.trainable:
            return None
        from csli.engine.pipeline import Pipeline
        from csli.sources.feature_cache import WORKING_SIDE, embed

        if not isinstance(source, Pipeline):
            return None
        rough = self._rough
        if rough is None or rough[0] is not backdrop:
            crop = Crop(backdrop.pixels, whole(backdrop.shape), WORKING_SIDE)
            embedding = embed(source.networks.load()[1], crop.small, self._session.cache)
            rough = self._rough = backdrop, Outliner(source.networks.load()[1], crop, embedding)
        return rough[1]

    def _ready(self, outliner: Outliner | Cutter) -> None:
        if outliner.crop.window == whole(outliner.crop.picture_shape):
            self.whole = outliner
        else:
            self.zoomed = outliner
        self.improved.emit()

    @property
    def is_ready(self) -> bool:
        """Whether the best outliner is prepared for what is in view."""
        return any(o and self._wanted in (None, o.crop.window) for o in (self.whole, self.zoomed))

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
        if is_zoomed and self.zoomed and self.zoomed.crop.holds(prompt.points):
            outliner = self.zoomed

        source = self._session.source

        def pick(choices: Choices | None) -> Mask | None:
            return choices.pick(cycle) if choices else None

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
            mask, crop = pick(best.outline(prompt, evidence)), best.crop
            needs_edges = sharp and mask is not None and crop.is_reduced
            task.post(answer, mask and crop.enlarged(mask, False), is_final and not needs_edges)
            if needs_edges and mask:
                task.check()
                task.post(answer, crop.enlarged(mask, True), is_final)

        self._session.bridge.submit("click", job)
