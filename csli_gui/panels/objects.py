"""The objects on screen: the project's, or those of the step on show."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from csli.project.sheet import Item
from csli_gui.colours import swatch
from csli_gui.focus import Focus
from csli_gui.laboratory import Laboratory
from csli_gui.session import Session
from csli_gui.stage_view import StageView
from csli_gui.stages import object_colour


class _Row(NamedTuple):
    id: int
    colour: str
    texts: list[str]


class ObjectList(QTreeWidget):
    def __init__(
        self, session: Session, laboratory: Laboratory, focus: Focus, view: StageView
    ) -> None:
        super().__init__()
        self._editor, self._playback, self._focus, self._view = (
            session.editor,
            laboratory.playback,
            focus,
            view,
        )
        self._rows: list[_Row] = []
        self._items: dict[int, QTreeWidgetItem] = {}
        self._bold: QTreeWidgetItem | None = None
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setMouseTracking(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setHeaderLabels(["Object", "Confidence", "IoU"])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnHidden(2, True)
        view.redrawn.connect(self._refresh)
        focus.hover_changed.connect(self._embolden)
        self.itemSelectionChanged.connect(self._choose)
        self.itemEntered.connect(lambda item: focus.hover(object=self._id_of(item)))

    def _id_of(self, item: QTreeWidgetItem) -> int:
        return self._rows[self.indexOfTopLevelItem(item)].id

    def _choose(self) -> None:
        ids = [self._id_of(item) for item in self.selectedItems()]
        if self._view.shows_sheet:
            self._editor.select(ids)
        else:
            self._focus.set(object=ids[-1] if ids else None, spot=None)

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
        chosen = self._editor.selection if of_sheet else [self._focus.object]
        with QSignalBlocker(self):
            # Items are reused, so that an edit keeps the scroll position and costs little.
            self._set_bold(None)
            while self.topLevelItemCount() > len(rows):
                self.takeTopLevelItem(len(rows))
            self._items = {}
            for place, row in enumerate(rows):
                item = self._items[row.id] = self.topLevelItem(place) or QTreeWidgetItem(self)
                if [row] != self._rows[place : place + 1]:
                    item.setIcon(0, swatch(row.colour))
                    for column, text in enumerate(row.texts):
                        item.setText(column, text)
                if item.isSelected() != (row.id in chosen):
                    item.setSelected(row.id in chosen)
                    if row.id in chosen:
                        self.scrollToItem(item)
            self._rows = rows
            self.setColumnHidden(2, not any(row.texts[2] for row in rows))
        self._embolden()

    def _embolden(self) -> None:
        self._set_bold(self._items.get(self._focus.hovered_object or -1))

    def _set_bold(self, item: QTreeWidgetItem | None) -> None:
        font = self.font()
        for target, bold in ((self._bold, False), (item, True)):
            if target:
                font.setBold(bold)
                target.setData(0, Qt.ItemDataRole.FontRole, font)
        self._bold = item

    def leaveEvent(self, event: QEvent) -> None:
        self._focus.hover()


def _status(item: Item) -> str:
    state = "locked" if item.locked else "✓" if item.confirmed else f"{item.score:.0%}"
    return f"{state}, hidden" if item.hidden else state
