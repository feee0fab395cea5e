"""After an edit, solving again only the proposals that it can have changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from csli.data.dataset import Object
from csli.data.evidence import Evidence
from csli.data.mask_index import MaskIndex
from csli.data.masks import Mask, paint
from csli.inference.constraints import Constraints
from csli.inference.settings import Settings

_REACH = 8
"""How far, in the evidence's pixels, a settled object changes the proposals around it."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A result at the default settings, which the next may build on."""

    constraints: Constraints
    objects: Sequence[Object]
    """At the picture's size."""
    spots: np.ndarray
    """(objects, 2): a pixel of each, at the evidence's size."""


Solver = Callable[[Evidence, Constraints], Solution]


class Groups:
    """Proposals that touch form a group. Without fixed counts, no group affects another."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def _labels(self) -> np.ndarray:
        evidence = self._evidence
        rows = np.flatnonzero(evidence.scores.max(axis=1, initial=0) >= Settings().least_score)
        covered = paint([evidence.proposals[n].mask for n in rows], [1] * len(rows), evidence.shape)
        parts, count = ndimage.label(covered, np.ones((3, 3)))
        # A proposal in several pieces joins their groups.
        spans = [np.unique(evidence.proposals[row].mask.select(parts)) for row in rows]
        links = np.reshape([(own[0], n) for own in spans for n in own], (-1, 2)).astype(int)
        graph = sparse.coo_array((np.ones(len(links)), links.T), (count + 1, count + 1))
        return connected_components(graph, directed=False)[1][parts]

    @cached_property
    def _of_proposals(self) -> np.ndarray:
        masks = (proposal.mask for proposal in self._evidence.proposals)
        return np.array([mask.select(self._labels).max(initial=0) for mask in masks], int)

    def solve(self, earlier: Solution, said: Constraints, solver: Solver) -> Solution | None:
        """None if the edit may have changed every group."""
        before, evidence = earlier.constraints, self._evidence
        has_no_ground = evidence.class_map is not None and not evidence.class_map[0].any()
        is_global = any(said.counts.values()) or said.counts != before.counts
        is_global |= has_no_ground or any(category.stuff for category in evidence.categories)
        if is_global or any(c.hints or c.ignored or c.scores for c in (before, said)):
            return None
        touched = self._near([item.mask for item in _changed(before, said)])
        rows = np.flatnonzero(np.isin(self._of_proposals, touched))
        proposals = tuple(evidence.proposals[row] for row in rows)
        is_touched = np.isin(self._labels[*earlier.spots.T], touched)
        new = solver(replace(evidence, proposals=proposals, scores=evidence.scores[rows]), said)
        kept = [
            item for item, is_old in zip(earlier.objects, is_touched, strict=True) if not is_old
        ]
        # Enlarged outlines of different groups can meet.
        taken = MaskIndex([item.mask for item in kept])
        found = [replace(item, mask=taken.cut_from(item.mask)) for item in new.objects]
        return Solution(said, [*kept, *found], np.vstack([earlier.spots[~is_touched], new.spots]))

    def _near(self, masks: Sequence[Mask]) -> list[int]:
        groups: set[int] = set()
        for mask in (mask.resized(self._evidence.shape) for mask in masks):
            window = (
                slice(max(side.start - _REACH, 0), side.stop + _REACH) for side in mask.window
            )
            groups.update(np.unique(self._labels[*window]).tolist())
        return sorted(groups - {0})


def _changed(before: Constraints, after: Constraints) -> list[Object]:
    """An edit keeps the very masks that it does not change."""
    old, new = (
        {(item.category, item.mask): item for item in (*said.confirmed, *said.deleted)}
        for said in (before, after)
    )
    return [item for key, item in (old | new).items() if (key in old) != (key in new)]
