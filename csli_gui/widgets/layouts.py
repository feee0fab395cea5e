"""Rows, columns and buttons in one call each."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QLayout, QPushButton, QToolButton, QWidget

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A pair gives a part's share of the spare room, and None leaves that room empty."""
Margins = tuple[int, int, int, int] | None
Direction = QBoxLayout.Direction
FLUSH = (0, 0, 0, 0)


def _box(
    way: Direction, holder: QWidget | None, *parts: Part, margins: Margins = None, gap: int = -1
) -> QBoxLayout:
    layout = QBoxLayout(way, holder)
    if margins:
        layout.setContentsMargins(*margins)
    layout.setSpacing(gap)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item, share)
        else:
            layout.addLayout(item, share)
    return layout


row, column = partial(_box, Direction.LeftToRight), partial(_box, Direction.TopToBottom)


def push_button(text: str, run: Callable[[], object]) -> QPushButton:
    button = QPushButton(text)
    button.clicked.connect(lambda: run())
    return button


def tool_button(text: str, run: Callable[[], object], flat: bool = False) -> QToolButton:
    button = QToolButton(autoRaise=flat)
    button.setText(text)
    button.clicked.connect(lambda: run())
    return button


def action_button(action: QAction, flat: bool = False) -> QToolButton:
    button = QToolButton(autoRaise=flat)
    button.setDefaultAction(action)
    return button
