"""A message across the top of the picture, which never blocks the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from csli_gui.panels.text import plain_label


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet("Notice { background: #fff3cd } QLabel { color: #3d2f00 }")
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(1)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 6, 6, 6)
        layout.addWidget(self.label, 1)
        layout.addWidget(dismiss)
        self.hide()

    def say(self, message: str) -> None:
        self.label.setText(message)
        self.setVisible(bool(message))
