"""Second-order pooling (Carreira, Caseiro, Batista and Sminchisescu, 2012).

A region is described by the logarithm of the mean outer product of its descriptors. Averaged
with its mirror image, that matrix falls into two blocks, so each half is pooled apart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from csli.data.masks import Mask, Shape
from csli.sources.cpmc.descriptors import Descriptors
from csli.sources.cpmc.ranking import distinct_rows

_COMPONENTS = (40, 32, 32, 20, 20, 14, 24, 12)
"""Of each half of SIFT, colour SIFT, HOG and LBP."""
_WIDE_HALVES = 4
"""These first ones take all the rest of the picture as surroundings; the others, what is near."""
_TILE = 8
_RIDGE = 0.02
_POWER = 0.75
_COLOUR_CENTRE, _COLOUR_SCALE = np.array([[50, 0, 5], [15, 6, 8]], np.float32)


@dataclass(frozen=True, eq=False)
class Pooling:
    means: tuple[np.ndarray, ...]
    bases: tuple[np.ndarray, ...]
    """The principal components of each half, scaled to a mean variance of 1."""

    @classmethod
    def fit(cls, pictures: Iterable[Descriptors]) -> Self:
        samples = zip(*([half[::7].copy() for half in p.halves] for p in pictures), strict=True)
        means, bases = [], []
        for half, (parts, count) in enumerate(zip(samples, _COMPONENTS, strict=True)):
            rows = np.concatenate(parts)
            variances, vectors = np.linalg.eigh(np.cov(rows.T))
            scale = np.sqrt(variances[-count:].mean() + 1e-6)
            means.append(rows.mean(axis=0) * np.float32(half % 2 == 0))
            bases.append((vectors[:, -count:] / scale).astype(np.float32))
        return cls(tuple(means), tuple(bases))

    @property
    def width(self) -> int:
        """The number of features."""
        sides = [basis.shape[1] + (1 if n % 2 else 6) for n, basis in enumerate(self.bases)]
        return sum(side * (side + 1) for side in sides) + 3

    def pool(self, described: Descriptors, members: np.ndarray) -> np.ndarray:
        """(segments, features), of rows of (segments, cells)."""
        shape = described.shape
        middle = np.array(shape, np.float32) / 2
        places = np.indices(shape, np.float32).reshape(2, -1).T + 0.5 - middle
        low = np.stack([places[inside].min(axis=0) for inside in members]) - 0.5
        high = np.stack([places[inside].max(axis=0) for inside in members]) + 0.5
        centres, extents = (low + high) / 2, high - low
        tiles = np.floor(places / _TILE) * _TILE + _TILE / 2
        gaps = np.abs(tiles.T[:, None] - centres.T[..., None])
        near = (gaps < 0.7 * extents.T[..., None] + _TILE / 2).all(axis=0)
        regions = np.stack([members, ~members, near & ~members])
        # Cells that no region parts are summed once.
        examples, groups, _ = distinct_rows(regions.reshape(-1, len(places)).T)
        weights = regions[..., examples] / np.maximum(regions.sum(axis=2, keepdims=True), 1)

        colours = (described.colours - _COLOUR_CENTRE) / _COLOUR_SCALE
        ones, features = np.ones(len(places), np.float32), []
        for number, half in enumerate(described.halves):
            axis = number % 2
            extras = [] if axis else [colours, places[:, 0] * (4 / shape[0])]
            reduced = (half - self.means[number]) @ self.bases[number]
            rows = np.ascontiguousarray(np.column_stack([reduced, *extras, places[:, axis], ones]))
            sums = _outer_sums(rows, groups, len(examples))
            own = weights[[0, 1 if number < _WIDE_HALVES else 2]].astype(np.float32)
            moments = own.reshape(-1, len(sums)) @ sums.reshape(len(sums), -1)
            moments = moments.reshape(2, len(members), *sums.shape[1:])
            _move_into_boxes(moments, centres[:, axis], extents[:, axis])
            # The constant brings in first-order means, which a mirror cancels in an odd half.
            features += list(_flat_logarithms(moments[..., :-1, :-1] if axis else moments))
        share = members.mean(axis=1, dtype=np.float32)[:, None]
        return np.hstack([*features, np.log(share), 8 * np.sqrt(share), 8 * share])


@njit(cache=True, nogil=True, fastmath=True)
def _outer_sums(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, rows.shape[1], rows.shape[1]), np.float32)
    for cell in range(len(rows)):
        row = rows[cell]
        for first in range(len(row)):
            line, factor = sums[groups[cell], first], row[first]
            for second in range(len(row)):
                line[second] += factor * row[second]
    return sums


def _move_into_boxes(moments: np.ndarray, centres: np.ndarray, extents: np.ndarray) -> None:
    """Turn the last entry but one from a place in the picture to one in each segment's box."""
    for view in (moments, moments.mT):
        view[..., -2] -= centres[:, None] * view[..., -1]
        view[..., -2] *= 4 / (extents[:, None] + _TILE)


def _flat_logarithms(moments: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(moments)
    logs = (vectors * np.log(np.maximum(values, 0) + _RIDGE)[..., None, :]) @ vectors.mT
    rows, columns = np.triu_indices(moments.shape[-1])
    flat = logs[..., rows, columns] * np.where(rows == columns, np.float32(0.7), np.float32(1))
    return np.sign(flat) * np.abs(flat) ** np.float32(_POWER)


def cells_of(masks: Sequence[Mask], shape: Shape) -> np.ndarray:
    """(masks, cells). A mask that falls between the cells' centres gets the nearest."""
    members = np.zeros((len(masks), *shape), bool)
    for mask, cells in zip(masks, members, strict=True):
        small = mask.resized(shape)
        cells[small.window] = small.crop
        if not small.area:
            cells[*(np.multiply(mask.middle, shape) // mask.shape)] = True
    return members.reshape(len(masks), shape[0] * shape[1])
