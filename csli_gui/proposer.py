"""Keeps the project's proposed objects in step with the user: on this picture, and on the next."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from csli.editing.steering import as_items, constraints_of, with_proposals
from csli.errors import CsliError
from csli.project.sheet import Item, State
from csli_gui.bridge import Task
from csli_gui.laboratory import Laboratory
from csli_gui.loading import Loaded, load
from csli_gui.outlining import Outlining
from csli_gui.playback import Reel
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.analysis import Analysis

AHEAD = 2
_FOREGROUND = ("picture", "source", "analysis", "repair", "sam", "embed")


class Proposer(QObject):
    def __init__(self, session: Session, laboratory: Laboratory, outlining: Outlining) -> None:
        super().__init__(session)
        self._session, self._outlining = session, outlining
        self._laboratory = laboratory
        self._superseded: Reel | None = None
        """The debugger's last run, while its next one is awaited."""
        self.prepared: set[str] = set()
        """The pictures whose evidence and outliner are known to be in the cache."""
        self._idle = QTimer(self, singleShot=True, interval=150)
        self._idle.timeout.connect(self._look_ahead)
        session.analysis_changed.connect(self._repair)
        session.editor.edited.connect(self._repair)
        laboratory.playback.changed.connect(self._take_run)
        for signal in (session.source_changed, session.library.changed):
            signal.connect(self.prepared.clear)
            signal.connect(self.stop)

    @property
    def is_idle(self) -> bool:
        return not self._idle.isActive() and not self._session.bridge.is_busy("repair", "prefetch")

    def stop(self) -> None:
        self._idle.stop()
        self._superseded = None
        self._session.bridge.cancel("repair", "prefetch")

    def _repair(self) -> None:
        session = self._session
        # What is being prepared may be for this very picture, under constraints now out of date.
        self.stop()
        if session.picture and session.analysis:
            playback = self._laboratory.playback
            # The debugger has just begun the very run that is needed.
            if playback.mode == "running" and not self._laboratory.is_experiment:
                self._superseded = playback.reel
            elif job := self._job(session.picture, session.analysis):
                session.bridge.submit("repair", job)
            self._idle.start()

    def _take_run(self) -> None:
        """Use the debugger's result, or infer apart if it paused or became an experiment."""
        session, playback = self._session, self._laboratory.playback
        if self._superseded is None or playback.mode == "running":
            return
        is_usable = playback.reel is not self._superseded and not self._laboratory.is_experiment
        self._superseded = None
        if (
            session.picture
            and session.analysis
            and (job := self._job(session.picture, session.analysis))
        ):
            if is_usable and (result := playback.reel.result) is not None:
                self._store(
                    session.picture,
                    as_items(list(result.values()), session.model_classes),
                    session.basis,
                )
            else:
                session.bridge.submit("repair", job)

    def _job(self, picture: Loaded, analysis: Analysis) -> Callable[[Task], None] | None:
        """The work that brings a picture's sheet up to date, if it needs any."""
        editor, mapped = self._session.editor, self._session.model_classes
        if editor.project is None or editor.project.database.read_only or editor.unsaved:
            return None
        with editor.reporting():
            sheet = editor.project.sheet(picture.name, picture.content)
            basis = self._session.basis
            if sheet.state is State.DONE or not (sheet.stale or sheet.basis != basis):
                return None
            constraints = constraints_of(sheet, analysis.evidence.categories, mapped)
            return lambda task: task.post(
                self._store, picture, as_items(analysis.segment(constraints), mapped), basis
            )
        return None

    def _store(self, picture: Loaded, found: list[Item], basis: str) -> None:
        editor = self._session.editor
        if editor.project is None:
            return
        with editor.reporting():
            editor.project.update_from_engine(
                picture.name, lambda sheet: with_proposals(sheet, found, basis)
            )
            state = editor.project.sheet(picture.name, picture.content).state
            self._session.library.refresh_states(picture.name, state)
        if picture.name == editor.name:
            editor.reload()

    def _look_ahead(self) -> None:
        session = self._session
        collection, source = session.library.collection, session.source
        upcoming = session.names[session.index + 1 : session.index + 1 + AHEAD]
        waiting = [
            n
            for n in upcoming
            if n not in self.prepared or (n == upcoming[0] and n not in session.at_hand)
        ]
        if collection is None or source is None or not waiting:
            return
        if session.bridge.is_busy("prefetch", *_FOREGROUND):
            self._idle.start()
            return

        def gather(task: Task) -> None:
            # A bad picture is reported when the user comes to it.
            with suppress(CsliError):
                picture = load(collection, waiting[0])
                task.post(self._keep, picture)
                analysis = source.analyse(
                    picture.path, lambda *_: task.check(), picture.backdrop.pixels
                )
                task.post(self._finish, picture, analysis)

        session.bridge.submit("prefetch", gather)

    def _keep(self, picture: Loaded) -> None:
        session = self._session
        if picture.name in session.names[session.index + 1 : session.index + 2]:
            session.at_hand[picture.name] = picture

    def _finish(self, picture: Loaded, analysis: Analysis) -> None:
        propose = self._job(picture, analysis)

        def finish(task: Task) -> None:
            if propose:
                propose(task)
            self._outlining.prepare_ahead(picture, task)
            task.post(self.prepared.add, picture.name)
            task.post(self._idle.start)

        self._session.bridge.submit("prefetch", finish)
