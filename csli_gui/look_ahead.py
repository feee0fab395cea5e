"""Idle time goes to the next pictures, then to all the rest if asked, then to the best quality."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from csli.project.sheet import State
from csli.utils.errors import CsliError
from csli_gui.bridge import Task
from csli_gui.engines import Engine
from csli_gui.loading import Loaded, load
from csli_gui.outlining import Outlining
from csli_gui.picture_queue import PictureQueue
from csli_gui.proposer import Proposer
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.engine.analysis import Analysis

AHEAD = 2
AHEAD_AT_BEST = 5
_FOREGROUND = ("picture", "source", "analysis", "repair", "sam", "embed", "alike")
_PAUSE = 150


@dataclass(frozen=True)
class _Chore:
    name: str
    engine: Engine
    is_next: bool = False
    """Whether the user is about to open the picture, and may want the click tool there."""


class LookAhead(QObject):
    changed = Signal()

    def __init__(
        self, session: Session, queue: PictureQueue, proposer: Proposer, outlining: Outlining
    ) -> None:
        super().__init__(session)
        self._session, self._queue = session, queue
        self._proposer, self._outlining = proposer, outlining
        self.prepared: dict[str, str] = {}
        """The basis for which each picture's evidence and outliner are known to be cached."""
        self.refines = True
        self.sweeps = False
        self.unswept: deque[str] = deque()
        self._refined: dict[str, str] = {}
        self._opened: set[str] = set()
        self._unreadable: set[str] = set()
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._begin)
        session.library.changed.connect(self._start_over)
        session.picture_changed.connect(lambda: self._opened.add(session.current_name))
        session.engines.changed.connect(lambda: self.sweep(self.sweeps))
        # What is being prepared may be for this very picture, under constraints now out of date.
        for signal in (session.analysis_changed, session.editor.edited, session.engines.changed):
            signal.connect(self._interrupt)
        for signal in (queue.changed, queue.reordered):
            signal.connect(self._wake)

    @property
    def is_idle(self) -> bool:
        return not self._idle.isActive() and not self._session.bridge.is_busy("repair", "prefetch")

    def stop(self) -> None:
        self.sweep(False)
        self._idle.stop()
        self._session.bridge.cancel("prefetch")

    def sweep(self, sweeps: bool) -> None:
        """Propose objects in every untouched picture, first in those that have none yet."""
        names, states = self._session.names if sweeps else (), self._session.library.states
        self.sweeps = sweeps
        self.unswept = deque(name for name in names if states.get(name, State.NEW) is State.NEW)
        self.unswept.extend(name for name in names if states.get(name) is State.PROPOSED)
        self._wake()
        self.changed.emit()

    def _start_over(self) -> None:
        self.prepared, self._refined, self._unreadable = {}, {}, set()
        self._opened = {self._session.current_name}
        self.stop()

    def _interrupt(self) -> None:
        self._session.bridge.cancel("prefetch")
        self._wake()

    def _wake(self) -> None:
        if not self._idle.isActive():
            self._idle.start(_PAUSE)

    def _begin(self) -> None:
        session = self._session
        if (collection := session.library.collection) is None or session.bridge.is_busy("prefetch"):
            return
        if session.bridge.is_busy(*_FOREGROUND):
            self._wake()
            return
        chore = None
        with session.editor.reporting():
            chore = self._for_next() or self._for_sweep() or self._for_best()
        if chore is None:
            return
        if not chore.is_next and session.bridge.is_busy("learning", "audit"):
            self._wake()
            return

        def gather(task: Task) -> None:
            try:
                picture = load(collection, chore.name)
                task.post(self._keep, picture)
                analysis = chore.engine.source.analyse(
                    picture.path, lambda *_: task.check(), picture.backdrop.pixels
                )
            except CsliError:
                # A bad picture is reported when the user comes to it.
                task.post(self._unreadable.add, chore.name)
                task.post(self._finished, chore)
            else:
                task.post(self._propose, chore, picture, analysis)

        session.bridge.submit("prefetch", gather)

    def _for_next(self) -> _Chore | None:
        for place, name in enumerate(self._queue.upcoming(AHEAD)):
            engine = self._session.engines.for_picture(name)
            is_wanted_at_hand = place == 0 and name not in self._session.at_hand
            if engine is None or name in self._unreadable:
                continue
            if is_wanted_at_hand or self.prepared.get(name) != engine.basis:
                return _Chore(name, engine, is_next=True)
        return None

    def _for_sweep(self) -> _Chore | None:
        session = self._session
        while self.unswept and (project := session.editor.project):
            name = self.unswept[0]
            if (engine := session.engines.for_picture(name)) is None:
                return None
            is_free = self._is_untouched(name) and name != session.current_name
            if is_free and project.basis(name) != engine.basis:
                return _Chore(name, engine)
            self.unswept.popleft()
            if not self.unswept:
                self.changed.emit()
        return None

    def _for_best(self) -> _Chore | None:
        engines, project = self._session.engines, self._session.editor.project
        if not (self.refines and engines.best and project) or project.is_read_only:
            return None
        for name in self._queue.upcoming(AHEAD_AT_BEST):
            is_due = engines.best.basis not in (self._refined.get(name), project.basis(name))
            if is_due and name not in self._opened and self._is_untouched(name):
                return _Chore(name, engines.best)
        return None

    def _is_untouched(self, name: str) -> bool:
        state = self._session.library.states.get(name, State.NEW)
        return state.is_untouched and name not in self._unreadable

    def _keep(self, picture: Loaded) -> None:
        if picture.name in self._queue.upcoming(1):
            self._session.at_hand[picture.name] = picture

    def _propose(self, chore: _Chore, picture: Loaded, analysis: Analysis) -> None:
        propose = self._proposer.job(picture, analysis, chore.engine)

        def finish(task: Task) -> None:
            if propose:
                propose(task)
            if chore.is_next:
                self._outlining.prepare_ahead(picture, task)
            task.post(self._finished, chore)

        self._session.bridge.submit("prefetch", finish)

    def _finished(self, chore: _Chore) -> None:
        if chore.is_next or (chore.engine.is_best and chore.name in self.prepared):
            self.prepared[chore.name] = chore.engine.basis
        if chore.engine.is_best:
            self._refined[chore.name] = chore.engine.basis
        if self.unswept and self.unswept[0] == chore.name:
            self.unswept.popleft()
        self._session.bridge.cancel("prefetch")
        self._idle.start(0)
        self.changed.emit()
