"""Each class's count: the present one, until the user fixes it."""

from collections import Counter

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from csli.data.dataset import MAX_OBJECTS
from csli.project import edits
from csli.project.sheet import ProjectClass
from csli_gui.editor import Editor
from csli_gui.laboratory import Laboratory
from csli_gui.panels.text import ElidedLabel
from csli_gui.session import Session


def set_count(editor: Editor, class_id: int, count: int | None) -> None:
    title = f"Set the count of {editor.classes[class_id].name}"
    editor.commit(title, lambda sheet: edits.set_count(sheet, class_id, count), lasting=False)


class CountRow(QWidget):
    def __init__(self, editor: Editor, entry: ProjectClass) -> None:
        super().__init__()
        self._name = ElidedLabel(entry.name)
        self.count = QSpinBox(maximum=1 if entry.stuff else MAX_OBJECTS)
        self.count.setKeyboardTracking(False)
        self.count.setToolTip("Change this to fix the number of objects")
        self.count.valueChanged.connect(lambda count: set_count(editor, entry.id, count))
        self.automatic = QCheckBox("Auto")
        self.automatic.setToolTip("On: inference chooses the count. Off: it is fixed.")
        self.automatic.toggled.connect(
            lambda on: set_count(editor, entry.id, None if on else self.count.value())
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._name, 1)
        layout.addWidget(self.count)
        layout.addWidget(self.automatic)

    def show_count(self, count: int, is_fixed: bool, is_known: bool) -> None:
        with QSignalBlocker(self.count), QSignalBlocker(self.automatic):
            if count != self.count.value():
                self.count.setValue(count)
            self.automatic.setChecked(not is_fixed)
        font = self._name.font()
        font.setBold(is_fixed)
        self._name.setFont(font)
        self.count.setEnabled(is_known)
        self.automatic.setEnabled(is_known)
        self.setToolTip("" if is_known else "The model does not know this class")


class Counts(QWidget):
    def __init__(self, session: Session, laboratory: Laboratory) -> None:
        super().__init__()
        self._session, self._editor, self._laboratory = session, session.editor, laboratory
        self.rows: dict[str, CountRow] = {}
        self.missed = QPushButton("Look for a missed class")
        self.menu = QMenu(self.missed)
        self.menu.triggered.connect(self._add)
        self.missed.setMenu(self.menu)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(6, 6, 6, 6)
        self._layout.setSpacing(3)
        self._layout.addWidget(self.missed)
        self._layout.addStretch()
        session.editor.classes_changed.connect(self._reset)
        session.picture_changed.connect(self._reset)
        session.engine_changed.connect(self._list_classes)
        session.editor.changed.connect(self._refresh)
        laboratory.playback.finished.connect(self._refresh)
        self._reset()

    def _present(self) -> Counter[int]:
        """In an experiment its objects take the place of the proposed ones."""
        sheet, result = self._editor.sheet, self._laboratory.playback.reel.result
        objects, mapped = sheet.objects if sheet else [], self._session.model_classes
        if not self._laboratory.is_experiment or result is None:
            return Counter(item.class_id for item in objects)
        found = [mapped[item.category] for item in result.values() if item.category in mapped]
        return Counter([item.class_id for item in objects if item.confirmed] + found)

    def _add(self, action: QAction) -> None:
        class_id = action.data()
        set_count(self._editor, class_id, self._present()[class_id] + 1)

    def _reset(self) -> None:
        for row in self.rows.values():
            row.hide()
            row.deleteLater()
        self.rows = {}
        self._list_classes()

    def _list_classes(self) -> None:
        self.menu.clear()
        for class_id in dict.fromkeys(self._session.model_classes.values()):
            self.menu.addAction(self._editor.classes[class_id].name.replace("&", "&&")).setData(
                class_id
            )
        self._refresh()

    def _refresh(self) -> None:
        """Rows stay until the picture changes, so that none vanishes from under the pointer."""
        sheet, present = self._editor.sheet, self._present()
        self.missed.setEnabled(sheet is not None and not self.menu.isEmpty())
        fixed, known = sheet.counts if sheet else {}, set(self._session.model_classes.values())
        for key, entry in self._editor.classes.items():
            if entry.name not in self.rows and (key in fixed or key in present):
                self.rows[entry.name] = CountRow(self._editor, entry)
                self._layout.insertWidget(len(self.rows) - 1, self.rows[entry.name])
            if row := self.rows.get(entry.name):
                row.show_count(fixed.get(key, present[key]), key in fixed, key in known)
