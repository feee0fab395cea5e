"""Each class's count: the present one, until the user fixes it."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton, QScrollArea, QSpinBox, QWidget

from csli.data.dataset import MAX_OBJECTS
from csli.project import edits
from csli.project.document import Document
from csli.project.sheet import ProjectClass
from csli_gui.state import CurrentPicture, Predictions, subscribe
from csli_gui.widgets import FLUSH, ElidedLabel, Notice, column, embolden, row

_SHORTFALL = "The proposals ran out"


def report_shortfalls(notice: Notice, messages: list[str]) -> None:
    if messages:
        notice.say(f"{_SHORTFALL}: {'; '.join(messages)}.")
    elif notice.label.text().startswith(_SHORTFALL):
        notice.say("")


def set_count(document: Document, class_id: int, count: int | None) -> None:
    title = f"Set the count of {document.wanted[class_id].name}"
    document.commit(title, lambda sheet: edits.set_count(sheet, class_id, count), lasting=False)


class CountRow(QWidget):
    def __init__(self, document: Document, entry: ProjectClass) -> None:
        super().__init__()
        self._name = ElidedLabel(entry.name)
        self.count = QSpinBox(maximum=1 if entry.stuff else MAX_OBJECTS)
        self.count.setKeyboardTracking(False)
        self.count.setToolTip("Change this to fix the number of objects")
        fix = partial(set_count, document, entry.id)
        self.count.valueChanged.connect(fix)
        self.automatic = QCheckBox("Auto")
        self.automatic.setToolTip("On: inference chooses the count. Off: it is fixed.")
        self.automatic.toggled.connect(lambda on: fix(None if on else self.count.value()))
        row(self, (self._name, 1), self.count, self.automatic, margins=FLUSH)

    def show_count(self, count: int, is_fixed: bool, is_known: bool) -> None:
        with QSignalBlocker(self.count), QSignalBlocker(self.automatic):
            if count != self.count.value():
                self.count.setValue(count)
            self.automatic.setChecked(not is_fixed)
        embolden(self._name, is_fixed)
        self.count.setEnabled(is_known)
        self.automatic.setEnabled(is_known)
        self.setToolTip("" if is_known else "The model does not know this class")


class CountPanel(QScrollArea):
    def __init__(
        self, document: Document, current: CurrentPicture, predictions: Predictions
    ) -> None:
        super().__init__(widgetResizable=True)
        self._document, self._current, self._predictions = document, current, predictions
        self.rows: dict[str, CountRow] = {}
        self.missed = QPushButton("Look for a missed class")
        self.menu = QMenu(self.missed)
        self.menu.triggered.connect(self._add)
        self.missed.setMenu(self.menu)
        self._layout = column(content := QWidget(), self.missed, None, margins=(6, 6, 6, 6), gap=3)
        self.setWidget(content)
        subscribe(self._reset, document.classes_changed, current.changed)
        subscribe(self._refresh, document.changed, predictions.changed)
        current.predictor_changed.connect(self._list_classes)
        self._reset()

    def _present(self) -> Counter[int]:
        """In an experiment its objects take the place of the proposed ones."""
        sheet, result = self._document.sheet, self._predictions.experimental
        objects, mapped = sheet.objects if sheet else [], self._current.model_classes
        if result is None:
            return Counter(item.class_id for item in objects)
        found = [mapped[item.category] for item in result.values() if item.category in mapped]
        return Counter([item.class_id for item in objects if item.confirmed] + found)

    def _add(self, action: QAction) -> None:
        class_id = action.data()
        set_count(self._document, class_id, self._present()[class_id] + 1)

    def _reset(self) -> None:
        for old in self.rows.values():
            old.hide()
            old.deleteLater()
        self.rows = {}
        self._list_classes()

    def _list_classes(self) -> None:
        self.menu.clear()
        known, document = set(self._current.model_classes.values()), self._document
        listed = [entry for key, entry in document.classes.items() if key in known]
        others = [
            document.wanted[key] for key in known & document.wanted.keys() - {*document.classes}
        ]
        for group in (listed, sorted(others, key=lambda entry: entry.name)):
            self.menu.addSeparator()
            for entry in group:
                self.menu.addAction(entry.name.replace("&", "&&")).setData(entry.id)
        self._refresh()

    def _refresh(self) -> None:
        """Rows stay until the picture changes, so that none vanishes from under the pointer."""
        sheet, present = self._document.sheet, self._present()
        self.missed.setEnabled(sheet is not None and bool(self._current.model_classes))
        fixed, known = sheet.counts if sheet else {}, set(self._current.model_classes.values())
        for key, entry in self._document.classes.items():
            if entry.name not in self.rows and (key in fixed or key in present):
                self.rows[entry.name] = CountRow(self._document, entry)
                self._layout.insertWidget(len(self.rows) - 1, self.rows[entry.name])
            if own := self.rows.get(entry.name):
                own.show_count(fixed.get(key, present[key]), key in fixed, key in known)
