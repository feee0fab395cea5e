"""What the user's confirmed objects, deletions and scribbles do to the evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from csli.data.dataset import Object, category_index
from csli.data.evidence import Evidence, Proposal
from csli.data.masks import Mask, overlaps
from csli.data.resample import resample
from csli.inference.constraints import Constraints, Hint
from csli.inference.partition import identifiable_partition

_HINT_SCORE = 0.9
# A score this close to the overlap with a settled object was a score for that object.
_EXPLAINED = 0.2
_LEAST_REMAINDER = 0.25
_MOST_SPREAD = 60
_RIM = 6


@dataclass(frozen=True, eq=False)
class Pin:
    """Pixels in which one object's θ is held at 1, and at 0."""

    category: int
    proposal: int
    """The id of the proposal that was added to stand for the object."""
    inside: Mask
    outside: Mask


def remaining_counts(constraints: Constraints) -> dict[str, int]:
    """Confirmed objects count toward a fixed count, and a steered object always has its place."""
    confirmed = Counter(item.category for item in constraints.confirmed)
    steered = Counter(hint.category for hint in constraints.hints)
    return {
        name: max(count - confirmed[name], steered[name])
        for name, count in constraints.counts.items()
    }


def apply_corrections(
    evidence: Evidence, constraints: Constraints
) -> tuple[Evidence, tuple[Pin, ...]]:
    """No proposal is left over a confirmed or deleted object, which holds θ at 0 there."""
    shape = evidence.shape
    settled = [
        replace(o, mask=o.mask.resized(shape))
        for o in (*constraints.confirmed, *constraints.deleted)
    ]
    if settled:
        evidence = _without(evidence, settled)
    pins = []
    for hint in constraints.hints:
        masks = (mask.resized(shape) for mask in (hint.mask, hint.include, hint.exclude))
        evidence, pin = _steered(evidence, Hint(hint.category, *masks))
        pins.append(pin)
    return evidence, tuple(pins)


def _without(evidence: Evidence, settled: Sequence[Object]) -> Evidence:
    taken = np.zeros(evidence.shape, bool)
    for item in settled:
        taken[item.mask.window] |= item.mask.crop
    surroundings = taken if evidence.keep_outlines else ndimage.maximum_filter(taken, 2 * _RIM + 1)
    masks = [proposal.mask for proposal in evidence.proposals]
    nearest = overlaps(masks, [item.mask for item in settled])
    classes = np.array([[o.category == c.name for c in evidence.categories] for o in settled])
    scores, proposals = evidence.scores.astype(float), list(evidence.proposals)
    for index in np.flatnonzero(nearest.any(axis=1)):
        rest = masks[index].without(taken)
        if nearest[index].max() > _EXPLAINED and not evidence.keep_outlines:
            rest = _without_rim(rest, surroundings)
        share = rest.area / masks[index].area
        proposals[index] = replace(proposals[index], mask=rest)
        # A mask that nearly is a settled object speaks of it, whatever class it was scored for.
        own = np.maximum(
            (nearest[index, :, None] * classes).max(axis=0), nearest[index].max() - _EXPLAINED
        )
        # The rest of an explained mask may be the next object, but is weak evidence of it. A mask
        # of another object fits that object better now that it has lost foreign pixels.
        explained = own >= np.maximum(scores[index] - _EXPLAINED, scores[index] / 2)
        sharper = np.minimum(
            scores[index] / max(share, 0.5), np.maximum(scores[index], _HINT_SCORE)
        )
        scores[index] = np.where(explained, scores[index] / 2, sharper) * (
            share >= _LEAST_REMAINDER
        )
    class_map = (
        None
        if evidence.class_map is None
        else _explained_away(evidence.class_map, settled, classes)
    )
    return replace(evidence, proposals=tuple(proposals), scores=scores, class_map=class_map)


def _without_rim(rest: Mask, surroundings: np.ndarray) -> Mask:
    """A looser outline of a settled object leaves a rim, which a neighbour must not inherit."""
    body = ndimage.maximum_filter(rest.crop & ~surroundings[rest.window], 2 * _RIM + 1)
    return Mask.from_crop(rest.crop & body, rest.top, rest.left, rest.shape)


def _explained_away(
    class_map: np.ndarray, settled: Sequence[Object], classes: np.ndarray
) -> np.ndarray:
    """The map is coarse, so a settled object also accounts for its class in the cells around it."""
    class_map, grid = class_map.copy(), (class_map.shape[1], class_map.shape[2])
    for item, own in zip(settled, classes, strict=True):
        for category in np.flatnonzero(own):
            share = resample(item.mask.to_array(), grid)
            class_map[1 + category] *= np.maximum(1 - 3 * share, 0)
    return class_map


def _steered(evidence: Evidence, hint: Hint) -> tuple[Evidence, Pin]:
    """Scribbles spread over the superpixels that they touch, and raise the proposals that agree."""
    category = category_index(evidence.categories, hint.category)
    masks = [proposal.mask for proposal in evidence.proposals]
    holds, spills = (
        np.array([mask.intersection(scribble) for mask in masks]) / max(scribble.area, 1)
        for scribble in (hint.include, hint.exclude)
    )
    agreement = (0.4 + 0.6 * holds if hint.include.area else 1) * (1 - 0.8 * spills)
    inside, outside = _spread(masks, hint)
    start, scores = hint.mask, evidence.scores.astype(float)
    if hint.mask.area < 2 * hint.include.area and holds.any():
        # The object is little more than its scribble, so the best proposal under that begins it.
        merit = holds**2 * agreement * (0.1 + scores[:, category] + 0.5 * scores.max(axis=1))
        start = start | masks[merit.argmax()]
    target = (start | inside) - outside
    likeness = overlaps(masks, [target])[:, 0]
    about_it = (likeness > 0.3) | ((holds > 0.5) & (likeness > 0.1))
    scores[about_it, category] = (agreement * (scores[:, category] + likeness) / 2)[about_it]
    own = _HINT_SCORE * (np.arange(len(evidence.categories)) == category)
    proposals = (*evidence.proposals, Proposal(target, "scribble"))
    steered = replace(evidence, proposals=proposals, scores=np.vstack([scores, own]))
    return steered, Pin(category, len(masks), inside, outside)


def _spread(masks: Sequence[Mask], hint: Hint) -> tuple[Mask, Mask]:
    partition = identifiable_partition(masks, hint.mask.shape)
    inside, outside = (
        np.bincount(scribble.select(partition.labels), minlength=len(partition.sizes))
        for scribble in (hint.include, hint.exclude)
    )
    # A scribble that only grazes a large superpixel says little about the rest of it.
    trusted = partition.members.any(axis=0) & (partition.sizes <= _MOST_SPREAD * (inside + outside))
    grown_in, grown_out = (
        Mask.from_array((trusted & (own > 0) & (other == 0))[partition.labels])
        for own, other in ((inside, outside), (outside, inside))
    )
    return grown_in | hint.include, grown_out | hint.exclude
