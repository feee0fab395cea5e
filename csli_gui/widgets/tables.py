"""What the window's tables have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QTableView

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
Role = Qt.ItemDataRole


class RowModel(QAbstractTableModel):
    headings: Mapping[str, str] = {"": ""}
    """Each column's title and tooltip."""
    rows: Sequence[Any] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, tip = list(self.headings.items())[section]
        return title if role == Role.DisplayRole else tip if role == Role.ToolTipRole else None

    def touch(self) -> None:
        """The rows are as many as before, but may say something else."""
        if self.rows:
            self.dataChanged.emit(
                self.index(0, 0), self.index(len(self.rows) - 1, len(self.headings) - 1)
            )

    def reset(self, rows: Sequence[Any]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()


class Table(QTableView):
    """Rows of one height, selected whole. Unlike a list view, it lays out only those in sight."""

    def __init__(self, model: RowModel, icon: int, height: int = 0) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setModel(model)
        self.setMouseTracking(True)
        self.setIconSize(QSize(icon, icon))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(height or self.fontMetrics().height() + 6)
