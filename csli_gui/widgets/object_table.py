"""The list of the objects on screen."""

from itertools import groupby
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QItemSelection, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QHeaderView

from csli_gui.state import ViewState
from csli_gui.widgets.tables import ROOT, Index, Role, RowModel, Table
from csli_gui.widgets.text import digits_width

_TEXT, _ICON, _FONT = map(int, (Role.DisplayRole, Role.DecorationRole, Role.FontRole))


class ObjectRow(NamedTuple):
    id: int
    colour: str
    texts: list[str]


class _Objects(RowModel):
    headings = dict.fromkeys(("Object", "Confidence", "IoU"), "")

    def __init__(self, view: ViewState) -> None:
        super().__init__(view)
        self._view = view
        self._bold = QFont()
        self._bold.setBold(True)

    def show_rows(self, rows: list[ObjectRow]) -> None:
        """Rows change in place, so that an edit keeps the scroll position."""
        self.layoutAboutToBeChanged.emit()
        for index in self.persistentIndexList():
            if index.row() >= len(rows):
                self.changePersistentIndex(index, ROOT)
        self.rows = rows
        self.layoutChanged.emit()

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            return self.rows[index.row()].texts[index.column()]
        if role == _ICON and index.column() == 0:
            return QColor(self.rows[index.row()].colour)
        is_hovered = role == _FONT and self.rows[index.row()].id == self._view.hovered_object
        return self._bold if is_hovered else None


class ObjectTable(Table):
    chosen = Signal(object)
    """The ids that the user selected."""

    def __init__(self, view: ViewState) -> None:
        super().__init__(objects := _Objects(view), 12)
        self._view, self._objects, self._is_refreshing = view, objects, False
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(1, digits_width(self, 12))
        self.setColumnWidth(2, digits_width(self, 6))
        self.setColumnHidden(2, True)
        view.hover_changed.connect(self.viewport().update)
        self.selectionModel().selectionChanged.connect(self._choose)
        # A click on the row that is selected already changes nothing but the intent.
        self.clicked.connect(self._choose)
        self.entered.connect(lambda index: view.hover(objects.rows[index.row()].id))

    def _selected_ids(self) -> list[int]:
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        spans = (range(part.top(), part.bottom() + 1) for part in parts)
        return [self._objects.rows[place].id for span in spans for place in span]

    def _choose(self) -> None:
        if not self._is_refreshing:
            self.chosen.emit(self._selected_ids())

    def show_rows(self, rows: list[ObjectRow], chosen: set[int | None]) -> None:
        places = [place for place, row in enumerate(rows) if row.id in chosen]
        self._is_refreshing = True
        if rows != self._objects.rows:
            self._objects.show_rows(rows)
            self.setColumnHidden(2, not any(row.texts[2] for row in rows))
        if set(self._selected_ids()) != {rows[place].id for place in places}:
            selection = QItemSelection()
            # Qt compares every range with every other, so neighbours share one.
            for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
                span = [place for _, place in run]
                selection.select(self._objects.index(span[0], 0), self._objects.index(span[-1], 2))
            if places:
                self.scrollTo(self._objects.index(places[-1], 0))
            model = self.selectionModel()
            model.select(selection, model.SelectionFlag.ClearAndSelect)
        self._is_refreshing = False

    def leaveEvent(self, event: QEvent) -> None:
        self._view.hover()
