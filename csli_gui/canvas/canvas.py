"""The widget that shows panes of one picture under a shared zoom, and forwards the pointer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from csli.masks import Window
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.canvas.layers import Layer
from csli_gui.canvas.pane import Pane, draw_captions, draw_label, draw_layers, grid
from csli_gui.canvas.viewport import Sampling, Viewport

if TYPE_CHECKING:
    from csli_gui.tools.tool import Tool

_SURROUND = QColor("#26282b")
_DRAG_DISTANCE = 4


@dataclass(frozen=True)
class Pointed:
    pane: Pane
    row: int
    column: int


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


class Canvas(QWidget):
    hovered = Signal(object)
    """A `Pointed`, or None when the pointer is off the picture."""
    clicked = Signal(object, bool)
    """And whether Shift was held."""
    view_changed = Signal()
    double_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 160)
        self.backdrop: Backdrop | None = None
        self.panes: Sequence[Pane] = [Pane()]
        self.viewport = Viewport((1, 1), 1, 1)
        self.note = ""
        self._highlight: Sequence[Layer] = ()
        self._rectangles = [QRect()]
        self._sampling = Sampling(self.viewport, 1)
        self._pictures: dict[bool, QImage] = {}
        self._rendered: dict[Pane, QImage] = {}
        self._pressed_at: QPointF | None = None
        self._panning = self._space_held = False
        self._drawing_with: Qt.MouseButton | None = None
        self.tool: Tool | None = None
        self.tone = (0.0, 0.0)

    def set_backdrop(self, backdrop: Backdrop | None) -> None:
        self.backdrop, self._highlight, self.note = backdrop, (), ""
        self.viewport = Viewport(backdrop.shape if backdrop else (1, 1), 1, 1)
        self._pictures = {}
        self.set_panes([Pane()])

    def set_panes(self, panes: Sequence[Pane]) -> None:
        self.panes, self._rendered = panes, {}
        self._arrange()

    def swap_pane(self, pane: Pane) -> None:
        """Replace the only pane with one that looks the same so far."""
        image = self._rendered.get(self.panes[0])
        self.panes, self._rendered = [pane], {} if image is None else {pane: image}

    def patch(self, window: Window) -> None:
        """Render again the part of the only pane that shows a box of the picture."""
        pane, sampling = self.panes[0], self._sampling
        box = (window[0].start, window[0].stop, window[1].start, window[1].stop)
        margin = math.ceil(sampling.ratio) + 1
        rows, columns = sampling.span(*box, margin)
        area = QRect(
            columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        )
        if pane in self._rendered and not area.isEmpty():
            with QPainter(self._rendered[pane]) as painter:
                painter.setClipRect(area)
                painter.drawImage(area, self._pictures[pane.grey], area)
                draw_layers(painter, pane.layers, sampling, sampling.span(*box, 2 * margin))
        self.update_around(
            ((box[2] + box[3]) / 2, (box[0] + box[1]) / 2),
            max(box[1] - box[0], box[3] - box[2]) / 2,
        )

    def update_around(self, point: tuple[float, float], radius: float) -> None:
        centre = self.position_of(point[1] - 0.5, point[0] - 0.5)
        reach = QPointF(1, 1) * (radius * self.viewport.scale + 5)
        self.update(QRectF(centre - reach, centre + reach).toAlignedRect())

    def visible_window(self) -> Window:
        box = self.viewport.visible().toAlignedRect()
        return slice(box.top(), box.bottom() + 1), slice(box.left(), box.right() + 1)

    def set_tone(self, brightness: float, contrast: float) -> None:
        self.tone, self._pictures, self._rendered = (brightness, contrast), {}, {}
        self.update()

    def set_highlight(self, layers: Sequence[Layer], note: str = "") -> None:
        """Drawn over every pane, with a note in the corner."""
        self._highlight, self.note = layers, note
        self.update()

    def fit(self) -> None:
        self._look(replace(self.viewport, zoom=1.0, centre=(0.5, 0.5)))

    def zoom(self, factor: float) -> None:
        middle = QPointF(self.viewport.width, self.viewport.height) / 2
        self._look(self.viewport.zoomed(factor, middle))

    def position_of(self, row: float, column: float, pane: int = 0) -> QPointF:
        """Where a pixel's centre is on the widget."""
        within = self.viewport.to_pane(QPointF(column + 0.5, row + 0.5))
        return within + QPointF(self._rectangles[pane].topLeft())

    def _arrange(self) -> None:
        header = self.fontMetrics().height() + 6 if any(p.title for p in self.panes) else 0
        self._rectangles = grid(len(self.panes), self.size(), self.viewport.shape, header)
        size = self._rectangles[0].size()
        self._look(replace(self.viewport, width=size.width(), height=size.height()))

    def _look(self, viewport: Viewport) -> None:
        if viewport != self.viewport:
            self.viewport = viewport
            self.view_changed.emit()
        self.update()

    def _image_of(self, pane: Pane, backdrop: Backdrop) -> QImage:
        if pane not in self._rendered:
            if pane.grey not in self._pictures:
                self._pictures[pane.grey] = backdrop.render(self._sampling, pane.grey, self.tone)
            image = self._rendered[pane] = self._pictures[pane.grey].copy()
            if not image.isNull():
                with QPainter(image) as painter:
                    draw_layers(painter, pane.layers, self._sampling)
        return self._rendered[pane]

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if (self._sampling.viewport, self._sampling.ratio) != (self.viewport, ratio):
            self._sampling, self._pictures, self._rendered = Sampling(self.viewport, ratio), {}, {}
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), _SURROUND)
            if self.backdrop:
                for pane, rectangle in zip(self.panes, self._rectangles, strict=True):
                    self._paint_pane(painter, pane, rectangle, self._image_of(pane, self.backdrop))
            if self.note:
                size = self.fontMetrics().size(0, self.note)
                box = QRectF(
                    6, self.height() - size.height() - 14, size.width() + 10, size.height() + 8
                )
                draw_label(painter, box, self.note, QColor("grey"))

    def _paint_pane(self, painter: QPainter, pane: Pane, rectangle: QRect, image: QImage) -> None:
        sampling = self._sampling
        painter.save()
        painter.translate(rectangle.topLeft())
        left, top = sampling.left / sampling.ratio, sampling.top / sampling.ratio
        title = self.fontMetrics().elidedText(
            pane.title, Qt.TextElideMode.ElideRight, rectangle.width()
        )
        painter.setPen(QColor("white"))
        indent = (rectangle.width() - self.fontMetrics().horizontalAdvance(title)) / 2
        painter.drawText(QPointF(indent, top - 6), title)
        painter.setClipRect(QRect(0, 0, rectangle.width(), rectangle.height()))
        painter.save()
        painter.translate(left, top)
        painter.scale(1 / sampling.ratio, 1 / sampling.ratio)
        painter.drawImage(0, 0, image)
        draw_layers(painter, self._highlight, sampling)
        painter.restore()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_captions(painter, pane.captions, self.viewport)
        if self.tool:
            self.tool.draw(painter, self.viewport)
        painter.restore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _in_pane(self, position: QPointF) -> tuple[Pane, QPointF]:
        """The pane under a position, or else the first, and the position within it."""
        inside = (n for n, box in enumerate(self._rectangles) if QRectF(box).contains(position))
        index = next(inside, 0)
        return self.panes[index], position - QPointF(self._rectangles[index].topLeft())

    def _pointed(self, position: QPointF) -> Pointed | None:
        pane, within = self._in_pane(position)
        point, (height, width) = self.viewport.to_picture(within), self.viewport.shape
        if self.backdrop and self.viewport.visible().contains(point):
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
        if self.tool and self.backdrop and self._is_for_tool(event):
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
        if self.tool and self.backdrop and self._is_for_tool(event):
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
