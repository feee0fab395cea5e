"""A message across the top of the picture, which never blocks the window."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from csli_gui.widgets.layouts import push_button, row
from csli_gui.widgets.text import plain_label

Offers = dict[str, Callable[[], object]]


class Notice(QFrame):
    answered = Signal()
    """A button was pressed, and may take the keyboard's focus with it when it goes."""

    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet("Notice { background: #fff3cd } QLabel { color: #3d2f00 }")
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(1)
        self.buttons: dict[str, QPushButton] = {}
        self._lasting: tuple[str, Offers] = ("", {})
        self._layout = row(self, (self.label, 1), margins=(10, 6, 6, 6))
        self.hide()

    def say(self, message: str, offers: Offers | None = None, lasting: bool = False) -> None:
        """No message clears the last one, and brings back a `lasting` one not yet dismissed."""
        if lasting:
            self._lasting = (message, offers or {})
        if not message:
            message, offers = self._lasting
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {}
        for title, action in {**(offers or {}), "Dismiss": self.dismiss}.items() if message else ():
            button = self.buttons[title] = push_button(title, self.answered.emit)
            button.clicked.connect(lambda _=False, action=action: action())
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._layout.addWidget(button)
        self.label.setText(message)
        self.setVisible(bool(message))

    def dismiss(self) -> None:
        self._lasting = ("", {})
        self.say("")
