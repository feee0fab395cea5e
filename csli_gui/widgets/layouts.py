"""Rows, columns and buttons in one call each."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

L = TypeVar("L", bound=QBoxLayout)
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A pair gives a part's share of the spare room, and None leaves that room empty."""
Margins = tuple[int, int, int, int] | None
FLUSH = (0, 0, 0, 0)


def row(
    holder: QWidget | None, *parts: Part, margins: Margins = None, gap: int = -1
) -> QHBoxLayout:
    return _filled(QHBoxLayout(), holder, parts, margins, gap)


def column(
    holder: QWidget | None, *parts: Part, margins: Margins = None, gap: int = -1
) -> QVBoxLayout:
    return _filled(QVBoxLayout(), holder, parts, margins, gap)


def _filled(
    layout: L, holder: QWidget | None, parts: Sequence[Part], margins: Margins, gap: int
) -> L:
    if holder:
        holder.setLayout(layout)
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
