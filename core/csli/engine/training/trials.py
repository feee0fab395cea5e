"""Proposals on a lesson, judged by its truth; and the confidence that follows from such trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from csli.data.dataset import Annotation, Object
from csli.data.evidence import NoiseModel
from csli.data.masks import Mask, overlaps
from csli.learning.lessons import Detail
from csli.learning.linear import fit_linear
from csli.learning.noise_fit import fit_noise
from csli.learning.ridge import Ridge
from csli.learning.scorer import Scorer
from csli.metrics.panoptic import scored_overlaps
from csli.sources.taught.features import Described
from csli.sources.taught.grouping import LEAST_SCORE, leaders

_LEAST_OBJECT_SCORE = 0.45
_USUAL_CALIBRATION = (10.0, -5.0)
USUAL_NOISE = NoiseModel((0, 1), (0.5, 0.99), (0, 1), 0.18, 10)


@dataclass(frozen=True, eq=False)
class Trial:
    """Each array has a row for each proposal."""

    found: Described
    folds: np.ndarray
    overlaps: np.ndarray
    labels: np.ndarray
    """The class of the object that it overlaps most, or −1."""
    is_known: np.ndarray
    """Not where it lies mostly on what is unlabelled."""

    @classmethod
    def of(
        cls,
        masks: Sequence[Mask],
        found: Described,
        folds: np.ndarray,
        detail: Detail,
        labels: np.ndarray,
        complete: bool,
    ) -> Self:
        """`labels` are those of the lesson's things, −1 for classes that are not being learned."""
        # A mask is forgiven for covering an ignore region, but not what is merely unlabelled yet.
        if complete and detail.unknown.area:
            things = tuple(Object("", mask) for mask in detail.masks)
            table = scored_overlaps(masks, Annotation(detail.tile.shape, things, detail.unknown))
        else:
            table = overlaps(masks, detail.masks)
        table, labels = np.pad(table, [(0, 0), (0, 1)]), np.append(labels, -1)
        unknown = np.array([mask.intersection(detail.unknown) / mask.area for mask in masks])
        is_known = (unknown < 0.5) | (table.max(axis=1) > 0.1)
        table *= labels >= 0
        return cls(found, folds, table.max(axis=1), labels[table.argmax(axis=1)], is_known)


def outcomes(
    trials: Sequence[Trial],
    scorers: Mapping[int, Scorer],
    classifiers: Mapping[int, Ridge],
    classifier: Ridge,
) -> tuple[NoiseModel, np.ndarray, np.ndarray]:
    """Out of fold: the scores' noise, the scores of the objects found, and which are right."""
    scores, right, pairs = [], [], []
    for trial in trials:
        own, is_named = np.zeros((2, len(trial.folds)))
        for fold in scorers.keys() & set(trial.folds.tolist()):
            rows = trial.folds == fold
            own[rows] = scorers[fold].predict(trial.found.features[rows])
            votes = classifiers.get(fold, classifier).predict(trial.found.traits[rows])
            is_named[rows] = votes.argmax(axis=1) == trial.labels[rows]
        chosen = leaders(own * trial.is_known, trial.found.shared)
        scores.append(own[chosen])
        right.append((is_named * (trial.overlaps > 0.5))[chosen])
        pairs.append(np.array([own, trial.overlaps])[:, trial.is_known])
    return fit_noise(*np.hstack(pairs)), np.concatenate(scores), np.concatenate(right)


def calibrated(
    noise: NoiseModel, scores: np.ndarray, right: np.ndarray, gain: float, optimism: float
) -> NoiseModel:
    """Confidence is logistic in the score. Ten objects' worth of the usual curve steadies it."""
    usual = np.linspace(LEAST_SCORE, 1, 10)
    chances = np.concatenate([right, expit(np.polyval(_USUAL_CALIBRATION, usual))])
    inputs = np.concatenate([scores, usual], dtype=np.float32)[:, None]
    fit = fit_linear(inputs, np.column_stack([1 - chances, chances]), np.full(2, 1e-4))
    slope = max(float(np.diff(fit.weights[0])[0]), 1) / gain
    offset = float(np.diff(fit.output_bias)[0]) - optimism
    least = float(expit(slope * _LEAST_OBJECT_SCORE + offset))
    return replace(noise, calibration=(slope, 0, 0, 0, offset), least_confidence=least)
