"""From a picture to proposals for small and crowded objects.

Only the pixel head works in tiles. The watershed runs on the joined maps, so no object is cut.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from csli.data.evidence import Evidence, Proposal
from csli.data.masks import Shape, Window
from csli.data.pictures import reduced
from csli.data.resample import resample
from csli.learning.model import Model
from csli.learning.overlap import predict_overlaps
from csli.learning.pixels import REACH, Exposure, describe_pixels
from csli.learning.small_objects import DEPTHS, CrowdModel
from csli.sources.base import EvidenceSource
from csli.sources.feature_cache import FeatureCache, inner, tiles
from csli.sources.semantic.proposals import DescribedProposals
from csli.sources.small_objects.features import describe_cuts
from csli.sources.small_objects.sam_refine import outlinable, with_outlines
from csli.sources.small_objects.watershed import cuts_of
from csli.utils.progress import Progress, silent, track

_LARGEST = 24.0
"""Pictures are reduced until their typical object's side is no more than this."""
_TOLERANCE = 1.3
_TILE = 384
_HUE_WEIGHT = 0.4


@dataclass(frozen=True, eq=False)
class ScaledFeatures:
    """A picture at the scale that suits objects whose side is `size` of its own pixels."""

    features: FeatureCache
    size: float
    progress: Progress = silent

    @cached_property
    def picture(self) -> np.ndarray:
        side = max(self.features.picture.shape[:2])
        # Steps of a quarter octave let a model that is still learning find its tokens cached.
        steps = max(round(4 * np.log2(self.size / _LARGEST)), 0)
        return reduced(self.features.picture, max(round(side / 2 ** (steps / 4)), 1))

    @property
    def shape(self) -> Shape:
        return self.picture.shape[0], self.picture.shape[1]

    @cached_property
    def exposure(self) -> Exposure:
        return Exposure.of(self.picture)

    @cached_property
    def tokens(self) -> np.ndarray:
        """DINOv2's, and each patch's hue, which it heeds too little to sort beans by."""
        stretched = self.exposure.stretched(self.picture)
        tokens = self.features.close_tokens(stretched, self.progress)
        size = (tokens.shape[1], tokens.shape[0])
        colours = np.asarray(
            Image.fromarray(stretched).convert("YCbCr").resize(size, Image.Resampling.BOX)
        )
        return np.dstack([tokens, (_HUE_WEIGHT * (colours[..., 1:] - 128.0)).astype(np.float16)])

    def tiles(self) -> list[tuple[Window, Window]]:
        return tiles(self.shape, _TILE, REACH)

    def filters(self, own: Window, wider: Window) -> np.ndarray:
        """(features, height, width) of one tile."""
        return describe_pixels(self.picture[wider], self.exposure)[:, *inner(own, wider)]


class SmallObjectSource(EvidenceSource):
    needs_networks = is_dense = True

    def __init__(self, model: Model, crowd: CrowdModel) -> None:
        self._crowd, self.digest = crowd, f"small {model.digest}"
        self.categories, self.trained_on = model.categories, model.trained_on

    def collect(self, features: FeatureCache) -> Evidence:
        found, crowd = propose_small_objects(features, self._crowd, features.progress), self._crowd
        scores = found.features[:, :1].ravel()
        if crowd.regressor:
            scores = predict_overlaps(crowd.regressor, found.features)
        return found.evidence(scores, tuple(self.categories), crowd.noise)

    def cache_key(self, features: FeatureCache) -> str:
        """Small objects can differ between pictures whose reduced copies do not."""
        return f"{features.fingerprint} {super().cache_key(features)}"


def propose_small_objects(
    features: FeatureCache, crowd: CrowdModel, progress: Progress = silent
) -> DescribedProposals:
    """Where the objects prove much larger than usual, it looks again from further away."""
    close = ScaledFeatures(features, crowd.size, progress)
    inside, depth = _depth_maps(close, crowd)
    if (size := _typical_side(inside)) > _TOLERANCE * _LARGEST:
        close = ScaledFeatures(
            features, size * features.picture.shape[0] / close.shape[0], progress
        )
        inside, depth = _depth_maps(close, crowd)
    progress("Cutting objects apart", 0.0)
    cuts, tokens = cuts_of(inside, depth), close.tokens
    if wanted := outlinable(cuts):
        cuts = with_outlines(features.sam, features.embedding(), cuts, wanted, inside)
    chances = crowd.class_head.predict(tokens.astype(np.float32))
    rows, columns, table = describe_cuts(cuts, close.picture, inside, depth, chances)
    proposals = tuple(Proposal(cut.basin.mask, cut.source) for cut in cuts)
    return DescribedProposals(close.shape, None, proposals, (rows, crowd.classes[columns]), table)


def _depth_maps(close: ScaledFeatures, crowd: CrowdModel) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's chance of being in an object, and its expected depth there."""
    components = np.moveaxis(close.tokens.astype(np.float32) @ crowd.basis, 2, 0).copy()
    head, (inside, depth) = crowd.pixel_head, np.empty((2, *close.shape), np.float32)
    for own, wider in track(close.tiles(), "Finding small objects", close.progress):
        planes = np.concatenate([close.filters(own, wider), resample(components, close.shape, own)])
        # With pixels along the last axis, the softmax runs over whole rows at once.
        hidden = head.weights.T @ planes.reshape(len(planes), -1) + head.hidden_bias[:, None]
        logits = (
            head.output_weights.T @ np.maximum(hidden, 0, out=hidden) + head.output_bias[:, None]
        )
        odds = np.exp(np.maximum(logits - logits.max(axis=0), -20))
        total = odds.sum(axis=0)
        inside[own] = (1 - odds[0] / total).reshape(planes.shape[1:])
        depth[own] = (DEPTHS @ odds[1:] / total).reshape(planes.shape[1:])
    return inside, depth


def _typical_side(inside: np.ndarray) -> float:
    """From the widths of the blobs, which touching does not change as it does their areas."""
    stride = int((inside.size / 1e6) ** 0.5) + 1
    solid = inside[::stride, ::stride] > 0.5
    blobs, count = ndimage.label(solid)
    if not count or solid.mean() > 0.7:
        return 0.0
    radii = np.zeros(1 + count)
    np.maximum.at(radii, blobs[solid], ndimage.distance_transform_edt(solid)[solid])
    median = np.quantile(radii[1:], 0.5, weights=radii[1:] ** 2, method="inverted_cdf")
    return 2 * stride * float(median)
