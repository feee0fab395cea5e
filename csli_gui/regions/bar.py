"""The level, λ and μ, under the picture while regions are shown."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSlider, QToolButton, QWidget

from csli.sources.regions.settings import RegionSettings
from csli_gui.focus import Focus, Stage
from csli_gui.panels.text import plain_label
from csli_gui.regions.work import RegionWork


class Dial(QWidget):
    """A slider from 0 to `most`, between its name and its value."""

    _STEPS = 100

    def __init__(self, name: str, tip: str, most: float, change: Callable[[float], None]) -> None:
        super().__init__(toolTip=tip)
        self._unit = most / self._STEPS
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(self._STEPS)
        self.slider.setAccessibleName(name)
        self.slider.valueChanged.connect(lambda place: change(round(place * self._unit, 4)))
        self._value = plain_label()
        self._value.setFixedWidth(self.fontMetrics().horizontalAdvance("00.00"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (plain_label(name), self.slider, self._value):
            layout.addWidget(widget)

    def show_value(self, value: float) -> None:
        self._value.setText(f"{value:.3g}")
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value / self._unit))


class RegionBar(QWidget):
    def __init__(self, work: RegionWork, focus: Focus) -> None:
        super().__init__()
        self._work, self._focus = work, focus
        self.level = Dial(
            "Level",
            "From fine regions on the left to coarse ones on the right  ({ and })",
            1,
            lambda value: work.set(level=value),
        )
        self.high = Dial(
            "λ",
            "The weight of Ψ, which keeps apart classes that seldom meet",
            1,
            lambda value: work.set(high=value),
        )
        self.low = Dial(
            "μ",
            "The weight of Θ, which gives neighbours that look alike the same label",
            200,
            lambda value: work.set(low=value),
        )
        self.labels_alone = QCheckBox("Labels alone")
        self.labels_alone.setToolTip(
            "As in the paper: a region is a connected part of one label, and has no level"
        )
        self.labels_alone.clicked.connect(lambda on: work.set(variant="ris+hl" if on else None))
        self.reset = QToolButton(autoRaise=True)
        self.reset.setText("Reset")
        self.reset.clicked.connect(lambda: work.set(**vars(RegionSettings())))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 0, 8, 0)
        for dial, stretch in ((self.level, 3), (self.high, 2), (self.low, 2)):
            layout.addWidget(dial, stretch)
        layout.addWidget(self.labels_alone)
        layout.addWidget(self.reset)
        # A click must leave the keys with the canvas.
        for control in (*self.findChildren(QSlider), self.labels_alone):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        work.changed.connect(self._refresh)
        focus.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        settings = self._work.settings
        self.setVisible(self._work.is_shown)
        # Someone who is labelling needs only the level.
        for control in (self.high, self.low, self.labels_alone):
            control.setVisible(self._focus.stage is Stage.REGIONS or not self._work.has_levels)
        self.level.show_value(settings.level)
        self.high.show_value(settings.weights.high)
        self.low.show_value(settings.weights.low)
        self.level.setEnabled(self._work.has_levels)
        self.labels_alone.setChecked(not self._work.has_levels)
        self.reset.setEnabled(settings != RegionSettings())
