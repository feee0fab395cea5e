"""Segment proposals by constrained parametric min-cuts, after Carreira and Sminchisescu."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from csli.data.masks import Mask
from csli.data.pictures import reduced
from csli.learning.mlp import Perceptron
from csli.sources.cpmc.contours import Contours, find_contours
from csli.sources.cpmc.pool import closed_regions, seeded_cuts
from csli.sources.cpmc.ranking import Pool, describe_segments, diversify
from csli.sources.cpmc.seeds import grid_seeds
from csli.utils.serialization import digest_of

SIDE = 500
"""Larger pictures are reduced to this."""
COUNT = 150
_LEAST_SIDE = 32
_CAUTION = 0.8


@dataclass(frozen=True, eq=False)
class Cpmc:
    """A proposer that knows no classes."""

    name: ClassVar[str] = "CPMC"
    figure: tuple[Perceptron, ...]
    contour: tuple[Perceptron, ...]
    affinity: Perceptron
    ranker: Perceptron

    @cached_property
    def digest(self) -> str:
        return digest_of(self)

    def contours(self, picture: np.ndarray) -> Contours:
        return find_contours(working_copy(picture), self.figure, self.contour)

    def propose(self, picture: np.ndarray) -> list[Mask]:
        """At most 150 masks at the picture's size, the most useful first."""
        shape = (picture.shape[0], picture.shape[1])
        masks = self.choose(pool_of(self.contours(picture), self.affinity))
        return [mask if mask.shape == shape else mask.resized(shape) for mask in masks]

    def worth(self, pool: Pool, overlaps: np.ndarray) -> np.ndarray:
        """About the chance that each segment is the best there is of some object."""
        return self.ranker.predict(describe_segments(pool, overlaps))[:, 1] ** _CAUTION

    def choose(self, pool: Pool) -> list[Mask]:
        overlaps = pool.overlaps()
        chosen = pool.members[diversify(self.worth(pool, overlaps), overlaps, COUNT)]
        labels = pool.contours.labels.astype(np.intp)
        return [Mask.from_array(row.take(labels)) for row in chosen]


def pool_of(contours: Contours, affinity: Perceptron) -> Pool:
    cuts = seeded_cuts(contours, grid_seeds(contours), affinity)
    return Pool.of(contours, cuts, closed_regions(contours))


def working_copy(picture: np.ndarray) -> np.ndarray:
    """Reduced if it is large, and stretched if it is too thin to have gradients."""
    small = reduced(picture, SIDE)
    for axis in (0, 1):
        if small.shape[axis] < _LEAST_SIDE:
            small = small.repeat(-(-_LEAST_SIDE // small.shape[axis]), axis)
    return small
