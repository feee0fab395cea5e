"""Linear support vector regression with a squared loss, for all classes at once.

Dual coordinate descent (Ho and Lin, 2012), which reads the features where they lie. They may be
most of the memory in use.
"""

import numpy as np
from numba import njit

from csli.learning.linear import Linear

_EPOCHS = 8
_COST = 2.0
_MARGIN = 0.25
_BIAS = 0.3


def fit_svr(features: np.ndarray, overlaps: np.ndarray, rows: np.ndarray) -> Linear:
    """Learn from some `rows` of features, whose mean is 0 and whose mean squared length is 1."""
    weights = np.zeros((overlaps.shape[1], features.shape[1]), np.float32)
    bias, duals = np.zeros(len(weights), np.float32), np.zeros(overlaps.shape, np.float32)
    random = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        _sweep(features, overlaps, random.permutation(rows), weights, bias, duals, _COST, _MARGIN)
    return Linear(np.ascontiguousarray(weights.T), bias)


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    features: np.ndarray,
    overlaps: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    duals: np.ndarray,
    cost: float,
    margin: float,
) -> None:
    softness = 0.5 / cost
    for row in rows:
        own = features[row]
        curvature = _dot(own, own) + _BIAS**2 + softness
        for column in range(len(weights)):
            dual, line = duals[row, column], weights[column]
            error = _dot(line, own) + bias[column] - overlaps[row, column]
            free = dual - (error + softness * dual) / curvature
            duals[row, column] = np.sign(free) * max(abs(free) - margin / curvature, 0)
            change = np.float32(duals[row, column] - dual)
            if change != 0:
                bias[column] += change * _BIAS**2
                for index in range(len(own)):
                    line[index] += change * own[index]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)
