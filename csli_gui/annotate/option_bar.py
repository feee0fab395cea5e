"""The class and the brush's size, in the tool bar."""

from PySide6.QtWidgets import QSpinBox, QWidget

from csli.project.document import Document
from csli_gui.annotate.class_box import ClassBox
from csli_gui.annotate.class_list import ClassList
from csli_gui.annotate.mask_editor import LARGEST_BRUSH, ToolOptions
from csli_gui.canvas.colours import swatch
from csli_gui.state import subscribe
from csli_gui.widgets import digits_width, plain_label, row


class OptionBar(QWidget):
    def __init__(self, document: Document, classes: ClassList, options: ToolOptions) -> None:
        super().__init__()
        self._document, self._classes = document, classes
        self.category = ClassBox()
        self.category.setFixedWidth(digits_width(self, 20))
        self.category.setToolTip(
            "The class of new objects, and of those that you select. Type to find or add one."
        )
        self.diameter = QSpinBox(minimum=1, maximum=LARGEST_BRUSH, suffix=" px")
        self.diameter.setToolTip("The brush's diameter  ([ and ])")
        self.diameter.setValue(options.diameter)
        self.diameter.valueChanged.connect(options.resize)
        options.resized.connect(lambda: self.diameter.setValue(options.diameter))
        parts = plain_label("Class"), self.category, plain_label("Size"), self.diameter
        row(self, *parts, margins=(6, 0, 6, 0))
        document.classes_changed.connect(self._list_classes)
        subscribe(self._mark, classes.changed, document.changed)

    def type_class(self) -> None:
        self.category.setFocus()
        if line := self.category.lineEdit():
            line.selectAll()

    def _list_classes(self) -> None:
        self.category.clear()
        self.category.unlisted = [entry.name for entry in self._document.wanted.values()]
        for entry in self._document.classes.values():
            self.category.addItem(swatch(entry.colour), entry.name, entry.id)
        self.category.setCurrentIndex(self.category.findData(self._classes.current))

    def _mark(self) -> None:
        if not self.category.hasFocus():
            self.category.setCurrentIndex(self.category.findData(self._classes.current))
