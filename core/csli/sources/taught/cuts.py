"""Proposals from the maps alone: basins of the depth map, cut and joined at several levels."""

import numpy as np
from numba import njit
from scipy import ndimage

from csli.data.masks import Mask, masks_from_labels
from csli.data.resample import resample
from csli.learning.pixel_head import Maps
from csli.learning.tile import Segment

CUT = "watershed"
SMALLEST = 10
_SETTINGS = (
    *((0.5, join, False) for join in (0.97, 0.9, 0.75, 0.5, 0.0)),
    *((least, 0.7, False) for least in (0.25, 0.75)),
    *((0.5, join, True) for join in (0.0, 0.7)),
)
"""The least chance of being inside, the saddle that joins two basins, and whether classes part."""
_PRESENT = 0.2
_SMOOTHING = 0.6


def cuts(maps: Maps, smallest: float) -> list[Segment]:
    """A cut's stability is the share of the settings that give it."""
    relief = np.pad(ndimage.gaussian_filter(maps.depth, _SMOOTHING, truncate=2), 1)
    inside = np.pad(maps.inside, 1).ravel()
    order = np.flatnonzero(inside > min(least for least, _, _ in _SETTINGS))
    # Sixteen bits are sorted in linear time.
    levels = (65535 * (1 - relief.ravel()[order].clip(0, 1))).astype(np.uint16)
    order = order[np.argsort(levels, kind="stable")]
    kinds = np.zeros(relief.shape, np.int64)
    if has_several := maps.classes.shape[2] > 1:
        planes = np.moveaxis(maps.classes, 2, 0)
        present = np.unique(
            planes.argmax(axis=0)[planes.max(axis=0) >= min(_PRESENT, planes.max())]
        )
        kinds[1:-1, 1:-1] = resample(planes[present], maps.inside.shape).argmax(axis=0)
    found: dict[tuple[int, ...], list[Mask]] = {}
    for least, join, by_class in _SETTINGS:
        if has_several or not by_class:
            pixels = order[inside[order] > least]
            labels = _basins(relief, kinds.ravel() * by_class, pixels, join, smallest)
            for mask in masks_from_labels(labels[1:-1, 1:-1]).values():
                found.setdefault((mask.top, mask.left, mask.area), []).append(mask)
    return [Segment(same[0], CUT, 0, len(same) / len(_SETTINGS)) for same in found.values()]


@njit(cache=True, nogil=True)
def _basins(
    relief: np.ndarray, kinds: np.ndarray, order: np.ndarray, join: float, smallest: float
) -> np.ndarray:
    """Flood from the top. Basins merge where their saddle is over `join` of the lower peak."""
    heights, width = relief.ravel(), relief.shape[1]
    peaks, sizes = np.full(relief.size, -1, np.int32), np.zeros(relief.size, np.int32)
    steps = (-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1)
    for place in order:
        own, highest = place, -1.0
        for step in steps:
            if peaks[place + step] >= 0 and kinds[place + step] == kinds[place]:
                other = _peak(peaks, place + step)
                if own != place and own != other:
                    low, high = (own, other) if heights[own] < heights[other] else (other, own)
                    if heights[place] >= join * heights[low]:
                        peaks[low] = own = other = high
                if heights[place + step] > highest:
                    own, highest = other, heights[place + step]
        peaks[place] = own
    for place in order:
        sizes[_peak(peaks, place)] += 1
    numbers = np.cumsum(sizes >= smallest)
    labels = np.zeros(relief.size, np.int32)
    for place in order:
        peak = _peak(peaks, place)
        labels[place] = numbers[peak] * (sizes[peak] >= smallest)
    return labels.reshape(relief.shape)


@njit(cache=True, nogil=True, inline="always")
def _peak(peaks: np.ndarray, place: int) -> int:
    while peaks[place] != place:
        peaks[place] = peaks[peaks[place]]
        place = peaks[place]
    return place
