"""Generic classes: one linear SVM each, with calibrated probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from csli.learning.linear import Linear, fit_linear
from csli.utils.errors import DatasetError

MOST_CLASSES = 50
_SYNONYMS = {"body": "person", "face": "person"}
# These name whatever is left over, and not a kind of thing.
_UNLABELLED = ("background", "foreground")
_MOST_EXAMPLES = 1500
_FEWEST_EXAMPLES = 20
_FOLDS = 3
_PENALTY = 3e-4
_ITERATIONS = 50


@dataclass(frozen=True, eq=False)
class GenericClasses:
    names: tuple[str, ...]
    weights: np.ndarray
    """(features, classes), with the slope of Platt's calibration folded in."""
    bias: np.ndarray
    meetings: np.ndarray
    """(classes, classes): how often superpixels of each pair were neighbours in training."""

    def costs(self, features: np.ndarray) -> np.ndarray:
        """Φ: −log of each class's probability, which sum to one over a row."""
        return -log_softmax(log_expit(features @ self.weights + self.bias), axis=1).astype(float)


@dataclass(frozen=True, eq=False)
class Examples:
    """One picture's superpixels."""

    features: np.ndarray
    names: np.ndarray
    """The class that covers half of each or more, or "" for none."""
    edges: np.ndarray


def generic_name(name: str) -> str:
    name = name.casefold()
    return "" if name in _UNLABELLED else _SYNONYMS.get(name, name)


def fit_classes(pictures: Sequence[Examples]) -> GenericClasses:
    pictures = [picture for picture in pictures if (picture.names != "").any()]
    if len(pictures) < _FOLDS:
        raise DatasetError(f"learning classes takes at least {_FOLDS} labelled pictures")
    named = np.concatenate([picture.names for picture in pictures])
    found, counts = np.unique(named[named != ""], return_counts=True)
    frequent = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    names = np.sort(found[frequent[counts[frequent] >= _FEWEST_EXAMPLES]])
    if len(names) < 2:
        raise DatasetError("the data sets label fewer than two classes")
    labels = np.where(np.isin(named, names), names.searchsorted(named), -1)
    sizes = [len(picture.names) for picture in pictures]
    starts = np.cumsum([0, *sizes[:-1]])
    pairs = labels[np.vstack([p.edges + n for p, n in zip(pictures, starts, strict=True)])]
    meetings = np.zeros((len(names),) * 2)
    np.add.at(meetings, tuple(pairs[pairs.min(axis=1) >= 0].T), 1)

    random = np.random.default_rng(0)
    members = (random.permutation(np.flatnonzero(labels == n)) for n in range(len(names)))
    rows = np.concatenate([own[:_MOST_EXAMPLES] for own in members])
    features = np.concatenate([picture.features for picture in pictures])[rows].astype(np.float32)
    folds = np.repeat(np.arange(len(pictures)) % _FOLDS, sizes)[rows]
    # The sample holds a rare class far more often than pictures do.
    stands_for = (np.bincount(labels[labels >= 0]) / np.bincount(labels[rows]))[labels[rows]]
    is_member = labels[rows, None] == np.arange(len(names))
    weights, bias = _calibrated_svms(features, is_member, folds, stands_for)
    return GenericClasses(tuple(names.tolist()), weights, bias, meetings + meetings.T)


def _calibrated_svms(
    features: np.ndarray, is_member: np.ndarray, folds: np.ndarray, importance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Platt's calibration, which sees only the scores of pictures that were held out."""
    scores = np.empty(is_member.shape, np.float32)
    for fold in np.unique(folds):
        held = folds == fold
        scores[held] = fit_svms(features[~held], is_member[~held]).logits(features[held])
    curves = [
        fit_linear(
            score[:, None].copy(), np.eye(2)[own * 1] * importance[:, None], np.full(2, 1e-6)
        )
        for score, own in zip(scores.T, is_member.T, strict=True)
    ]
    slopes, levels = (
        np.array([np.diff(part).item() for part in parts], np.float32)
        for parts in zip(*((curve.weights, curve.output_bias) for curve in curves), strict=True)
    )
    svms = fit_svms(features, is_member)
    return svms.weights * slopes, svms.output_bias * slopes + levels


def fit_svms(features: np.ndarray, is_member: np.ndarray) -> Linear:
    """One for each column, with the squared hinge loss. Members and others weigh the same."""
    signs = np.where(is_member, 1, -1).astype(np.float32)
    sides = np.where(is_member, is_member.sum(axis=0), (~is_member).sum(axis=0))
    shares, shape = (0.5 / sides).astype(np.float32), (1 + features.shape[1], is_member.shape[1])

    def unpacked(flat: np.ndarray) -> Linear:
        table = flat.reshape(shape).astype(np.float32)
        return Linear(table[1:], table[0])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        svms = unpacked(flat)
        shortfall = np.maximum(1 - signs * svms.logits(features), 0)
        error = -2 * signs * shortfall * shares
        value = (shares * shortfall**2).sum(dtype=float) + _PENALTY * (svms.weights**2).sum()
        gradient = np.vstack([error.sum(axis=0), features.T @ error + 2 * _PENALTY * svms.weights])
        return value, gradient.ravel().astype(float)

    start, options = np.zeros(shape).ravel(), {"maxiter": _ITERATIONS}
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
