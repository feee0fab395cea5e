"""Giving a class to whole regions."""

import math

import numpy as np

from csli.data.masks import Mask
from csli.data.rasterize import Point
from csli.project import edits
from csli.project.edits import clear_of_things
from csli_gui.canvas.canvas import Pointer
from csli_gui.canvas.layers import Layer
from csli_gui.regions.stage import outlines
from csli_gui.regions.work import RegionWork
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView
from csli_gui.stages import outlined
from csli_gui.tools.tool import Tool


class RegionTool(Tool):
    hint = "Click a region, or drag across several; right-click erases. { and } change the level."
    starts_new = True

    def __init__(self, session: Session, view: SheetView, work: RegionWork) -> None:
        super().__init__(session, view)
        self._work = work
        self._last: Point | None = None
        self._touched = np.zeros(0, int)
        """Superpixels, which outlast a change of level."""
        self._adds = True
        session.picture_changed.connect(self.abandon)
        work.changed.connect(self.take_up)

    @property
    def is_drawing(self) -> bool:
        return self._last is not None

    def take_up(self) -> None:
        if self.canvas.tool is not self:
            return
        layers: list[Layer] = []
        if found := self._work.found:
            chosen = np.isin(self._work.parts, self._work.parts[self._touched])
            colour = "#ffffff" if self._last is None else "#00e5ff" if self._adds else "#ff5030"
            layers = [
                outlines(found, self._work.parts, 0.55),
                outlined([found.superpixels.mask(chosen)], [colour], 0.3),
            ]
        self.canvas.set_highlight(layers, "" if found else self._work.excuse)

    def _under(self, start: Point, end: Point) -> np.ndarray:
        found, points = self._work.found, np.linspace(start, end, int(math.dist(start, end)) + 2)
        return found.superpixels_at(points) if found else np.zeros(0, int)

    def _touch(self, superpixels: np.ndarray) -> None:
        before, self._touched = self._touched, superpixels
        if set(self._work.parts[before]) != set(self._work.parts[superpixels]):
            self.take_up()

    def hover(self, pointer: Pointer | None) -> None:
        self._touch(self._under(pointer.point, pointer.point) if pointer else self._touched[:0])

    def press(self, pointer: Pointer) -> None:
        if self._work.found is None:
            self.editor.said.emit("Nothing was changed: the regions are not found yet.")
        elif self.editor.sheet:
            self._adds, self._last = pointer.includes, pointer.point
            self._touched = self._under(pointer.point, pointer.point)
            self.take_up()

    def double_click(self, pointer: Pointer) -> None:
        """Its first click has done the work."""

    def drag(self, pointer: Pointer) -> None:
        if self._last:
            self._touch(np.union1d(self._touched, self._under(self._last, pointer.point)))
            self._last = pointer.point

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.accept()

    def accept(self) -> None:
        if self.is_drawing and len(self._touched) and (found := self._work.found):
            parts, numbers = self._work.parts, self._work.full_size
            chosen = np.isin(np.arange(parts.max() + 1), parts[self._touched])
            if numbers is None:
                pixels = found.mask(chosen[parts])
            else:
                pixels = Mask.from_array(np.append(False, chosen)[numbers])
            self._save(pixels)
        self.abandon()

    def _save(self, pixels: Mask) -> None:
        editor, target = self.editor, self.editor.target(starts_new=True)
        stuff = {key for key, entry in editor.classes.items() if entry.stuff}
        is_labelling = self._adds and not editor.paint_ignored
        if is_labelling and editor.sheet and editor.protect and target and target.class_id in stuff:
            pixels = clear_of_things(pixels, editor.sheet, stuff)
        editor.paint("Label regions", pixels, self._adds, True, edits.add_regions)

    def abandon(self) -> None:
        self._last, self._touched = None, self._touched[:0]
        self.take_up()
