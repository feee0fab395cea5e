"""The open collection of pictures, its project, and that project's safety."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from csli.project import paths
from csli.project.sheet import State
from csli.utils.errors import CsliError, ProjectDamaged, ProjectError
from csli_gui.bridge import Bridge, Task
from csli_gui.collection import Collection, demo_folder, open_collection, project_folder

_BACKUP_INTERVAL = 5 * 60 * 1000


class ProjectWarning(ProjectError):
    """The project opened, but not as it was expected to."""


class Library(QObject):
    closing = Signal()
    """The last chance to save to the project that is open."""
    changed = Signal()
    states_changed = Signal()
    problem = Signal(object)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self.path: Path | None = None
        self.collection: Collection | None = None
        self.states: dict[str, State] = {}
        # Touched only by the worker, so that a project whose opening was overtaken is closed too.
        self._held: Collection | None = None
        self._waiting: list[Callable[[], None]] = []
        self._backups = QTimer(self, interval=_BACKUP_INTERVAL)
        self._backups.timeout.connect(self._back_up)
        self._backups.start()

    @property
    def folder(self) -> Path | None:
        return project_folder(self.path) if self.path else None

    def is_done(self, name: str) -> bool:
        return self.states.get(name) is State.DONE

    def open(
        self,
        path: Path,
        location: Path | None = None,
        first: Callable[[Task], None] | None = None,
        as_truth: bool = False,
    ) -> None:
        """`first` runs on the worker while no project is open."""
        if not path.exists():
            self.problem.emit(CsliError(f"{path}: no such file or folder"))
            return
        self.closing.emit()
        self.path, self.collection, self.states = path.resolve(), None, {}
        self.changed.emit()

        def job(task: Task) -> None:
            self.release()
            try:
                if first:
                    first(task)
            except CsliError as error:
                task.post(self.once_open, partial(self.problem.emit, error))
            try:
                self._held = open_collection(path.resolve(), location, as_truth)
            except ProjectDamaged as error:
                task.post(self.problem.emit, error)
            else:
                task.post(self._opened, self._held)

        self._bridge.submit("folder", job)

    def open_demo(self) -> None:
        try:
            self.open(demo_folder())
        except CsliError as error:
            self.problem.emit(error)

    def reopen(self) -> None:
        if self.path:
            self.open(self.path)

    def restore(self, backup: Path) -> None:
        if self.path and (folder := self.folder):
            self.open(self.path, first=lambda task: paths.restore(folder, backup))

    def keep_at(self, location: Path) -> None:
        """Keep the project outside its read-only folder, with all that it holds so far."""
        if self.collection is None or self.path is None:
            return
        project = self.collection.project
        if not location.exists() and not project.has_file:
            project.keep_at(location)
            return
        if not location.exists():
            project.copy_to(location)
        self.open(self.path, location)

    def refresh_states(self, name: str | None = None, state: State = State.NEW) -> None:
        """Of one picture, or of all."""
        if name is None:
            self.states = self.collection.states() if self.collection else {}
        elif self.states.get(name, State.NEW) is state:
            return
        else:
            self.states[name] = state
        self.states_changed.emit()

    def release(self) -> None:
        if self._held:
            self._held.project.close()
            self._held = None

    def _opened(self, collection: Collection) -> None:
        self.collection = collection
        self.refresh_states()
        self.changed.emit()
        if collection.problem or collection.project.warnings:
            self.problem.emit(
                collection.problem or ProjectWarning(" ".join(collection.project.warnings))
            )
        self._back_up()
        waiting, self._waiting = self._waiting, []
        for call in waiting:
            call()

    def once_open(self, call: Callable[[], None]) -> None:
        self._waiting.append(call)

    def replace(self, collection: Collection) -> None:
        """The same project and pictures, with other ground truth."""
        self.closing.emit()
        self.collection = collection
        self.changed.emit()

    def _back_up(self) -> None:
        if self.collection and not self.collection.project.is_read_only:
            project = self.collection.project
            self._bridge.save(lambda task: project.back_up())
