"""Proposals for crowds: a watershed of the depth map, and the tree in which its basins merge."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit
from skimage.morphology import remove_small_holes
from skimage.segmentation import watershed

from csli.data.masks import Mask, masks_from_labels

_SMOOTHING = 1.0
_HOLE = 40
_WAIST = 0.25
_SMALLEST = 10
# Two basins are as likely one object as two where their pass is this share of the lower peak.
_EVEN_PASS = 0.7
_STEEPNESS = 20.0
_LEAST_CHANCE = 0.1


@dataclass(frozen=True, eq=False)
class Basin:
    mask: Mask
    peak: float
    cohesion: float = 1.0
    """The height of the lowest pass within it, as a share of the lower peak there."""
    parts: int = 1


@dataclass(frozen=True, eq=False)
class Cut:
    """A node of the merge tree, or what SAM makes of one."""

    basin: Basin
    attachment: float
    """The height of the pass by which it joins the next, on the scale of `Basin.cohesion`."""
    quality: float = 0.0
    """For a mask that SAM drew around a cut, its own estimate of the mask's overlap."""
    rivalry: float = 0.0
    """How much of the cut a good mask of SAM's covers."""

    @property
    def source(self) -> str:
        return "box" if self.quality else "watershed" if self.basin.parts == 1 else "merge tree"

    @property
    def chance(self) -> float:
        """That it is neither part of one object nor several."""
        return _is_joined(self.basin.cohesion) * (1 - _is_joined(self.attachment))


def _is_joined(height: float) -> float:
    return float(expit(_STEEPNESS * (height - _EVEN_PASS)))


def cuts_of(inside: np.ndarray, depth: np.ndarray) -> list[Cut]:
    """`inside` is each pixel's chance of being in an object, and `depth` is 1 at their middles."""
    solid = remove_small_holes(inside > 0.5, max_size=_HOLE)
    # Where colour shows no border between two objects, a waist in their outline does.
    width = ndimage.distance_transform_edt(solid).astype(np.float32)
    relief = ndimage.gaussian_filter(np.where(solid, depth * width**_WAIST, 0), _SMOOTHING)
    peaks = ndimage.label(solid & (relief >= ndimage.maximum_filter(relief * solid, 3)))[0]
    labels = watershed(-relief, peaks, mask=solid)
    basins = {
        number: Basin(mask, float(mask.select(relief).max()))
        for number, mask in masks_from_labels(labels).items()
    }
    cuts, roots = [], np.arange(labels.max() + 1)
    for height, *pair in _passes(labels, relief):
        first, second = (_root(roots, number) for number in pair)
        if first != second:
            a, b = basins[first], basins.pop(second)
            share = height / max(min(a.peak, b.peak), 1e-6)
            cuts += [Cut(a, share), Cut(b, share)]
            cohesion = min(a.cohesion, b.cohesion, share)
            basins[first] = Basin(a.mask | b.mask, max(a.peak, b.peak), cohesion, a.parts + b.parts)
            roots[second] = first
    cuts += [Cut(basin, 0.0) for basin in basins.values()]
    return [cut for cut in cuts if cut.chance >= _LEAST_CHANCE and cut.basin.mask.area >= _SMALLEST]


def _root(roots: np.ndarray, number: int) -> int:
    while roots[number] != number:
        roots[number] = roots[roots[number]]
        number = int(roots[number])
    return number


def _passes(labels: np.ndarray, relief: np.ndarray) -> list[tuple[float, int, int]]:
    """The highest pass between each two basins that might be one object, the likeliest first."""
    peaks = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(peaks, labels, relief)
    highest: dict[tuple[int, int], float] = {}
    for numbers, heights in ((labels, relief), (labels.T, relief.T)):
        meet = (numbers[1:] != numbers[:-1]) & (numbers[1:] > 0) & (numbers[:-1] > 0)
        levels = np.minimum(heights[1:][meet], heights[:-1][meet]).tolist()
        for a, b, level in zip(numbers[1:][meet], numbers[:-1][meet], levels, strict=True):
            pair = (int(min(a, b)), int(max(a, b)))
            highest[pair] = max(highest.get(pair, 0.0), level)
    ranked = sorted(
        (
            (level / max(min(peaks[a], peaks[b]), 1e-6), level, a, b)
            for (a, b), level in highest.items()
        ),
        reverse=True,
    )
    return [
        (level, a, b) for share, level, a, b in ranked if _is_joined(share) >= _LEAST_CHANCE / 2
    ]
