"""What the pixel head sees of each pixel: colour and the local shape of the picture's relief."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

FILTERS = 27
COLOURS = 6
"""The last features are this many colours."""
_SCALES = (1.0, 2.0, 4.0, 8.0)
_WINDOWS = (9, 25)


@dataclass(frozen=True, eq=False)
class Exposure:
    """A picture's range and its commonest colour, against which its objects stand out."""

    span: float
    ground: np.ndarray
    axis: np.ndarray
    """Measures a colour from the ground, at 0, toward what stands out most, at 1."""

    @classmethod
    def of(cls, picture: np.ndarray) -> Self:
        stride = int((picture.size / 3e5) ** 0.5) + 1
        colours = picture[::stride, ::stride].reshape(-1, 3).astype(np.float32)
        low, high = np.percentile(colours, [0.1, 99.9])
        ground = np.median(colours, axis=0)
        offsets = colours - ground
        direction = np.square(offsets).sum(axis=1) @ offsets + np.float32(1e-3)
        direction /= np.linalg.norm(direction)
        contrast = max(float(np.percentile(offsets @ direction, 99.8)), 14)
        return cls(max(float(high - low), 16), ground, direction / contrast)


def describe_pixels(picture: np.ndarray, exposure: Exposure) -> np.ndarray:
    """(features, height, width) in float32."""
    offsets = picture - exposure.ground
    # Unlike brightness, this reads dark objects on light as it does light ones on dark.
    salience = np.clip(offsets @ exposure.axis, -0.5, 2)
    red, green, blue = np.moveaxis(offsets, 2, 0) / np.float32(exposure.span)
    colours = [
        ndimage.gaussian_filter(plane, scale, truncate=3)
        for plane in ((red + green + blue) / 3, red - green, blue - (red + green) / 2)
        for scale in (1, 3)
    ]
    return np.stack([*_relief(salience), *colours])


def _relief(plane: np.ndarray) -> list[np.ndarray]:
    """Heights, slopes and curvatures, as shares of the local range, so that faint objects count."""
    smooth = [plane]
    for step in np.sqrt(np.diff(np.square([0, *_SCALES]))):
        smooth.append(ndimage.gaussian_filter(smooth[-1], step, truncate=3))
    planes = [smooth[1]]
    for window in _WINDOWS:
        low = ndimage.minimum_filter(smooth[1], window)
        span = ndimage.maximum_filter(smooth[1], window) - low + 0.03
        planes += [(plane - low) / span, np.log(span)]
    for scale, level in zip(_SCALES, smooth[1:], strict=True):
        padded = np.pad(level, 1, "edge")
        up, down, left, right = (
            padded[:-2, 1:-1],
            padded[2:, 1:-1],
            padded[1:-1, :-2],
            padded[1:-1, 2:],
        )
        across = (padded[2:, 2:] + padded[:-2, :-2] - padded[2:, :-2] - padded[:-2, 2:]) / 4
        mean = (up + down + left + right) / 2 - 2 * level
        spread = np.sqrt(np.square((up + down - left - right) / 2) + np.square(across))
        slope = np.sqrt(np.square(down - up) + np.square(right - left))
        gain = scale / span
        planes += [(level - low) / span, slope * gain]
        planes += [(mean + spread) * scale * gain, (mean - spread) * scale * gain]
    return planes
