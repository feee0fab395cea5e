"""The steps of the run as a strip to scrub, with the transport buttons."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QToolButton, QToolTip, QWidget

from csli.inference.steps import Step
from csli_gui.panels.text import ElidedLabel, plain_tip
from csli_gui.playback import Playback

_COLOURS = {
    "count": "#c9ccd1",
    "E": "#99ddff",
    "M": "#eedd88",
    "prune": "#ee8866",
    "label": "#44bb99",
}
_WIDEST_STEP = 64


class Strip(QWidget):
    def __init__(self, playback: Playback) -> None:
        super().__init__(mouseTracking=True)
        self._playback = playback
        self._line = self.fontMetrics().height()
        self.setFixedHeight(2 * self._line + 8)
        playback.changed.connect(self.update)

    @property
    def step_width(self) -> float:
        return min((self.width() - 2) / max(len(self._playback.reel.frames), 1), _WIDEST_STEP)

    def _index_at(self, event: QMouseEvent) -> int:
        return int(event.position().x() // self.step_width)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._playback.seek(self._index_at(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index, run = self._index_at(event), self._playback.reel.run
        if event.buttons():
            if index != self._playback.index:
                self._playback.seek(index)
        elif index < len(run.steps):
            QToolTip.showText(event.globalPosition().toPoint(), plain_tip(run.title(index)), self)

    def paintEvent(self, event: QPaintEvent) -> None:
        steps, width, line = self._playback.reel.run.steps, self.step_width, self._line
        with QPainter(self) as painter:

            def write(box: QRectF, *texts: str) -> None:
                """The first of the texts that fits."""
                fitting = (
                    t for t in texts if self.fontMetrics().horizontalAdvance(t) < box.width()
                )
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, next(fitting, ""))

            first = 0
            for (_, *names), phase in groupby(steps, _phase):
                box = QRectF(first * width + 1, 0, len(list(phase)) * width, line)
                first += round(box.width() / width)
                painter.drawLine(box.topLeft(), box.bottomLeft())
                write(box, *names)
            painter.setPen(QColor("black"))
            for index, step in enumerate(steps):
                box = QRectF(index * width + 1, line + 2, max(width - 1, 1), line + 4)
                painter.fillRect(box, QColor(_COLOURS[step.kind]))
                write(
                    box,
                    *([str(step.test.count)] if step.test else [step.kind, step.kind[0].upper()]),
                )
            if steps:
                painter.setPen(QPen(self.palette().text(), 2.5))
                painter.drawRect(
                    QRectF(self._playback.index * width + 1, line + 2, width - 1, line + 4)
                )


def _phase(step: Step) -> tuple[object, str, str]:
    """What groups a step with its neighbours, and that group's long and short names."""
    if step.test:
        return step.test.category, f"count of {step.test.category}", step.test.category
    if step.kind == "label":
        return None, "result", ""
    return step.iteration, f"iteration {step.iteration}", str(step.iteration)


class Timeline(QWidget):
    def __init__(self, playback: Playback, actions: Sequence[QAction]) -> None:
        super().__init__()
        self._playback = playback
        self.strip, self.title = Strip(playback), ElidedLabel()
        layout = QGridLayout(self)
        layout.setContentsMargins(6, 2, 6, 2)
        layout.setSpacing(2)
        for column, action in enumerate(actions):
            button = QToolButton(autoRaise=True)
            button.setDefaultAction(action)
            layout.addWidget(button, 0, column, Qt.AlignmentFlag.AlignBottom)
        layout.addWidget(self.strip, 0, len(actions))
        layout.addWidget(self.title, 1, 0, 1, len(actions) + 1)
        layout.setColumnStretch(len(actions), 1)
        playback.changed.connect(self._refresh)

    def _refresh(self) -> None:
        run, index = self._playback.reel.run, self._playback.index
        total = f"{len(run.steps)}" if run.is_finished else f"{len(run.steps)} so far"
        self.title.setText(f"Step {index + 1} of {total}.  {run.title(index)}" if run.steps else "")
