"""One line above the picture that leads a new user through their first few pictures."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFrame

from csli.project.document import Document
from csli.project.sheet import ALIKE, State
from csli_gui.shell import native_keys
from csli_gui.widgets import ElidedLabel, row, tool_button

_SEEN = "hints seen"
_ENOUGH_DONE = 3


class Hints(QFrame):
    """It keeps its height whatever it says, so that the picture never moves under the pointer."""

    def __init__(self, document: Document, preferences: QSettings) -> None:
        super().__init__()
        self._document, self._preferences = document, preferences
        self._done: set[str] = set()
        self.setStyleSheet("Hints { background: #dcecfb } QLabel { color: #0b2e4f }")
        self.label = ElidedLabel()
        row(self, (self.label, 1), tool_button("Hide hints", self.toggle), margins=(10, 2, 2, 2))
        self.setHidden(preferences.value(_SEEN, False, bool) is True)
        document.changed.connect(self._refresh)
        document.edited.connect(self._count_done)

    def toggle(self) -> None:
        self.setVisible(self.isHidden())
        self._preferences.setValue(_SEEN, self.isHidden())
        self._refresh()

    def _count_done(self) -> None:
        """Someone who has finished a few pictures gets no hints at the next start."""
        if self._document.sheet and self._document.sheet.state is State.DONE:
            self._done.add(self._document.name)
            if len(self._done) == _ENOUGH_DONE:
                self._preferences.setValue(_SEEN, True)

    def _refresh(self) -> None:
        if not self.isHidden():
            self.label.setText(self._hint())

    def _hint(self) -> str:
        sheet, done = self._document.sheet, native_keys("Ctrl+Return")
        if sheet is None:
            return ""
        if sheet.state is State.DONE:
            return "This picture is done. File → Export writes all that are. F1 lists the keys."
        if any(ALIKE in item.extra for item in sheet.objects):
            return f"Outline any that were missed, delete wrong ones, and press Y again or {done}."
        if any(item.confirmed for item in sheet.objects):
            return f"Y finds the rest like yours. {done} marks the picture done. All is saved."
        if self._done:
            return "The model learns from each done picture. The Learning tab shows how good it is."
        return f"If all is right, press {done}. To add an object, set its Class and press W."
