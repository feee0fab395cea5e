"""From a class map to evidence: the steps that training and segmenting share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csli.data.dataset import Category
from csli.data.evidence import Evidence, NoiseModel, Proposal
from csli.data.masks import Shape
from csli.data.resample import positive_part
from csli.sources.candidates import GRID, SOURCES, Candidates, join
from csli.sources.feature_cache import FeatureCache
from csli.sources.semantic.class_regions import find_regions
from csli.sources.semantic.features import describe_pairs
from csli.sources.semantic.sam_prompts import propose
from csli.sources.stuff import stuff_regions


@dataclass(frozen=True, eq=False)
class DescribedProposals:
    """A picture's proposals, and the features of the (proposal, class) pairs worth scoring."""

    shape: Shape
    class_map: np.ndarray
    proposals: tuple[Proposal, ...]
    pairs: tuple[np.ndarray, np.ndarray]
    features: np.ndarray
    stuff: tuple[tuple[int, Proposal, float], ...] = ()
    """Each class of stuff that is present, its whole region, and that region's score."""

    def evidence(
        self, pair_scores: np.ndarray, categories: tuple[Category, ...], noise: NoiseModel
    ) -> Evidence:
        proposals = self.proposals + tuple(region for _, region, _ in self.stuff)
        scores = np.zeros((len(proposals), len(categories)), np.float32)
        scores[self.pairs] = pair_scores
        for row, (category, _, score) in enumerate(self.stuff, len(self.proposals)):
            scores[row, category] = score
        return Evidence(self.shape, categories, proposals, scores, noise, self.class_map)


def propose_for_classes(
    features: FeatureCache,
    class_map: np.ndarray,
    categories: Sequence[Category],
    effort: int = 1,
    foreign: Sequence[Proposal] = (),
) -> DescribedProposals:
    """`foreign` proposals, from other sources, are scored beside SAM's."""
    is_stuff = np.array([False, *(category.stuff for category in categories)])
    things = class_map * ~is_stuff[:, None, None]
    things[0] += class_map[is_stuff].sum(axis=0)
    found = find_regions(things)
    candidates = Candidates.of("class map", np.zeros(0))
    if len(found.classes):
        candidates = propose(features.sam, features.embedding(), found, effort)
    proposals = [
        Proposal(positive_part(logits, features.shape), SOURCES[source])
        for logits, source in zip(candidates.fields, candidates.sources, strict=True)
    ]
    coarse = {proposal: proposal.mask.resized((GRID, GRID)) for proposal in foreign}
    coarse = {proposal: cells for proposal, cells in coarse.items() if cells.area}
    if coarse:
        # To the regressor, a mask that is not SAM's is most like a remainder.
        fields = np.array([cells.to_array() for cells in coarse.values()]) * 8.0 - 4
        candidates = join([candidates, Candidates.of("remainder", fields)])
        proposals += coarse
    rows, columns, table = describe_pairs(candidates, found, features.tokens())
    stuff = stuff_regions(features.small, class_map, is_stuff)
    return DescribedProposals(
        features.shape, class_map, tuple(proposals), (rows, columns), table, stuff
    )
