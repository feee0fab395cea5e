"""Where the count search starts a hypothesis from: a seed for each object, and a first E(z)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import ClusterError, kmeans2

from csli.inference.block import Beliefs, Block
from csli.inference.scene import pair_overlaps, shared_areas

_MOST_COVERED = 0.3
_FIRST_CHOICES = 12
_LEAST_OWN_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Start:
    name: str
    seeds: np.ndarray
    anchors: np.ndarray
    true_positive: np.ndarray | None
    """(observations, objects), or None to begin with an E-step on the anchors."""


class Starts:
    """For a block of one cluster, whose observations are in falling order of score."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._shared = shared_areas(block.members, block.sizes)
        self._areas = self._shared.diagonal()
        self._sequences = [self._greedy(row) for row in range(min(_FIRST_CHOICES, len(block.rows)))]

    @property
    def likely_count(self) -> int:
        """The number of objects that greedy selection would keep."""
        return int(
            (self._block.score[self._sequences[0]] >= self._block.scene.settings.seed_score).sum()
        )

    def for_count(self, count: int, fewer: tuple[list[int], Beliefs] | None = None) -> list[Start]:
        """The distinct starts. `fewer` has the seeds and beliefs of one object fewer, if known."""
        settings = self._block.scene.settings
        offers: list[tuple[str, list[int], np.ndarray | None]] = []
        if settings.seed_start or not settings.count_search or fewer is None:
            offers.append(("seeds", self._best_seeds(count), None))
        if settings.count_search and fewer is not None:
            offers.append(("eq. 23", *self._one_more(*fewer)))
        if settings.count_search and settings.kmeans_start and count > 1:
            offers.append(("k-means", *self._kmeans(count)))
        starts: dict[frozenset[int], Start] = {}
        for name, chosen, true_positive in offers:
            anchors = self._anchors(chosen) if len(set(chosen)) == count else None
            if anchors is not None and frozenset(chosen) not in starts:
                starts[frozenset(chosen)] = Start(name, np.array(chosen), anchors, true_positive)
        return list(starts.values())

    def _greedy(self, first: int) -> list[int]:
        chosen, covered = [first], self._shared[first].copy()
        while (free := np.flatnonzero(covered <= _MOST_COVERED * self._areas)).size:
            chosen.append(int(free[0]))
            covered += self._shared[free[0]]
        return chosen

    def _best_seeds(self, count: int) -> list[int]:
        """The best proposal may merge two objects, so others are tried first too."""
        options = [rows[:count] for rows in self._sequences if len(rows) >= count]
        return max(options, key=lambda rows: self._block.score[rows].sum(), default=[])

    def _one_more(self, seeds: list[int], beliefs: Beliefs) -> tuple[list[int], np.ndarray | None]:
        """Eq. 23: the new object takes the scores that the others fail to explain."""
        block, overlap = self._block, beliefs.overlap
        if not seeds:
            return [0], block.alpha[:, None]
        shortfall = block.mixture.log_density(overlap) - block.mixture.log_density(block.target)
        unexplained = -np.expm1(np.minimum(shortfall, 0)) * (overlap < block.target)
        # Where nothing is unexplained, a fixed count still needs its best option.
        for row in np.argsort(-(unexplained + 0.01) * block.score)[: 2 * _FIRST_CHOICES].tolist():
            if self._anchors([*seeds, row]) is not None:
                held = beliefs.assignment(len(seeds)) * beliefs.true_positive[:, None]
                return [*seeds, row], np.column_stack([held, unexplained])
        return [], None

    def _kmeans(self, count: int) -> tuple[list[int], np.ndarray | None]:
        block = self._block
        rows = np.flatnonzero(block.score >= block.score[0] / 2)
        apart = 1 - pair_overlaps(self._shared[np.ix_(rows, rows)])
        centres = [0]
        while len(centres) < count:
            centres.append(int(apart[centres].min(axis=0).argmax()))
        # Squared distances between these vectors are Hamming distances in pixels.
        vectors = block.members[rows] * np.sqrt(block.sizes)
        try:
            _, groups = kmeans2(vectors, vectors[centres], 4, minit="matrix", missing="raise")
        except ClusterError:
            return [], None
        true_positive = np.full((len(block.rows), count), 0.25)
        true_positive[rows, groups] = 0.75
        return [int(rows[groups == group][0]) for group in range(count)], true_positive

    def _anchors(self, seeds: Sequence[int]) -> np.ndarray | None:
        """Seeds made disjoint, small ones first; None if one is left with almost nothing."""
        block = self._block
        anchors, free = np.zeros((len(block.sizes), len(seeds))), np.ones(len(block.sizes), bool)
        for column in np.argsort(self._areas[list(seeds)], kind="stable"):
            own = block.members[seeds[column]] & free
            if block.sizes @ own < _LEAST_OWN_SHARE * self._areas[seeds[column]]:
                return None
            anchors[own, column] = 1
            free &= ~own
        return anchors
