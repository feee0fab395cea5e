"""The project that is open, its pictures' states, and its backups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from csli.data.dataset import Sample
from csli.project.document import Document
from csli.project.sheet import State
from csli.utils.errors import Cancelled, CsliError, ProjectDamaged, ProjectError
from csli_gui.state.open_path import OpenedPath, demo_folder, open_path, project_folder
from csli_gui.tasks import Lane, Task, TaskRunner, timer

_BACKUP_INTERVAL = 5 * 60 * 1000


class ProjectWarning(ProjectError):
    """The project opened, but not as it was expected to."""


class ProjectState(QObject):
    closing = Signal()
    """The last chance to save to the project that is open."""
    switching = Signal()
    """Whatever was derived from the last project must go, before anything shows the next."""
    changed = Signal()
    states_changed = Signal()
    import_requested = Signal(object)
    """The path of annotations that should become the user's own work."""

    def __init__(self, tasks: TaskRunner, document: Document) -> None:
        super().__init__(tasks)
        self._tasks, self.document = tasks, document
        self.path: Path | None = None
        self.opened: OpenedPath | None = None
        self.states: dict[str, State] = {}
        self._waiting: list[Callable[[], None]] = []
        timer(self, self._back_up, _BACKUP_INTERVAL, repeats=True).start()
        document.state_changed.connect(self.note_state)
        document.all_changed.connect(self.read_states)

    @property
    def folder(self) -> Path | None:
        return project_folder(self.path) if self.path else None

    @property
    def names(self) -> Sequence[str]:
        return self.opened.names if self.opened else ()

    def state(self, name: str) -> State:
        return self.states.get(name, State.NEW)

    def is_done(self, name: str) -> bool:
        return self.states.get(name) is State.DONE

    def files(self) -> Iterator[Path]:
        """Those that no output may replace."""
        if opened := self.opened:
            yield from (opened.project.path, *opened.files)
            worked = (name for name, state in self.states.items() if not state.is_untouched)
            yield from (opened.project.folder / name for name in worked)

    def open(
        self,
        path: Path,
        location: Path | None = None,
        first: Callable[[Task], None] | None = None,
        as_truth: bool = False,
    ) -> None:
        """`first` runs on the worker while no project is open."""
        report = self.document.problem.emit
        if not path.exists():
            report(CsliError(f"{path}: no such file or folder"))
            return
        self.closing.emit()
        previous, self.path = self.opened, path.resolve()
        self._use(None)
        if previous:
            self._tasks.enqueue(Lane.PROJECT, lambda _: previous.project.close())

        def job(task: Task) -> None:
            try:
                if first:
                    first(task)
            except CsliError as error:
                task.post(self.once_open, partial(report, error))
            try:
                opened = open_path(path.resolve(), location, as_truth)
            except ProjectDamaged as error:
                task.post(report, error)
                return
            try:
                task.call(self._take, opened)
            except Cancelled:
                # The opening that overtook this one may need the same project.
                opened.project.close()

        self._tasks.submit(Lane.PROJECT, job)

    def open_demo(self) -> None:
        with self.document.reporting():
            self.open(demo_folder())

    def reopen(
        self, location: Path | None = None, first: Callable[[Task], None] | None = None
    ) -> None:
        if self.path:
            self.open(self.path, location, first)

    def once_open(self, call: Callable[[], None]) -> None:
        self._waiting.append(call)

    def use_truth(self, truth: Mapping[str, Sample]) -> None:
        self.closing.emit()
        self._use(self.opened and replace(self.opened, truth=truth))

    def read_states(self) -> None:
        self.states = self.opened.states() if self.opened else {}
        self.states_changed.emit()

    def note_state(self, name: str, state: State) -> None:
        if self.state(name) is not state:
            self.states[name] = state
            self.states_changed.emit()

    def close(self) -> None:
        """Once the workers have stopped."""
        if opened := self.opened:
            self.opened = self.document.project = None
            opened.project.close()

    def _use(self, opened: OpenedPath | None) -> None:
        self.opened = opened
        self.switching.emit()
        self.read_states()
        self.document.open(opened.project if opened else None)
        self.changed.emit()

    def _take(self, opened: OpenedPath) -> None:
        self._use(opened)
        if opened.problem or opened.project.warnings:
            warning = ProjectWarning(" ".join(opened.project.warnings))
            self.document.problem.emit(opened.problem or warning)
        self._back_up()
        waiting, self._waiting = self._waiting, []
        for call in waiting:
            call()

    def _back_up(self) -> None:
        if (project := self.document.project) and not project.is_read_only:
            self._tasks.enqueue(Lane.WRITING, lambda _: project.back_up())
