"""What the overlap regressor sees of a proposal and a class. It never learns which class it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from csli.data.boxes import box_areas, box_overlaps, boxes_around
from csli.data.masks import Mask
from csli.learning.tokens import unit
from csli.sources.candidates import GRID, remove_specks
from csli.sources.detector.prompts import PLAUSIBLE, Outputs, Prompts

_DUPLICATE, _MAPPED = 0.85, 0.3
_NEAR = ((0.6, 1), (0.15, 0.6), (-1, 1))
"""Ranges of overlap between boxes: copies, neighbours, and all."""


@dataclass(frozen=True, eq=False)
class Offers:
    """Each box's outline, in the boxes' order, and then those of SAM's masks that differ."""

    fields: np.ndarray
    prompts: np.ndarray
    """The box that each comes from."""
    variants: np.ndarray
    """0 for an outline, and from 1 to 4 for SAM's masks."""

    @classmethod
    def of(cls, prompts: Prompts, outlines: np.ndarray, with_masks: np.ndarray) -> "Offers":
        rows, variants, fields = list(range(len(prompts))), [0] * len(prompts), list(outlines)
        for row in np.flatnonzero(with_masks).tolist():
            kept = [outlines[row] > 0]
            for variant, field in enumerate(prompts.fields[row], 1):
                inside = field > 0
                if all((inside & k).sum() < _DUPLICATE * (inside | k).sum() for k in kept):
                    kept.append(inside)
                    rows, variants, fields = [*rows, row], [*variants, variant], [*fields, field]
        stacked = np.array(fields, np.float32).reshape(-1, GRID, GRID)
        for field in stacked:
            remove_specks(field)
        return cls(stacked, np.array(rows, int), np.array(variants, int))

    @cached_property
    def cells(self) -> np.ndarray:
        return (self.fields > 0).reshape(-1, GRID**2).astype(np.float32)


def mean_tokens(outputs: Outputs, fields: np.ndarray) -> np.ndarray:
    weights = outputs.by_patch(expit(fields))
    return weights @ outputs.units / (weights.sum(axis=1, keepdims=True) + 1e-6)


def describe_pairs(
    outputs: Outputs, prompts: Prompts, offers: Offers, also: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offer, class and features of each plausible pair, and of all pairs of the `also`."""
    cells, own, count = offers.cells, offers.prompts, len(prompts)
    areas, planes = cells.sum(axis=1) + 1e-3, outputs.fine_map.reshape(-1, GRID**2)
    inside = (cells @ planes.T / areas[:, None])[:, outputs.planes]
    chances, is_first = prompts.chances[own], prompts.classes[own, None] == np.arange(len(also))
    is_mapped = (inside > _MAPPED) & (chances.max(axis=1, keepdims=True) > _MAPPED)
    rows, kinds = np.nonzero((chances > PLAUSIBLE) | is_mapped | is_first | also)
    shared, tokens = cells @ cells[:count].T, mean_tokens(outputs, offers.fields)
    overlaps = shared / (np.add.outer(areas, areas[:count]) - shared)
    chance, here, plane = chances[rows, kinds], inside[rows, kinds], outputs.planes[kinds]
    # The other detections, as (pairs, boxes).
    others = (own[rows, None] != np.arange(count)) & prompts.is_detected
    same = prompts.chances[:, kinds].T * others
    other = prompts.chance * others * (prompts.classes != kinds[:, None])
    better, overlap = same * (same > chance[:, None]), overlaps[rows]
    covered, growth = shared[rows] / areas[rows, None], areas[:count] / areas[rows, None]
    near = box_overlaps(prompts.boxes[own[rows], None], outputs.detections.boxes)
    votes = outputs.detections.chances[:, kinds].T
    likeness = (unit(tokens) @ unit(tokens[:count]).T)[rows]
    columns = [
        *(chance, _logit(chance), is_first[rows, kinds], outputs.is_among("person")[kinds]),
        *(plane > 0, here, _logit(here) * (plane > 0), inside.sum(axis=1)[rows] - here),
        *(planes.max(axis=1)[plane], here * areas[rows] / (planes.sum(axis=1)[plane] + 1)),
        *((overlap * better).max(axis=1), (overlap * (same - better)).max(axis=1)),
        *((covered * better).max(axis=1), (covered / growth * better).max(axis=1)),
        np.minimum((covered * same**4 * (growth < 0.8)).sum(axis=1), 2),
        (covered * same**4 * (growth > 1.3)).max(axis=1),
        *((overlap * other).max(axis=1), (covered * other**4).max(axis=1), same.max(axis=1)),
        (likeness * same**3 * (overlap < 0.2)).max(axis=1),
        *(np.log1p((votes * (near > low) * (near <= high)).sum(axis=1)) for low, high in _NEAR),
        *(column[rows] for column in _of_offers(prompts, offers, areas, overlaps, tokens)),
    ]
    return rows, kinds, np.stack(columns, axis=1, dtype=np.float32)


def _of_offers(
    prompts: Prompts, offers: Offers, areas: np.ndarray, overlaps: np.ndarray, tokens: np.ndarray
) -> list[np.ndarray]:
    own, soft = offers.prompts, expit(offers.fields.reshape(-1, GRID**2))
    held, boxes = (soft * offers.cells).sum(axis=1), prompts.boxes[own]
    masks = (prompts.fields > 0).reshape(len(prompts), 4, -1)
    shared = np.count_nonzero(masks[own] & (offers.cells[:, None] > 0), axis=2)
    agreement = shared / (np.count_nonzero(masks, axis=2)[own] + areas[:, None] - shared)
    sureness = held / (areas + soft.sum(axis=1) - held)
    return [
        *(prompts.chances.max(axis=1)[own], prompts.chances.sum(axis=1)[own]),
        *(prompts.is_detected[own], offers.variants == 0, offers.variants == 1),
        *(np.log(areas), held / areas, sureness, sureness[own], np.linalg.norm(tokens, axis=1)),
        *(overlaps[np.arange(len(own)), own], np.log(areas / areas[own]).clip(-3, 3)),
        box_overlaps(boxes, boxes_around([Mask.from_array(f > 0) for f in offers.fields])),
        box_areas(boxes) ** 4,
        np.minimum(areas / GRID**2 / (box_areas(boxes) + 1e-5), 3),
        prompts.quality[own, np.maximum(offers.variants - 1, 0)],
        *(prompts.quality.max(axis=1)[own], agreement[:, 0], agreement.mean(axis=1)),
    ]


def _logit(chances: np.ndarray) -> np.ndarray:
    return logit(chances.clip(2e-4, 1 - 2e-4))
