"""SAM's masks of whatever is there, when no class says what matters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import expit

from csli.data.masks import Shape
from csli.data.resample import resample
from csli.learning.tokens import unit_tokens
from csli.sources.feature_cache import FeatureCache

_PROMPTS = 32
# Crossing the whole picture counts as much as this distance between tokens of length one.
_PLACE = 1.0
_GUIDE_CHANNELS, _GUIDE_SIDE = 4, 256
# In the guide, the outline of one sure mask counts as much as this difference of Lab colours.
_GUIDE_CONTRAST = 25.0


@dataclass(frozen=True, eq=False)
class AutomaticMasks:
    logits: np.ndarray
    """(masks, rows, columns), three for each prompt, stretched over the picture."""
    quality: np.ndarray

    @classmethod
    def of(cls, features: FeatureCache) -> Self:
        found = features.sam.from_points(features.embedding(), _prompt_points(features.tokens()))
        logits = found.logits.reshape(-1, *found.logits.shape[2:])
        # A mask that a small shift of the threshold would change says little about boundaries.
        stability = (logits > 1).sum(axis=(1, 2)) / np.maximum((logits > -1).sum(axis=(1, 2)), 1)
        return cls(logits, (found.quality.ravel().clip(0, 1) * stability).astype(np.float32))

    def guide(self, shape: Shape) -> np.ndarray:
        """A few channels that change at every mask's outline, for superpixels to follow."""
        mixing = np.random.default_rng(0).standard_normal((_GUIDE_CHANNELS, len(self.logits)))
        mixing *= _GUIDE_CONTRAST * self.quality**2 / np.linalg.norm(mixing, axis=0)
        masks = expit(2 * resample(self.logits, (_GUIDE_SIDE, _GUIDE_SIDE)))
        return resample(np.tensordot(mixing.astype(np.float32), masks, 1), shape).transpose(1, 2, 0)


def _prompt_points(tokens: np.ndarray) -> np.ndarray:
    """(x, y) in fractions of the picture: the deepest point of each of Ward's clusters."""
    shape = tokens.shape[:2]
    places = (np.indices(shape).reshape(2, -1).T + 0.5) / shape
    vectors = np.hstack([unit_tokens(tokens), _PLACE * places], dtype=np.float32)
    products = vectors @ vectors.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    tree = linkage(np.sqrt(squareform(squares, checks=False).clip(0)), "ward")
    clusters = fcluster(tree, _PROMPTS, "maxclust").reshape(shape)
    deepest = [
        ndimage.distance_transform_edt(np.pad(clusters == number, 1))[1:-1, 1:-1].argmax()
        for number in np.unique(clusters)
    ]
    return places[deepest, ::-1]
