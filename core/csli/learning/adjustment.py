"""How a user's objects of one class differ from those that the detector finds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from csli.learning.linear import fit_linear

_OUTLINE_PENALTY, _SCORE_PENALTY = 0.02, 0.3
"""Both are divided by the number of objects."""
_GOOD_SCORE = 0.8
_SUREST = 4.0


@dataclass(frozen=True, eq=False)
class Examples:
    """Logits, the inputs by which they may be corrected, and what they should have been."""

    logits: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray


@dataclass(frozen=True, eq=False)
class Detection:
    """One outline that the detector led to, in a picture whose objects are known."""

    kind: int
    """The place of its class among the detector's."""
    score: float
    token: np.ndarray
    area: float
    """As a share of the picture."""
    match: int
    """The true object that it outlines, however loosely, or −1."""
    cells: Examples | None


@dataclass(frozen=True, eq=False)
class DetectorTrial:
    """A picture's detections beside its true objects."""

    found: tuple[Detection, ...]
    names: tuple[str, ...]
    areas: np.ndarray
    """The class and area of each true object."""

    def name_of(self, detection: Detection) -> str | None:
        return self.names[detection.match] if detection.match >= 0 else None


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Weights for the inputs, and then a bias. What they give is added to a logit."""

    outline: np.ndarray
    score: np.ndarray

    def rescored(self, scores: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return expit(_logit(scores) + tokens @ self.score[:-1] + self.score[-1])


def bounded(logits: np.ndarray) -> np.ndarray:
    """Sure logits are brought within the reach of a correction."""
    return _SUREST * np.tanh(logits / _SUREST)


def fit_adjustment(right: Sequence[Detection], wrong: Sequence[Detection]) -> Adjustment:
    """Without a right detection, the outline's weights are empty."""
    scores = np.array([own.score for own in (*right, *wrong)])
    wanted = np.maximum(scores, _GOOD_SCORE) * (np.arange(len(scores)) < len(right))
    tokens = np.array([own.token for own in (*right, *wrong)])
    score = _correction([Examples(_logit(scores), tokens, wanted)], _SCORE_PENALTY / len(scores))
    cells = [own.cells for own in right if own.cells]
    outline = _correction(cells, _OUTLINE_PENALTY / len(cells)) if cells else np.zeros(0)
    return Adjustment(outline, score)


def _correction(parts: Sequence[Examples], penalty: float) -> np.ndarray:
    logits, targets = np.concatenate([(p.logits, p.targets) for p in parts], axis=1, dtype="f")
    fit = fit_linear(
        np.concatenate([part.inputs for part in parts], dtype=np.float32),
        np.column_stack([1 - targets, targets]),
        np.full(2, penalty),
        np.column_stack([0 * logits, logits]),
    )
    return np.append(np.diff(fit.weights), np.diff(fit.output_bias))


def _logit(scores: np.ndarray) -> np.ndarray:
    return logit(scores.clip(1e-3, 1 - 1e-3))
