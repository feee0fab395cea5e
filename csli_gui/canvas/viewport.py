"""Zoom and pan, shared by every pane, and where that puts the picture on screen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from csli.data.masks import Shape, Window

_LARGEST_SCALE = 64.0
# A margin lets a stroke begin outside the picture.
_FILLED = 0.96


@dataclass(frozen=True)
class Viewport:
    """A picture seen through a pane. Sizes are in screen points, positions within the pane."""

    shape: Shape
    width: int
    height: int
    zoom: float = 1.0
    """1 fits the whole picture."""
    centre: tuple[float, float] = (0.5, 0.5)
    """The x and y at the pane's middle, in fractions of the picture."""

    @cached_property
    def scale(self) -> float:
        return self.zoom * _FILLED * min(self.width / self.shape[1], self.height / self.shape[0])

    @cached_property
    def origin(self) -> QPointF:
        x, y = self.centre[0] * self.shape[1], self.centre[1] * self.shape[0]
        return QPointF(self.width / 2 - x * self.scale, self.height / 2 - y * self.scale)

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self.origin) / self.scale

    def to_pane(self, point: QPointF) -> QPointF:
        return self.origin + point * self.scale

    def visible(self) -> QRectF:
        """The part of the picture in view, in its pixels."""
        corners = self.to_picture(QPointF()), self.to_picture(QPointF(self.width, self.height))
        return QRectF(*corners).intersected(QRectF(0, 0, self.shape[1], self.shape[0]))

    def panned(self, shift: QPointF) -> "Viewport":
        x = self.centre[0] - shift.x() / self.scale / self.shape[1]
        y = self.centre[1] - shift.y() / self.scale / self.shape[0]
        return replace(self, centre=(min(max(x, 0), 1), min(max(y, 0), 1)))

    def zoomed(self, factor: float, at: QPointF) -> "Viewport":
        """The pixel under `at` stays there."""
        factor = min(factor, max(_LARGEST_SCALE / self.scale, 1))
        closer = replace(self, zoom=max(self.zoom * factor, 0.5))
        return closer.panned(at - closer.to_pane(self.to_picture(at)))


class Sampling:
    """Which row and column of the picture each device pixel of a pane shows."""

    def __init__(self, viewport: Viewport, ratio: float) -> None:
        self.viewport, self.ratio, self.shape = viewport, ratio, viewport.shape
        self.top, self.rows = self._axis(viewport.height, viewport.origin.y(), self.shape[0])
        self.left, self.columns = self._axis(viewport.width, viewport.origin.x(), self.shape[1])
        self._sampled: tuple[np.ndarray, np.ndarray] | None = None

    def _axis(self, length: int, origin: float, pixels: int) -> tuple[int, np.ndarray]:
        centres = (np.arange(round(length * self.ratio)) + 0.5) / self.ratio
        indices = np.floor((centres - origin) / self.viewport.scale).astype(np.intp)
        first, last = np.searchsorted(indices, [0, pixels])
        return int(first), indices[first:last]

    def span(self, window: Window, margin: int) -> Window:
        """The samples that fall in a box of the picture."""

        def within(samples: np.ndarray, part: slice) -> slice:
            first, last = np.searchsorted(samples, [part.start, part.stop]).tolist()
            return slice(max(first - margin, 0), min(last + margin, len(samples)))

        return within(self.rows, window[0]), within(self.columns, window[1])

    def of(self, labels: np.ndarray) -> np.ndarray:
        """A map stretched over the picture, on screen. The last is kept, since steps share it."""
        if self._sampled is None or self._sampled[0] is not labels:
            rows = (2 * self.rows + 1) * labels.shape[0] // (2 * self.shape[0])
            columns = (2 * self.columns + 1) * labels.shape[1] // (2 * self.shape[1])
            self._sampled = labels, labels.take(rows, 0).take(columns, 1).astype(np.intp)
        return self._sampled[1]
