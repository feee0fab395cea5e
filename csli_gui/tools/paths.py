"""The tools that draw a line: polygon, lasso and split."""

import math
from functools import partial

from PySide6.QtGui import QPainter

from csli.data.rasterize import Point, polygon, traced
from csli.project import edits
from csli_gui.canvas.canvas import Pointer
from csli_gui.canvas.viewport import Viewport
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView
from csli_gui.tools.tool import Tool, draw_dot, draw_path

_CLOSING_DISTANCE = 8


class PathTool(Tool):
    starts_new = True
    title = ""

    def __init__(self, session: Session, view: SheetView) -> None:
        super().__init__(session, view)
        self.points: list[Point] = []
        self._adds = True

    @property
    def is_drawing(self) -> bool:
        return bool(self.points)

    def press(self, pointer: Pointer) -> None:
        self._adds = self._adds if self.points else pointer.includes
        self.points.append(pointer.point)
        self.canvas.update()

    def accept(self) -> None:
        points = self.points
        self.abandon()
        if self.editor.sheet and len(points) > 1:
            self.save(points)

    def save(self, points: list[Point]) -> None:
        if self.editor.sheet and len(points) > 2:
            pixels = polygon(points, self.editor.sheet.shape)
            self.editor.paint(self.title, pixels, self._adds, True, edits.add_polygon)

    def abandon(self) -> None:
        self.points = []
        self.canvas.update()

    def draw(self, painter: QPainter, view: Viewport) -> None:
        draw_path(painter, view, self.points)


class Polygon(PathTool):
    hint = (
        "Click the corners; Enter or a double-click closes. Begin with a right-click to subtract."
    )
    title = "Draw a polygon"
    _next: Point | None = None

    def press(self, pointer: Pointer) -> None:
        apart = math.dist(self.points[0], pointer.point) if len(self.points) > 2 else math.inf
        if apart * self.canvas.viewport.scale < _CLOSING_DISTANCE:
            self.accept()
        else:
            super().press(pointer)

    def double_click(self, pointer: Pointer) -> None:
        self.accept()

    def hover(self, pointer: Pointer | None) -> None:
        self._next = pointer.point if pointer else None
        if self.points:
            self.canvas.update()

    def take_back(self) -> None:
        del self.points[-1:]
        self.canvas.update()

    def draw(self, painter: QPainter, view: Viewport) -> None:
        if self.points:
            draw_path(painter, view, [*self.points, self._next or self.points[-1], self.points[0]])
            draw_dot(painter, view, self.points[0], self._adds)


class Lasso(PathTool):
    hint = "Drag around pixels to add them; right-drag or Shift subtracts."
    title = "Lasso"

    def drag(self, pointer: Pointer) -> None:
        if self.points:
            self.press(pointer)

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.accept()


class Split(Lasso):
    hint = "Drag a line right across an object to make two of it."
    paints = False

    def save(self, points: list[Point]) -> None:
        from csli.data.morphology import split_along

        before, line = self.editor.sheet, traced(points, self.canvas.viewport.shape)
        crossed = self.editor.selected or [
            o for o in self.editor.erasable() if o.mask.intersection(line)
        ]
        ids, cut = [item.id for item in crossed], partial(split_along, line=points)
        self.editor.commit("Split", lambda sheet: edits.split(sheet, ids, cut))
        if self.editor.sheet is before:
            self.editor.said.emit("Nothing was split: the line must cross the whole object.")
