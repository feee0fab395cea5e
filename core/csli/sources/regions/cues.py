"""What is measured on each superpixel and along each boundary."""

from dataclasses import dataclass, replace
from math import isqrt

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax
from skimage.color import rgb2lab

from csli.learning.tokens import unit_tokens
from csli.networks.sam import Embedding
from csli.sources.regions.automatic_masks import AutomaticMasks
from csli.sources.regions.graph import Graph, averager
from csli.sources.regions.superpixels import Superpixels

_BINS = 12
_LAB_RANGES = ((0, 100), (-36, 48), (-42, 66))
_EDGE_SCALES = (0.7, 1.5, 3.5)
_SHARPNESS = 8.0
_SKETCH = 96


@dataclass(frozen=True, eq=False)
class Cues:
    """Every array is a mean, so that those of merged parts follow from those of their pieces."""

    graph: Graph
    inside: dict[str, np.ndarray]
    """Each (parts, channels)."""
    along: np.ndarray
    """(edges, channels)."""
    mask_quality: np.ndarray
    """SAM's trust in each of the masks of `inside["masks"]`."""

    def merged(self, parts: np.ndarray) -> "Cues":
        graph, edge_of = self.graph.merged(parts)
        by_area = averager(parts, self.graph.areas)
        inside = {name: by_area @ values for name, values in self.inside.items()}
        along = averager(edge_of, self.graph.lengths) @ self.along
        return Cues(graph, inside, along, self.mask_quality)

    def with_labels(self, costs: np.ndarray, labels: np.ndarray) -> "Cues":
        """Add the classifiers' probabilities, and the labels that the CRF settled on."""
        chances = np.exp(-costs, dtype=np.float32)
        chosen = np.eye(costs.shape[1], dtype=np.float32)[labels]
        return replace(self, inside={**self.inside, "classes": chances, "labels": chosen})


def appearance(superpixels: Superpixels, lab: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """What the classifiers see: DINOv2's description, colour and height, less the picture's mean.

    Without the mean, labels tell a picture's parts from each other, even where all are one class.
    """
    described = superpixels.pool(unit_tokens(tokens).reshape(tokens.shape))
    features = np.hstack([described, superpixels.mean(lab) / 50, _places(superpixels)[:, :1] / 4])
    return features - features.mean(axis=0)


def lab_colours(picture: np.ndarray) -> np.ndarray:
    return rgb2lab(picture.astype(np.float32) / 255)


def measure(
    superpixels: Superpixels,
    lab: np.ndarray,
    tokens: np.ndarray,
    embedding: Embedding,
    masks: AutomaticMasks,
) -> Cues:
    gradients = np.dstack([_gradients(lab, scale) for scale in _EDGE_SCALES])
    described = superpixels.pool(unit_tokens(tokens).reshape(tokens.shape))
    inside = {
        "colour": superpixels.mean(lab),
        "place": _places(superpixels),
        "texture": superpixels.mean(gradients),
        "histogram": _histograms(superpixels, lab),
        "dino": described - described.mean(axis=0),
        "likes": _likes(described),
        "masks": superpixels.pool(expit(masks.logits).transpose(1, 2, 0)),
    }
    for name in ("coarse", "middle", "fine"):
        side = isqrt(embedding[name].shape[1])
        pooled = superpixels.pool(embedding[name].reshape(side, side, -1))
        inside[f"sam {name}"] = pooled - pooled.mean(axis=0)
    return Cues(superpixels.graph, inside, superpixels.along(gradients), masks.quality)


def _places(superpixels: Superpixels) -> np.ndarray:
    """(superpixels, 2): row and column, in fractions of the picture."""
    steps = np.linspace(0, 1, 32)
    return superpixels.pool(np.dstack(np.meshgrid(steps, steps, indexing="ij")))


def _gradients(lab: np.ndarray, scale: float) -> np.ndarray:
    """(height, width, 2): the root of the slopes of lightness and of colour."""
    smooth = ndimage.gaussian_filter(lab, scale, mode="nearest", truncate=2.5, axes=(0, 1))
    edged = np.pad(smooth, [(1, 1), (1, 1), (0, 0)], "edge")
    squares = (edged[2:, 1:-1] - edged[:-2, 1:-1]) ** 2 + (edged[1:-1, 2:] - edged[1:-1, :-2]) ** 2
    return np.sqrt(np.sqrt(np.dstack([squares[..., 0], squares[..., 1] + squares[..., 2]])))


def _histograms(superpixels: Superpixels, lab: np.ndarray) -> np.ndarray:
    """Those of L, a and b, side by side."""
    bins = (
        ((lab[..., channel] - low) * (_BINS / (high - low))).clip(0, _BINS - 1).astype(np.int32)
        for channel, (low, high) in enumerate(_LAB_RANGES)
    )
    return np.hstack([superpixels.histogram(channel, _BINS) for channel in bins])


def _likes(described: np.ndarray) -> np.ndarray:
    """Which other parts of the picture each superpixel resembles. Parts of one thing agree."""
    landmarks = described[:: len(described) // _SKETCH + 1]
    return np.sqrt(softmax(_SHARPNESS * described @ landmarks.T, axis=1))
