"""Kernel ridge regression on landmarks (Nyström), whose fits without each fold come almost free."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from csli.utils.threads import in_parallel

_JITTER = 2e-3
_CHUNK = 2000
"""Rows at a time, which bounds the memory."""


@dataclass(frozen=True, eq=False)
class Ridge:
    """Far from every landmark it predicts 0."""

    landmarks: np.ndarray
    weights: np.ndarray

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return kernel(inputs, self.landmarks) @ self.weights


def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """exp(−|a − b|²) for every pair of rows."""
    table = first @ (2 * second).T
    table -= np.square(first).sum(axis=1, keepdims=True)
    table -= np.square(second).sum(axis=1)
    # The floor keeps out subnormal numbers, on which products crawl.
    return np.exp(np.maximum(table, -20, out=table), out=table)


def fit_ridge(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    landmarks: np.ndarray,
    penalty: float,
) -> tuple[Ridge, dict[int, Ridge]]:
    """The fit to all rows, and for each fold the fit to the others."""
    landmarks = landmarks.astype(np.float32)
    eye = np.eye(len(landmarks), dtype=np.float32)
    root = linalg.cholesky(kernel(landmarks, landmarks) + _JITTER * eye, check_finite=False)
    whiten = linalg.lapack.strtri(root)[0]

    def moments(fold: int) -> tuple[np.ndarray, np.ndarray]:
        own = np.flatnonzero(folds == fold)
        gram, products = np.zeros_like(eye), np.zeros((len(eye), targets.shape[1]), np.float32)
        for rows in np.array_split(own, len(own) // _CHUNK + 1):
            scales = np.sqrt(weights[rows], dtype=np.float32)[:, None]
            features = kernel(inputs[rows].astype(np.float32), landmarks) @ whiten * scales
            gram += features.T @ features
            products += features.T @ (targets[rows] * scales).astype(np.float32)
        return gram, products

    names = np.unique(folds).tolist()
    parts = in_parallel(moments, names)
    gram, products = (sum(part[n] for part in parts) for n in (0, 1))

    def without(part: tuple[Any, Any]) -> Ridge:
        factor = linalg.cho_factor(gram - part[0] + penalty * eye, check_finite=False)
        return Ridge(landmarks, whiten @ linalg.cho_solve(factor, products - part[1]))

    whole, *others = in_parallel(without, [(0 * gram, 0 * products), *parts])
    return whole, dict(zip(names, others, strict=True))
