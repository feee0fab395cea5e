"""Fitting the noise model to scores whose true overlaps are known."""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from csli.evidence import NoiseModel

_KNOTS = np.linspace(0, 1, 11)
_BANDWIDTH = 0.06
# Overlaps computed from θ are no finer than this, so the spike at 0 is given this width.
_RESOLUTION = 0.1
_LEAST_SCORE = 0.1


def fit_noise(scores: np.ndarray, overlaps: np.ndarray) -> NoiseModel:
    """α, g, σ and λ from scores that were predicted out of fold.

    A false positive is a score whose true overlap is within the spike at 0. α and g are local
    estimates made monotone; where scores are scarce, they lean toward taking them at their word.
    """
    scores, overlaps = scores[scores >= _LEAST_SCORE], overlaps[scores >= _LEAST_SCORE]
    true = overlaps > _RESOLUTION / 2
    nearness = np.exp(-0.5 * ((scores - _KNOTS[:, None]) / _BANDWIDTH) ** 2)
    alpha = (nearness @ true + np.sqrt(_KNOTS)) / (nearness.sum(axis=1) + 1)
    offsets = np.append((overlaps - scores)[true], 0)
    g = _KNOTS + [
        np.quantile(offsets, 0.5, weights=np.append(row[true], 1), method="inverted_cdf")
        for row in nearness
    ]
    alpha, g = _monotone(alpha, 0.01, 0.99), _monotone(g, 0, 1)
    residuals = np.append(overlaps[true] - np.interp(scores[true], _KNOTS, g), 0.15)
    false_mean = overlaps[~true].sum() / max((~true).sum(), 1)
    return NoiseModel(
        knots=tuple(_KNOTS.round(2).tolist()),
        alpha=tuple(alpha.tolist()),
        g=tuple(g.tolist()),
        sigma=max(float(np.sqrt(np.mean(residuals**2))), NoiseModel.exact().sigma),
        rate=float(1 / (false_mean + _RESOLUTION)),
    )


def _monotone(values: np.ndarray, least: float, most: float) -> np.ndarray:
    return IsotonicRegression(y_min=least, y_max=most).fit_transform(_KNOTS, values)
