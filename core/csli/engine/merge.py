"""The evidence of several sources as one, in which each keeps its own noise model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from csli.data.dataset import Category
from csli.data.evidence import Evidence
from csli.data.masks import paint
from csli.data.resample import resample

_LIKELY = 0.4
_MOST_BESIDE_DENSE = 40


def all_categories(lists: Iterable[Sequence[Category]]) -> tuple[Category, ...]:
    """Classes of one name are one. The first to name it says whether it is stuff."""
    found: dict[str, Category] = {}
    for categories in lists:
        found |= {category.name: category for category in categories if category.name not in found}
    return tuple(found.values())


def merge(parts: Sequence[Evidence], are_dense: Sequence[bool]) -> Evidence:
    """At the largest of their sizes."""
    if len(parts) == 1:
        return parts[0]
    shape, categories = max(p.shape for p in parts), all_categories(p.categories for p in parts)
    parts = [part.conformed(shape, categories) for part in parts]
    unmapped = np.any([_unmapped(part) for part in parts], axis=0)
    if any(are_dense) and not all(are_dense):
        parts = _kept_apart(parts, are_dense)
    return Evidence(
        shape,
        categories,
        tuple(replace(p, noise=p.noise or part.noise) for part in parts for p in part.proposals),
        np.vstack([part.scores for part in parts]),
        parts[0].noise,
        _joined_maps([part.class_map for part in parts if part.class_map is not None], unmapped),
        any(part.keep_outlines for part in parts),
        "All sources together",
    )


def _unmapped(part: Evidence) -> np.ndarray:
    """The classes that it finds without a map. Another source's map would erase those objects."""
    is_mapped = False if part.class_map is None else part.class_map[1:].any(axis=(1, 2))
    return part.scores.any(axis=0) & np.logical_not(is_mapped)


def _joined_maps(maps: Sequence[np.ndarray], unmapped: np.ndarray) -> np.ndarray | None:
    """Each class's plane comes from the first map that has it, and the rest is background."""
    if not maps or (len(maps) == 1 and not maps[0][1:][unmapped].any()):
        return maps[0] if maps else None
    joined = np.zeros_like(maps[0])
    for own in maps:
        new = own.any(axis=(1, 2)) & ~joined.any(axis=(1, 2))
        joined[new] = resample(own[new], (joined.shape[1], joined.shape[2]))
    joined[1:][unmapped] = 0
    joined[0] = np.maximum(1 - joined[1:].sum(axis=0), 0)
    return joined / joined.sum(axis=0)


def _kept_apart(parts: Sequence[Evidence], are_dense: Sequence[bool]) -> list[Evidence]:
    """Large proposals go around dense ones, or inference would have to solve all at once."""
    is_thing = np.array([not category.stuff for category in parts[0].categories])
    likely = [
        proposal.mask
        for part, is_dense in zip(parts, are_dense, strict=True)
        for proposal, scores in zip(part.proposals, part.scores, strict=True)
        if is_dense and (scores * is_thing).max() >= _LIKELY
    ]
    taken = paint(likely, [1] * len(likely), parts[0].shape) > 0

    def within(part: Evidence) -> Evidence:
        is_within = np.array([p.mask.select(taken).all() for p in part.proposals], bool)
        return replace(part, scores=part.scores * (is_within[:, None] | ~is_thing))

    def around(part: Evidence) -> Evidence:
        best = np.argsort(-part.scores.max(axis=1), kind="stable")[:_MOST_BESIDE_DENSE]
        kept = (part.proposals[index] for index in best)
        proposals = tuple(replace(p, mask=p.mask.without(taken)) for p in kept)
        return replace(part, proposals=proposals, scores=part.scores[best])

    return [
        (within if dense else around)(part) for part, dense in zip(parts, are_dense, strict=True)
    ]
