"""What is open, what the user has said about it, and the engine's jobs that follow from that."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from csli.dataset import Annotation
from csli.inference.settings import Constraints, Settings
from csli.pictures import read_picture
from csli.sources import SourceChoice
from csli_gui.bridge import Bridge, Task
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.collection import Entry, demo_entries, entries_in
from csli_gui.playback import Playback, Reel

if TYPE_CHECKING:
    from csli.analysis import Analysis, Source
    from csli.debugging.frames import Frame
    from csli.inference.terms import Term


class Session(QObject):
    entries_changed = Signal()
    picture_changed = Signal()
    source_changed = Signal()
    experiment_changed = Signal()
    """The constraints, the settings or the pinned run changed."""

    def __init__(self, parent: QObject, choice: SourceChoice, terms: Sequence[Term]) -> None:
        super().__init__(parent)
        self.bridge = Bridge(self)
        self.playback = Playback(self.bridge)
        self.choice = choice
        self.source: Source | None = None
        self.title = ""
        self.entries: Sequence[Entry] = []
        self.index = 0
        self.backdrop: Backdrop | None = None
        self.truth: Annotation | None = None
        self.analysis: Analysis | None = None
        self.settings = Settings()
        self.terms = dict.fromkeys(range(len(terms)), True)
        """Whether each of `offered_terms` is in use."""
        self.offered_terms = tuple(terms)
        self.true_overlaps = False
        self.pinned: Reel | None = None
        self.constraints = Constraints()
        self._counts: dict[Path, dict[str, int]] = {}

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.index] if self.entries else None

    def open(self, path: Path) -> None:
        self._open(path.resolve().name, lambda: entries_in(path))

    def open_demo(self) -> None:
        self._open("Demo", demo_entries)

    def _open(self, title: str, find: Callable[[], Sequence[Entry]]) -> None:
        self.bridge.submit("folder", lambda task: task.post(self._opened, title, find()))

    def _opened(self, title: str, entries: Sequence[Entry]) -> None:
        self.title, self.entries, self.index = title, entries, 0
        self.entries_changed.emit()
        self._load()

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.entries) and index != self.index:
            self.index = index
            self._load()

    def _load(self) -> None:
        entry = self.entries[self.index]
        self.backdrop = self.truth = None
        self._forget_analysis()
        self.picture_changed.emit()

        def read(task: Task) -> None:
            pixels = read_picture(entry.path)
            task.post(
                self._loaded, Backdrop(pixels), entry.truth and entry.truth.annotation_of(pixels)
            )

        self.bridge.submit("picture", read)

    def _forget_analysis(self) -> None:
        self.bridge.cancel("analysis")
        self.analysis = self.pinned = None
        self.constraints = Constraints(self._counts.get(self.entry.path, {}) if self.entry else {})
        self.playback.clear()
        self.experiment_changed.emit()

    def _loaded(self, backdrop: Backdrop, truth: Annotation | None) -> None:
        self.backdrop, self.truth = backdrop, truth
        self.picture_changed.emit()
        self.rerun()

    def use_source(self, choice: SourceChoice) -> None:
        """The present source stays in use if the new one cannot be opened."""

        def open_source(task: Task) -> None:
            task.progress("Starting the engine", 0.0)
            source = choice.open(task.progress)
            from csli.inference.warm_up import warm_up

            warm_up(task.progress)
            task.post(self._source_opened, choice, source)

        self.bridge.submit("source", open_source)

    def _source_opened(self, choice: SourceChoice, source: Source) -> None:
        self.choice, self.source, self._counts = choice, source, {}
        self._forget_analysis()
        self.source_changed.emit()
        self.rerun()

    def rerun(self, paused: bool = False) -> None:
        """Do whatever is still to do for this picture, ending with inference."""
        source, entry, backdrop = self.source, self.entry, self.backdrop
        if entry is None or backdrop is None:
            return
        if source is None:
            if not self.bridge.is_busy("source"):
                self.use_source(self.choice)
        elif self.analysis:
            self._infer(self.analysis, paused)
        elif not self.bridge.is_busy("analysis"):

            def analyse(task: Task) -> None:
                task.post(
                    self._analysed, source.analyse(entry.path, task.progress, backdrop.pixels)
                )

            self.bridge.submit("analysis", analyse)

    def _analysed(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.rerun()

    def _infer(self, analysis: Analysis, paused: bool) -> None:
        from csli.debugging.frames import frames

        constraints, settings, truth = self.constraints, self.settings, self.truth
        terms = [term for number, term in enumerate(self.offered_terms) if self.terms[number]]
        fed = truth if self.true_overlaps else None

        def compute(task: Task) -> Iterator[Frame]:
            chosen = analysis.with_true_overlaps(fed) if fed else analysis
            return frames(chosen.steps(constraints, settings, terms, task.progress), truth)

        self.playback.start(compute, lambda frame: analysis.objects(frame.step), paused)

    def cancel(self) -> None:
        self.bridge.cancel("source", "analysis")
        self.playback.stop()
        self.playback.changed.emit()

    def close(self) -> None:
        self.playback.stop()
        self.bridge.shutdown()

    def set_count(self, name: str, count: int | None) -> None:
        """None leaves the count to inference."""
        counts = {**self.constraints.counts, name: count}
        fixed = {key: value for key, value in counts.items() if value is not None}
        if self.entry:
            self._counts[self.entry.path] = fixed
        self.constrain(replace(self.constraints, counts=fixed))

    def constrain(self, constraints: Constraints) -> None:
        self.constraints = constraints
        self._experiment()

    def set_settings(self, settings: Settings) -> None:
        self.settings = settings
        self._experiment()

    def use_term(self, number: int, used: bool) -> None:
        self.terms[number] = used
        self._experiment()

    def feed_true_overlaps(self, feed: bool) -> None:
        self.true_overlaps = feed
        self._experiment()

    def pin(self, pinned: bool) -> None:
        reel = self.playback.reel
        self.pinned = reel if pinned and reel.run.is_finished else None
        self.experiment_changed.emit()

    def _experiment(self) -> None:
        self.rerun()
        self.experiment_changed.emit()
