"""What the canvas tells the tool in hand."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QObject
from PySide6.QtGui import QPainter

from csli_gui.canvas.viewport import Viewport


@dataclass(frozen=True)
class Pointer:
    """Where a tool is used, in the picture's pixels; it may be outside the picture."""

    point: tuple[float, float]
    includes: bool
    """False with the right button or with Shift."""

    @property
    def row(self) -> int:
        return math.floor(self.point[1])

    @property
    def column(self) -> int:
        return math.floor(self.point[0])


class PointerHandler(QObject):
    @property
    def is_drawing(self) -> bool:
        return False

    @property
    def advice(self) -> str:
        """For the line under the picture."""
        return ""

    def press(self, pointer: Pointer) -> None: ...

    def drag(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None: ...

    def hover(self, pointer: Pointer | None) -> None: ...

    def double_click(self, pointer: Pointer) -> None:
        self.press(pointer)

    def draw(self, painter: QPainter, view: Viewport) -> None:
        """Decorations, in the pane's coordinates."""
