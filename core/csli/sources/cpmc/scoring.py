"""Predicted overlaps from O2P features, and a class map from the overlaps' votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from csli.data.dataset import Category
from csli.data.evidence import NoiseModel
from csli.data.masks import Mask, Shape
from csli.learning.linear import Linear
from csli.learning.mlp import Perceptron
from csli.sources.cpmc.descriptors import describe
from csli.sources.cpmc.o2p import Pooling, cells_of
from csli.sources.cpmc.proposer import working_copy
from csli.utils.serialization import digest_of

_KNOTS = np.linspace(-0.2, 1.2, 29)
_MAP_CELLS = 125
_MOST_MAPPED = 8
# Background wins nearly every fair vote, and without it the votes are spread thin.
_BOLDNESS, _SHARPNESS = 3, 2
_AT_ONCE = 200


@dataclass(frozen=True, eq=False)
class O2pScorer:
    categories: tuple[Category, ...]
    pooling: Pooling
    regressors: Linear
    """One for each class."""
    levels: np.ndarray
    """The overlap that each size of prediction stands for."""
    voter: Perceptron
    """From the scores of the segments over a place to its chance of being of a class."""
    rarity: np.ndarray
    """A factor on each class's chance, so that those with few pixels are not crowded out."""
    has_background: bool
    noise: NoiseModel
    trained_on: frozenset[int]
    """The fingerprints of the training pictures."""

    @cached_property
    def digest(self) -> str:
        return digest_of(self)

    def score(self, picture: np.ndarray, masks: Sequence[Mask]) -> np.ndarray:
        features = features_of(self.pooling, picture, masks)
        return as_scores(self.regressors.logits(features), self.levels)

    def class_map(self, masks: Sequence[Mask], scores: np.ndarray) -> np.ndarray:
        """It is our addition; the paper's preset makes no use of it."""
        shape, classes, votes = describe_votes(masks, scores)
        chances = np.zeros((1 + scores.shape[1], shape[0] * shape[1]), np.float32)
        chances[1 + classes] = self.voter.predict(votes)[..., 1] * self.rarity[classes, None] + 1e-9
        if self.has_background:
            chances[0] = np.maximum(1 - chances.sum(axis=0), 1e-3) / _BOLDNESS
        else:
            chances **= _SHARPNESS
        return (chances / chances.sum(axis=0)).reshape(-1, *shape)


def features_of(pooling: Pooling, picture: np.ndarray, masks: Sequence[Mask]) -> np.ndarray:
    described = describe(working_copy(picture))
    runs = (masks[start : start + _AT_ONCE] for start in range(0, len(masks), _AT_ONCE))
    return np.vstack([pooling.pool(described, cells_of(run, described.shape)) for run in runs])


def fit_levels(predicted: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """The mean true overlap at each knot. The regressors' margin lifts 0 to as much as 0.25."""
    bins = np.digitize(predicted, (_KNOTS[1:] + _KNOTS[:-1]) / 2).ravel()
    counts = np.bincount(bins, minlength=len(_KNOTS)) + 3
    totals = np.bincount(bins, overlaps.ravel(), len(_KNOTS)) + 3 * _KNOTS.clip(0, 1)
    # The slope keeps every order, so that a fixed count can still find its best.
    slope = np.linspace(1e-3, 0.02, len(_KNOTS))
    return 0.98 * isotonic_regression(totals / counts, weights=counts).x + slope


def as_scores(predicted: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return np.interp(predicted, _KNOTS, levels).clip(0, 1)


def describe_votes(
    masks: Sequence[Mask], scores: np.ndarray
) -> tuple[Shape, np.ndarray, np.ndarray]:
    """A grid, the likeliest classes, and (classes, cells, features) of the segments there."""
    scale = _MAP_CELLS / max(masks[0].shape)
    rows, columns = (max(round(side * scale), 1) for side in masks[0].shape)
    members = cells_of(masks, (rows, columns)).astype(np.float32)
    classes = np.argsort(-scores.max(axis=0), kind="stable")[:_MOST_MAPPED]
    own, areas = scores[:, classes].T.astype(np.float32), members.sum(axis=1)
    best, share = own.max(axis=0), own / own.sum(axis=0).clip(0.05)

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (values * weights) @ members / (weights @ members + 1e-12)

    peaks = own.max(axis=1, keepdims=True)
    strong = (own / peaks.clip(1e-6)) ** 4
    votes = [
        mean(own, areas**-0.5),
        mean(own, 1 / areas),
        mean(share, best**2 / areas),
        mean(share, best**2 / np.sqrt(areas)),
        (own**6 @ members) ** (1 / 6),
        strong @ members / (strong.sum(axis=1, keepdims=True) + 1e-12),
    ]
    alone = np.stack([*votes, np.broadcast_to(peaks, votes[0].shape)], axis=2)
    ranked = np.sort(np.concatenate([alone, 0 * alone[:1]]), axis=0)
    rivals = np.where(alone == ranked[-1], ranked[-2], ranked[-1])
    return (rows, columns), classes, np.sqrt(np.dstack([alone, rivals]))
