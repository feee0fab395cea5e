"""The list of pictures."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QListView

from csli_gui.panels.text import plain_tip
from csli_gui.session import Session

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


class _Names(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self._session.entries)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name = self._session.entries[index.row()].name
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(name)
        return name if role == Qt.ItemDataRole.DisplayRole else None


class PictureList(QListView):
    def __init__(self, session: Session) -> None:
        super().__init__(uniformItemSizes=True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        names = _Names(session)
        self.setModel(names)
        session.entries_changed.connect(names.modelReset)
        session.picture_changed.connect(lambda: self.setCurrentIndex(names.index(session.index)))
        self.selectionModel().currentChanged.connect(lambda index: session.go_to(index.row()))
