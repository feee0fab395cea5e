"""What every tool can be asked to do."""

from PySide6.QtCore import QObject, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from csli.data.rasterize import Point
from csli_gui.canvas.canvas import Canvas, Pointer
from csli_gui.canvas.viewport import Viewport
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView


class Tool(QObject):
    hint = ""
    """How to use it, for the line under the picture."""
    paints = True
    """Whether it adds to the selected object, or to a new one."""
    starts_new = False
    """Whether a shape begins another object when the selected one was only just drawn."""

    def __init__(self, session: Session, view: SheetView) -> None:
        super().__init__(view)
        self.session, self.editor, self.view = session, session.editor, view
        self.canvas: Canvas = view.canvas

    @property
    def is_drawing(self) -> bool:
        return False

    def take_up(self) -> None:
        """The tool was chosen, or the view changed while it is in hand."""

    def press(self, pointer: Pointer) -> None: ...

    def drag(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None: ...

    def hover(self, pointer: Pointer | None) -> None: ...

    def double_click(self, pointer: Pointer) -> None:
        self.press(pointer)

    def accept(self) -> None:
        """Save the shape in progress."""

    def put_down(self) -> None:
        """The tool or the picture is going, so whatever is on screen must be saved now."""
        self.accept()

    def abandon(self) -> None: ...

    def take_back(self) -> None:
        """Remove the last point of the shape in progress."""
        self.abandon()

    def draw(self, painter: QPainter, view: Viewport) -> None:
        """Decorations, in the pane's coordinates."""


def pens() -> tuple[QPen, QPen]:
    """Dark under light, to show on any picture."""
    return QPen(QColor(0, 0, 0, 170), 3), QPen(QColor("white"), 1.2)


def draw_path(painter: QPainter, view: Viewport, points: list[Point]) -> None:
    path = QPolygonF([view.to_pane(QPointF(*point)) for point in points])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in pens():
        painter.setPen(pen)
        painter.drawPolyline(path)


def draw_dot(painter: QPainter, view: Viewport, point: Point, include: bool = True) -> None:
    centre = view.to_pane(QPointF(*point))
    painter.setPen(pens()[1])
    painter.setBrush(QColor("#009e73" if include else "#d55e00"))
    painter.drawEllipse(centre, 5.5, 5.5)
    painter.drawLine(centre - QPointF(3, 0), centre + QPointF(3, 0))
    if include:
        painter.drawLine(centre - QPointF(0, 3), centre + QPointF(0, 3))
