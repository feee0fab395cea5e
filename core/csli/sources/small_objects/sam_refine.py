"""SAM's outlines for those members of a crowd that are large enough for it to see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csli.data.masks import Mask, overlaps, union
from csli.data.resample import positive_part
from csli.networks.sam import Embedding, Sam
from csli.sources.candidates import Candidates
from csli.sources.small_objects.watershed import Basin, Cut

_LEAST_SHARE = 0.085
"""Of the picture's side."""
_MOST_PROMPTS = 80
_GOOD = 0.8
_MOST_GROWTH = 4
_TWINS = 0.6


def outlinable(cuts: Sequence[Cut]) -> list[Mask]:
    """The cuts to prompt with: none, unless most of the crowd's area is in large ones."""
    masks = [cut.basin.mask for cut in cuts]
    large = [m for m in masks if m.area >= _LEAST_SHARE**2 * m.shape[0] * m.shape[1]]
    if 2 * sum(mask.area for mask in large) <= sum(mask.area for mask in masks):
        return []
    least = np.median([mask.area for mask in large]) / _MOST_GROWTH
    return sorted((m for m in masks if m.area >= least), key=lambda m: -m.area)[:_MOST_PROMPTS]


def with_outlines(
    sam: Sam, embedding: Embedding, cuts: Sequence[Cut], prompts: Sequence[Mask], inside: np.ndarray
) -> list[Cut]:
    """The cuts, and for each prompt the best of SAM's masks at its middle that fits the map."""
    shape = prompts[0].shape
    points = (np.array([mask.middle for mask in prompts]) + 0.5)[:, ::-1] / shape[::-1]
    offers = []
    for prompt, fields, qualities in zip(prompts, *sam.from_points(embedding, points), strict=True):
        for field, quality in zip(Candidates.of("point", fields).fields, qualities, strict=True):
            if quality >= _GOOD:
                mask = positive_part(field, shape)
                if prompt.area / 2 < mask.area < _MOST_GROWTH * prompt.area:
                    offers.append((float(quality), float(mask.select(inside).mean()), mask))
    drawn: list[Cut] = []
    for quality, fit, mask in sorted(offers, key=lambda offer: -offer[0] * min(offer[1] + 0.3, 1)):
        if fit > 0.3 and overlaps([mask], [c.basin.mask for c in drawn]).max(initial=0) < _TWINS:
            drawn.append(Cut(Basin(mask, 1.0), 0.0, quality))
    covered = union((cut.basin.mask for cut in drawn), shape)
    shares = [cut.basin.mask.intersection(covered) / cut.basin.mask.area for cut in cuts]
    return [*drawn, *(replace(cut, rivalry=share) for cut, share in zip(cuts, shares, strict=True))]
