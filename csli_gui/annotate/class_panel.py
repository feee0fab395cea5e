"""The project's classes: adding, renaming, recolouring, merging and deleting."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QColorDialog, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from csli.project.classes import Classes
from csli.project.document import Document
from csli.project.sheet import ProjectClass
from csli.utils.text import counted
from csli_gui.annotate.class_list import ClassList
from csli_gui.canvas.colours import swatch
from csli_gui.widgets import action_button, ask_text, column, confirm, open_once, push_button, row

NAME, KEY, STUFF = range(3)
_TICKS = (Qt.CheckState.Unchecked, Qt.CheckState.Checked)
_STUFF_TIP = "Stuff, such as sky, is one region and has no count"


class ClassPanel(QWidget):
    def __init__(self, document: Document, classes: ClassList) -> None:
        super().__init__()
        self._document, self._classes = document, classes
        self.new = QLineEdit(placeholderText="New class: type a name, then Enter")
        self.new.returnPressed.connect(self._add)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.list.setHeaderLabels(["Class", "Key", "Stuff"])
        self.list.headerItem().setToolTip(STUFF, _STUFF_TIP)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(header.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(NAME, header.ResizeMode.Stretch)
        self.list.itemChanged.connect(self._item_changed)
        self.list.itemDoubleClicked.connect(self._rename)
        self.list.currentItemChanged.connect(self._choose)
        commands = {
            "Rename": self._rename,
            "Colour…": self._recolour,
            "Merge into…": self._merge,
            "Delete": lambda: self.delete(self._current.id),
        }
        self.buttons = {title: push_button(title, run) for title, run in commands.items()}
        buttons = list(self.buttons.values())
        rows = row(None, *buttons[:2]), row(None, *buttons[2:])
        self._layout = column(self, self.new, self.list, *rows, margins=(4, 4, 4, 4))
        document.classes_changed.connect(self._refresh)
        classes.changed.connect(self._mark)
        self._refresh()

    def add_action(self, action: QAction) -> None:
        self._layout.insertWidget(1, action_button(action))

    @property
    def _current(self) -> ProjectClass:
        return self._document.classes[self._classes.current or 0]

    def _entry(self, item: QTreeWidgetItem) -> ProjectClass:
        return list(self._document.classes.values())[self.list.indexOfTopLevelItem(item)]

    def _refresh(self) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            for place, entry in enumerate(self._document.classes.values(), 1):
                item = QTreeWidgetItem(self.list, [entry.name, str(place) if place < 10 else ""])
                item.setIcon(NAME, swatch(entry.colour))
                item.setCheckState(STUFF, _TICKS[entry.stuff])
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for button in self.buttons.values():
            button.setEnabled(bool(self._document.classes))
        self._mark()

    def _mark(self) -> None:
        if self._classes.current in self._document.classes:
            item = self.list.topLevelItem(list(self._document.classes).index(self._current.id))
            if item and item is not self.list.currentItem():
                with QSignalBlocker(self.list):
                    self.list.setCurrentItem(item)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._classes.use(self._entry(item).id)

    def _add(self) -> None:
        self._classes.use_named(self.new.text())
        self.new.clear()

    def _rename(self) -> None:
        if item := self.list.currentItem():
            self.list.editItem(item, NAME)

    def _item_changed(self, item: QTreeWidgetItem, column: int) -> None:
        key, stuff = self._entry(item).id, item.checkState(STUFF) == Qt.CheckState.Checked
        change = (Classes.rename, item.text(NAME)) if column == NAME else (Classes.set_stuff, stuff)
        # The change rebuilds the list, which must not happen inside its own signal.
        QTimer.singleShot(0, self, lambda: self._change(change[0], key, change[1]))
        QTimer.singleShot(0, self, self._refresh)

    def _change(self, change: Callable[..., object], *arguments: object) -> None:
        self._document.change_classes(lambda classes: change(classes, *arguments))

    def _recolour(self) -> None:
        key, dialog = self._current.id, QColorDialog(QColor(self._current.colour), self)
        dialog.colorSelected.connect(lambda new: self._change(Classes.recolour, key, new.name()))
        open_once(dialog)

    def _merge(self) -> None:
        source = self._current
        others = {c.name: key for key, c in self._document.classes.items() if key != source.id}
        prompt = f"This touches {self._reach(source.id)}. Merge the class into:"
        merge = partial(self._change, Classes.merge, source.id)
        if others:
            ask_text(self, "Merge classes", prompt, lambda name: merge(others[name]), *others)

    def delete_all(self) -> None:
        self.delete(*self._document.wanted)

    def delete(self, *class_ids: int) -> None:
        names = [self._document.wanted[key].name for key in class_ids]
        what = f"“{names[0]}” and its" if len(names) == 1 else f"all {len(names)} classes and their"
        reach = self._reach(*class_ids)
        question = f"Delete {what} objects? This touches {reach}, and can be undone."
        confirm(self, question, "Delete", lambda: self._change(Classes.delete, *class_ids))

    def _reach(self, *class_ids: int) -> str:
        project = self._document.project
        return counted(len(project.classes.pictures_with(*class_ids)) if project else 0, "picture")
