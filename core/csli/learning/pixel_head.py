"""The fine map: each pixel's chance of being in an object, and how deep in it the pixel lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy import ndimage

from csli.data.masks import Mask, Shape
from csli.learning.mlp import Perceptron, fit_perceptron, noise_from
from csli.learning.pixels import COLOURS, FILTERS
from csli.learning.tile import Tile

COMPONENTS = 48
INPUTS = {"patch map": 3, "tokens": COMPONENTS, "sam": 96, "filters": FILTERS}
"""The head's inputs in order, and how many there are of each."""
_LEVELS = np.array([0, 0.5, 1], np.float32)
"""The head's labels after background: from an object's rim to its middle."""
_FAINT = 0.04
"""No pixel is looked at far from a patch that has this share of things."""
_LEAST_PEAK = 0.3
_CHUNK = 4096
_NOISE = (0.1, 1, 2, 0.5, 2)
"""On each kind of input, the filters of colour last."""
_WILD = 0.25
"""The share of one picture's examples in which all but the patch map is drowned in noise."""
_STEPS = (600, 50, 3000)
"""For up to ten pictures, for each further one, and the most."""


@dataclass(frozen=True, eq=False)
class Maps:
    classes: np.ndarray
    """(rows, columns, classes): the share of each patch that each class of things covers."""
    inside: np.ndarray
    depth: np.ndarray


def depths_of(masks: Sequence[Mask], shape: Shape) -> np.ndarray:
    """0 outside, and from just over 0 at each object's rim to 1 at its middle."""
    depths = np.zeros(shape, np.float32)
    for mask in masks:
        distances = ndimage.distance_transform_edt(np.pad(mask.crop, 1))[1:-1, 1:-1] - 0.8
        depths[mask.window][mask.crop] = distances[mask.crop] / distances.max()
    return depths


@dataclass(frozen=True, eq=False)
class PixelInputs:
    """What the pixel head sees of a tile, apart from the filters."""

    tile: Tile
    classes: np.ndarray
    grids: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, tile: Tile, coarse: np.ndarray, is_thing: np.ndarray, tokens: np.ndarray) -> Self:
        """`coarse` comes from the patch head, and `tokens` are the patches' main components."""
        classes = coarse[:, 1:-1][:, is_thing]
        # Unfamiliar objects get a faint map, so it is raised until its peak is 1.
        gain = 1 / np.clip(classes.sum(axis=1).max(), _LEAST_PEAK, 1)
        hints = gain * np.column_stack([classes.sum(axis=1), classes.max(axis=1), coarse[:, -1]])
        grids = (np.hstack([hints, tokens]).reshape(*tile.grid, -1), tile.middle, tile.fine)
        shares = np.clip(gain * classes, 0, 1).reshape(*tile.grid, -1)
        return cls(tile, shares, tuple(grid.astype(np.float32) for grid in grids))

    def at(self, pixels: np.ndarray, filters: np.ndarray) -> np.ndarray:
        """The head's inputs at some flat places, given their filters."""
        parts = [np.zeros((len(pixels), grid.shape[2]), np.float32) for grid in self.grids]
        for part, grid in zip(parts, self.grids, strict=True):
            _add_samples(part, grid, pixels, self.tile.shape)
        return np.hstack([*parts, filters])

    def maps(self, head: Perceptron, filters: np.ndarray) -> Maps:
        """The first layer is linear, so it is applied to each grid before that is enlarged."""
        shape = self.tile.shape
        near = ndimage.maximum_filter(self.classes.sum(axis=2) > _FAINT, 3)
        cells = (np.arange(n) * m // n for n, m in zip(shape, near.shape, strict=True))
        pixels = np.flatnonzero(near[np.ix_(*cells)])
        *blocks, last = np.split(head.weights, np.cumsum([grid.shape[2] for grid in self.grids]))
        layers = [grid @ block for grid, block in zip(self.grids, blocks, strict=True)]
        inside, depth = np.zeros((2, *shape), np.float32)
        for chunk in np.array_split(pixels, len(pixels) // _CHUNK + 1):
            hidden = filters.take(chunk, axis=1).T @ last + head.hidden_bias
            for layer in layers:
                _add_samples(hidden, layer, chunk, shape)
            logits = head.output_weights.T @ np.maximum(hidden, 0, out=hidden).T
            logits += head.output_bias[:, None]
            odds = np.exp(np.maximum(logits - logits.max(axis=0), -20))
            odds /= odds.sum(axis=0)
            inside.ravel()[chunk], depth.ravel()[chunk] = 1 - odds[0], _LEVELS @ odds[1:]
        return Maps(self.classes, inside, depth)


def fit_pixel_head(
    inputs: np.ndarray, depths: np.ndarray, pictures: int, objects: int
) -> Perceptron:
    """Noise makes it lean on the patch map, which holds up best in unfamiliar pictures."""
    levels = np.maximum(1 - np.abs(depths[:, None] - _LEVELS) / _LEVELS[1], 0)
    targets = np.column_stack([depths == 0, levels * (depths > 0)[:, None]])
    *widths, filters = INPUTS.values()
    spreads = np.repeat(_NOISE, [*widths, filters - COLOURS, COLOURS])
    spreads = spreads * min((objects / 100) ** -0.25, 1)
    random = np.random.default_rng(0)
    noise = (spreads * random.standard_normal((4096, len(spreads)))).astype(np.float32)
    noise[random.random(len(noise)) < _WILD * pictures**-0.25, widths[0] :] *= 4
    steps = min(_STEPS[0] + _STEPS[1] * max(pictures - 10, 0), _STEPS[2])
    return fit_perceptron(
        inputs, targets, width=64, steps=steps, decay=0.1, jitter=noise_from(noise), peak_rate=1e-2
    )


@njit(cache=True, nogil=True, fastmath=True)
def _add_samples(out: np.ndarray, grid: np.ndarray, pixels: np.ndarray, shape: Shape) -> None:
    """Add the grid, interpolated at flat places of a picture of `shape`, to the rows of `out`."""
    rows, columns, channels = grid.shape
    for n in range(len(pixels)):
        y = min(max((pixels[n] // shape[1] + 0.5) * rows / shape[0] - 0.5, 0), rows - 1)
        x = min(max((pixels[n] % shape[1] + 0.5) * columns / shape[1] - 0.5, 0), columns - 1)
        top, left = int(y), int(x)
        bottom, right = min(top + 1, rows - 1), min(left + 1, columns - 1)
        down, across = np.float32(y - top), np.float32(x - left)
        a, b, c, d = grid[top, left], grid[top, right], grid[bottom, left], grid[bottom, right]
        row = out[n]
        for k in range(channels):
            upper, lower = a[k] + across * (b[k] - a[k]), c[k] + across * (d[k] - c[k])
            row[k] += upper + down * (lower - upper)
