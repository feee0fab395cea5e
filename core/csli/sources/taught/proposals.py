"""From one tile to its scored proposals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csli.learning.components import Taught
from csli.learning.pixel_head import PixelInputs
from csli.learning.tile import Segment, Tile
from csli.learning.tokens import directions
from csli.networks.sam import Embedding, Sam
from csli.sources.candidates import Candidates
from csli.sources.taught.cuts import cuts
from csli.sources.taught.features import describe
from csli.sources.taught.grouping import class_scores, leaders
from csli.sources.taught.sam_prompts import as_segments, at_points, boxes_of_cuts, in_boxes
from csli.utils.threads import together


@dataclass(frozen=True, eq=False)
class Scored:
    segments: Sequence[Segment]
    overlaps: np.ndarray
    """With the best object of any class."""
    leaders: list[int]
    scores: np.ndarray
    """(proposals, classes of things)."""


def propose(
    taught: Taught,
    sam: Sam,
    tile: Tile,
    embedding: Embedding,
    effort: float = 1.0,
    foreign: Sequence[Segment] = (),
) -> Scored | None:
    """`effort` multiplies the number of prompts. `foreign` segments are scored beside the rest."""
    if not (heads := taught.things):
        return None

    def pixel_inputs() -> PixelInputs:
        coarse, tokens = taught.patch_head.predict(tile.patches), directions(tile.patches)
        return PixelInputs.of(tile, coarse, taught.is_thing, tokens @ heads.basis)

    def cut_and_box() -> tuple[list[Segment], Candidates]:
        own = cuts(maps, heads.smallest)
        return own, in_boxes(sam, embedding, boxes_of_cuts(own, maps, heads.smallest), effort)

    inputs, filters = together(pixel_inputs, tile.filters)
    maps = inputs.maps(heads.pixel_head, filters)
    interest = (maps.inside + maps.depth) / 2
    first, pointed = together(cut_and_box, lambda: at_points(sam, embedding, interest, effort))
    segments = first[0] + as_segments([first[1], *pointed], tile.shape)
    if not (segments := segments + [segment for segment in foreign if segment.mask.area]):
        return None
    found = describe(segments, tile, maps)
    overlaps = heads.scorer.predict(found.features)
    votes = heads.classifier.predict(found.traits) if heads.classifier else found.classes
    best = leaders(overlaps, found.shared)
    return Scored(segments, overlaps, best, class_scores(overlaps, found.shared, votes, best))
