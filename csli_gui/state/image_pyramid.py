"""A picture at full size and at each half of it."""

import math

import numpy as np

from csli.data.masks import Mask, Shape
from csli.data.pictures import halved

_SMALLEST_LEVEL = 256


class ImagePyramid:
    """Making one is slow. For a preview, `pixels` are already a halving of a picture of `shape`."""

    def __init__(self, pixels: np.ndarray, shape: Shape | None = None) -> None:
        self.pixels = pixels
        self.shape = shape or (pixels.shape[0], pixels.shape[1])
        self._finest = round(math.log2(max(self.shape) / max(pixels.shape[:2])))
        self.levels = [pixels] * (self._finest + 1)
        while max(self.levels[-1].shape[:2]) > _SMALLEST_LEVEL:
            self.levels.append(halved(self.levels[-1]))

    def level_for(self, step: float) -> int:
        """The smallest that still has a pixel for every `step` of the picture's."""
        return min(max(math.floor(math.log2(step)), self._finest), len(self.levels) - 1)

    def thumbnail(self, mask: Mask, side: int) -> np.ndarray:
        """A square around a mask of any size, at most `side` across, and dark outside the mask."""
        scale = self.shape[0] / mask.shape[0]
        length = 1.15 * scale * max(*mask.crop.shape, 1)
        offsets = np.arange(0, length, step := length / side) + (step - length) / 2
        middle = scale * np.array([[mask.top + mask.bottom], [mask.left + mask.right]]) / 2
        rows, columns = np.clip(middle + offsets, 0, np.array(self.shape)[:, None] - 1).astype(int)
        level = self.level_for(step)
        pixels = self.levels[level][np.ix_(rows >> level, columns >> level)]
        places = rows * mask.shape[0] // self.shape[0], columns * mask.shape[1] // self.shape[1]
        return np.where(mask.to_array()[np.ix_(*places)][..., None], pixels, pixels // 6 + 25)
