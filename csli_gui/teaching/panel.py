"""The Learning tab: what the model has been taught, and how good it has become."""

from collections.abc import Sequence
from statistics import fmean

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from csli.utils.text import counted, listed
from csli_gui.look_ahead import LookAhead
from csli_gui.panels.text import embolden, plain_label
from csli_gui.session import Session
from csli_gui.teaching.forecast_plot import ForecastPlot
from csli_gui.teaching.teacher import Teacher

_RECENT = 5


class LearningPanel(QScrollArea):
    def __init__(
        self, session: Session, teacher: Teacher, ahead: LookAhead, actions: Sequence[QAction]
    ) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._teacher, self._ahead = session, teacher, ahead
        self.status, self.verdict, self.progress = (plain_label(wrap=True) for _ in range(3))
        self.plot = ForecastPlot()
        heading = plain_label("Accuracy before you corrected")
        embolden(heading)
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(8, 8, 8, 8)
        for widget in (self.status, heading, self.plot, self.verdict):
            layout.addWidget(widget)
        for action in actions:
            button = QToolButton()
            button.setDefaultAction(action)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            layout.addWidget(button)
        layout.addWidget(self.progress)
        layout.addStretch()
        self.setWidget(content)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.plot.chosen.connect(session.go_to_name)
        for signal in (teacher.changed, session.engines.changed):
            signal.connect(self._refresh)
        ahead.changed.connect(self._show_progress)
        self._refresh()

    def _refresh(self) -> None:
        self.status.setText("\n\n".join(filter(None, self._status())))
        forecasts = list(self._teacher.forecasts.values())
        self.plot.show_bars(
            [
                (
                    f.name,
                    f.quality,
                    f"{f.name}: {f.quality:.0%}. {f.right} right, {f.missed} missed, "
                    f"{f.extra} extra.",
                )
                for f in forecasts
            ]
        )
        if recent := forecasts[-_RECENT:]:
            right, missed = sum(f.right for f in recent), sum(f.missed for f in recent)
            last = f"{len(recent)} pictures" if len(recent) > 1 else "picture"
            self.verdict.setText(
                f"Last {last}: {fmean(f.quality for f in recent):.0%}. It found {right:,} of "
                f"{counted(right + missed, 'object')}, and {sum(f.extra for f in recent):,} extra."
            )
        else:
            self.verdict.setText("Each picture that you mark done adds a bar.")

    def _status(self) -> list[str]:
        session, update = self._session, self._teacher.update
        if session.choice.proposals:
            return ["Another model's masks are being fused, so nothing is learned."]
        if not session.choice.trainable:
            return ["Only a model that uses the networks learns as you work."]
        if not session.engines.learns:
            return ["Learning is switched off, in the Model menu."]
        if self._teacher.failure:
            return [f"Learning has stopped: {self._teacher.failure}."]
        if update is None or update.model is None:
            return ["Mark a picture done, and the model learns from it.", *self._left_out()]
        done = sum(material.is_complete for material in update.taught)
        begun = len(update.taught) - done
        parts = [counted(done, "done picture")] * bool(done)
        parts += [counted(begun, "unfinished picture")] * bool(begun)
        known = set(session.engines.fast.classes.values()) if session.engines.fast else set()
        unknown = [entry.name for key, entry in session.editor.classes.items() if key not in known]
        return [
            f"Learned from {' and '.join(parts)}.",
            f"No example yet, so not looked for: {listed(unknown)}." if unknown else "",
            *self._left_out(),
        ]

    def _left_out(self) -> list[str]:
        if (update := self._teacher.update) is None:
            return []
        reasons = {
            "in a validation or test split": update.training_set.held_out,
            "for speed": update.training_set.surplus,
            f"as unreadable ({''.join(update.failures[:1])})": len(update.failures),
        }
        return [f"Left out {counted(n, 'picture')} {why}." for why, n in reasons.items() if n]

    def _show_progress(self) -> None:
        left = len(self._ahead.unswept)
        text = f"{counted(left, 'picture')} still to propose in." if left else ""
        self.progress.setText(text or "Every picture has its proposals." * self._ahead.sweeps)
