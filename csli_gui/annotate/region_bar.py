"""The level, λ and μ, under the picture while regions are shown."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from csli.sources.regions.settings import RegionSettings
from csli_gui.state import RegionState, View, ViewState, subscribe
from csli_gui.widgets import FLUSH, plain_label, row, tool_button

_SLIDERS = {
    "level": ("Level", 1, "From fine regions on the left to coarse ones on the right  ({ and })"),
    "high": ("λ", 1, "The weight of Ψ, which keeps apart classes that seldom meet"),
    "low": ("μ", 200, "The weight of Θ, which gives neighbours that look alike the same label"),
}


class LabelledSlider(QWidget):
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
        row(self, plain_label(name), self.slider, self._value, margins=FLUSH)

    def show_value(self, value: float) -> None:
        self._value.setText(f"{value:.3g}")
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value / self._unit))


class RegionBar(QWidget):
    def __init__(self, regions: RegionState, view: ViewState) -> None:
        super().__init__()
        self._regions, self._view = regions, view
        self.level, self.high, self.low = (
            LabelledSlider(name, tip, most, partial(self._change, setting))
            for setting, (name, most, tip) in _SLIDERS.items()
        )
        self.labels_alone = QCheckBox("Labels alone")
        self.labels_alone.setToolTip(
            "As in the paper: a region is a connected part of one label, and has no level"
        )
        self.labels_alone.clicked.connect(
            lambda on: self._change("variant", "ris+hl" if on else None)
        )
        self.reset = tool_button("Reset", lambda: regions.use(RegionSettings()), flat=True)
        sliders = (self.level, 3), (self.high, 2), (self.low, 2)
        row(self, *sliders, self.labels_alone, self.reset, margins=(8, 0, 8, 0))
        # A click must leave the keys with the canvas.
        for control in (*self.findChildren(QSlider), self.labels_alone):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        subscribe(self._refresh, regions.changed, view.changed)
        self._refresh()

    def _change(self, setting: str, value: Any) -> None:
        self._regions.use(replace(self._regions.settings, **{setting: value}))

    def _refresh(self) -> None:
        settings = self._regions.settings
        self.setVisible(self._regions.is_shown)
        # Someone who is labelling needs only the level.
        for control in (self.high, self.low, self.labels_alone):
            control.setVisible(self._view.mode is View.REGIONS or not self._regions.has_levels)
        self.level.show_value(settings.level)
        self.high.show_value(settings.weights.high)
        self.low.show_value(settings.weights.low)
        self.level.setEnabled(self._regions.has_levels)
        self.labels_alone.setChecked(not self._regions.has_levels)
        self.reset.setEnabled(settings != RegionSettings())
