"""The boxes that SAM is given: the detector's, and those around the class map's regions."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from csli.data.boxes import box_overlaps, boxes_around
from csli.data.class_names import spelling_key
from csli.data.masks import Mask
from csli.data.resample import resample
from csli.learning.tokens import unit_tokens
from csli.networks.detr import Detections
from csli.networks.sam import Candidates
from csli.sources.candidates import GRID
from csli.sources.feature_cache import FeatureCache
from csli.sources.semantic.class_regions import find_regions

PLAUSIBLE = 0.08
"""The least chance at which a class is considered for a box."""
_LEAST_CHANCE, _SURE, _SAME_BOX = 0.4, 0.7, 0.7
_MOST_DETECTIONS, _MOST_REGIONS, _MOST_SOUGHT = 40, 6, 24
_LEAST_SOUGHT = 1e-3
_USUAL_QUALITY = 0.8
_CELLS = (GRID, GRID)


@dataclass(frozen=True, eq=False)
class Outputs:
    """What the networks make of a picture. Classes are the detector's."""

    names: Sequence[str]
    detections: Detections
    class_map: np.ndarray
    """(1 + mapped classes, rows, columns), background first."""
    planes: np.ndarray
    """Each class's place in the class map, or 0 if it has none."""
    tokens: np.ndarray
    """(rows, columns, channels)."""

    @cached_property
    def fine_map(self) -> np.ndarray:
        """On the proposals' grid. In place of background is a plane of zeros."""
        return resample(
            self.class_map * (np.arange(len(self.class_map)) > 0)[:, None, None], _CELLS
        )

    @cached_property
    def units(self) -> np.ndarray:
        """(patches, channels)."""
        return unit_tokens(self.tokens)

    def by_patch(self, fields: np.ndarray) -> np.ndarray:
        """Fields on the proposals' grid, as (fields, patches)."""
        grid = (self.tokens.shape[0], self.tokens.shape[1])
        return resample(fields, grid).reshape(len(fields), len(self.units))

    def is_among(self, *names: str) -> np.ndarray:
        return np.isin(list(map(spelling_key, self.names)), list(map(spelling_key, names)))

    def chances_in(self, boxes: np.ndarray) -> np.ndarray:
        """What the detections nearest to other boxes say of them."""
        nearness = box_overlaps(boxes[:, None], self.detections.boxes) ** 2
        return (nearness[..., None] * self.detections.chances).max(axis=1, initial=0)


@dataclass(frozen=True, eq=False)
class Prompts:
    """Each array has a row for each box."""

    boxes: np.ndarray
    chances: np.ndarray
    classes: np.ndarray
    is_detected: np.ndarray
    fields: np.ndarray
    """(boxes, 4, GRID, GRID): SAM's logits, those of its single mask first."""
    quality: np.ndarray

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def chance(self) -> np.ndarray:
        return self.chances[np.arange(len(self)), self.classes]

    def __add__(self, other: Self) -> Self:
        names = [entry.name for entry in fields(self)]
        return type(self)(*(np.concatenate([getattr(p, n) for p in (self, other)]) for n in names))


def likely_detections(outputs: Outputs, wanted: np.ndarray) -> np.ndarray:
    """The rows of those that may be of a wanted class, and of sure ones that lie on them."""
    boxes, chances = outputs.detections
    best = chances.max(axis=1)
    is_wanted = (best >= _LEAST_CHANCE) & (chances[:, wanted].max(axis=1) >= PLAUSIBLE)
    is_rival = (best >= _SURE) & box_overlaps(boxes[:, None], boxes[is_wanted]).any(axis=1)
    rows = np.flatnonzero(is_wanted | is_rival)
    return rows[np.argsort(-(best + is_wanted)[rows], kind="stable")[:_MOST_DETECTIONS]]


def unsure_detections(outputs: Outputs, wanted: np.ndarray) -> np.ndarray:
    """The rows of the likeliest of these classes, and then of any, without near copies."""
    boxes, chances = outputs.detections
    merit, rows = chances[:, wanted].max(axis=1) + PLAUSIBLE * chances.max(axis=1), list[int]()
    for row in np.argsort(-merit)[: np.count_nonzero(merit >= _LEAST_SOUGHT)].tolist():
        if not (box_overlaps(boxes[row], boxes[rows]) > _SAME_BOX).any():
            rows.append(row)
    return np.array(rows[:_MOST_SOUGHT], int)


def from_detections(outputs: Outputs, rows: np.ndarray, features: FeatureCache) -> Prompts:
    boxes, chances = (part[rows] for part in outputs.detections)
    masks = _masks_in(boxes, features)
    return Prompts(boxes, chances, chances.argmax(axis=1), np.ones(len(rows), bool), *masks)


def from_regions(
    outputs: Outputs, wanted: np.ndarray, detected: Prompts, features: FeatureCache
) -> Prompts:
    """For the class map's largest regions, unless the detector has much the same box."""
    found = find_regions(outputs.class_map)
    owners = {plane: place for place, plane in enumerate(outputs.planes.tolist()) if wanted[place]}
    regions = [r for r in found.regions[:_MOST_REGIONS] if 1 + found.classes[r.plane] in owners]
    boxes = boxes_around([region.mask for region in regions])
    classes = np.array([owners[1 + found.classes[region.plane]] for region in regions], int)
    alike = box_overlaps(boxes[:, None], detected.boxes) * (classes[:, None] == detected.classes)
    is_new = ~((alike > _SAME_BOX) & (detected.chance > _SURE)).any(axis=1)
    boxes, classes = boxes[is_new], classes[is_new]
    masks = _masks_in(boxes, features)
    return Prompts(boxes, outputs.chances_in(boxes), classes, np.zeros(len(boxes), bool), *masks)


def from_masks(outputs: Outputs, masks: Sequence[Mask]) -> Prompts:
    """Other proposers' masks stand in for SAM's."""
    boxes, count = boxes_around(masks), len(masks)
    chances = outputs.chances_in(boxes)
    own = np.reshape([mask.resized(_CELLS).to_array() for mask in masks], (count, 1, *_CELLS))
    logits = np.repeat(own.astype(np.float32) * 16 - 8, 4, axis=1)
    quality = np.full((count, 4), _USUAL_QUALITY)
    return Prompts(boxes, chances, chances.argmax(axis=1), np.zeros(count, bool), logits, quality)


def _masks_in(boxes: np.ndarray, features: FeatureCache) -> Candidates:
    """A picture with no box is spared SAM's encoder."""
    if not len(boxes):
        return Candidates(np.zeros((0, 4, *_CELLS), np.float32), np.zeros((0, 4), np.float32))
    return features.sam.from_boxes(features.embedding(), boxes, four=True)
