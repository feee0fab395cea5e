"""The source for a class map's classes, as model files of versions 1 to 4 have them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csli.data.dataset import Category, category_index
from csli.data.evidence import Evidence, Proposal
from csli.learning.class_head import mean_class_map, predict_class_map
from csli.learning.components import Pretrained
from csli.learning.overlap import predict_overlaps
from csli.sources.base import EvidenceSource
from csli.sources.feature_cache import FeatureCache
from csli.sources.plugins import PlugIn
from csli.sources.semantic.multiscale import with_crops
from csli.sources.semantic.proposals import DescribedProposals, propose_for_classes
from csli.sources.semantic.refine import refine
from csli.utils.progress import track
from csli.utils.serialization import digest_of

_SURE_ODDS = 12.0


@dataclass(frozen=True)
class Quality:
    views: tuple[tuple[int, bool], ...]
    """The number of patches, and whether the picture is mirrored, for each pass of DINOv2."""
    crops: int
    """How many small objects get a pass of their own."""


QUALITIES = {
    "fast": Quality(((1000, False),), 0),
    "best": Quality(((1000, False), (1000, True), (1700, True)), 4),
}


class SemanticSource(EvidenceSource):
    """`proposers` add their masks to SAM's."""

    needs_networks, passes = True, (refine,)

    def __init__(
        self,
        model: Pretrained,
        categories: Sequence[Category],
        quality: str = "fast",
        proposers: Sequence[PlugIn] = (),
    ) -> None:
        self._model, self._quality, self._proposers = model, QUALITIES[quality], proposers
        self.categories = tuple(categories[category_index(categories, n)] for n in model.names)
        own = digest_of((model, [category.stuff for category in self.categories]))
        self.digest = " ".join([own, quality, *(proposer.digest for proposer in proposers)])

    def collect(self, features: FeatureCache) -> Evidence:
        head = self._model.class_head
        views = track(self._quality.views, "Recognising classes", features.progress)
        class_map = mean_class_map(head, [features.layers(*view) for view in views])
        if self._quality.crops:
            class_map = with_crops(features, head, class_map, self._quality.crops)
        features.progress("Finding outlines", 0.5)
        foreign = [Proposal(m, p.name) for p in self._proposers for m in p.propose(features.small)]
        return self._scored(propose_for_classes(features, class_map, self.categories, 1, foreign))

    def seek(self, features: FeatureCache, name: str) -> Evidence | None:
        category = category_index(self.categories, name)
        class_map = predict_class_map(self._model.class_head, features.layers())
        focused = _given_present(class_map, category)
        return self._scored(propose_for_classes(features, focused, self.categories, effort=2))

    def _scored(self, found: DescribedProposals) -> Evidence:
        scores = predict_overlaps(self._model.regressor, found.features)
        evidence = found.evidence(scores, tuple(self.categories), self._model.noise)
        return replace(evidence, title="First proposals")


def _given_present(class_map: np.ndarray, category: int) -> np.ndarray:
    """A map of one class against all else, its odds raised until it is sure somewhere."""
    chance = np.clip(class_map[1 + category], 1e-12, 1 - 1e-6)
    odds = chance / (1 - chance)
    odds *= max(_SURE_ODDS / odds.max(), 1)
    focused = np.zeros_like(class_map)
    focused[0], focused[1 + category] = 1 / (1 + odds), odds / (1 + odds)
    return focused
