"""Runs inference, to keep the proposed objects in step with the user's edits and the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from csli.data.dataset import Object
from csli.inference.steps import Step
from csli.project.constraints import as_items, constraints_of, with_proposals
from csli.project.sheet import Sheet, State
from csli.utils.progress import Progress
from csli.workflows.review.certainty import certainty
from csli_gui.state.current_picture import CurrentPicture
from csli_gui.state.loading import LoadedPicture
from csli_gui.state.model_state import Predictor
from csli_gui.state.observable import Observable, subscribe
from csli_gui.state.project_state import ProjectState
from csli_gui.tasks import Lane, Task, TaskRunner

if TYPE_CHECKING:
    from csli.engine.analysis import Analysis

Objects = dict[int, Object]


class Observer(NamedTuple):
    finish: Callable[[Objects], None]
    """Gets the result, at the picture's size."""
    watch: Callable[[Task, Iterator[Step]], Iterator[Step]] = lambda _, steps: steps
    """On the worker: passes the steps on."""


class Predictions(QObject):
    changed = Signal()
    cleared = Signal()
    """The evidence was replaced, so no earlier run applies to it."""
    counted = Signal(object)
    """A run ended, with a message for each fixed count that it could not meet."""
    proposed = Signal(str, float)
    """A picture's name, and the confidence of its proposed objects."""
    found_similar = Signal(object)
    """The `Run` behind Find the rest."""

    is_finished = Observable(False)
    experimental = Observable[Objects | None](None)
    """An experiment's objects, which are counted in place of the proposed ones."""

    def __init__(self, tasks: TaskRunner, projects: ProjectState, current: CurrentPicture) -> None:
        super().__init__(tasks)
        self._tasks, self._projects, self._current = tasks, projects, current
        self._document = projects.document
        self.subscribers: list[Callable[[], Observer | None]] = []
        """Each is asked after every edit whether it wants to see the run, which they then share."""
        current.analysis_changed.connect(self.cleared)
        subscribe(self._update, current.analysis_changed, projects.document.edited)
        subscribe(lambda: tasks.cancel(Lane.INFERENCE), tasks.stopping, projects.switching)

    def _update(self) -> None:
        self._tasks.cancel(Lane.INFERENCE)
        current, sheet = self._current, self._document.sheet
        picture, analysis, predictor = current.picture, current.analysis, current.predictor
        if not (picture and analysis and predictor and sheet):
            self.is_finished = False
            return
        observers = [observer for subscriber in self.subscribers if (observer := subscriber())]
        is_outdated = self._outdated_sheet(picture, predictor) is not None
        self.is_finished = not (observers or is_outdated)
        said = constraints_of(sheet, analysis.evidence.categories, predictor.classes)
        steps, store = (
            partial(analysis.steps, said, replay=False),
            partial(self._store, picture, predictor),
        )

        def answer(found: list[Object] | None) -> None:
            """The project need not wait for the whole run, which only the subscribers look at."""
            if found is not None:
                store(dict(enumerate(found)))
                self.is_finished = True
            if waiting := [*observers, *[Observer(store)] * (is_outdated and found is None)]:
                self.run(
                    Lane.INFERENCE,
                    lambda progress: steps(progress=progress),
                    analysis.objects,
                    waiting,
                )

        if is_outdated:
            self._tasks.run(Lane.INFERENCE, lambda _: analysis.quick_answer(said), answer)
        else:
            answer(None)

    def run(
        self,
        lane: Lane,
        compute: Callable[[Progress], Iterator[Step]],
        enlarge: Callable[[Step], Objects],
        observers: Sequence[Observer],
    ) -> None:
        def job(task: Task) -> None:
            steps = compute(task.progress)
            for observer in observers:
                steps = observer.watch(task, steps)
            last = _last(task, steps)
            task.post(finish, last, enlarge(last))

        def finish(last: Step, found: Objects) -> None:
            self.is_finished = True
            for observer in observers:
                observer.finish(found)
            self.counted.emit(last.shortfalls())

        self._tasks.submit(lane, job)

    def job_for(
        self, picture: LoadedPicture, analysis: Analysis, predictor: Predictor
    ) -> Callable[[Task], None] | None:
        """The work that brings another picture's sheet up to date, if it needs any."""
        if (sheet := self._outdated_sheet(picture, predictor)) is None:
            return None
        said = constraints_of(sheet, analysis.evidence.categories, predictor.classes)

        def job(task: Task) -> None:
            found = analysis.objects(_last(task, analysis.steps(said, replay=False)))
            task.post(self._store, picture, predictor, found)

        return job

    def _outdated_sheet(self, picture: LoadedPicture, predictor: Predictor) -> Sheet | None:
        document, project = self._document, self._document.project
        if self._projects.is_done(picture.name):
            return None
        if project and project.takes_changes and not document.unsaved:
            with document.reporting():
                sheet = project.sheet(picture.name, picture.content)
                if sheet.state is not State.DONE and (
                    sheet.stale or sheet.basis != predictor.basis
                ):
                    return sheet
        return None

    def _store(self, picture: LoadedPicture, predictor: Predictor, found: Objects) -> None:
        document, items = self._document, as_items(list(found.values()), predictor.classes)
        if document.project is None:
            return
        with document.reporting():
            propose = partial(with_proposals, found=items, basis=predictor.basis)
            document.project.update_from_engine(picture.name, propose)
            sheet = document.project.sheet(picture.name, picture.content)
            self._projects.note_state(picture.name, sheet.state)
            self.proposed.emit(picture.name, certainty(sheet.items))
        if picture.name == document.name:
            document.reload()


def _last(task: Task, steps: Iterator[Step]) -> Step:
    for step in steps:
        task.check()
        last = step
    return last
