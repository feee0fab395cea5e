"""A part of a picture at a size that a tool can work on, and the way back to full size."""

import math

import numpy as np

from csli.data.masks import Mask, Shape, Window
from csli.data.pictures import reduced


def whole(shape: Shape) -> Window:
    return slice(0, shape[0]), slice(0, shape[1])


def window_for(shape: Shape, visible: Window, side: int) -> Window:
    """The part to work on: all of a small picture, or what is in view of a large one.

    Its edges lie on a coarse grid, so that a small pan or zoom needs no new work.
    """
    longest = max(part.stop - part.start for part in visible)
    if max(shape) <= side or longest > 0.6 * max(shape):
        return whole(shape)
    step = 2 ** math.ceil(math.log2(max(longest, side / 2) / 8))
    rows, columns = (
        slice(max((part.start // step - 1) * step, 0), min((part.stop // step + 2) * step, limit))
        for part, limit in zip(visible, shape, strict=True)
    )
    return rows, columns


class Crop:
    def __init__(self, picture: np.ndarray, window: Window, side: int) -> None:
        self.window, self.picture_shape = window, (picture.shape[0], picture.shape[1])
        self._part = picture[window]
        self.small = np.ascontiguousarray(reduced(self._part, side))
        self.shape = (self.small.shape[0], self.small.shape[1])
        self.is_reduced = self.shape != self._part.shape[:2]

    def fractions(self, points: np.ndarray) -> np.ndarray:
        """(x, y) in the picture's pixels, as fractions of the close-up."""
        return (points - (self.window[1].start, self.window[0].start)) / self._part.shape[1::-1]

    def holds(self, points: np.ndarray) -> bool:
        return bool((np.abs(self.fractions(points) - 0.5) <= 0.5).all())

    def enlarged(self, mask: Mask, follow_edges: bool) -> Mask:
        """A mask of `small`, in the whole picture at full size."""
        part_shape = (self._part.shape[0], self._part.shape[1])
        if follow_edges and mask.area and self.is_reduced:
            from csli.data.upsample import enlarge

            mask = enlarge(mask, self.small, self._part)
        else:
            mask = mask.resized(part_shape)
        if not mask.area:
            return Mask.empty(self.picture_shape)
        top, left = mask.top + self.window[0].start, mask.left + self.window[1].start
        return Mask(mask.crop, top, left, self.picture_shape)
