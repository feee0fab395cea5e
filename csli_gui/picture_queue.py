"""Which pictures are listed, and in what order the user goes through them."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, filterfalse, islice

from PySide6.QtCore import QObject, QTimer, Signal

from csli.project.queries import certainties
from csli.project.sheet import State
from csli.workflows.review.certainty import UNKNOWN
from csli_gui.session import Session

_FARTHEST = 200


class PictureQueue(QObject):
    changed = Signal()
    reordered = Signal()
    """Only the pictures after the one on screen moved, or their certainties changed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.rows: Sequence[int] = ()
        """Indices into the collection."""
        self.by_certainty = False
        self.certainty: dict[str, float] = {}
        """Of the pictures that have proposed objects, as far as is known."""
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._sort_the_rest)
        session.library.changed.connect(self._start_over)
        session.library.states_changed.connect(self._sort_soon)

    def _start_over(self) -> None:
        self.certainty = {}
        self.arrange()

    def arrange(
        self, text: str = "", state: State | None = None, by_certainty: bool = False
    ) -> None:
        session, was_by_certainty = self._session, self.by_certainty
        self.by_certainty = by_certainty
        names, states = session.names, session.library.states
        rows: Sequence[int] = range(len(names))
        if text := text.casefold():
            rows = [row for row in rows if text in names[row].casefold()]
        if state:
            rows = [row for row in rows if states.get(names[row], State.NEW) is state]
        if by_certainty:
            if not was_by_certainty:
                self.read_certainties()
            rows = sorted(rows, key=lambda row: (row != session.index, self._urgency(row)))
        self.rows = rows
        self.changed.emit()

    def read_certainties(self) -> None:
        if project := self._session.editor.project:
            with self._session.editor.reporting():
                self.certainty = certainties(project)

    def note(self, name: str, certainty: float) -> None:
        self.certainty[name] = certainty
        self._sort_soon()

    def _urgency(self, row: int) -> float:
        name = self._session.names[row]
        return (
            math.inf if self._session.library.is_done(name) else self.certainty.get(name, UNKNOWN)
        )

    def _sort_soon(self) -> None:
        if not self._soon.isActive():
            # Sorting takes a hundredth of the window's time, however long the list.
            self._soon.start(200 + len(self.rows) // 10)

    def _sort_the_rest(self) -> None:
        """Pictures already passed stay where they are, so that going back retraces the way."""
        if self.by_certainty:
            after = self._place()[1]
            self.rows = [*self.rows[:after], *sorted(self.rows[after:], key=self._urgency)]
        self.reordered.emit()

    def _place(self) -> tuple[int, int]:
        """Where the rows before the picture on screen end, and where those after it begin."""
        rows, index = self.rows, self._session.index
        if self.by_certainty:
            place = rows.index(index) if index in rows else 0
        else:
            place = bisect_left(rows, index)
        return place, place + (index in rows[place : place + 1])

    @property
    def current(self) -> int:
        """The place of the picture on screen, or −1 if it is not listed."""
        place, after = self._place()
        return place if after > place else -1

    def neighbour(self, step: int) -> int | None:
        """The listed picture before or after the one on screen."""
        place, after = self._place()
        place = after if step > 0 else place - 1
        return self.rows[place] if 0 <= place < len(self.rows) else None

    def step(self, step: int) -> None:
        if (index := self.neighbour(step)) is not None:
            self._session.go_to(index)

    def next_unfinished(self) -> int | None:
        """The next listed picture that is not done, going round from the end to the start."""
        (place, after), session = self._place(), self._session
        onward = chain(islice(self.rows, after, None), islice(self.rows, place))
        return next((n for n in onward if not session.library.is_done(session.names[n])), None)

    def upcoming(self, count: int) -> list[str]:
        """Where the user is likely to go: the very next picture, then those that are not done."""
        session, after = self._session, self._place()[1]
        names = [session.names[row] for row in self.rows[after : after + _FARTHEST]]
        return [*names[:1], *filterfalse(session.library.is_done, names[1:])][:count]
