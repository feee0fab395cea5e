"""The run that the debugger shows, and experiments, which reach the project only by Apply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from csli.inference.constraints import Constraints
from csli.inference.settings import Settings
from csli.project import edits
from csli.project.constraints import as_items, constraints_of
from csli.project.sheet import Sheet, State
from csli_gui.bridge import Task
from csli_gui.playback import Playback, Reel
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.inference.terms import Term
    from csli.trace.frames import Frame


class Laboratory(QObject):
    changed = Signal()

    def __init__(self, session: Session, terms: Sequence[Term]) -> None:
        super().__init__(session)
        self._session = session
        self.playback = Playback(session.bridge)
        self.settings = Settings()
        self.tweaks = Constraints()
        """The proposals that were switched off or rescored."""
        self.terms = tuple(terms)
        self.terms_in_use = frozenset(range(len(terms)))
        self.true_overlaps = False
        self.pinned: Reel | None = None
        session.analysis_changed.connect(self._start_over)
        session.editor.edited.connect(self.rerun)

    @property
    def is_experiment(self) -> bool:
        """Whether the run differs from the one that the project's proposals come from."""
        fed = self.true_overlaps and self._session.truth is not None
        return (
            fed
            or bool(self.terms_in_use)
            or (self.settings, self.tweaks) != (Settings(), Constraints())
        )

    def set(self, **values: object) -> None:
        vars(self).update(values)
        self.rerun()
        self.changed.emit()

    def reset(self) -> None:
        self.set(
            settings=Settings(), tweaks=Constraints(), terms_in_use=frozenset(), true_overlaps=False
        )

    def pin(self, pinned: bool) -> None:
        reel = self.playback.reel
        self.pinned = reel if pinned and reel.run.is_finished else None
        self.changed.emit()

    def apply(self) -> None:
        """Accept the run's objects into the project, and end the experiment."""
        if (result := self.playback.reel.result) is not None:
            found = as_items(list(result.values()), self._session.model_classes)
            self._session.editor.commit(
                "Apply the experiment", lambda sheet: edits.replace_proposed(sheet, found)
            )
            self.reset()

    def _start_over(self) -> None:
        self.pinned = None
        self.playback.clear()
        self.set(tweaks=Constraints())

    def rerun(self, paused: bool = False) -> None:
        session = self._session
        analysis, sheet, truth, settings = (
            session.analysis,
            session.editor.sheet,
            session.truth,
            self.settings,
        )
        if analysis is None or sheet is None:
            return
        from csli.trace.frames import frames

        # A finished picture leaves nothing to infer, but its truth invites a comparison.
        sheet = Sheet(sheet.shape) if truth and sheet.state is State.DONE else sheet
        decided = constraints_of(sheet, analysis.evidence.categories, session.model_classes)
        constraints = replace(decided, ignored=self.tweaks.ignored, scores=self.tweaks.scores)
        terms = [self.terms[number] for number in sorted(self.terms_in_use)]
        fed = truth if self.true_overlaps else None

        def compute(task: Task) -> Iterator[Frame]:
            chosen = analysis.with_true_overlaps(fed) if fed else analysis
            return frames(
                chosen.steps(constraints, settings, terms, task.progress, replay=False), truth
            )

        self.playback.start(compute, lambda frame: analysis.objects(frame.step), paused)
