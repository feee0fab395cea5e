"""The picture on screen and its evidence, and the parts that work on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from csli.data.dataset import Annotation
from csli.engine.config import SourceChoice
from csli.io.cache import DiskCache
from csli.project.constraints import ModelClasses
from csli_gui.bridge import Bridge, Task
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.editor import Editor
from csli_gui.engines import Engine, Engines
from csli_gui.labels import Labels
from csli_gui.library import Library
from csli_gui.loading import Loaded, load, preview

if TYPE_CHECKING:
    from csli.engine.analysis import Analysis
    from csli.engine.pipeline import Pipeline


class Session(QObject):
    leaving = Signal()
    """The picture is about to go, so whatever is being drawn must be saved."""
    picture_changed = Signal()
    previewed = Signal(object)
    """A reduced `Backdrop` of a large picture that is still being read."""
    source_changed = Signal()
    engine_changed = Signal()
    analysis_changed = Signal()

    def __init__(self, parent: QObject, choice: SourceChoice) -> None:
        super().__init__(parent)
        self.bridge = Bridge(self)
        self.library = Library(self.bridge)
        # This comes first, so that nothing that hears of another project sees the old engine.
        self.library.changed.connect(self._drop_engine)
        self.editor = Editor(self.library)
        self.labels = Labels(self.bridge, self.library)
        self.editor.edited.connect(self.labels.resume)
        self.cache = DiskCache()
        self.choice = choice
        self.engines = Engines(self.editor, self.library)
        self.engine: Engine | None = None
        """The one at work on this picture. A newer one waits until the user can be disturbed."""
        self.index = 0
        self.picture: Loaded | None = None
        self.analysis: Analysis | None = None
        self.at_hand: dict[str, Loaded] = {}
        """Neighbouring pictures that are already read."""
        self.current_name = ""
        self._path: Path | None = None
        self._arrival: tuple[str, tuple[int, int]] | None = None
        self._adopts_classes = bool(choice.model or choice.proposals or choice.scorer)
        self.library.closing.connect(self.leaving)
        self.library.changed.connect(self._collection_changed)
        self.editor.classes_changed.connect(self._map_classes)

    @property
    def names(self) -> Sequence[str]:
        return self.library.collection.names if self.library.collection else ()

    @property
    def source(self) -> Pipeline | None:
        return self.engine.source if self.engine else None

    @property
    def model_classes(self) -> ModelClasses:
        return self.engine.classes if self.engine else {}

    @property
    def backdrop(self) -> Backdrop | None:
        return self.picture.backdrop if self.picture else None

    @property
    def truth(self) -> Annotation | None:
        return self.picture.truth if self.picture else None

    def inputs(self) -> Iterator[Path | None]:
        """The files that are being read from, which no output may replace."""
        choice = self.choice
        yield from (choice.model, choice.proposals, choice.noise, choice.names)
        if collection := self.library.collection:
            yield from (collection.project.path, *collection.files)
            worked = (name for name, state in self.library.states.items() if not state.is_untouched)
            yield from (collection.project.folder / name for name in worked)

    def _drop_engine(self) -> None:
        self.engine = None
        self.engines.leave_project()

    def _collection_changed(self) -> None:
        self.at_hand, self.picture = {}, None
        self.index = self._starting_place()
        self.engines.take_up_project()
        self._offer_classes()
        self.load()
        self.labels.resume()

    def _starting_place(self) -> int:
        """The picture that was on screen, or in another folder the first that is not done."""
        if self.library.path != self._path:
            self._path, self.current_name = self.library.path, ""
        if self.current_name in self.names:
            return self.names.index(self.current_name)
        # A data set that is opened for the first time shows its labels first.
        wanted = self.labels.is_pending
        return next(
            (n for n, name in enumerate(self.names) if self.library.is_done(name) == wanted), 0
        )

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.names) and index != self.index:
            self.leaving.emit()
            self.index = index
            self.load()

    def go_to_name(self, name: str, select: tuple[int, int] | None = None) -> None:
        """`select` is the row and column of an object to select on arrival."""
        if name in self.names:
            self._arrival = (name, select) if select else None
            self.go_to(self.names.index(name))
            self._select_on_arrival()

    def _select_on_arrival(self) -> None:
        if self._arrival and self._arrival[0] == self.editor.name and self.editor.sheet:
            item, self._arrival = self.editor.sheet.object_at(*self._arrival[1]), None
            self.editor.select([item.id] if item else [])

    def load(self) -> None:
        self.bridge.cancel("picture")
        name = self.current_name = self.names[self.index] if self.names else self.current_name
        ready = self.at_hand.get(name)
        self.at_hand = {self.picture.name: self.picture} if self.picture else {}
        self._show(None)
        if (collection := self.library.collection) is None:
            return

        def read(task: Task) -> None:
            if reduced := preview(collection, name):
                task.post(self.previewed.emit, reduced)
            task.check()
            task.post(self._show, load(collection, name))

        if ready and ready.is_current:
            self._show(ready)
        else:
            self.bridge.submit("picture", read)

    def _show(self, picture: Loaded | None) -> None:
        self.picture = picture
        self.editor.sheet = None
        self._set_analysis(None)
        self.engine = self.engines.for_picture(self.current_name)
        if picture:
            with self.editor.reporting():
                self.labels.adopt(picture.name, picture.truth, picture.content)
        self.picture_changed.emit()
        self.editor.show(picture.name if picture else "", picture.content if picture else None)
        self._select_on_arrival()
        self.analyse()

    def _set_analysis(self, analysis: Analysis | None) -> None:
        self.bridge.cancel("analysis")
        self.analysis = analysis
        self.analysis_changed.emit()

    def use_source(self, choice: SourceChoice, adopt_classes: bool = True) -> None:
        """The present source stays in use if the new one cannot be opened."""

        def open_source(task: Task) -> None:
            task.progress("Starting the engine", 0.0)
            source = choice.open(task.progress, self.cache)
            from csli.inference.warm_up import warm_up

            if choice.trainable:
                import csli.workflows.online_training  # noqa: F401  (too slow for the window's thread)
            warm_up(task.progress)
            task.post(self._source_opened, choice, source, adopt_classes)

        self.bridge.submit("source", open_source)

    def _source_opened(self, choice: SourceChoice, source: Pipeline, adopt_classes: bool) -> None:
        self.choice, self.engine = choice, None
        self._adopts_classes |= adopt_classes
        self._set_analysis(None)
        self.source_changed.emit()
        self.engines.use(choice, source, adopt_classes or choice.model is not None)
        self._offer_classes()
        self.catch_up()

    @property
    def is_behind(self) -> bool:
        """Whether a newer model is waiting to be used on this picture."""
        fast = self.engines.fast
        return bool(self.engine and fast and self.engine.learned is not fast.learned)

    def catch_up(self) -> None:
        self._use_engine(self.engines.for_picture(self.current_name))
        self.analyse()

    def _use_engine(self, engine: Engine | None) -> None:
        before, self.engine = self.engine, engine
        if before and (engine is None or engine.source.digest != before.source.digest):
            self._set_analysis(None)
            self.analyse()
        self.engine_changed.emit()

    def _offer_classes(self) -> None:
        """A new project starts with the model's classes; so does any, for a model asked for."""
        project, source = self.editor.project, self.engines.base or self.engines.opened
        if project and source and project.takes_changes:
            with self.editor.reporting():
                if project.classes.never_had_any:
                    project.start_with(source.categories)
                elif self._adopts_classes:
                    project.start_with(project.classes.never_seen(source.categories))
        self.editor.read_classes()

    def _map_classes(self) -> None:
        self.engines.renew()
        if engine := self.engine:
            self._use_engine(self.engines.build(engine.learned, engine.is_best))

    def analyse(self) -> None:
        """Start the engine, and gather this picture's evidence, if that is still to do."""
        source, picture = self.source, self.picture
        if picture is None or self.analysis or self.bridge.is_busy("analysis"):
            return
        if source is None:
            if self.engines.opened is None and not self.bridge.is_busy("source"):
                self.use_source(self.choice, adopt_classes=False)
            return

        def gather(task: Task) -> None:
            analysis = source.analyse(picture.path, task.progress, picture.backdrop.pixels)
            task.post(self._set_analysis, analysis)

        self.bridge.submit("analysis", gather)

    def close(self) -> None:
        self.bridge.shutdown()
        for timer in self.findChildren(QTimer):
            timer.stop()
        self.library.collection = None
        self.library.release()
