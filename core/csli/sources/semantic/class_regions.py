"""The class map's regions, and the prompts that they suggest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from csli.data.masks import Mask, masks_from_labels
from csli.data.resample import resample
from csli.sources.candidates import GRID

_PLAUSIBLE = 0.1
_MOST_CLASSES = 24
_SMALLEST = 8
_FAINT = 0.2
# Makes a margin in probability about as steep as SAM's logits.
_STEEPNESS = 10.0


@dataclass(frozen=True, eq=False)
class Region:
    plane: int
    """The row of `ClassRegions.planes` that wins here."""
    mask: Mask


@dataclass(frozen=True, eq=False)
class ClassRegions:
    """A class map on the proposals' grid, for the classes that may be in the picture."""

    classes: np.ndarray
    planes: np.ndarray
    """(len(classes), GRID, GRID) probabilities."""
    background: np.ndarray
    regions: tuple[Region, ...]
    """Connected parts in which one class wins, largest first."""
    faint: tuple[Mask, ...]
    """Spots apart from the regions where some object is merely possible, likeliest first."""

    def field(self, region: Region) -> np.ndarray:
        """A smooth field that is positive in the region alone."""
        rivals = np.delete(self.planes, region.plane, axis=0).max(axis=0, initial=0)
        margin = np.abs(self.planes[region.plane] - np.maximum(rivals, self.background))
        return _STEEPNESS * np.where(region.mask.to_array(), margin + 1e-6, -margin)


def find_regions(class_map: np.ndarray) -> ClassRegions:
    peaks = class_map[1:].max(axis=(1, 2))
    likeliest = np.argsort(-peaks)[:_MOST_CLASSES]
    classes = np.sort(likeliest[peaks[likeliest] >= _PLAUSIBLE])
    planes = resample(class_map[[0, *(classes + 1)]], (GRID, GRID))
    winners = planes.argmax(axis=0)
    regions = [
        Region(plane, part)
        for plane in range(len(classes))
        for part in connected_parts(winners == plane + 1)
    ]
    regions.sort(key=lambda region: -region.mask.area)
    taken = np.zeros((GRID, GRID), bool)
    for region in regions:
        taken[region.mask.window] |= region.mask.crop
    strongest = planes[1:].max(axis=0, initial=0)
    faint = [part for part in connected_parts(strongest > _FAINT) if not part.select(taken).any()]
    faint.sort(key=lambda part: -part.select(strongest).sum())
    return ClassRegions(classes, planes[1:], planes[0], tuple(regions), tuple(faint))


def connected_parts(cells: np.ndarray) -> list[Mask]:
    parts = masks_from_labels(ndimage.label(cells)[0]).values()
    return [part for part in parts if part.area >= _SMALLEST]


def spread_points(masks: Sequence[Mask], total: int) -> np.ndarray:
    """About `total` points (x, y): at least one in each mask, away from edges and each other."""
    shares = np.sqrt([mask.area for mask in masks])
    points = []
    for mask, share in zip(masks, shares, strict=True):
        depth = ndimage.distance_transform_edt(np.pad(mask.crop, 1))[1:-1, 1:-1][mask.crop]
        cells = np.argwhere(mask.crop)[:, ::-1] + (mask.left + 0.5, mask.top + 0.5)
        distance = np.full(len(cells), float(GRID))
        for _ in range(max(min(round(total * share / shares.sum()), mask.area // 40), 1)):
            points.append(cells[np.argmax(distance * np.sqrt(depth))])
            distance = np.minimum(distance, np.hypot(*(cells - points[-1]).T))
    return np.reshape(points, (-1, 2)) / GRID
