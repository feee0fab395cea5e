"""The table of proposals, with its filter."""

from PySide6.QtCore import QEvent, QModelIndex, QSize, Qt
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from csli.inference.constraints import Constraints
from csli_gui.focus import Focus
from csli_gui.laboratory import Laboratory
from csli_gui.panels.pictures import Index
from csli_gui.panels.proposal_model import SCORE, THUMBNAIL, ProposalModel
from csli_gui.session import Session

# In digits' widths; the last column takes what is left.
_WIDTHS = (12, 11, 10, 11, 5, 5, 5, 7)


class _ScoreEditor(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        return QDoubleSpinBox(parent, maximum=1.0, singleStep=0.05)


class ProposalPanel(QWidget):
    def __init__(self, session: Session, laboratory: Laboratory, focus: Focus) -> None:
        super().__init__()
        self._laboratory, self._focus = laboratory, focus
        self.model = ProposalModel(session, laboratory, focus)
        self.filter = QLineEdit(
            placeholderText="Filter by class, source, object or #number", clearButtonEnabled=True
        )
        self.filter.textChanged.connect(self.model.set_filter)
        self.everywhere = QPushButton("Only at the clicked spot  ✕")
        self.everywhere.clicked.connect(lambda: focus.set(spot=None))
        self.restore = QPushButton("Undo my changes")
        self.restore.setToolTip("Use every proposal again, with its predicted score")
        self.restore.clicked.connect(lambda: laboratory.set(tweaks=Constraints()))
        self.table = self._make_table()
        bar = QHBoxLayout()
        for widget in (self.filter, self.everywhere, self.restore):
            bar.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(bar)
        layout.addWidget(self.table)
        focus.changed.connect(self._refresh)
        laboratory.changed.connect(self._refresh)
        self._refresh()

    def _make_table(self) -> QTableView:
        table = QTableView(showGrid=False, wordWrap=False)
        table.setMouseTracking(True)
        table.setModel(self.model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        table.setItemDelegateForColumn(SCORE, _ScoreEditor(table))
        table.setSortingEnabled(True)
        table.sortByColumn(SCORE, Qt.SortOrder.DescendingOrder)
        table.verticalHeader().hide()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        table.verticalHeader().setDefaultSectionSize(THUMBNAIL + 2)
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for column, width in enumerate(_WIDTHS):
            table.setColumnWidth(column, width * self.fontMetrics().horizontalAdvance("0"))
        table.entered.connect(
            lambda index: self._focus.hover(proposal=self.model.proposal(index.row()))
        )
        table.selectionModel().currentRowChanged.connect(self._choose)
        return table

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self._focus.set(proposal=self.model.proposal(index.row()))

    def _refresh(self) -> None:
        constraints, chosen = self._laboratory.tweaks, self._focus.proposal
        self.everywhere.setVisible(self._focus.spot is not None)
        self.restore.setVisible(bool(constraints.ignored or constraints.scores))
        current = self.table.currentIndex()
        if current.isValid() and self.model.proposal(current.row()) == chosen:
            return
        rows = (n for n in range(self.model.rowCount()) if self.model.proposal(n) == chosen)
        row = next(rows, -1) if chosen is not None else -1
        self.table.setCurrentIndex(self.model.index(row, 0))

    def leaveEvent(self, event: QEvent) -> None:
        self._focus.hover()
