"""The list of pictures, with thumbnails, states and a search."""

from contextlib import suppress
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTableView, QWidget

from csli.data.pictures import read_thumbnail
from csli.project.sheet import State
from csli.utils.errors import CsliError
from csli.workflows.review.certainty import UNKNOWN
from csli_gui.canvas import array_image
from csli_gui.state import Navigation, ProjectState, subscribe
from csli_gui.tasks import Lane, Task, TaskRunner, timer
from csli_gui.widgets import Index, Role, RowModel, Table, column, plain_tip

MARKS = {
    State.NEW: "new",
    State.PROPOSED: "◌ proposed",
    State.EDITED: "◐ edited",
    State.DONE: "✓ done",
    State.FLAGGED: "⚑ flagged",
}
_SIDE = 44
_KEPT_THUMBNAILS = 1000


class _Pictures(RowModel):
    def __init__(self, tasks: TaskRunner, projects: ProjectState, navigation: Navigation) -> None:
        super().__init__(navigation)
        self._tasks, self._projects, self._navigation = tasks, projects, navigation
        self.thumbnails: dict[str, QIcon] = {}
        self._wanted: dict[str, None] = {}
        self._blank = _framed(None)
        self._soon = timer(self, self._fetch, 30)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        projects, place = self._projects, self.rows[index.row()]
        if projects.opened is None:
            return None
        name = projects.opened.names[place]
        if role == Role.DisplayRole:
            state, confidence = projects.state(name), self._navigation.confidence.get(name)
            is_rated = self._navigation.by_confidence and state is State.PROPOSED
            rating = "◌ none found" if confidence in (None, UNKNOWN) else f"◌ {confidence:.0%} sure"
            return f"{projects.opened.label(place)}\n{rating if is_rated else MARKS[state]}"
        if role == Role.DecorationRole:
            if name not in self.thumbnails:
                self._wanted[name] = None
                self._soon.start()
            return self.thumbnails.get(name, self._blank)
        return plain_tip(name) if role == Role.ToolTipRole else None

    def _fetch(self) -> None:
        """Only what was painted last is read, so scrolling builds no backlog."""
        folder, names = self._projects.folder, list(self._wanted)[-40:]
        self._wanted = {}

        def read(task: Task) -> None:
            for name in names:
                task.check()
                pixels = None
                with suppress(CsliError):
                    pixels = read_thumbnail(folder / name, 2 * _SIDE) if folder else None
                task.post(self._fetched, name, pixels)

        if self._tasks.is_busy(Lane.THUMBNAILS):
            self._wanted = dict.fromkeys(names)
            self._soon.start()
        elif names := [name for name in names if name not in self.thumbnails]:
            self._tasks.submit(Lane.THUMBNAILS, read)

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
            image = array_image(pixels)
            painter.drawImage(_SIDE - image.width() // 2, _SIDE - image.height() // 2, image)
    return QIcon(pixmap)


class PictureList(QWidget):
    def __init__(self, tasks: TaskRunner, projects: ProjectState, navigation: Navigation) -> None:
        super().__init__()
        self._tasks, self._navigation = tasks, navigation
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.state, self.order = QComboBox(), QComboBox()
        self.state.addItems(["All pictures", *MARKS.values()])
        self.order.addItems(["By name", "Least certain first"])
        self.model = _Pictures(tasks, projects, navigation)
        self.table = Table(self.model, _SIDE, _SIDE + 4)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setTabKeyNavigation(False)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        column(self, self.search, self.state, self.order, self.table, margins=(2, 2, 0, 0), gap=3)
        choices = self.state.currentIndexChanged, self.order.currentIndexChanged
        subscribe(self._arrange, self.search.textChanged, *choices)
        self.search.returnPressed.connect(self._open_first)
        projects.changed.connect(self._start_over)
        projects.states_changed.connect(self.model.touch)
        navigation.changed.connect(self._show_rows)
        navigation.reordered.connect(self._show_order)
        self.table.selectionModel().currentChanged.connect(self._choose)

    def _start_over(self) -> None:
        self._tasks.cancel(Lane.THUMBNAILS)
        self.model.thumbnails = {}
        with QSignalBlocker(self.search), QSignalBlocker(self.state), QSignalBlocker(self.order):
            self.search.clear()
            self.state.setCurrentIndex(0)
            self.order.setCurrentIndex(0)

    def _arrange(self) -> None:
        state = (None, *MARKS)[self.state.currentIndex()]
        self._navigation.arrange(self.search.text(), state, bool(self.order.currentIndex()))

    def _open_first(self) -> None:
        if self._navigation.rows and self._navigation.row < 0:
            self._navigation.go_to(self._navigation.rows[0])

    def _show_rows(self) -> None:
        self.model.reset(self._navigation.rows)
        self.mark_current()

    def _show_order(self) -> None:
        self.model.rows = self._navigation.rows
        self.model.touch()

    def mark_current(self) -> None:
        self.table.setCurrentIndex(self.model.index(self._navigation.row, 0))

    def _choose(self, current: QModelIndex) -> None:
        if current.isValid():
            self._navigation.go_to(self.model.rows[current.row()])
