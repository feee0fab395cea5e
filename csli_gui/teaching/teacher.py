"""Brings the project's model up to date in the background, and puts it to work."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from csli.project.project import Project
from csli.project.sheet import State
from csli.utils.errors import CsliError
from csli_gui.bridge import Task
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.workflows.online_training import Update
    from csli.workflows.review.accuracy_history import Memo

LANE = "learning"
_AFTER_CORRECTING = 3000
_AT_ONCE = 30


class Teacher(QObject):
    changed = Signal()
    reported = Signal(str)

    def __init__(self, session: Session, is_undisturbed: Callable[[], bool]) -> None:
        """`is_undisturbed` says whether the user has yet to begin on the picture on screen."""
        super().__init__(session)
        self._session, self._engines = session, session.engines
        self._is_undisturbed = is_undisturbed
        self.update: Update | None = None
        self.forecasts: Memo = {}
        self.failure = ""
        self._was_done = False
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._begin)
        for signal in (session.library.changed, session.source_changed):
            signal.connect(self._start_over)
        for signal in (session.picture_changed, session.editor.classes_changed):
            signal.connect(self.wake)
        session.labels.finished.connect(self.wake)
        session.editor.changed.connect(self._follow_state)
        session.editor.edited.connect(self._follow_corrections)

    @property
    def is_busy(self) -> bool:
        return self._soon.isActive() or self._session.bridge.is_busy(LANE)

    def wake(self) -> None:
        self._soon.start(_AT_ONCE)

    def wake_later(self) -> None:
        self._soon.start(_AFTER_CORRECTING)

    def stop(self) -> None:
        self._soon.stop()
        self._session.bridge.cancel(LANE)

    def set_learning(self, learns: bool) -> None:
        """Switched off, the model that the project started from is used as it is."""
        self.stop()
        self._engines.learns = learns
        self._engines.renew()
        self._session.catch_up()
        self.wake()
        self.changed.emit()

    def _start_over(self) -> None:
        self.stop()
        self.update, self.forecasts, self.failure = None, {}, ""
        self.changed.emit()

    def _follow_state(self) -> None:
        sheet = self._session.editor.sheet
        if (is_done := sheet is not None and sheet.state is State.DONE) != self._was_done:
            self._was_done = is_done
            self.wake()

    def _follow_corrections(self) -> None:
        """Unfinished pictures teach when they are left, so that strokes cost no learning."""
        if self._was_done and not self._soon.isActive():
            self.wake_later()

    def _begin(self) -> None:
        session, base, learns = self._session, self._engines.base, self._engines.learns
        project, earlier = session.editor.project, self.forecasts
        self._engines.keep_base()
        if not (project and project.has_file and base) or project.is_read_only:
            return
        # An update is never cut short, or a quick worker would never get a new model. A search for
        # bad labels studies the same pictures, and so goes first.
        if session.bridge.is_busy(LANE, "audit"):
            self._soon.start(10 * _AT_ONCE)
            return

        def job(task: Task) -> None:
            from csli.workflows.online_training import OnlineTrainer
            from csli.workflows.review.accuracy_history import forecasts

            try:
                with Project(project.folder, project.path, read_only=True) as reader:
                    task.post(self._take_forecasts, forecasts(reader, earlier))
                    if learns:
                        update = OnlineTrainer(reader).update(base, task.progress)
                        task.post(self._take_update, update)
            except CsliError as error:
                task.post(self._take_failure, str(error))

        session.bridge.submit(LANE, job)

    def _take_forecasts(self, found: Memo) -> None:
        self.forecasts = found
        self.changed.emit()

    def _take_failure(self, cause: str) -> None:
        self.failure = cause
        self.changed.emit()

    def _take_update(self, update: Update) -> None:
        self.update, self.failure, before = update, "", self._engines.learned
        self._engines.teach(update.model)
        if self._session.is_behind and self._is_undisturbed():
            self._session.catch_up()
        elif self._engines.learned is not before and not self._was_done:
            self._session.editor.said.emit("The model has learned more. F5 uses it here.")
        if update.postponed:
            self.wake()
        self.changed.emit()

    def save_model(self, path: Path) -> None:
        """What is saved includes the latest work, even if that is still to be learned."""
        editor, base = self._session.editor, self._engines.base
        if (project := editor.project) is None or base is None:
            return
        editor.require_saved()
        if self._session.labels.is_pending:
            self._session.labels.finish(partial(self.save_model, path))
            return
        if not project.has_file:
            raise CsliError("There is no model to save yet: confirm an object first.")

        def job(task: Task) -> None:
            from csli.workflows.online_training import OnlineTrainer
            from csli.workflows.training_set import HoldOut

            with Project(project.folder, project.path, read_only=True) as reader:
                model = OnlineTrainer(reader).finished_model(base, HoldOut.IMPORTED, task.progress)
            model.save(path)
            names = ", ".join(category.name for category in model.categories)
            task.post(self.reported.emit, f"Wrote {path}. It finds: {names}.")

        if self._session.bridge.is_busy("export"):
            raise CsliError("An export is still being written; wait for it, or cancel it.")
        self._session.bridge.submit("export", job)
