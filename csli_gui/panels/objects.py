"""The objects on screen: the project's, or those of the step on show."""

from itertools import groupby
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QHeaderView, QTableView

from csli.project.sheet import Item
from csli_gui.focus import Focus
from csli_gui.laboratory import Laboratory
from csli_gui.panels.pictures import ROOT, Index
from csli_gui.session import Session
from csli_gui.stage_view import StageView
from csli_gui.stages import object_colour

_HEADINGS = ("Object", "Confidence", "IoU")
_TEXT, _ICON, _FONT = map(
    int, (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.DecorationRole, Qt.ItemDataRole.FontRole)
)


class _Row(NamedTuple):
    id: int
    colour: str
    texts: list[str]


class _Objects(QAbstractTableModel):
    def __init__(self, focus: Focus) -> None:
        super().__init__(focus)
        self._focus = focus
        self.rows: list[_Row] = []
        self._bold = QFont()
        self._bold.setBold(True)

    def show_rows(self, rows: list[_Row]) -> None:
        """Rows change in place, so that an edit keeps the scroll position."""
        self.layoutAboutToBeChanged.emit()
        for index in self.persistentIndexList():
            if index.row() >= len(rows):
                self.changePersistentIndex(index, ROOT)
        self.rows = rows
        self.layoutChanged.emit()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        return (
            _HEADINGS[section]
            if orientation == Qt.Orientation.Horizontal and role == _TEXT
            else None
        )

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            return self.rows[index.row()].texts[index.column()]
        if role == _ICON and index.column() == 0:
            return QColor(self.rows[index.row()].colour)
        is_hovered = role == _FONT and self.rows[index.row()].id == self._focus.hovered_object
        return self._bold if is_hovered else None


class ObjectList(QTableView):
    def __init__(
        self, session: Session, laboratory: Laboratory, focus: Focus, view: StageView
    ) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._editor, self._playback, self._focus, self._view = (
            session.editor,
            laboratory.playback,
            focus,
            view,
        )
        self._objects, self._is_refreshing = _Objects(focus), False
        self.setModel(self._objects)
        self.setMouseTracking(True)
        self.setIconSize(QSize(12, 12))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, digits in ((1, 12), (2, 6)):
            self.setColumnWidth(column, digits * self.fontMetrics().horizontalAdvance("0"))
        self.setColumnHidden(2, True)
        session.picture_changed.connect(self.scrollToTop)
        view.redrawn.connect(self._refresh)
        focus.hover_changed.connect(self.viewport().update)
        self.selectionModel().selectionChanged.connect(self._choose)
        # A click on the row that is selected already changes nothing but the intent.
        self.clicked.connect(self._choose)
        self.entered.connect(lambda index: focus.hover(object=self._objects.rows[index.row()].id))

    def _selected_ids(self) -> list[int]:
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        spans = (range(part.top(), part.bottom() + 1) for part in parts)
        return [self._objects.rows[place].id for span in spans for place in span]

    def _choose(self) -> None:
        if self._is_refreshing:
            return
        if self._view.shows_sheet:
            self._editor.select(self._selected_ids())
        else:
            self._focus.set(object=next(iter(self._selected_ids()), None), spot=None)

    def _sheet_rows(self) -> list[_Row]:
        sheet, classes = self._editor.sheet, self._editor.classes
        if sheet is None:
            return []
        colours = self._view.sheet.colours(sheet)
        return [
            _Row(o.id, colours[o.id], [classes[o.class_id].name, _status(o), ""])
            for o in sheet.objects
        ]

    def _run_rows(self) -> list[_Row]:
        reel, frame, rows = self._playback.reel, self._playback.frame, []
        if frame is None:
            return []
        for place, state in enumerate(frame.step.objects):
            found = frame.step.labelled.get(state.id)
            overlap = f"{frame.comparison.overlaps[place]:.2f}" if frame.comparison else ""
            texts = [reel.run.name(state), f"{found.score:.0%}" if found else "", overlap]
            rows.append(_Row(state.id, object_colour(reel, state), texts))
        return rows

    def _refresh(self) -> None:
        of_sheet = self._view.shows_sheet
        rows = self._sheet_rows() if of_sheet else self._run_rows()
        chosen = set(self._editor.selection if of_sheet else [self._focus.object])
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
            self.selectionModel().select(
                selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
        self._is_refreshing = False

    def leaveEvent(self, event: QEvent) -> None:
        self._focus.hover()


def _status(item: Item) -> str:
    state = "locked" if item.locked else "✓" if item.confirmed else f"{min(item.score, 0.99):.0%}"
    return f"{state}, hidden" if item.hidden else state
