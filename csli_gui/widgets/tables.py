"""What the window's tables have in common."""

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QTableView

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
Role = Qt.ItemDataRole


class Table(QTableView):
    """Rows of one height, selected whole. Unlike a list view, it lays out only those in sight."""

    def __init__(self, model: QAbstractItemModel, icon: int, height: int = 0) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setModel(model)
        self.setMouseTracking(True)
        self.setIconSize(QSize(icon, icon))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(height or self.fontMetrics().height() + 6)
