"""Each class's count: the inferred one, until the user fixes it."""

from collections import Counter

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSpinBox, QVBoxLayout, QWidget

from csli.dataset import MAX_OBJECTS, Category
from csli_gui.panels.text import ElidedLabel
from csli_gui.session import Session


class CountRow(QWidget):
    def __init__(self, session: Session, category: Category) -> None:
        super().__init__()
        self._name = ElidedLabel(category.name)
        self.count = QSpinBox(maximum=1 if category.stuff else MAX_OBJECTS)
        self.count.setKeyboardTracking(False)
        self.count.setToolTip("Change this to fix the number of objects")
        self.count.valueChanged.connect(lambda count: session.set_count(category.name, count))
        self.automatic = QCheckBox("Auto")
        self.automatic.setToolTip("On: inference chooses the count. Off: it is fixed.")
        self.automatic.toggled.connect(
            lambda on: session.set_count(category.name, None if on else self.count.value())
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._name, 1)
        layout.addWidget(self.count)
        layout.addWidget(self.automatic)

    def show_count(self, count: int, is_fixed: bool) -> None:
        with QSignalBlocker(self.count), QSignalBlocker(self.automatic):
            if count != self.count.value():
                self.count.setValue(count)
            self.automatic.setChecked(not is_fixed)
        font = self._name.font()
        font.setBold(is_fixed)
        self._name.setFont(font)


class Counts(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rows: dict[str, CountRow] = {}
        self._inferred: Counter[str] = Counter()
        self.missed = QComboBox(placeholderText="Add a class that was missed…", maxVisibleItems=20)
        self.missed.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.missed.textActivated.connect(self._add)
        self._layout = QVBoxLayout(self)
        self._layout.setSpacing(3)
        self._layout.addWidget(self.missed)
        self._layout.addStretch()
        session.source_changed.connect(self._reset)
        session.picture_changed.connect(self._reset)
        session.experiment_changed.connect(self._refresh)
        session.playback.finished.connect(self._count)
        self._reset()

    def _add(self, name: str) -> None:
        self.missed.setCurrentIndex(-1)
        self._session.set_count(
            name, self._session.constraints.counts.get(name, self._inferred[name]) + 1
        )

    def _reset(self) -> None:
        for row in self.rows.values():
            row.hide()
            row.deleteLater()
        self.rows, self._inferred = {}, Counter()
        source = self._session.source
        self.missed.clear()
        self.missed.addItems([category.name for category in source.categories] if source else [])
        self.missed.setEnabled(source is not None and self._session.backdrop is not None)
        self._refresh()

    def _count(self) -> None:
        labelled = self._session.playback.reel.run.steps[-1].labelled
        self._inferred = Counter(item.category for item in labelled.values())
        self._refresh()

    def _refresh(self) -> None:
        """Rows stay until the picture changes, so that none vanishes from under the pointer."""
        fixed, source = self._session.constraints.counts, self._session.source
        for category in source.categories if source else ():
            name = category.name
            if name not in self.rows and (name in fixed or self._inferred[name]):
                self.rows[name] = CountRow(self._session, category)
                self._layout.insertWidget(len(self.rows) - 1, self.rows[name])
            if name in self.rows:
                self.rows[name].show_count(fixed.get(name, self._inferred[name]), name in fixed)
