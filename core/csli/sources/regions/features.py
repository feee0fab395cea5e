"""A picture's superpixels, described by the networks. No region model is needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csli.sources.feature_cache import FeatureCache
from csli.sources.regions.automatic_masks import AutomaticMasks
from csli.sources.regions.cues import Cues, appearance, lab_colours, measure
from csli.sources.regions.superpixels import Superpixels


@dataclass(frozen=True, eq=False)
class RegionFeatures:
    """Each part is computed when first asked for."""

    features: FeatureCache
    guided: bool = True
    """Whether superpixels follow SAM's masks. Learning the classes does without, to save time."""

    @cached_property
    def superpixels(self) -> Superpixels:
        guides = [self._masks.guide(self.features.shape)] if self.guided else []
        return Superpixels.of(np.dstack([self._lab, *guides]))

    @cached_property
    def _masks(self) -> AutomaticMasks:
        return AutomaticMasks.of(self.features)

    @cached_property
    def _lab(self) -> np.ndarray:
        return lab_colours(self.features.small)

    @cached_property
    def appearance(self) -> np.ndarray:
        return appearance(self.superpixels, self._lab, self.features.tokens())

    @cached_property
    def cues(self) -> Cues:
        tokens, embedding = self.features.tokens(), self.features.embedding()
        return measure(self.superpixels, self._lab, tokens, embedding, self._masks)
