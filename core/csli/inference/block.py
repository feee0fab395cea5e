"""A set of objects that are solved together, with its E-step and its M-step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from csli.inference.labelling import best_overlaps_inside
from csli.inference.noise import Mixture
from csli.inference.objective import ENERGY_NAMES, Objective, energies, overlap_table, segments_of
from csli.inference.scene import Cluster, Scene
from csli.inference.solver import Function, minimise
from csli.inference.terms import Layout

_ITERATIONS = 150
_TOLERANCE = 2e-3
_RELAXED_SHARE = 0.1
_DETECTIONS = 7
# Growing past the seed must be cheap, or a missed part is better explained as one more object.
_OUTSIDE_SEED = 0.1
_IF_EXACT = 0.6
"""On the regulariser: exact scores can be trusted to lead far from a seed."""


@dataclass(frozen=True, eq=False)
class ObjectSet:
    """A block's objects. Each array has an entry or a column for each of them."""

    pools: np.ndarray
    """Which of the block's clusters the object comes from."""
    seeds: np.ndarray
    """The observation that it starts from."""
    anchors: np.ndarray
    """(superpixels, objects): the part of its seed that no other object starts with."""
    fixed: np.ndarray
    """Whether the user's count or scribble asks for it."""
    free: np.ndarray = field(default_factory=lambda: np.ones((0, 0), bool))
    """(superpixels, objects): where no scribble holds θ. Empty if none does."""

    def __len__(self) -> int:
        return len(self.pools)

    def only(self, kept: np.ndarray) -> "ObjectSet":
        anchors = np.ascontiguousarray(self.anchors[:, kept])
        free = np.ascontiguousarray(self.free[:, kept]) if self.free.size else self.free
        return ObjectSet(self.pools[kept], self.seeds[kept], anchors, self.fixed[kept], free)


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What an E-step made of each of a block's observations."""

    owners: np.ndarray
    """The object that it is assigned to, or −1."""
    overlap: np.ndarray
    """V(θ) with that object."""
    exclusion: np.ndarray
    """The factor f of eq. 14."""
    true_positive: np.ndarray
    """E(z)."""

    def assignment(self, objects: int) -> np.ndarray:
        """β of eq. 13, as (observations, objects)."""
        return self.owners[:, None] == np.arange(objects)


class Block:
    """The observations and superpixels of some clusters. θ is (superpixels, objects)."""

    def __init__(self, scene: Scene, clusters: Sequence[Cluster]) -> None:
        seen = scene.observations
        self.scene, self.clusters = scene, clusters
        self.rows = np.concatenate([cluster.rows for cluster in clusters])
        self.pools = np.repeat(np.arange(len(clusters)), [len(c.rows) for c in clusters])
        self.superpixels = np.unique(np.concatenate([c.superpixels for c in clusters]))
        self.sizes = scene.partition.sizes[self.superpixels]
        self.members = np.ascontiguousarray(seen.members[self.rows][:, self.superpixels])
        self.segments = segments_of(self.members, self.sizes)
        self.score, self.alpha = seen.score[self.rows], seen.alpha[self.rows]
        self.target, self.weight = seen.target[self.rows], seen.weight[self.rows]
        self.noises = [scene.noises[row] for row in self.rows]
        self.sigma, self._rate = np.array([(own.sigma, own.rate) for own in self.noises]).T
        self.is_exact = all(noise.is_exact for noise in self.noises)
        self.expected = np.where(
            [noise.is_confidence for noise in self.noises], self.alpha, self.score
        )
        """Each observation's overlap, as far as its score alone tells."""
        self.mixture = Mixture(self.sigma, self._rate, self.alpha, self.target)
        self.fraction = np.zeros((len(self.sizes), len(clusters)))
        self._fraction_weight = np.zeros_like(self.fraction)
        for pool, cluster in enumerate(clusters):
            cells = np.searchsorted(self.superpixels, cluster.superpixels)
            self.fraction[cells, pool] = cluster.fraction
            self._fraction_weight[cells, pool] = cluster.fraction_weight

    def overlaps(self, theta: np.ndarray) -> np.ndarray:
        """V(θ) of eq. 11, as (observations, objects)."""
        return overlap_table(self.segments, theta)

    def e_step(
        self, theta: np.ndarray, object_set: ObjectSet, owners: np.ndarray | None = None
    ) -> Beliefs:
        """Eq. 16. Without `owners`, each score goes to the object it overlaps most (eq. 10)."""
        table, everyone = self.overlaps(theta), np.arange(len(self.rows))
        if owners is None:
            # A proposal that touches no object goes to the one that it came closest to.
            owners = (table + 1e-9 * self.overlaps(object_set.anchors)).argmax(axis=1)
        overlap = table[everyone, owners] * (owners >= 0)
        exclusion = np.ones(len(overlap))
        if self.scene.settings.mutual_exclusion and not self.is_exact and len(object_set) > 1:
            rivals = best_overlaps_inside(theta, self.sizes, self.members)
            rivals[everyone, owners] = 0
            lead = np.maximum(rivals.max(axis=1) - overlap, 0)
            # An object that the user asked for is not argued away by one that they did not.
            exclusion = np.exp(-self.scene.settings.beta * lead * ~object_set.fixed[owners])
        true_positive = exclusion * self.mixture.true_positive(overlap) * (owners >= 0)
        return Beliefs(owners, overlap, exclusion, true_positive)

    def m_step(
        self,
        theta: np.ndarray,
        object_set: ObjectSet,
        assigned: np.ndarray,
        true_positive: np.ndarray,
    ) -> np.ndarray:
        """Eq. 20, from the better of θ and the solution of eq. 21.

        `assigned` is β and `true_positive` is E(z); both broadcast to (observations, objects).
        """
        objective = self.objective(object_set, assigned, true_positive)
        problem = self._with_terms(objective, object_set)
        if self.scene.settings.warm_start:
            relaxed = self._with_terms(self._relaxed(objective, len(object_set)), object_set)
            warm, _ = minimise(relaxed, theta, self.sizes, _ITERATIONS // 5, 10 * _TOLERANCE)
            theta = min(theta, warm, key=lambda at: minimise(problem, at, self.sizes, 0, 0.0)[1])
        return minimise(problem, theta, self.sizes, _ITERATIONS, _TOLERANCE)[0]

    def objective(
        self, object_set: ObjectSet, assigned: np.ndarray, true_positive: np.ndarray
    ) -> Objective:
        """The coefficients of eq. 20, given β and E(z)."""
        settings = self.scene.settings
        segment, column = np.divmod(np.flatnonzero(assigned), max(len(object_set), 1))
        z = np.broadcast_to(true_positive, assigned.shape)[segment, column]
        weight = self.weight[segment]
        return Objective(
            self.segments,
            False,
            segment,
            column,
            self.target[segment],
            weight * z / (2 * self.sigma[segment] ** 2),
            weight * (1 - z) * self._rate[segment],
            object_set.pools,
            self.fraction,
            self._fraction_weight,
            settings.regulariser
            * (_IF_EXACT if self.is_exact and settings.shrink_to_seed else 1)
            / self._object_areas(object_set, assigned),
            object_set.anchors if settings.shrink_to_seed else np.zeros_like(object_set.anchors),
            _OUTSIDE_SEED if settings.shrink_to_seed else 1.0,
            object_set.free,
        )

    def energies(
        self, theta: np.ndarray, object_set: ObjectSet, beliefs: Beliefs
    ) -> dict[str, float]:
        """Each term of the M-step's objective (eq. 20)."""
        objective = self.objective(
            object_set, beliefs.assignment(len(object_set)), beliefs.true_positive[:, None]
        )
        values = dict(zip(ENERGY_NAMES, energies(objective, theta)[0], strict=True))
        for term in self.scene.terms:
            values[term.name] = float(term.energy(theta, self._layout(object_set))[0])
        return values

    def _object_areas(self, object_set: ObjectSet, assigned: np.ndarray) -> np.ndarray:
        """The denominator of eq. 27, or the seed's area where few proposals leave that at 0."""
        areas = self.segments.areas[object_set.seeds]
        if not self.scene.settings.paper_regulariser:
            return areas
        covered = self.sizes @ (self.members.T @ (assigned * self.alpha[:, None]) >= _DETECTIONS)
        return np.where(covered > 0, covered, areas)

    def _relaxed(self, objective: Objective, objects: int) -> Objective:
        areas, largest = self.segments.areas[objective.segment], np.zeros(objects)
        np.maximum.at(largest, objective.column, areas)
        kept = areas >= _RELAXED_SHARE * largest[objective.column]
        return objective._replace(
            relaxed=True, pull=objective.pull * kept, push=objective.push * kept
        )

    def _layout(self, object_set: ObjectSet) -> Layout:
        categories = self.scene.evidence.categories
        names = tuple(categories[self.clusters[pool].category].name for pool in object_set.pools)
        return Layout(self.scene.partition, self.superpixels, self.sizes, names)

    def _with_terms(self, objective: Objective, object_set: ObjectSet) -> Objective | Function:
        if not self.scene.terms:
            return objective
        return partial(self._total_energy, objective, self._layout(object_set))

    def _total_energy(
        self, objective: Objective, layout: Layout, theta: np.ndarray
    ) -> tuple[float, np.ndarray]:
        values, gradient = energies(objective, theta)
        extra = [term.energy(theta, layout) for term in self.scene.terms]
        gradient += sum(slope for _, slope in extra) * (
            objective.free if objective.free.size else 1
        )
        return sum(values) + sum(value for value, _ in extra), gradient
