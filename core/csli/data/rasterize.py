"""Masks from what the pointer draws. Points are (x, y), with pixel centres at the halves."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from csli.data.masks import Mask, Shape
from csli.data.rle import decode_mask

Point = tuple[float, float]


def capsule(start: Point, end: Point, radius: float, shape: Shape) -> Mask:
    """What a round brush covers between two points; at least the pixels that they lie in."""
    (x0, y0), (x1, y1) = start, end
    if radius < 1:
        (x0, y0), (x1, y1) = np.floor([start, end]) + 0.5
    top, left = (max(math.floor(min(ends) - radius), 0) for ends in ((y0, y1), (x0, x1)))
    bottom = min(math.ceil(max(y0, y1) + radius), shape[0])
    right = min(math.ceil(max(x0, x1) + radius), shape[1])
    y = np.arange(top, bottom, dtype=np.float32)[:, None] + np.float32(0.5 - y0)
    x = np.arange(left, right, dtype=np.float32) + np.float32(0.5 - x0)
    across, down = np.float32(x1 - x0), np.float32(y1 - y0)
    along = np.clip((x * across + y * down) / max(across**2 + down**2, 1e-9), 0, 1)
    inside = (x - along * across) ** 2 + (y - along * down) ** 2 <= max(radius, 0.5) ** 2
    return Mask.from_crop(inside, top, left, shape)


def polygon(points: Sequence[Point], shape: Shape) -> Mask:
    reach = 4 * max(shape)
    return decode_mask([np.clip(points, -reach, reach).ravel().tolist()], shape)


class Stroke:
    """Dabs gathered at full size. Each costs only its own area, since untouched memory is free."""

    def __init__(self, shape: Shape) -> None:
        self.live = Mask(np.zeros(shape, bool), 0, 0, shape)
        """Changes with each dab, for showing the stroke as it is made."""
        self._box = (shape[0], 0, shape[1], 0)

    def add(self, dab: Mask) -> None:
        if dab.area:
            self.live.crop[dab.window] |= dab.crop
            top, bottom, left, right = self._box
            self._box = (
                min(top, dab.top),
                max(bottom, dab.bottom),
                min(left, dab.left),
                max(right, dab.right),
            )

    def finished(self) -> Mask:
        top, bottom, left, right = self._box
        return Mask.from_crop(self.live.crop[top:bottom, left:right], top, left, self.live.shape)


def traced(line: Sequence[Point], shape: Shape) -> Mask:
    """A line just thick enough to cut a mask."""
    stroke = Stroke(shape)
    for start, end in pairwise(line):
        stroke.add(capsule(start, end, 1.0, shape))
    return stroke.finished()
