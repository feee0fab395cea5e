"""What an empty window shows."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from csli_gui.widgets import column, plain_label, push_button, row


class Welcome(QWidget):
    def __init__(self, actions: Sequence[QAction]) -> None:
        super().__init__()
        heading = plain_label("Find named objects in pictures")
        font = heading.font()
        font.setPointSizeF(1.8 * font.pointSizeF())
        heading.setFont(font)
        buttons = [push_button(action.text(), action.trigger) for action in actions]
        labels = heading, plain_label("Drop a picture or a folder here, or:")
        column(self, None, *labels, row(None, None, *buttons, None), None, gap=14)
        for label in labels:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for button in buttons:
            button.setAutoDefault(True)
            self.setFocusProxy(self.focusProxy() or button)
