"""The engine's progress in the status bar, and the button that stops it."""

from operator import countOf

from PySide6.QtWidgets import QProgressBar, QWidget

from csli.project.sheet import State
from csli_gui.state import CurrentPicture, Navigation, Predictions, ProjectState, subscribe
from csli_gui.tasks import Lane, TaskRunner, timer
from csli_gui.widgets import ElidedLabel, row, tool_button

_REMARK_TIME = 8000


class Activity(QWidget):
    def __init__(
        self,
        tasks: TaskRunner,
        projects: ProjectState,
        navigation: Navigation,
        current: CurrentPicture,
        predictions: Predictions,
    ) -> None:
        super().__init__()
        self._tasks, self._projects, self._navigation = tasks, projects, navigation
        self._current, self._predictions = current, predictions
        self._remark, self._done = "", 0
        self.label, self.bar = ElidedLabel(), QProgressBar(textVisible=False)
        self.bar.setMaximumWidth(160)
        self.cancel = tool_button("Cancel", tasks.stopping.emit)
        row(self, (self.label, 1), self.bar, self.cancel, margins=(6, 0, 0, 0))
        self.setFixedHeight(self.cancel.sizeHint().height())
        self._fading = timer(self, self.say, _REMARK_TIME)
        subscribe(self._refresh, tasks.activity_changed, predictions.changed)
        projects.states_changed.connect(self._count_done)
        current.changed.connect(self.say)
        self.say()

    def say(self, remark: str = "") -> None:
        self._remark = remark
        self._fading.start() if remark else self._fading.stop()
        self._refresh()

    def _count_done(self) -> None:
        states, names = self._projects.states, self._projects.names
        # A single picture may belong to a project of many.
        own = states.values() if len(names) > 1 else map(states.get, names)
        self._done = countOf(own, State.DONE)
        self._refresh()

    def _refresh(self) -> None:
        doing, fraction = next(iter(self._tasks.activity.values()), ("", 0.0))
        self.bar.setValue(round(100 * fraction))
        self.bar.setVisible(bool(doing))
        self.cancel.setVisible(bool(doing))
        self.label.setText(f"{doing}…     {self._remark}" if doing else self._idle_text())

    def _idle_text(self) -> str:
        if (picture := self._current.picture) is None:
            return ""
        height, width = picture.image.shape
        place = f"{self._navigation.index + 1} of {len(self._projects.names)}, {self._done} done"
        text = f"{picture.name}   {width}×{height}   {place}"
        working = self._tasks.is_busy(Lane.SOURCE, Lane.ANALYSIS, Lane.INFERENCE)
        if not working and not self._predictions.is_finished:
            text += "   Stopped. Press F5 to run again."
        return f"{text}     {self._remark}"
