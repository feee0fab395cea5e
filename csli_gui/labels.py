"""The labels of an opened data set become the project's: each when it is shown, then the rest."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from csli.data.dataset import Annotation, Sample
from csli.project.as_dataset import LABELS_PENDING
from csli.project.identity import Content
from csli.project.project import Project
from csli.project.sheet import State
from csli.utils.errors import skipping_failure
from csli.workflows.merge import import_picture
from csli_gui.bridge import Bridge, Task
from csli_gui.library import Library

LANE = "labels"
_BATCH_OBJECTS = 200

Read = tuple[str, Sample, Annotation, Content]


class Labels(QObject):
    """Looking at a data set costs nothing. Its project gets the rest once it has a file."""

    finished = Signal(object)
    """The messages for the pictures that were left out."""

    def __init__(self, bridge: Bridge, library: Library) -> None:
        super().__init__(library)
        self._bridge, self._library = bridge, library
        self._waiting: list[Callable[[], object]] = []
        library.closing.connect(self.stop)

    @property
    def is_pending(self) -> bool:
        collection = self._library.collection
        return bool(collection and collection.project.note(LABELS_PENDING))

    @property
    def is_awaited(self) -> bool:
        return bool(self._waiting) and self._bridge.is_busy(LANE)

    def stop(self) -> None:
        self._waiting = []
        self._bridge.cancel(LANE)

    def adopt(self, name: str, annotation: Annotation | None, content: Content) -> None:
        """Before a picture is shown."""
        if (collection := self._library.collection) and annotation and self.is_pending:
            self._store([(name, collection.truth[name], annotation, content)], [])

    def finish(self, then: Callable[[], object]) -> None:
        """Call `then` when all the labels are in the project."""
        if not (self.is_pending and self._library.collection):
            then()
            return
        self._library.collection.project.require_file()
        self._waiting.append(then)
        self.resume()

    def resume(self) -> None:
        collection = self._library.collection
        if collection is None or self._bridge.is_busy(LANE) or not self.is_pending:
            return
        project = collection.project
        if not project.has_file or project.is_read_only:
            return
        stored = project.states()
        rest = [n for n in collection.truth if stored.get(n, State.NEW).is_untouched]

        def read(task: Task) -> None:
            batch: list[Read] = []
            failures: list[str] = []
            for number, name in enumerate(rest, 1):
                task.progress("Reading the labels", number / len(rest))
                with skipping_failure(failures):
                    sample = collection.truth[name]
                    annotation = sample.annotation()
                    # Outlines are drawn here, and not on the window's thread.
                    sum(item.mask.area for item in annotation.objects)
                    batch.append((name, sample, annotation, Content.of(sample.path)))
                if sum(
                    5 + len(own.objects) for _, _, own, _ in batch
                ) > _BATCH_OBJECTS or number == len(rest):
                    task.call(self._store, batch, failures)
                    batch = []
            task.call(self._end, project, failures)

        self._bridge.submit(LANE, read)

    def _store(self, batch: list[Read], failures: list[str]) -> None:
        collection = self._library.collection
        if collection is None or not (project := collection.project).takes_changes:
            return
        classes = project.classes.of_model(collection.categories)
        with project.outside_history() as recorder:
            for name, sample, annotation, content in batch:
                with skipping_failure(failures):
                    if project.sheet(name, content).state.is_untouched:
                        import_picture(project, recorder, name, sample, annotation, classes)

    def _end(self, project: Project, failures: list[str]) -> None:
        project.set_note(LABELS_PENDING, "")
        self._bridge.cancel(LANE)
        self._library.refresh_states()
        self.finished.emit(failures)
        waiting, self._waiting = self._waiting, []
        for call in waiting:
            call()
