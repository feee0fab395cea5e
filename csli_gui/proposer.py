"""Keeps the project's proposed objects in step with the user's edits and with the model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from csli.project.constraints import as_items, constraints_of, with_proposals
from csli.project.sheet import Item, Sheet, State
from csli.workflows.review.certainty import certainty
from csli_gui.bridge import Task
from csli_gui.engines import Engine
from csli_gui.laboratory import Laboratory
from csli_gui.loading import Loaded
from csli_gui.playback import Reel
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.engine.analysis import Analysis


class Proposer(QObject):
    proposed = Signal(str, float)
    """A picture's name, and how certain its proposed objects are."""

    def __init__(self, session: Session, laboratory: Laboratory) -> None:
        super().__init__(session)
        self._session, self._laboratory = session, laboratory
        self._superseded: Reel | None = None
        """The debugger's last run, while its next one is awaited."""
        session.analysis_changed.connect(self._repair)
        session.editor.edited.connect(self._repair)
        laboratory.playback.changed.connect(self._take_run)
        for signal in (session.source_changed, session.library.changed):
            signal.connect(self.stop)

    def stop(self) -> None:
        self._superseded = None
        self._session.bridge.cancel("repair")

    def _repair(self) -> None:
        self.stop()
        playback = self._laboratory.playback
        # The debugger has just begun the very run that is needed.
        if playback.mode == "running" and not self._laboratory.is_experiment:
            self._superseded = playback.reel
        else:
            self._update(None)

    def _take_run(self) -> None:
        if self._superseded is not None and self._laboratory.playback.mode != "running":
            reel = self._laboratory.playback.reel if self._run_is_fresh() else None
            self._superseded = None
            self._update(reel)

    def _run_is_fresh(self) -> bool:
        """Whether the debugger's run began after the last edit, and under the usual settings."""
        is_new = self._laboratory.playback.reel is not self._superseded
        return is_new and not self._laboratory.is_experiment

    def _update(self, reel: Reel | None) -> None:
        """Use the debugger's result, or infer apart if it has none."""
        session = self._session
        picture, analysis, engine = session.picture, session.analysis, session.engine
        if picture and analysis and engine and (job := self.job(picture, analysis, engine)):
            if reel and reel.result is not None:
                self._store(picture, as_items(list(reel.result.values()), engine.classes), engine)
            else:
                session.bridge.submit("repair", job)

    def job(
        self, picture: Loaded, analysis: Analysis, engine: Engine
    ) -> Callable[[Task], None] | None:
        """The work that brings a picture's sheet up to date, if it needs any."""
        if (sheet := self._outdated_sheet(picture, engine)) is None:
            return None
        constraints = constraints_of(sheet, analysis.evidence.categories, engine.classes)
        return lambda task: task.post(
            self._store, picture, as_items(analysis.segment(constraints), engine.classes), engine
        )

    def _outdated_sheet(self, picture: Loaded, engine: Engine) -> Sheet | None:
        editor = self._session.editor
        if self._session.library.is_done(picture.name):
            return None
        if editor.project and editor.project.takes_changes and not editor.unsaved:
            with editor.reporting():
                sheet = editor.project.sheet(picture.name, picture.content)
                if sheet.state is not State.DONE and (sheet.stale or sheet.basis != engine.basis):
                    return sheet
        return None

    def _store(self, picture: Loaded, found: list[Item], engine: Engine) -> None:
        editor = self._session.editor
        if editor.project is None:
            return
        with editor.reporting():
            editor.project.update_from_engine(
                picture.name, lambda sheet: with_proposals(sheet, found, engine.basis)
            )
            sheet = editor.project.sheet(picture.name, picture.content)
            self._session.library.refresh_states(picture.name, sheet.state)
            self.proposed.emit(picture.name, certainty(sheet.items))
        if picture.name == editor.name:
            editor.reload()
