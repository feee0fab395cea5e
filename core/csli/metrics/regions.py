"""Covering, PRI and VoI, as the Berkeley segmentation benchmark computes them.

See Arbeláez, Maire, Fowlkes and Malik, "Contour detection and hierarchical image segmentation".
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import entropy


class RegionScores(NamedTuple):
    covering: float
    """How well the regions cover the true segments; higher is better."""
    pri: float
    """Probabilistic Rand index: the share of pixel pairs that are rightly together or apart."""
    voi: float
    """Variation of information, in bits; lower is better."""


def shared_pixels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For two maps of whole numbers from 0: how many pixels have each pair of numbers."""
    rows, columns = int(first.max()) + 1, int(second.max()) + 1
    pairs = first.ravel().astype(np.int64) * columns + second.ravel()
    return np.bincount(pairs, minlength=rows * columns).reshape(rows, columns)


def score_regions(regions: np.ndarray, truths: Sequence[np.ndarray]) -> RegionScores:
    """Score one picture's regions against each person's segmentation of it.

    Parameters
    ----------
    regions : (height, width) ndarray of int
    truths : sequence of (height, width) ndarray of int

    Returns
    -------
    RegionScores
        The mean `covering`, `pri` and `voi`.

    Examples
    --------
    >>> csli.score_regions(np.eye(4, dtype=int), [np.eye(4, dtype=int)]).covering
    1.0
    """
    return score_tables([shared_pixels(regions, truth) for truth in truths])


def score_tables(tables: Sequence[np.ndarray]) -> RegionScores:
    """The same, from `shared_pixels(regions, truth)` for each truth."""
    return RegionScores(*np.mean([_score(table) for table in tables], axis=0).tolist())


def _score(table: np.ndarray) -> tuple[float, float, float]:
    table = table.astype(float)
    found, true, total = table.sum(axis=1), table.sum(axis=0), table.sum()
    overlaps = table / np.maximum(np.add.outer(found, true) - table, 1)
    disagreements = found @ found + true @ true - 2 * np.square(table).sum()
    joint, *apart = (entropy(part[part > 0], base=2) for part in (table, found, true))
    return (
        overlaps.max(axis=0) @ true / total,
        1 - disagreements / max(total * (total - 1), 1),
        2 * joint - sum(apart),
    )


class ScaleTally:
    """Scores of many pictures, each at the same list of scales."""

    def __init__(self) -> None:
        self._scores: list[Sequence[RegionScores]] = []
        self._weights: list[tuple[int, int, int]] = []

    def add(self, scores: Sequence[RegionScores], true_pixels: int) -> None:
        """Covering weighs a picture by its pixels, once for each truth; PRI and VoI do not."""
        self._scores.append(scores)
        self._weights.append((true_pixels, 1, 1))

    def at(self, scale: int) -> RegionScores:
        return self._mean(np.array(self._scores)[:, scale])

    def by_scale(self) -> np.ndarray:
        """(scales, 3)."""
        return np.array([self.at(scale) for scale in range(len(self._scores[0]))])

    def ods(self) -> RegionScores:
        """Each measure at the one scale that is best for the whole set."""
        return RegionScores(*_best(self.by_scale()).tolist())

    def ois(self) -> RegionScores:
        """Each measure at the scale that is best for each picture."""
        return self._mean(np.array([_best(np.array(scores)) for scores in self._scores]))

    def _mean(self, scores: np.ndarray) -> RegionScores:
        return RegionScores(*np.average(scores, axis=0, weights=self._weights).tolist())


def _best(scores: np.ndarray) -> np.ndarray:
    return np.append(scores[:, :2].max(axis=0), scores[:, 2].min())
