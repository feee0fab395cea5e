"""What the scorer and the classifier see of each proposal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from csli.learning.pixel_head import Maps
from csli.learning.scorer import MEASURES
from csli.learning.tile import Segment, Tile
from csli.learning.tokens import directions, unit
from csli.sources.taught.pooling import pooled, shared_pixels

Columns = dict[str, np.ndarray]

_PLACE_WEIGHT = 0.25
_TOKEN_WEIGHT, _COLOUR_WEIGHT, _FORM_WEIGHT = 0.7, 0.7, 0.075


@dataclass(frozen=True, eq=False)
class Described:
    """Each array has a row for each proposal."""

    features: np.ndarray
    """For the scorer."""
    traits: np.ndarray
    """For the classifier: the mean token, and colour, size, shape and place."""
    classes: np.ndarray
    """The mean of each class's map."""
    shared: sparse.csr_array
    """The pixels that it has in common with each proposal."""


def centres_of(traits: np.ndarray) -> np.ndarray:
    """Rows and columns, as shares of the tile."""
    return traits[:, -2:] / _PLACE_WEIGHT


def forms_of(traits: np.ndarray) -> np.ndarray:
    """The measures of size and elongation."""
    return traits[:, [-5, -3]] * np.array([1, 2]) / _FORM_WEIGHT


def describe(segments: Sequence[Segment], tile: Tile, maps: Maps) -> Described:
    masks = [segment.mask for segment in segments]
    sums, counts = pooled(masks, _planes(tile, maps), tile.grid)
    whole, rim, shore, ring, core = (sums / (sums[..., -1:] + 1e-9)).transpose(1, 2, 0)
    shares = counts / (counts.sum(axis=2, keepdims=True) + 1e-6)
    shares = sparse.csr_array(shares.reshape(2 * len(masks), -1))
    tokens = unit(shares @ directions(tile.patches))
    classes = shares @ maps.classes.reshape(shares.shape[1], -1)

    boxes = np.array([(m.top, m.left, m.bottom, m.right) for m in masks])
    areas, (heights, widths) = np.array([m.area for m in masks]), (boxes[:, 2:] - boxes[:, :2]).T
    size = areas / np.prod(tile.shape)
    red, green, blue, power, y, x, yy, xx, yx, _ = whole[3:]
    yy, xx, yx = yy - y * y, xx - x * x, yx - y * x
    long, short = ((yy + xx) / 2 + sign * np.hypot((yy - xx) / 2, yx) + 0.1 for sign in (1, -1))
    quality, stability = np.array([(own.quality, own.stability) for own in segments]).T
    is_cut, shared = quality == 0, sparse.csr_array(shared_pixels(masks))
    columns = {
        "quality": quality,
        "stability": stability,
        "is cut": is_cut,
        "inside": whole[0],
        "shore inside": shore[0],
        "ring inside": ring[0],
        "depth": whole[1],
        "rim depth": rim[1],
        "shore depth": shore[1],
        "ring depth": ring[1],
        "core depth": core[1],
        "dome": (core[1] - rim[1]) / (whole[1] + 0.05),
        "relative ring": ring[1] / (whole[1] + 0.05),
        "like its ring": (tokens[::2] * tokens[1::2]).sum(axis=1),
        "edge": np.log((rim[2] + shore[2] + 0.02) / (2 * core[2] + 0.02)),
        "size": np.log(size),
        "elongation": np.log(long / short),
        "box fill": areas / (heights * widths),
        "ellipse fill": np.minimum(areas / (4 * np.pi * np.sqrt(long * short)), 1),
        "rim share": np.log((sums[:, 1, -1] + 1) / (sums[:, 0, -1] + 1)),
        "at border": (boxes == [0, 0, *tile.shape]).sum(axis=1),
        **_on_class_map(classes[::2], classes[1::2], size, maps),
        **_relations(shared, is_cut, np.where(is_cut, stability**0.25, quality) * whole[0]),
    }
    measures = np.column_stack([columns[name] for name in MEASURES])
    mottling = np.sqrt(np.abs(power - red**2 - green**2 - blue**2))
    colour = [(red + green + blue) / 3, 2 * (red - green), 2 * blue - red - green, mottling]
    traits = [
        _TOKEN_WEIGHT * tokens[::2],
        _COLOUR_WEIGHT * np.column_stack(colour),
        _FORM_WEIGHT * np.log(np.column_stack([size, heights / widths, np.sqrt(long / short)])),
        _PLACE_WEIGHT * np.column_stack([y, x]) / tile.shape,
    ]
    return Described(
        np.hstack([measures, tokens[::2]], dtype=np.float32),
        np.hstack(traits, dtype=np.float32),
        classes[::2],
        shared,
    )


def _planes(tile: Tile, maps: Maps) -> np.ndarray:
    """The maps, the slope of brightness, colour and its power, the moments of place, and 1."""
    red, green, blue = np.moveaxis(tile.picture, 2, 0) / np.float32(255)
    smooth = np.pad(ndimage.uniform_filter(red + green + blue, 2), 1, "edge")
    slope = np.hypot(smooth[2:, 1:-1] - smooth[:-2, 1:-1], smooth[1:-1, 2:] - smooth[1:-1, :-2]) / 2
    y, x = np.indices(tile.shape, np.float32)
    colours = [red, green, blue, red * red + green * green + blue * blue]
    return np.dstack(
        [maps.inside, maps.depth, slope, *colours, y, x, y * y, x * x, y * x, np.ones_like(y)]
    )


def _on_class_map(within: np.ndarray, around: np.ndarray, size: np.ndarray, maps: Maps) -> Columns:
    """A proposal's class is here the one whose map is highest within it."""
    rows, best = np.arange(len(within)), within.argmax(axis=1)
    own, total = within[rows, best], maps.classes.mean(axis=(0, 1))[best]
    return {
        "things": within.sum(axis=1),
        "things around": around.sum(axis=1),
        "class": own,
        "class around": around[rows, best],
        "class purity": own / (within.sum(axis=1) + 0.01),
        "class peak": maps.classes.max(axis=(0, 1))[best],
        "class overlap": own * size / (size * (1 - own) + total + 1e-6),
    }


def _relations(shared: sparse.csr_array, is_cut: np.ndarray, merit: np.ndarray) -> Columns:
    """Whether good cuts, and good masks of SAM's, agree with each proposal, hold it or split it."""
    areas, pairs = shared.diagonal(), shared.tocoo()
    own, other, common = pairs.row, pairs.col, pairs.data
    overlaps = common / (areas[own] + areas[other] - common) * (own != other)
    ratios, merits = areas[other] / areas[own], merit[other]

    def best(values: np.ndarray) -> np.ndarray:
        """Each row has at least its diagonal."""
        return np.maximum.reduceat(values, shared.indptr[:-1])

    tables = {
        "like": overlaps,
        "in": merits * (common > 0.8 * areas[own]) * (ratios > 1.4),
        "holds": merits * (common > 0.8 * areas[other]) * (ratios < 0.7) * (ratios > 0.15),
    }
    kinds = {"cut": is_cut[other], "mask": ~is_cut[other]}
    votes = [np.bincount(own, overlaps**power * merits) for power in (1, 2)]
    return {
        **{
            f"{name} a {kind}": best(tables[name] * kinds[kind])
            for name in tables
            for kind in kinds
        },
        "best twin": best((overlaps > 0.7) * merits),
        "consensus": votes[1] / (votes[0] + 0.1),
    }
