"""The widget that shows panes of one picture under a shared zoom, and forwards the pointer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from csli_gui.canvas.backdrop import Backdrop
from csli_gui.canvas.layers import Layer
from csli_gui.canvas.pane import Pane, draw_captions, draw_label, draw_layers, grid
from csli_gui.canvas.viewport import Sampling, Viewport

_SURROUND = QColor("#26282b")
_DRAG_DISTANCE = 4


@dataclass(frozen=True)
class Pointed:
    pane: Pane
    row: int
    column: int


class Canvas(QWidget):
    hovered = Signal(object)
    """A `Pointed`, or None when the pointer is off the picture."""
    clicked = Signal(object)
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
        self._panning = False

    def set_backdrop(self, backdrop: Backdrop | None) -> None:
        self.backdrop, self._highlight, self.note = backdrop, (), ""
        self.viewport = Viewport(backdrop.shape if backdrop else (1, 1), 1, 1)
        self._pictures = {}
        self.set_panes([Pane()])

    def set_panes(self, panes: Sequence[Pane]) -> None:
        self.panes, self._rendered = panes, {}
        self._arrange()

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
        self.viewport = viewport
        self.update()

    def _image_of(self, pane: Pane, backdrop: Backdrop) -> QImage:
        if pane not in self._rendered:
            if pane.grey not in self._pictures:
                self._pictures[pane.grey] = backdrop.render(self._sampling, pane.grey)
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

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, self._panning = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            self.hovered.emit(self._pointed(event.position()))
            return
        shift = event.position() - self._pressed_at
        if self._panning or shift.manhattanLength() > _DRAG_DISTANCE:
            self._pressed_at, self._panning = event.position(), True
            self._look(self.viewport.panned(shift))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pressed_at is not None and not self._panning
        self._pressed_at = None
        if is_click and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._pointed(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit(self._pointed(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)
