"""The menu of settings for how the picture and its objects are drawn."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QMenu,
    QSlider,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from csli_gui.annotate.presenter import AnnotationPresenter
from csli_gui.canvas import Style


class DisplayButton(QToolButton):
    def __init__(self, presenter: AnnotationPresenter) -> None:
        super().__init__(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setText("Display")
        self._presenter, style = presenter, presenter.style
        self._form = QFormLayout(holder := QWidget())
        self.opacity = self._slider("Fill opacity", 0, style.opacity, self._restyle)
        self.outlines_only = self._switch("Outlines only", style.outlines_only)
        self.by_class = self._switch("Colour by class", style.by_class)
        self.names = self._switch("Names", style.captions)
        self.tone = [
            self._slider(title, -1, 0, self._retone) for title in ("Brightness", "Contrast")
        ]
        action = QWidgetAction(menu := QMenu(self))
        action.setDefaultWidget(holder)
        menu.addAction(action)
        self.setMenu(menu)

    def _slider(self, title: str, least: int, value: float, change: Callable[[], None]) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(20 * least, 20)
        slider.setValue(round(20 * value))
        slider.setMinimumWidth(160)
        slider.valueChanged.connect(change)
        self._form.addRow(title, slider)
        return slider

    def _switch(self, title: str, is_on: bool) -> QCheckBox:
        box = QCheckBox(title)
        box.setChecked(is_on)
        box.toggled.connect(self._restyle)
        self._form.addRow(box)
        return box

    def _restyle(self) -> None:
        ticks = (box.isChecked() for box in (self.outlines_only, self.by_class, self.names))
        self._presenter.style = Style(self.opacity.value() / 20, *ticks)

    def _retone(self) -> None:
        self._presenter.canvas.set_tone(*(slider.value() / 20 for slider in self.tone))
