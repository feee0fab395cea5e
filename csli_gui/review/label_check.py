"""A search for bad labels that runs in the background, and the decisions on what it finds."""

from bisect import bisect
from itertools import accumulate
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from csli.engine.config import SourceChoice
from csli.project.document import Document
from csli.project.project import Project
from csli.utils.errors import CsliError
from csli.workflows.review.findings import Finding
from csli.workflows.review.verdicts import is_open, keep_label, take_prediction
from csli_gui.state import ModelState
from csli_gui.tasks import Lane, Task, TaskRunner

# The least suspect are dropped, to bound the memory. The next search finds them.
_MOST_FINDINGS, _MOST_PIXELS = 2000, 400_000_000


class LabelCheck(QObject):
    changed = Signal()

    def __init__(self, tasks: TaskRunner, document: Document, model: ModelState) -> None:
        super().__init__(tasks)
        self._tasks, self._document, self._model = tasks, document, model
        self.waiting: list[Finding] = []
        """The most suspect first, except that the one on show stays at the head."""
        self.decisions: list[tuple[Finding, int]] = []
        """Each with its step in the history."""
        self.skipped: list[str] = []
        self.failure = ""
        tasks.stopping.connect(self.stop)

    @property
    def is_searching(self) -> bool:
        return self._tasks.is_busy(Lane.LABEL_CHECK)

    def stop(self) -> None:
        self._tasks.cancel(Lane.LABEL_CHECK)
        self.changed.emit()

    def forget(self) -> None:
        self.waiting, self.decisions, self.skipped, self.failure = [], [], [], ""
        self.stop()

    def begin(self, judge: Path | None = None) -> None:
        """`judge` is a model file or scored masks. Without it, models are learned out of fold."""
        if (project := self._document.project) is None:
            return
        self.forget()
        choice, source, cache = self._model.choice, self._model.untaught, self._model.cache
        if judge and judge.suffix.lower() == ".json":
            choice, source = SourceChoice(weights=choice.weights, proposals=judge), None
        elif judge:
            choice, source = SourceChoice(judge, choice.weights), None

        def job(task: Task) -> None:
            from csli.workflows.review.label_errors import project_label_errors

            def skip(error: CsliError) -> None:
                task.post(self.skipped.append, str(error))

            try:
                opened = source or choice.open(task.progress, cache)
                with Project(project.folder, project.path, read_only=True) as reader:
                    for found in project_label_errors(
                        reader, opened, not judge, task.progress, skip
                    ):
                        task.post(self._rank, found)
            except CsliError as error:
                task.post(setattr, self, "failure", str(error))
            task.post(self.stop)

        # Training studies the same pictures, and so waits for the search.
        self._tasks.cancel(Lane.TRAINING)
        self._tasks.submit(Lane.LABEL_CHECK, job)
        self._model.labels_changed.emit(False)
        self.changed.emit()

    def _rank(self, found: list[Finding]) -> None:
        """Each ranking knows more pictures than the last, and takes its place."""
        shown = [own.subject for own in (*self.waiting[:1], *(own for own, _ in self.decisions))]
        rest = [finding for finding in found if finding.subject not in shown]
        sizes = list(accumulate(finding.subject.mask.crop.size for finding in rest))
        self.waiting = self.waiting[:1] + rest[: min(bisect(sizes, _MOST_PIXELS), _MOST_FINDINGS)]
        self.changed.emit()

    def bring_forward(self, place: int) -> None:
        self.waiting.insert(0, self.waiting.pop(place))
        self.changed.emit()

    def drop_settled(self) -> None:
        """Leave out from the head what has been mended by hand, or through another finding."""
        with self._document.reporting():
            while self.waiting and (project := self._document.project):
                if is_open(self.waiting[0], project.stored_sheet(self.waiting[0].picture)):
                    return
                del self.waiting[0]

    def pass_over(self) -> None:
        self.waiting = self.waiting[1:] + self.waiting[:1]
        self.changed.emit()

    def decide(self, takes: bool) -> None:
        """Raises `CsliError` if the decision cannot be carried out or saved."""
        if not self.waiting or (project := self._document.project) is None:
            return
        finding = self.waiting[0]
        name = (finding.prediction or finding.subject).category
        if (entry := project.classes.named(name)) is None:
            raise CsliError(f"there is no longer a class {name!r}; search again")
        title, resolve = (
            ("Take the prediction", take_prediction) if takes else ("Keep the label", keep_label)
        )
        self._document.require_saved()
        before = project.next_undo(finding.picture)
        project.edit(finding.picture, title, lambda sheet: resolve(sheet, finding, entry.id))
        if (step := project.next_undo(finding.picture)) and step != before:
            self.decisions.append((finding, step.id))
        del self.waiting[0]
        self._announce()

    def take_back(self) -> None:
        if not self.decisions or (project := self._document.project) is None:
            return
        finding, step_id = self.decisions.pop()
        if (step := project.next_undo(finding.picture)) is None or step.id != step_id:
            raise CsliError(f"{finding.picture} has been edited since; open it to undo there")
        project.undo(finding.picture)
        self.waiting.insert(0, finding)
        self._announce()

    def _announce(self) -> None:
        self._document.refresh()
        self._model.labels_changed.emit(True)
        self.changed.emit()
