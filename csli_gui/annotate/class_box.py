"""The box in which a class is chosen, or typed with suggestions."""

from collections.abc import Sequence
from difflib import get_close_matches

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem

_MOST_SUGGESTIONS = 8
_NAME = Qt.ItemDataRole.UserRole


def suggestions(text: str, names: Sequence[str]) -> list[str]:
    """What typed text may mean, the likeliest first. The text itself stands for a new class.

    A class that begins with it comes before a new one; one that is merely similar comes after.
    """
    typed = text.casefold()
    begun = [name for name in names if f" {typed}" in f" {name.casefold()}"]
    begun.sort(key=lambda name: (name != text, not name.casefold().startswith(typed), len(name)))
    similar = [name for name in names if typed in name.casefold()]
    similar += get_close_matches(text, names, cutoff=0.75)
    ranked = dict.fromkeys([*begun[:_MOST_SUGGESTIONS], text, *similar])
    return list(ranked)[: _MOST_SUGGESTIONS + 1]


class ClassBox(QComboBox):
    """Enter takes the highlighted suggestion, and Shift+Enter the text as it was typed."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.setCompleter(None)  # type: ignore[arg-type]
        self.unlisted: Sequence[str] = ()
        """Further classes to suggest."""
        # It lies over the window rather than in one of its own, so the keyboard stays here.
        self.offers = QListWidget(self)
        self.offers.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.offers.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.offers.hide()
        self.offers.itemClicked.connect(lambda item: self._choose(item.data(_NAME)))
        self.textActivated.connect(self._choose)
        if line := self.lineEdit():
            line.textEdited.connect(self._suggest)

    def _suggest(self, text: str) -> None:
        names, offers = [self.itemText(row) for row in range(self.count())], self.offers
        known = list(dict.fromkeys([*names, *self.unlisted]))
        offers.clear()
        for name in suggestions(text.strip(), known) if text.strip() else ():
            item = QListWidgetItem(name if name in known else f"Add the class “{name}”", offers)
            item.setData(_NAME, name)
            if name in names:
                item.setIcon(self.itemIcon(names.index(name)))
        offers.setCurrentRow(0)
        offers.setParent(self.window())
        margin = 2 * offers.frameWidth()
        width = max(self.width(), offers.sizeHintForColumn(0) + 4 * margin)
        offers.resize(width, sum(map(offers.sizeHintForRow, range(offers.count()))) + margin)
        offers.move(self.mapTo(self.window(), QPoint(0, self.height())))
        offers.setVisible(offers.count() > 0)
        offers.raise_()

    def _choose(self, name: str) -> None:
        self.offers.hide()
        self.chosen.emit(name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        offers, key = self.offers, event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            as_typed = offers.isHidden() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._choose(self.currentText() if as_typed else offers.currentItem().data(_NAME))
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and not offers.isHidden():
            step = 1 if key == Qt.Key.Key_Down else -1
            offers.setCurrentRow((offers.currentRow() + step) % offers.count())
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """What was typed but not entered must not look like the class in hand."""
        if not self.offers.underMouse():
            self.offers.hide()
        self.setEditText(self.itemText(self.currentIndex()))
        super().focusOutEvent(event)
