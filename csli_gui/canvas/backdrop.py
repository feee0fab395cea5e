"""The picture itself, at whatever size it is seen."""

import math

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from csli.data.masks import Shape
from csli.data.pictures import halved
from csli_gui.canvas.viewport import Sampling

_SMALLEST_LEVEL = 256


class Backdrop:
    """A picture with its halvings. Making one is slow, and needs no Qt.

    For a preview, `pixels` are already a halving of a picture of the given `shape`.
    """

    def __init__(self, pixels: np.ndarray, shape: Shape | None = None) -> None:
        self.pixels = pixels
        self.shape = shape or (pixels.shape[0], pixels.shape[1])
        self._finest = round(math.log2(max(self.shape) / max(pixels.shape[:2])))
        self._levels = [pixels] * (self._finest + 1)
        while max(self._levels[-1].shape[:2]) > _SMALLEST_LEVEL:
            self._levels.append(halved(self._levels[-1]))

    def _level_for(self, step: float) -> int:
        """The smallest that still has a pixel for every `step` of the picture's."""
        return min(max(math.floor(math.log2(step)), self._finest), len(self._levels) - 1)

    def render(self, sampling: Sampling, grey: bool, tone: tuple[float, float]) -> QImage:
        """The part in view, one pixel for each sample. `tone` is brightness and contrast."""
        image = QImage(len(sampling.columns), len(sampling.rows), QImage.Format.Format_RGB32)
        if image.isNull():
            return image
        view, scale = sampling.viewport, sampling.viewport.scale * sampling.ratio
        level = self._level_for(1 / scale)
        top, left = (
            max((sampling.rows[0] >> level) - 1, 0),
            max((sampling.columns[0] >> level) - 1, 0),
        )
        bottom, right = (sampling.rows[-1] >> level) + 2, (sampling.columns[-1] >> level) + 2
        crop = np.ascontiguousarray(self._levels[level][top:bottom, left:right])
        if any(tone):
            levels = (np.arange(256) - 127.5 + 127 * tone[0]) * 4 ** tone[1] + 127.5
            crop = np.clip(levels, 0, 255).astype(np.uint8).take(crop)
        source = array_image(crop, QImage.Format.Format_RGB888)
        if grey:
            source = source.convertToFormat(QImage.Format.Format_Grayscale8)
        step = scale * 2**level
        x = view.origin.x() * sampling.ratio - sampling.left + left * step
        y = view.origin.y() * sampling.ratio - sampling.top + top * step
        image.fill(0)
        with QPainter(image) as painter:
            # Close up, people want to see the pixels that they are labelling.
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, view.scale < 4)
            painter.drawImage(QRectF(x, y, crop.shape[1] * step, crop.shape[0] * step), source)
        return image

    def thumbnail(self, box: QRectF, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A box of the picture at most `side` across, and the row and column of each pixel."""
        step = max(box.width(), box.height()) / side
        rows, columns = (
            np.clip(np.arange(start, start + length, step) + step / 2, 0, limit - 1).astype(int)
            for start, length, limit in (
                (box.top(), box.height(), self.shape[0]),
                (box.left(), box.width(), self.shape[1]),
            )
        )
        level = self._level_for(step)
        return self._levels[level][np.ix_(rows >> level, columns >> level)], rows, columns


def array_image(pixels: np.ndarray, kind: QImage.Format) -> QImage:
    """A view of a contiguous array, which must outlive it."""
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)
