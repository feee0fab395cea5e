"""The proposal table's rows: sorted, filtered, and edited into constraints."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QImage, QPixmap

from csli.trace.tables import proposals_at
from csli_gui.canvas.backdrop import array_image
from csli_gui.focus import Focus
from csli_gui.laboratory import Laboratory
from csli_gui.panels.pictures import ROOT, Index
from csli_gui.session import Session

THUMBNAIL = 34
COLUMNS = {
    "Use": "Untick a proposal to leave it out",
    "Pipeline": "What made the proposal",
    "Class": "The class that this score is for",
    "Predicted": "V̂, the predicted overlap. Double-click to change it.",
    "V(θ)": "The present overlap with its object (eq. 11)",
    "E(z)": "The chance that the score is a true positive (eq. 16)",
    "f": "The mutual-exclusion factor (eq. 14)",
    "Weight": "The score's weight in the likelihood",
    "Object": "The object that the score is assigned to",
}
USE, SCORE = 0, 3
Role = Qt.ItemDataRole


class ProposalModel(QAbstractTableModel):
    def __init__(self, session: Session, laboratory: Laboratory, focus: Focus) -> None:
        super().__init__(session)
        self._session, self._laboratory, self._focus = session, laboratory, focus
        self._columns: list[np.ndarray] = [np.zeros(0)] * len(COLUMNS)
        self._thumbnails: dict[int, QPixmap] = {}
        self._order, self._descending, self._words = SCORE, True, [""]
        self.rows: list[int] = []
        self.spot: tuple[int, int] | None = None
        laboratory.playback.restarted.connect(self._thumbnails.clear)
        laboratory.playback.changed.connect(self._read)
        focus.changed.connect(self._follow_spot)

    def proposal(self, position: int) -> int:
        return int(self._columns[USE][self.rows[position]])

    def set_filter(self, text: str) -> None:
        self._words = text.casefold().split()
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order, self._descending = column, order == Qt.SortOrder.DescendingOrder
        self._arrange()

    def _follow_spot(self) -> None:
        if self.spot != self._focus.spot:
            self.spot = self._focus.spot
            self._arrange()

    def _read(self) -> None:
        frame, run = self._laboratory.playback.frame, self._laboratory.playback.reel.run
        self._columns = [np.zeros(0)] * len(COLUMNS)
        if frame:
            table, evidence = frame.table, frame.step.scene.evidence
            names = {state.id: run.name(state) for state in frame.step.objects}
            self._columns = [
                table.proposal,
                np.array([evidence.proposals[number].source for number in table.proposal], str),
                np.array([evidence.categories[number].name for number in table.category], str),
                *(table.score, table.overlap, table.true_positive, table.exclusion, table.weight),
                np.array([names.get(owner, "") for owner in table.owner.tolist()], str),
            ]
        self._arrange()

    def _arrange(self) -> None:
        key, frame, backdrop = (
            self._columns[self._order],
            self._laboratory.playback.frame,
            self._session.backdrop,
        )
        key = np.nan_to_num(key, nan=-1) if key.dtype.kind == "f" else key
        rows = np.argsort(key, kind="stable")[:: -1 if self._descending else 1].tolist()
        numbers, sources, classes, *_, owners = self._columns
        if frame and backdrop and self.spot:
            under = set(proposals_at(frame.step.scene, backdrop.shape, *self.spot))
            rows = [row for row in rows if numbers[row] in under]
        for word in filter(None, self._words):
            texts = {
                row: f"#{numbers[row]} {sources[row]} {classes[row]} {owners[row]}" for row in rows
            }
            rows = [row for row in rows if word in texts[row].casefold()]
        if len(rows) != len(self.rows):
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(COLUMNS) - 1))
        self._focus.set(listed=rows)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, tip = list(COLUMNS.items())[section]
        return title if role == Role.DisplayRole else tip if role == Role.ToolTipRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS.get(index.column(), _SELECTABLE)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        column = index.column()
        value = self._columns[column][self.rows[index.row()]].item()
        if role == Role.DisplayRole:
            if isinstance(value, float):
                return "" if np.isnan(value) else f"{value:.2f}"
            return f"#{value}" if column == USE else value
        if column != USE:
            return f"{value:.2f}" if role == Role.EditRole and column == SCORE else None
        if role == Role.CheckStateRole:
            ignored = value in self._laboratory.tweaks.ignored
            return Qt.CheckState.Unchecked if ignored else Qt.CheckState.Checked
        return self._thumbnail(value) if role == Role.DecorationRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        number, constraints = self.proposal(index.row()), self._laboratory.tweaks
        if index.column() == USE:
            self._laboratory.set(
                tweaks=replace(constraints, ignored=constraints.ignored ^ {number})
            )
        else:
            key = (number, str(self._columns[2][self.rows[index.row()]]))
            self._laboratory.set(
                tweaks=replace(constraints, scores={**constraints.scores, key: float(value)})
            )
        return True

    def _thumbnail(self, number: int) -> QPixmap | None:
        frame, backdrop = self._laboratory.playback.frame, self._session.backdrop
        if number not in self._thumbnails and frame and backdrop:
            mask = frame.step.scene.evidence.proposals[number].mask
            scale = backdrop.shape[0] / mask.shape[0]
            side = 1.15 * scale * max(*mask.crop.shape, 1)
            box = QRectF(0, 0, side, side)
            box.translate(
                scale * (mask.left + mask.right) / 2 - side / 2,
                scale * (mask.top + mask.bottom) / 2 - side / 2,
            )
            pixels, rows, columns = backdrop.thumbnail(box, THUMBNAIL)
            inside = mask.to_array()[
                np.ix_(
                    rows * mask.shape[0] // backdrop.shape[0],
                    columns * mask.shape[1] // backdrop.shape[1],
                )
            ]
            pixels[~inside] = pixels[~inside] // 6 + 25
            self._thumbnails[number] = QPixmap.fromImage(
                array_image(pixels, QImage.Format.Format_RGB888)
            )
        return self._thumbnails.get(number)


_ANSWERED = frozenset(
    map(int, (Role.DisplayRole, Role.EditRole, Role.CheckStateRole, Role.DecorationRole))
)
_SELECTABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_FLAGS = {
    USE: _SELECTABLE | Qt.ItemFlag.ItemIsUserCheckable,
    SCORE: _SELECTABLE | Qt.ItemFlag.ItemIsEditable,
}
