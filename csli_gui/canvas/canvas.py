"""What the pointer does on the picture: it uses the tool, pans, zooms, hovers or clicks."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent

from csli_gui.canvas.pane import Pane
from csli_gui.canvas.pointer import Pointer
from csli_gui.canvas.surface import Surface

_DRAG_DISTANCE = 4


@dataclass(frozen=True)
class Pointed:
    pane: Pane
    row: int
    column: int


class Canvas(Surface):
    hovered = Signal(object)
    """A `Pointed`, or None when the pointer is off the picture."""
    clicked = Signal(object, bool)
    """And whether Shift was held."""
    double_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._pressed_at: QPointF | None = None
        self._panning = self._space_held = False
        self._drawing_with: Qt.MouseButton | None = None

    def _in_pane(self, position: QPointF) -> tuple[Pane, QPointF]:
        """The pane under a position, or else the first, and the position within it."""
        inside = (n for n, box in enumerate(self._rectangles) if QRectF(box).contains(position))
        index = next(inside, 0)
        return self.panes[index], position - QPointF(self._rectangles[index].topLeft())

    def _pointed(self, position: QPointF) -> Pointed | None:
        pane, within = self._in_pane(position)
        point, (height, width) = self.viewport.to_picture(within), self.viewport.shape
        if self.image and self.viewport.visible().contains(point):
            return Pointed(pane, min(int(point.y()), height - 1), min(int(point.x()), width - 1))
        return None

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = 1.25 ** (event.angleDelta().y() / 120)
        self._look(self.viewport.zoomed(factor, self._in_pane(event.position())[1]))

    def _pointer(self, event: QMouseEvent, button: Qt.MouseButton) -> Pointer:
        point = self.viewport.to_picture(self._in_pane(event.position())[1])
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        return Pointer((point.x(), point.y()), button != Qt.MouseButton.RightButton and not shifted)

    def _is_for_tool(self, event: QMouseEvent) -> bool:
        """The middle button and Space pan, and Ctrl selects, whatever the tool."""
        selects = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        return not (selects or self._space_held or event.button() == Qt.MouseButton.MiddleButton)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._drawing_with:
            return
        if self.tool and self.image and self._is_for_tool(event):
            self._drawing_with = event.button()
            self.tool.press(self._pointer(event, event.button()))
        else:
            self._pressed_at, self._panning = event.position(), self._space_held

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.tool and self._drawing_with:
            self.tool.drag(self._pointer(event, self._drawing_with))
        elif self._pressed_at is not None:
            shift = event.position() - self._pressed_at
            if self._panning or shift.manhattanLength() > _DRAG_DISTANCE:
                self._pressed_at, self._panning = event.position(), True
                self._look(self.viewport.panned(shift))
        elif self.tool:
            self.tool.hover(self._pointer(event, Qt.MouseButton.LeftButton))
        else:
            self.hovered.emit(self._pointed(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == self._drawing_with:
            self._drawing_with = None
            if self.tool:
                self.tool.release(self._pointer(event, event.button()))
        is_click = self._pressed_at is not None and not self._panning
        self._pressed_at = None
        if is_click and event.button() == Qt.MouseButton.LeftButton:
            extends = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.clicked.emit(self._pointed(event.position()), extends)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.tool and self.image and self._is_for_tool(event):
            self._drawing_with = event.button()
            self.tool.double_click(self._pointer(event, event.button()))
        else:
            self.double_clicked.emit(self._pointed(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        if self.tool and not self._drawing_with:
            self.tool.hover(None)
        self.hovered.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._hold_space(event, True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._hold_space(event, False)

    def _hold_space(self, event: QKeyEvent, held: bool) -> None:
        if event.key() != Qt.Key.Key_Space:
            event.ignore()
        elif not event.isAutoRepeat():
            self._space_held = held
            self.show_cursor()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_held = False
        self.show_cursor()

    def show_cursor(self) -> None:
        usual = Qt.CursorShape.CrossCursor if self.tool else Qt.CursorShape.ArrowCursor
        self.setCursor(Qt.CursorShape.OpenHandCursor if self._space_held else usual)
