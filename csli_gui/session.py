"""The picture on screen and its evidence, and the parts that work on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from csli.cache import DiskCache
from csli.dataset import Annotation
from csli.editing.steering import ModelClasses, basis_of
from csli.sources import SourceChoice
from csli_gui.bridge import Bridge, Task
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.editor import Editor
from csli_gui.library import Library
from csli_gui.loading import Loaded, load

if TYPE_CHECKING:
    from csli.analysis import Analysis, Source


class Session(QObject):
    leaving = Signal()
    """The picture is about to go, so whatever is being drawn must be saved."""
    picture_changed = Signal()
    source_changed = Signal()
    analysis_changed = Signal()

    def __init__(self, parent: QObject, choice: SourceChoice) -> None:
        super().__init__(parent)
        self.bridge = Bridge(self)
        self.library = Library(self.bridge)
        self.editor = Editor(self.library)
        self.cache = DiskCache()
        self.choice = choice
        self.source: Source | None = None
        self.model_classes: ModelClasses = {}
        self.basis = ""
        """Stands for the source and the classes that it is asked for."""
        self.index = 0
        self.picture: Loaded | None = None
        self.analysis: Analysis | None = None
        self.at_hand: dict[str, Loaded] = {}
        """Neighbouring pictures that are already read."""
        self._last_name = ""
        self._adopts_classes = choice.model is not None or choice.proposals is not None
        self.library.closing.connect(self.leaving)
        self.library.changed.connect(self._collection_changed)
        self.editor.classes_changed.connect(self._map_classes)

    @property
    def names(self) -> Sequence[str]:
        return self.library.collection.names if self.library.collection else ()

    @property
    def backdrop(self) -> Backdrop | None:
        return self.picture.backdrop if self.picture else None

    @property
    def truth(self) -> Annotation | None:
        return self.picture.truth if self.picture else None

    def _collection_changed(self) -> None:
        self.at_hand, self.picture = {}, None
        self.index = self.names.index(self._last_name) if self._last_name in self.names else 0
        self._offer_classes()
        self._load()

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.names) and index != self.index:
            self.leaving.emit()
            self.index = index
            self._load()

    def _load(self) -> None:
        self.bridge.cancel("picture")
        if self.picture and self.names:
            self.at_hand[self.picture.name] = self.picture
        near = self.names[max(self.index - 1, 0) : self.index + 2]
        self.at_hand = {name: self.at_hand[name] for name in near if name in self.at_hand}
        self._show(None)
        if collection := self.library.collection:
            name = self._last_name = collection.names[self.index]
            if (ready := self.at_hand.get(name)) and ready.is_current:
                self._show(ready)
            else:
                self.bridge.submit(
                    "picture", lambda task: task.post(self._show, load(collection, name))
                )

    def _show(self, picture: Loaded | None) -> None:
        self.picture = picture
        self.editor.sheet = None
        self._set_analysis(None)
        self.picture_changed.emit()
        self.editor.show(picture.name if picture else "", picture.content if picture else None)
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

            warm_up(task.progress)
            task.post(self._source_opened, choice, source, adopt_classes)

        self.bridge.submit("source", open_source)

    def _source_opened(self, choice: SourceChoice, source: Source, adopt_classes: bool) -> None:
        self.choice, self.source = choice, source
        self._adopts_classes |= adopt_classes
        self._set_analysis(None)
        self.source_changed.emit()
        self._offer_classes()
        self.analyse()

    def _offer_classes(self) -> None:
        """A new project starts with the model's classes; so does any, for a model asked for."""
        project, source = self.editor.project, self.source
        if project and source and not project.database.read_only:
            with self.editor.reporting():
                if project.classes.never_had_any:
                    project.start_with(source.categories)
                elif self._adopts_classes:
                    project.start_with(project.classes.never_seen(source.categories))
        self.editor.read_classes()

    def _map_classes(self) -> None:
        project, source = self.editor.project, self.source
        self.model_classes = (
            project.classes.of_model(source.categories) if project and source else {}
        )
        self.basis = basis_of(source.digest if source else "", self.model_classes)

    def analyse(self) -> None:
        """Start the engine, and gather this picture's evidence, if that is still to do."""
        source, picture = self.source, self.picture
        if picture is None or self.analysis or self.bridge.is_busy("analysis"):
            return
        if source is None:
            if not self.bridge.is_busy("source"):
                self.use_source(self.choice, adopt_classes=False)
            return

        def gather(task: Task) -> None:
            analysis = source.analyse(picture.path, task.progress, picture.backdrop.pixels)
            task.post(self._set_analysis, analysis)

        self.bridge.submit("analysis", gather)

    def close(self) -> None:
        self.bridge.shutdown()
        self.library.collection = None
        self.library.release()
