"""The identifiable partition (definition 6): superpixels that no proposal cuts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from csli.data.masks import Mask, Shape, masks_from_labels

# However small a proposal is, parts above this share of it are kept.
_KEPT_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Partition:
    labels: np.ndarray
    """(height, width): each pixel's superpixel."""
    sizes: np.ndarray
    """Each superpixel's number of pixels."""
    members: np.ndarray
    """(masks, superpixels): whether each mask covers each superpixel."""

    def mean(self, field: np.ndarray) -> np.ndarray:
        """The mean of a (height, width) array over each superpixel."""
        return np.bincount(self.labels.ravel(), field.ravel(), len(self.sizes)) / self.sizes

    def masks(self, groups: Sequence[np.ndarray]) -> list[Mask]:
        """The pixels of each of several disjoint, non-empty groups of superpixels."""
        owners = np.zeros(len(self.sizes), np.int32)
        for number, superpixels in enumerate(groups, 1):
            owners[superpixels] = number
        return list(masks_from_labels(owners[self.labels]).values())


def identifiable_partition(masks: Sequence[Mask], shape: Shape, smallest: int = 0) -> Partition:
    """Cut the picture along every mask. Parts under `smallest` pixels join the nearest other."""
    labels, count = np.zeros(shape, np.int32), 1
    for mask in masks:
        count = _cut(labels, mask.crop, mask.top, mask.left, count)
    sizes, examples = _measure(labels, count)
    present = np.flatnonzero(sizes)
    members = _covering(masks, *np.divmod(examples[present], shape[1]))

    limits = np.full(len(present), float(smallest))
    for mask, row in zip(masks, members, strict=True):
        limits[row] = np.minimum(limits[row], _KEPT_SHARE * mask.area)
    kept = sizes[present] >= np.minimum(limits, sizes.max())
    kept[~members.any(axis=0)] = True
    # A mask that is all slivers would vanish, so it keeps them.
    kept |= members[~members[:, kept].any(axis=1)].any(axis=0)

    numbers = np.full(count, -1, np.int32)
    numbers[present[kept]] = np.arange(kept.sum())
    labels = numbers[labels]
    if not kept.all():
        _fill_from_neighbours(labels)
    sizes, _ = _measure(labels, kept.sum())
    return Partition(labels, sizes.astype(float), members[:, kept])


def _covering(masks: Sequence[Mask], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    members = np.zeros((len(masks), len(rows)), bool)
    for mask, member in zip(masks, members, strict=True):
        near = (mask.top <= rows) & (rows < mask.bottom)
        near &= (mask.left <= columns) & (columns < mask.right)
        member[near] = mask.crop[rows[near] - mask.top, columns[near] - mask.left]
    return members


@njit(cache=True, nogil=True)
def _cut(labels: np.ndarray, crop: np.ndarray, top: int, left: int, count: int) -> int:
    """Give a new number to the part of each superpixel inside a mask."""
    successors = np.zeros(count, np.int32)
    for row in range(crop.shape[0]):
        for column in range(crop.shape[1]):
            if crop[row, column]:
                old = labels[top + row, left + column]
                if successors[old] == 0:
                    successors[old] = count
                    count += 1
                labels[top + row, left + column] = successors[old]
    return count


@njit(cache=True, nogil=True)
def _measure(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each superpixel's size, and the flat index of one of its pixels."""
    sizes, examples = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for index, label in enumerate(labels.reshape(-1)):
        sizes[label] += 1
        examples[label] = index
    return sizes, examples


@njit(cache=True, nogil=True)
def _fill_from_neighbours(labels: np.ndarray) -> None:
    """Grow the numbered pixels, a layer at a time, over those marked −1."""
    height, width = labels.shape
    rows, columns = np.nonzero(labels < 0)
    found = np.empty(len(rows), np.int32)
    pending = len(rows)
    while pending:
        for index in range(pending):
            row, column = rows[index], columns[index]
            found[index] = -1
            for down, across in ((0, -1), (-1, 0), (0, 1), (1, 0)):
                if found[index] < 0 and 0 <= row + down < height and 0 <= column + across < width:
                    found[index] = labels[row + down, column + across]
        left = 0
        for index in range(pending):
            labels[rows[index], columns[index]] = found[index]
            if found[index] < 0:
                rows[left], columns[left] = rows[index], columns[index]
                left += 1
        pending = left
