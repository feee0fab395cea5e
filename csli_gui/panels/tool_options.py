"""The class and brush size in the tool bar, and the menu of display settings."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QSlider,
    QSpinBox,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from csli_gui.colours import swatch
from csli_gui.editor import Editor
from csli_gui.panels.class_box import ClassBox
from csli_gui.panels.text import plain_label
from csli_gui.sheet_view import SheetView
from csli_gui.tools.toolbox import LARGEST_BRUSH, Toolbox


class ToolOptions(QWidget):
    def __init__(self, editor: Editor, toolbox: Toolbox, canvas: QWidget) -> None:
        super().__init__()
        self._editor, self._toolbox, self._canvas = editor, toolbox, canvas
        self.category = ClassBox()
        self.category.setFixedWidth(20 * self.fontMetrics().horizontalAdvance("0"))
        self.category.setToolTip(
            "The class of new objects, and of those that you select. Type to find or add one."
        )
        self.category.chosen.connect(self._choose)
        self.diameter = QSpinBox(minimum=1, maximum=LARGEST_BRUSH, suffix=" px")
        self.diameter.setToolTip("The brush's diameter  ([ and ])")
        self.diameter.valueChanged.connect(toolbox.resize_brush)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 6, 0)
        for widget in (plain_label("Class"), self.category, plain_label("Size"), self.diameter):
            layout.addWidget(widget)
        editor.classes_changed.connect(self._list_classes)
        editor.changed.connect(self._refresh)
        toolbox.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, name: str) -> None:
        self._canvas.setFocus()
        self._editor.use_class_named(name, for_selection=True)

    def _list_classes(self) -> None:
        self.category.clear()
        for entry in self._editor.classes.values():
            self.category.addItem(swatch(entry.colour), entry.name, entry.id)
        self.category.setCurrentIndex(self.category.findData(self._editor.class_id))

    def _refresh(self) -> None:
        if not self.category.hasFocus():
            self.category.setCurrentIndex(self.category.findData(self._editor.class_id))
        with QSignalBlocker(self.diameter):
            self.diameter.setValue(self._toolbox.size.diameter)


class DisplayButton(QToolButton):
    def __init__(self, view: SheetView) -> None:
        super().__init__()
        self.setText("Display")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setAutoRaise(True)
        self.controls: dict[str, QSlider | QCheckBox] = {}
        holder, canvas = QWidget(), view.canvas
        self._form = QFormLayout(holder)
        self._slider(
            "Fill opacity", 0, view.looks.opacity, lambda value: view.restyle(opacity=value)
        )
        self._switch("Outlines only", False, lambda on: view.restyle(outlines_only=on))
        self._switch("Colour by class", False, lambda on: view.restyle(by_class=on))
        self._switch("Names", True, lambda on: view.restyle(captions=on))
        self._slider("Brightness", -1, 0, lambda value: canvas.set_tone(value, canvas.tone[1]))
        self._slider("Contrast", -1, 0, lambda value: canvas.set_tone(canvas.tone[0], value))
        menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(holder)
        menu.addAction(action)
        self.setMenu(menu)

    def _slider(
        self, title: str, least: int, value: float, change: Callable[[float], None]
    ) -> None:
        slider = self.controls[title] = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(20 * least, 20)
        slider.setValue(round(20 * value))
        slider.setMinimumWidth(160)
        slider.valueChanged.connect(lambda position: change(position / 20))
        self._form.addRow(title, slider)

    def _switch(self, title: str, value: bool, change: Callable[[bool], None]) -> None:
        switch = self.controls[title] = QCheckBox(title)
        switch.setChecked(value)
        switch.toggled.connect(change)
        self._form.addRow(switch)
