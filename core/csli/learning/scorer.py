"""The overlap regressor that is learned from the user's pictures, and their objects' classes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from csli.learning.ridge import Ridge, fit_ridge
from csli.learning.sampling import drawn
from csli.learning.tokens import CHANNELS, unit

MEASURES = (
    *("quality", "stability", "is cut", "inside", "shore inside", "ring inside"),
    *("depth", "rim depth", "shore depth", "ring depth", "core depth", "dome", "relative ring"),
    *("things", "things around", "class", "class around", "class purity", "class peak"),
    *("class overlap", "like its ring", "edge", "size", "elongation", "box fill", "ellipse fill"),
    *("rim share", "at border", "like a cut", "like a mask", "in a cut", "in a mask"),
    *("holds a cut", "holds a mask", "best twin", "consensus"),
)
"""A proposal's features are these, and then the direction of its mean token."""
_MEASURE_WEIGHT, _TOKEN_WEIGHT, _MOST_DEVIATIONS = 0.05, 0.9, 4
_LANDMARKS, _PENALTY = 500, 0.15
_UNLIKE, _ALIKE = 0.3, 0.45
"""Cosines to the nearest example, between which a proposal's score fades in."""
_DOUBLED = (0.3, 0.6)
_MOST_EXAMPLES = 1000
_CLASS_ROWS, _CLASS_LANDMARKS, _CLASS_PENALTY = 5000, 500, 0.075


@dataclass(frozen=True, eq=False)
class Scorer:
    centre: np.ndarray
    weights: np.ndarray
    """With `centre`, they turn features into the ridge's inputs."""
    ridge: Ridge
    examples: np.ndarray
    """The directions of true objects' mean DINOv2 tokens."""
    gain: float = 1.0
    limit: float = _MOST_DEVIATIONS * _MEASURE_WEIGHT
    """On each weighted measure, so that an odd one cannot put a proposal far from all landmarks."""
    largest: tuple[float, ...] = ()
    """The greatest size and elongation of examples too few to show objects that touch.
    A proposal well past both is probably two objects."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Each proposal's overlap with the best object of any class."""
        # The second output is fitted to 1, and undoes the ridge's pull toward 0.
        overlaps, ones = self.ridge.predict(self.inputs(features)).T
        if len(self.examples):
            # Pictures that all hold a bird never show that a dog is not one.
            tokens = unit(features[:, len(MEASURES) :][:, :CHANNELS])
            overlaps *= np.interp((tokens @ self.examples.T).max(axis=1), (_UNLIKE, _ALIKE), (0, 1))
        if self.largest:
            excess = (
                features[:, [MEASURES.index("size"), MEASURES.index("elongation")]] - self.largest
            )
            overlaps *= 1 - np.interp(excess, _DOUBLED, (0, 1)).prod(axis=1) / 2
        return np.clip(self.gain * overlaps / np.clip(ones, 0.2, 1), 0, 1)

    def inputs(self, features: np.ndarray) -> np.ndarray:
        inputs = (features - self.centre) * self.weights
        measures = inputs[:, : len(MEASURES)]
        np.clip(measures, -self.limit, self.limit, out=measures)
        return inputs

    def with_examples(self, traits: np.ndarray) -> Self:
        chosen = drawn(np.ones(len(traits)), _MOST_EXAMPLES)
        return replace(self, examples=unit(traits[chosen, :CHANNELS]))


def fit_scorer(
    features: np.ndarray, overlaps: np.ndarray, folds: np.ndarray
) -> tuple[Scorer, dict[int, Scorer]]:
    """The fit to all proposals, and for each fold the fit to the others. They have no examples."""
    centre = np.zeros(features.shape[1], np.float32)
    weights = np.full(features.shape[1], _TOKEN_WEIGHT, np.float32)
    measures = features[:, : len(MEASURES)]
    centre[: len(MEASURES)] = measures.mean(axis=0)
    weights[: len(MEASURES)] = _MEASURE_WEIGHT / (measures.std(axis=0) + 0.01)
    nothing = np.zeros(0, np.float32)
    scorer = Scorer(centre, weights, Ridge(nothing, nothing), nothing)
    inputs, ones = scorer.inputs(features), np.ones(len(overlaps))
    landmarks = inputs[drawn(overlaps + 0.1, _LANDMARKS)]
    targets = np.column_stack([overlaps, ones])
    ridge, others = fit_ridge(inputs, targets, ones, folds, landmarks, _PENALTY)
    return replace(scorer, ridge=ridge), {n: replace(scorer, ridge=r) for n, r in others.items()}


def fit_classifier(
    traits: np.ndarray, labels: np.ndarray, folds: np.ndarray, classes: int
) -> tuple[Ridge, dict[int, Ridge]]:
    """From true objects, those of rare classes weighing more."""
    weights = np.bincount(labels)[labels] ** -0.5
    rows = drawn(weights, _CLASS_ROWS)
    traits, targets = traits[rows].astype(np.float32), labels[rows, None] == np.arange(classes)
    weights = weights[rows] / weights[rows].mean()
    return fit_ridge(
        traits, targets, weights, folds[rows], traits[:_CLASS_LANDMARKS], _CLASS_PENALTY
    )
