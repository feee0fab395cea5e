"""Looking at a picture at the scale of its objects: whole, or in tiles where they are tiny."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from PIL import Image

from csli.data.masks import Shape, Window
from csli.data.pictures import reduced
from csli.data.resample import resample
from csli.learning.tile import Scale, Tile
from csli.learning.tokens import unit, with_context
from csli.networks.sam import Embedding
from csli.sources.feature_cache import FeatureCache

_SIDE = 512
"""A tile's side in pixels, unless its objects would then be under `_LEAST_OBJECT` pixels wide."""
_LEAST_OBJECT = 9
_OBJECTS_ACROSS = 56
"""A tile is at most this many typical objects wide."""
_TOLERANCE = 1.4
"""It may be this much wider, to save a row of tiles."""
_LEAST_MARGIN = 16
_SMALL = 0.1
"""Objects under this share of the picture's side get more patches."""
_PATCHES, _MORE_PATCHES, FEWEST_PATCHES = 1000, 1600, 500
_ALL_PATCHES = 6400
"""Many tiles share this many."""
_LEAST_CONTRAST = 32


@dataclass(frozen=True)
class Tiling:
    shape: Shape
    """The picture is resized to this."""
    windows: tuple[tuple[Window, Window], ...]
    """Each tile's own part of that, and the wider one that it sees."""
    patches: int

    @classmethod
    def of(cls, shape: Shape, scale: Scale) -> Self:
        longest = max(shape)
        reach = max(_OBJECTS_ACROSS * scale.side, 2 * scale.extent, _SIDE)
        reach = longest / np.ceil(longest / (_TOLERANCE * reach)) if reach < longest else longest
        factor = min(max(_SIDE / reach, min(_LEAST_OBJECT / scale.side, 2 * _SIDE / reach)), 1)
        height, width = (max(round(side * factor), 1) for side in shape)
        margin = max(_LEAST_MARGIN, round(factor * scale.extent / 2))
        windows = tiles((height, width), int(reach * factor) + 1, margin)
        area = shape[0] * shape[1]
        patches = _MORE_PATCHES if scale.side**2 < _SMALL**2 * area else _PATCHES
        patches = min(patches, max(int(_ALL_PATCHES * reach**2 / area), FEWEST_PATCHES))
        return cls((height, width), tuple(windows), patches)


def tiles(shape: Shape, side: int, margin: int) -> list[tuple[Window, Window]]:
    """Windows of at most `side` that fill a shape, each with the wider one around it."""

    def spans(length: int) -> list[tuple[slice, slice]]:
        cuts = np.linspace(0, length, -(-length // side) + 1).astype(int).tolist()
        return [
            (slice(start, stop), slice(max(start - margin, 0), min(stop + margin, length)))
            for start, stop in pairwise(cuts)
        ]

    return [
        ((rows, columns), (more_rows, more_columns))
        for rows, more_rows in spans(shape[0])
        for columns, more_columns in spans(shape[1])
    ]


def contrast_table(picture: np.ndarray) -> np.ndarray:
    """Stretches the picture over the whole range, since the networks see little in dim ones."""
    low, high = np.percentile(reduced(picture, 2 * _SIDE)[::2, ::2], [0.1, 99.9])
    levels = (np.arange(256) - low) * 255 / max(high - low, _LEAST_CONTRAST)
    return np.clip(levels, 0, 255).astype(np.uint8)


def measure(
    features: FeatureCache, table: np.ndarray, tiling: Tiling, window: Window
) -> tuple[Tile, Embedding]:
    """Run the networks on one of the tiling's wider windows."""
    part = tuple(
        slice(span.start * side // count, span.stop * side // count)
        for span, side, count in zip(window, features.picture.shape, tiling.shape, strict=False)
    )
    picture = table[reduced(features.picture[part], 2 * _SIDE)]
    layers, embedding = features.describe(picture, tiling.patches)
    grid, image = (layers.shape[0], layers.shape[1]), Image.fromarray(picture)
    coarse = resample(embedding["coarse"][0].T.reshape(-1, 32, 32), grid)
    chroma = np.asarray(image.resize(grid[::-1], Image.Resampling.BOX).convert("YCbCr"))[..., 1:]
    parts = (
        with_context(layers).reshape(*grid, -1),
        unit(np.moveaxis(coarse, 0, 2)),
        chroma - np.float32(128),
    )
    # SAM's graph keeps its finer features in blocks, one for each coarse cell.
    middle = embedding["middle"].reshape(32, 32, 2, 2, -1).swapaxes(1, 2)
    fine = embedding["fine"].reshape(32, 32, 2, 2, 2, 2, -1).transpose(0, 2, 4, 1, 3, 5, 6)
    tile = Tile(
        np.asarray(image.resize([span.stop - span.start for span in window[::-1]])),
        np.concatenate(parts, axis=2, dtype=np.float16),
        middle.reshape(64, 64, -1).astype(np.float16),
        fine.reshape(128, 128, -1).astype(np.float16),
    )
    return tile, embedding
