"""Proposals from SAM, aimed by the class map."""

import numpy as np
from scipy import ndimage

from csli.data.boxes import boxes_around
from csli.data.masks import Mask
from csli.networks.sam import Embedding, Sam
from csli.sources.candidates import GRID, Candidates, merge
from csli.sources.semantic.class_regions import (
    ClassRegions,
    connected_parts,
    spread_points,
)

REGIONS = 12
FAINT_SPOTS = 4
POINTS = 18
REMAINDERS = 10


def propose(sam: Sam, embedding: Embedding, found: ClassRegions, effort: int = 1) -> Candidates:
    """The regions, SAM's masks for boxes and points on them, and then for what those leave over.

    `effort` multiplies the number of prompts.
    """
    regions = found.regions[: REGIONS * effort]
    masks = [region.mask for region in regions]
    faint = list(found.faint[: FAINT_SPOTS * effort])
    first = merge(
        [
            Candidates.of("class map", np.array([found.field(r) for r in found.regions])),
            Candidates.of("box", *sam.from_boxes(embedding, boxes_around(masks + faint))),
            Candidates.of(
                "point", *sam.from_points(embedding, spread_points(masks, POINTS * effort))
            ),
        ]
    )
    remainders = _remainders(masks, first, REMAINDERS * effort)
    outlines = np.array([ndimage.uniform_filter(m.to_array() * 8.0 - 4, 2 + 1) for m in remainders])
    return merge(
        [
            first,
            Candidates.of("remainder", outlines),
            Candidates.of("remainder box", *sam.from_boxes(embedding, boxes_around(remainders))),
        ]
    )


def _remainders(regions: list[Mask], candidates: Candidates, most: int) -> list[Mask]:
    """What is left of each region as its best masks are taken away: often the next object."""
    parts: list[Mask] = []
    for region in regions:
        left = region.to_array()
        for _ in range(4):
            shared = candidates.cells @ left.ravel().astype(np.float32)
            partial = (shared > 0.7 * candidates.areas) & (shared < 0.85 * left.sum())
            merit = partial * candidates.quality**4 * np.sqrt(shared)
            if not merit.any() or shared[merit.argmax()] < 0.08 * region.area:
                break
            left &= candidates.cells[merit.argmax()].reshape(GRID, GRID) == 0
            left = ndimage.binary_opening(left, np.ones((5, 5)))
            parts += connected_parts(left)
    distinct: list[Mask] = []
    for part in sorted(parts, key=lambda mask: -mask.area):
        if all(part.intersection(other) < 0.8 * other.area for other in distinct):
            distinct.append(part)
    return distinct[:most]
