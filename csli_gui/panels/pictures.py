"""The list of pictures, with thumbnails, states and a search."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTableView, QVBoxLayout, QWidget

from csli.data.pictures import read_thumbnail
from csli.project.sheet import State
from csli.utils.errors import CsliError
from csli.workflows.review.certainty import UNKNOWN
from csli_gui.bridge import Task
from csli_gui.canvas.backdrop import array_image
from csli_gui.panels.text import plain_tip
from csli_gui.picture_queue import PictureQueue
from csli_gui.session import Session

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
MARKS = {
    State.NEW: "new",
    State.PROPOSED: "◌ proposed",
    State.EDITED: "◐ edited",
    State.DONE: "✓ done",
    State.FLAGGED: "⚑ flagged",
}
_SIDE = 44
_KEPT_THUMBNAILS = 1000


class _Pictures(QAbstractListModel):
    def __init__(self, session: Session, queue: PictureQueue) -> None:
        super().__init__(session)
        self._session, self._queue = session, queue
        self.thumbnails: dict[str, QIcon] = {}
        self._wanted: dict[str, None] = {}
        self._blank = _framed(None)
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self._fetch)

    @property
    def rows(self) -> Sequence[int]:
        return self._queue.rows

    def touch(self) -> None:
        if self.rows:
            self.dataChanged.emit(self.index(0), self.index(len(self.rows) - 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        library, place = self._session.library, self.rows[index.row()]
        if library.collection is None:
            return None
        name = library.collection.names[place]
        if role == Qt.ItemDataRole.DisplayRole:
            state, certainty = library.states.get(name, State.NEW), self._queue.certainty.get(name)
            is_rated = self._queue.by_certainty and state is State.PROPOSED
            rating = "◌ none found" if certainty in (None, UNKNOWN) else f"◌ {certainty:.0%} sure"
            return f"{library.collection.label(place)}\n{rating if is_rated else MARKS[state]}"
        if role == Qt.ItemDataRole.DecorationRole:
            if name not in self.thumbnails:
                self._wanted[name] = None
                self._soon.start()
            return self.thumbnails.get(name, self._blank)
        return plain_tip(name) if role == Qt.ItemDataRole.ToolTipRole else None

    def _fetch(self) -> None:
        """Only what was painted last is read, so scrolling builds no backlog."""
        folder, names = self._session.library.folder, list(self._wanted)[-40:]
        self._wanted = {}

        def read(task: Task) -> None:
            for name in names:
                task.check()
                pixels = None
                with suppress(CsliError):
                    pixels = read_thumbnail(folder / name, 2 * _SIDE) if folder else None
                task.post(self._fetched, name, pixels)

        if self._session.bridge.is_busy("thumbnails"):
            self._wanted = dict.fromkeys(names)
            self._soon.start()
        elif names := [name for name in names if name not in self.thumbnails]:
            self._session.bridge.submit("thumbnails", read)

    def _fetched(self, name: str, pixels: np.ndarray | None) -> None:
        if len(self.thumbnails) >= _KEPT_THUMBNAILS:
            del self.thumbnails[next(iter(self.thumbnails))]
        self.thumbnails[name] = _framed(pixels)
        self.touch()


def _framed(pixels: np.ndarray | None) -> QIcon:
    pixmap = QPixmap(2 * _SIDE, 2 * _SIDE)
    pixmap.fill(QColor(128, 128, 128, 50 * (pixels is None)))
    if pixels is not None:
        with QPainter(pixmap) as painter:
            image = array_image(pixels, QImage.Format.Format_RGB888)
            painter.drawImage(_SIDE - image.width() // 2, _SIDE - image.height() // 2, image)
    return QIcon(pixmap)


class PictureList(QWidget):
    def __init__(self, session: Session, queue: PictureQueue) -> None:
        super().__init__()
        self._session, self._queue = session, queue
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.state, self.order = QComboBox(), QComboBox()
        self.state.addItems(["All pictures", *MARKS.values()])
        self.order.addItems(["By name", "Least certain first"])
        self.model = _Pictures(session, queue)
        # Unlike a list view, a table lays out only the rows in sight.
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setModel(self.model)
        self.table.setIconSize(QSize(_SIDE, _SIDE))
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setTabKeyNavigation(False)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            header.hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().setDefaultSectionSize(_SIDE + 4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 0, 0)
        layout.setSpacing(3)
        for widget in (self.search, self.state, self.order, self.table):
            layout.addWidget(widget)
        for signal in (
            self.search.textChanged,
            self.state.currentIndexChanged,
            self.order.currentIndexChanged,
        ):
            signal.connect(self._arrange)
        self.search.returnPressed.connect(self._open_first)
        session.library.changed.connect(self._start_over)
        session.library.states_changed.connect(self.model.touch)
        session.picture_changed.connect(self._mark)
        queue.changed.connect(self._show_queue)
        queue.reordered.connect(self.model.touch)
        self.table.selectionModel().currentChanged.connect(self._choose)

    def _start_over(self) -> None:
        self._session.bridge.cancel("thumbnails")
        self.model.thumbnails = {}
        self.search.clear()
        self.state.setCurrentIndex(0)
        self.order.setCurrentIndex(0)

    def _arrange(self) -> None:
        state = (None, *MARKS)[self.state.currentIndex()]
        self._queue.arrange(self.search.text(), state, bool(self.order.currentIndex()))

    def _open_first(self) -> None:
        if self._queue.rows and self._queue.current < 0:
            self._session.go_to(self._queue.rows[0])

    def _show_queue(self) -> None:
        self.model.beginResetModel()
        self.model.endResetModel()
        self._mark()

    def _mark(self) -> None:
        self.table.setCurrentIndex(self.model.index(self._queue.current))

    def _choose(self, current: QModelIndex) -> None:
        if current.isValid():
            self._session.go_to(self.model.rows[current.row()])
