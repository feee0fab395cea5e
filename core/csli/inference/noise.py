"""The densities of section 4.2, and Bayes' rule between them (eq. 16)."""

import numpy as np
from scipy.special import expit, exprel, ndtr

_NEVER = -1e9


class Mixture:
    """p(V | V̂) for some observations: a truncated normal, or else a truncated exponential."""

    def __init__(
        self, sigma: np.ndarray, rate: np.ndarray, alpha: np.ndarray, target: np.ndarray
    ) -> None:
        self._target, self._precision, self._rate = target, 0.5 / sigma**2, rate
        mass = ndtr((1 - target) / sigma) - ndtr(-target / sigma)
        self._true_scale = _log(alpha) - np.log(mass * sigma * np.sqrt(2 * np.pi))
        self._false_scale = _log(1 - alpha) - np.log(exprel(-rate))

    def log_parts(self, overlap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log p(V, z = 1) and log p(V, z = 0), the two densities of section 4.2."""
        true = self._true_scale - self._precision * (overlap - self._target) ** 2
        return true, self._false_scale - self._rate * overlap

    def log_density(self, overlap: np.ndarray) -> np.ndarray:
        return np.logaddexp(*self.log_parts(overlap))

    def true_positive(self, overlap: np.ndarray) -> np.ndarray:
        """p(z = 1 | V, V̂), of eq. 16."""
        true, false = self.log_parts(overlap)
        return expit(true - false)


def _log(chance: np.ndarray) -> np.ndarray:
    return np.log(chance, out=np.full(chance.shape, _NEVER), where=chance > 0)
