"""Which of a few thousand segments look like objects, and a varied choice of those."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from csli.sources.cpmc.contours import Contours


@dataclass(frozen=True, eq=False)
class Pool:
    """Distinct segments."""

    contours: Contours
    members: np.ndarray
    """(segments, nodes)."""
    copies: np.ndarray
    """How often each was found."""
    is_closed: np.ndarray
    """Whether it is a region that contours close, and not only a cut."""

    @classmethod
    def of(cls, contours: Contours, cuts: np.ndarray, regions: np.ndarray) -> Self:
        members = np.concatenate([regions, cuts[cuts.any(axis=1)]])
        first, _, copies = distinct_rows(members)
        return cls(contours, members[first], copies, first < len(regions))

    def overlaps(self) -> np.ndarray:
        table = self.members * np.sqrt(self.contours.nodes.graph.areas, dtype=np.float32)
        shared = table @ table.T
        union = np.add.outer(shared.diagonal(), shared.diagonal())
        union -= shared
        return np.divide(shared, union, out=union)


def distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of a boolean table: the first row of each kind, each row's kind, and each kind's count."""
    packed = np.ascontiguousarray(np.packbits(table, axis=1))
    return np.unique_all(packed.view(f"V{packed.shape[1]}").ravel())[1:]


def describe_segments(pool: Pool, overlaps: np.ndarray) -> np.ndarray:
    """CPMC's kinds of cue: the region's shape, the cut, and Gestalt contrasts; and agreement."""
    contours, table = pool.contours, pool.members.astype(np.float32)
    nodes, strength = contours.nodes, contours.strength
    area = table @ nodes.shares
    weights, side = table * nodes.shares / area[:, None], np.sqrt(area * contours.labels.size)

    on_edges = [np.ones(len(strength)), contours.strengths, strength < 0.03, strength < 0.12]
    on_edges += [strength > 0.3, nodes.gradients[:, :2], nodes.gradients[:, -6:]]
    sums = (np.column_stack(on_edges) * nodes.graph.lengths[:, None]).astype(np.float32)
    cut, within, rims = _trace(pool.members, nodes.graph.edges, sums, nodes.graph.lengths)
    length, frame = cut[:, :1] + 1, table @ nodes.frame
    beyond, rim = (np.maximum(sign * rims, 0) / length for sign in (-1, 1))

    histograms, colours = weights @ nodes.histograms, nodes.roots[0].shape[1]
    rest = np.maximum(nodes.shares @ nodes.histograms - histograms * area[:, None], 0)
    rest /= np.maximum(1 - area, 1e-3)[:, None]
    likeness = [np.sqrt(histograms * other) for other in (rest, beyond @ nodes.histograms)]
    columns = [
        np.log(area),
        np.sqrt(area),
        *_shape_cues(pool, weights, side / max(contours.labels.shape)),
        np.log(length[:, 0] / side),
        np.sqrt(frame),
        np.sqrt(frame.sum(axis=1, keepdims=True) * max(contours.labels.shape) / length),
        cut[:, 1:] / length,
        within[:, 1:] / (within[:, :1] + 1),
        np.log1p(within[:, [0, 1, 3, 5]] / side[:, None]),
        weights @ contours.figure,
        rim @ contours.figure[:, ::2],
        beyond @ contours.figure[:, ::2],
        *(np.add.reduceat(both, [0, colours], axis=1) for both in likeness),
        np.sqrt(histograms[:, :colours]).sum(axis=1),
        np.sqrt(histograms[:, colours:].reshape(len(area), 4, -1).sum(axis=2)),
        pool.is_closed,
        np.log(pool.copies),
        np.log(_agreement(overlaps, pool.copies.astype(np.float32))),
    ]
    return np.column_stack(columns).astype(np.float32)


def boxes_of(pool: Pool) -> np.ndarray:
    """(segments, 4): about the top, left, bottom and right, in the picture's longer side."""
    moments, pixel = pool.contours.nodes.moments, 1 / max(pool.contours.labels.shape)
    reaches = np.sqrt(3 * np.maximum(moments[:, 8:] - moments[:, 3:5] ** 2, 0)) + pixel / 2
    return _boxes(pool.members, moments[:, 3:5], reaches)


def _shape_cues(pool: Pool, weights: np.ndarray, side: np.ndarray) -> list[np.ndarray]:
    """From the moments and the box. Lengths are in the picture's longer side."""
    nodes, pixel = pool.contours.nodes, 1 / max(pool.contours.labels.shape)
    places = nodes.moments[:, 3:5]
    means, squares = np.split(weights @ nodes.moments, 2, axis=1)
    spread = np.maximum(squares - means**2, 0) + (pixel / 4) ** 2
    tilt = (weights @ places.prod(axis=1) - means[:, 3] * means[:, 4]) ** 2
    tilt = np.minimum(tilt / (spread[:, 3] * spread[:, 4]), 0.99)
    box = boxes_of(pool)
    extent, middle = box[:, 2:] - box[:, :2], nodes.shares @ places + pixel / 2
    return [
        means[:, :3],
        spread[:, :3] ** 0.25,
        means[:, 3] / middle[0],
        np.abs(means[:, 4] / middle[1] - 1),
        box[:, [0, 2]] / middle[0],
        np.log(extent[:, 0] / extent[:, 1]),
        np.log(extent.prod(axis=1) / side**2),
        np.log(np.sqrt(spread[:, 3] * spread[:, 4] * (1 - tilt)) / side**2),
        np.sqrt(tilt),
    ]


@njit(cache=True, nogil=True, fastmath=True)
def _trace(
    members: np.ndarray, edges: np.ndarray, values: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums of `values` on each outline and within it, and each node's signed length of outline."""
    cut = np.zeros((len(members), values.shape[1]), np.float32)
    within, rims = np.zeros_like(cut), np.zeros(members.shape, np.float32)
    for row in range(len(members)):
        for edge in range(len(edges)):
            one, other = members[row, edges[edge, 0]], members[row, edges[edge, 1]]
            if one != other:
                signed = lengths[edge] if one else -lengths[edge]
                rims[row, edges[edge, 0]] += signed
                rims[row, edges[edge, 1]] -= signed
                for column in range(values.shape[1]):
                    cut[row, column] += values[edge, column]
            elif one:
                for column in range(values.shape[1]):
                    within[row, column] += values[edge, column]
    return cut, within, rims


@njit(cache=True, nogil=True, fastmath=True)
def _agreement(overlaps: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """How many of the pool are alike, close and nearly the same."""
    counts = np.empty((len(copies), 3), np.float32)
    for row in range(len(copies)):
        for column, least in enumerate((0.5, 0.7, 0.85)):
            total = np.float32(0)
            for other in range(len(copies)):
                total += copies[other] if overlaps[row, other] > least else np.float32(0)
            counts[row, column] = total
    return counts


@njit(cache=True, nogil=True)
def _boxes(members: np.ndarray, places: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    boxes = np.empty((len(members), 4))
    boxes[:, :2], boxes[:, 2:] = np.inf, -np.inf
    for row in range(len(members)):
        for node in np.flatnonzero(members[row]):
            for axis in range(2):
                place, reach = places[node, axis], reaches[node, axis]
                boxes[row, axis] = min(boxes[row, axis], place - reach)
                boxes[row, 2 + axis] = max(boxes[row, 2 + axis], place + reach)
    return boxes


@njit(cache=True, nogil=True, fastmath=True)
def diversify(worth: np.ndarray, overlaps: np.ndarray, count: int) -> np.ndarray:
    """Choose greedily for the best expected overlap, were each segment an object by its `worth`."""
    covered, gains = np.zeros(len(worth), np.float32), np.full(len(worth), np.inf)
    chosen, fresh = np.empty(min(count, len(worth)), np.int64), np.zeros(len(worth), np.bool_)
    for turn in range(len(chosen)):
        # Gains only fall, so a stale one is an upper bound.
        fresh[:] = False
        best = gains.argmax()
        while not fresh[best]:
            gain = np.float32(0)
            for other in range(len(worth)):
                gain += worth[other] * max(overlaps[best, other] - covered[other], np.float32(0))
            gains[best], fresh[best] = gain, True
            best = gains.argmax()
        chosen[turn], gains[best] = best, -1
        covered = np.maximum(covered, overlaps[best])
    return chosen
