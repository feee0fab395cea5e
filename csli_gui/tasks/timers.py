"""Work that waits on the window's own thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


def timer(
    parent: QObject, slot: Callable[[], object], ms: int = 0, repeats: bool = False
) -> QTimer:
    """It is not started yet."""
    made = QTimer(parent, singleShot=not repeats, interval=ms)
    made.timeout.connect(slot)
    return made
