"""The paper's learning step: one regressor of overlap, shared among all classes."""

import numpy as np

from csli.learning.mlp import Perceptron, fit_perceptron

# True overlaps are bimodal, and are learned better as a histogram than as one number.
_LEVELS = np.linspace(0, 1, 11, dtype=np.float32)
_FEATURE_NOISE = 0.2


def fit_overlap_regressor(features: np.ndarray, overlaps: np.ndarray) -> Perceptron:
    def jitter(batch: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return batch + _FEATURE_NOISE * random.standard_normal(batch.shape, np.float32)

    targets = np.maximum(1 - np.abs(overlaps[:, None] - _LEVELS) / _LEVELS[1], 0)
    return fit_perceptron(features, targets, width=128, steps=3000, decay=0.1, jitter=jitter)


def predict_overlaps(regressor: Perceptron, features: np.ndarray) -> np.ndarray:
    if not len(features):
        return np.zeros(0, np.float32)
    return np.minimum(regressor.predict(features) @ _LEVELS, 1)
