"""Sums over masks and their surroundings, and the pixels that masks share."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from csli.data.masks import Mask, Shape

ZONES = 5
"""A mask, its rim, the shore just outside that, a wider ring, and its core."""


def pooled(masks: Sequence[Mask], planes: np.ndarray, grid: Shape) -> tuple[np.ndarray, np.ndarray]:
    """The sums of (height, width, planes), as (masks, zones, planes). Large masks are sampled.

    Also (masks, 2, patches): the samples of each mask, and of its ring, that fall in each patch.
    """
    sums = np.zeros((len(masks), ZONES, planes.shape[2]))
    counts = np.zeros((len(masks), 2, *grid), np.float32)
    for mask, own_sums, own_counts in zip(masks, sums, counts, strict=True):
        _pool(mask.crop, mask.top, mask.left, planes, own_sums, own_counts)
    return sums, counts.reshape(len(masks), 2, -1)


@njit(cache=True, nogil=True, fastmath=True)
def _pool(
    crop: np.ndarray, top: int, left: int, planes: np.ndarray, sums: np.ndarray, counts: np.ndarray
) -> None:
    (height, width, _), (rows, columns) = planes.shape, crop.shape
    totals = np.zeros((rows + 1, columns + 1), np.int32)
    for y in range(rows):
        run = 0
        for x in range(columns):
            run += crop[y, x]
            totals[y + 1, x + 1] = totals[y, x + 1] + run
    side = totals[rows, columns] ** 0.5
    stride = int(side / 30) + 1
    narrow, wide = stride + int(side / 20), int(side / 4) + 2
    for y in range(-min(wide, top), min(rows + wide, height - top), stride):
        for x in range(-min(wide, left), min(columns + wide, width - left), stride):
            far = _cover(totals, y, x, wide)
            if far > 0:
                own, near = _cover(totals, y, x, 0), _cover(totals, y, x, narrow)
                zones = (own, own * (near < 1), (1 - own) * (near > 0), 1 - own, own * far**4)
                for zone, weight in enumerate(zones):
                    for plane in range(planes.shape[2] * (weight > 0)):
                        sums[zone, plane] += weight * planes[y + top, x + left, plane]
                row, column = (y + top) * counts.shape[1], (x + left) * counts.shape[2]
                counts[int(1 - own), row // height, column // width] += 1


@njit(cache=True, nogil=True, inline="always")
def _cover(totals: np.ndarray, y: int, x: int, radius: int) -> float:
    """The share of a square that the mask covers, from its summed-area table."""
    rows, columns = totals.shape[0] - 1, totals.shape[1] - 1
    top, bottom = min(max(y - radius, 0), rows), max(min(y + radius + 1, rows), 0)
    left, right = min(max(x - radius, 0), columns), max(min(x + radius + 1, columns), 0)
    total = totals[bottom, right] - totals[top, right] - totals[bottom, left] + totals[top, left]
    return total / (2 * radius + 1) ** 2


def shared_pixels(masks: Sequence[Mask]) -> np.ndarray:
    """(masks, masks), with the areas on the diagonal. Large masks are compared on some rows."""
    boxes = np.array([(m.top, m.left, m.bottom, m.right) for m in masks])
    areas = np.array([mask.area for mask in masks])
    starts = np.cumsum([0, *(mask.crop.size for mask in masks)])
    return _intersect(np.concatenate([mask.crop.ravel() for mask in masks]), starts, boxes, areas)


@njit(cache=True, nogil=True)
def _intersect(
    pixels: np.ndarray, starts: np.ndarray, boxes: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    table, widths = np.zeros((len(boxes), len(boxes)), np.float32), boxes[:, 3] - boxes[:, 1]
    for a in range(len(boxes)):
        table[a, a] = areas[a]
        for b in range(a):
            top, left = max(boxes[a, 0], boxes[b, 0]), max(boxes[a, 1], boxes[b, 1])
            bottom, right = min(boxes[a, 2], boxes[b, 2]), min(boxes[a, 3], boxes[b, 3])
            if right <= left or bottom <= top:
                continue
            least, total = min(areas[a], areas[b]), 0
            stride = int(least**0.5 / 25) + 1
            for y in range(top + stride // 2, bottom, stride):
                first = pixels[starts[a] + (y - boxes[a, 0]) * widths[a] + left - boxes[a, 1] :]
                second = pixels[starts[b] + (y - boxes[b, 0]) * widths[b] + left - boxes[b, 1] :]
                for x in range(right - left):
                    total += first[x] & second[x]
            table[a, b] = table[b, a] = min(total * stride, least)
    return table
