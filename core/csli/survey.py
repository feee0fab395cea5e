"""From a class map to evidence: the steps that training and segmenting share."""

from dataclasses import dataclass

import numpy as np

from csli.dataset import Category
from csli.evidence import Evidence, NoiseModel, Proposal
from csli.features.pairs import describe_pairs
from csli.grids import positive_part
from csli.masks import Shape
from csli.networks.sam import Embedding, Sam
from csli.proposals.candidates import SOURCES
from csli.proposals.guided import propose
from csli.proposals.regions import find_regions

WORKING_SIDE = 640
"""Larger pictures are reduced to this; the networks see no more detail than that."""


@dataclass(frozen=True, eq=False)
class Survey:
    """A picture's proposals, and the features of the (proposal, class) pairs worth scoring."""

    shape: Shape
    class_map: np.ndarray
    proposals: tuple[Proposal, ...]
    pairs: tuple[np.ndarray, np.ndarray]
    features: np.ndarray

    def evidence(
        self, pair_scores: np.ndarray, categories: tuple[Category, ...], noise: NoiseModel
    ) -> Evidence:
        scores = np.zeros((len(self.proposals), len(categories)), np.float32)
        scores[self.pairs] = pair_scores
        return Evidence(self.shape, categories, self.proposals, scores, noise, self.class_map)


def survey(
    sam: Sam,
    embedding: Embedding,
    tokens: np.ndarray,
    class_map: np.ndarray,
    shape: Shape,
    effort: int = 1,
) -> Survey:
    found = find_regions(class_map)
    candidates = propose(sam, embedding, found, effort)
    rows, columns, features = describe_pairs(candidates, found, tokens)
    proposals = tuple(
        Proposal(positive_part(field, shape), SOURCES[source])
        for field, source in zip(candidates.fields, candidates.sources, strict=True)
    )
    return Survey(shape, class_map, proposals, (rows, columns), features)
