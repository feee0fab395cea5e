"""What stays fixed during a run: the partition, and the scores that θ has to explain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from csli.data.dataset import category_index
from csli.data.evidence import Evidence, NoiseModel
from csli.data.resample import resample
from csli.inference.apply_constraints import Pin, apply_corrections, remaining_counts
from csli.inference.class_assignment import scores_given_counts
from csli.inference.constraints import Constraints
from csli.inference.partition import Partition, identifiable_partition
from csli.inference.settings import FITTED, Settings
from csli.inference.terms import Term
from csli.utils.errors import CsliError

_NEAR_COPY = 0.8
_MAPPED = 1e-3
# A class that the user asks for keeps this many proposals for each object, however low they score.
_KEPT_PER_OBJECT = 6


@dataclass(frozen=True, eq=False)
class Observations:
    """The (proposal, class) pairs that take part, as parallel arrays."""

    proposal: np.ndarray
    category: np.ndarray
    score: np.ndarray
    alpha: np.ndarray
    target: np.ndarray
    """The overlap that a true positive is expected to have."""
    weight: np.ndarray
    members: np.ndarray
    """(observations, superpixels)."""

    def __len__(self) -> int:
        return len(self.proposal)


@dataclass(frozen=True, eq=False)
class Cluster:
    """One class's observations that overlap each other. Clusters are counted apart."""

    category: int
    rows: np.ndarray
    """Indices into the observations, best score first."""
    superpixels: np.ndarray
    fraction: np.ndarray
    """The class map's mean over each of those superpixels."""
    fraction_weight: np.ndarray


@dataclass(frozen=True, eq=False)
class Scene:
    evidence: Evidence
    constraints: Constraints
    settings: Settings
    terms: tuple[Term, ...]
    noise: NoiseModel
    """The evidence's first, with what the settings overrule."""
    scores: np.ndarray
    """The evidence's, with the constraints' changes."""
    partition: Partition
    observations: Observations
    counts: Mapping[str, int]
    """The fixed counts, less the objects that the user has confirmed."""
    pins: tuple[Pin, ...]

    @cached_property
    def noises(self) -> list[NoiseModel]:
        """Each observation's noise model, which is that of its group of scores."""
        noises, groups = _noise_groups(self.evidence, self.settings)
        return [noises[group] for group in groups[self.observations.proposal]]

    def fixed_count(self, category: int) -> int | None:
        return self.counts.get(self.evidence.categories[category].name)

    @cached_property
    def clusters(self) -> tuple[Cluster, ...]:
        seen, clusters = self.observations, []
        for category in np.unique(seen.category).tolist():
            rows = np.flatnonzero(seen.category == category)
            rows = rows[np.argsort(-seen.score[rows], kind="stable")]
            whole = self.evidence.categories[category].stuff
            groups = [np.arange(len(rows))] if whole else linked_groups(seen.members[rows])
            fractions = self.class_fractions(category)
            clusters += [self._cluster(category, rows[group], fractions) for group in groups]
        return tuple(clusters)

    def class_fractions(self, category: int) -> np.ndarray:
        class_map = self.evidence.class_map
        if class_map is None:
            return np.zeros(len(self.partition.sizes))
        return self.partition.mean(resample(class_map[1 + category], self.evidence.shape))

    def _cluster(self, category: int, rows: np.ndarray, fractions: np.ndarray) -> Cluster:
        members, sizes = self.observations.members[rows], self.partition.sizes
        superpixels = np.flatnonzero(members.any(axis=0))
        # Relative to the best proposal over it, so that large and small objects weigh the same.
        scale = (members @ sizes)[members[:, superpixels].argmax(axis=0)]
        # A class that the map leaves out, as it does small objects, gets no such term.
        strength = self.settings.class_fraction * (fractions.max() > _MAPPED)
        weights = strength * sizes[superpixels] / scale
        return Cluster(category, rows, superpixels, fractions[superpixels], weights)


def build_scene(
    evidence: Evidence, constraints: Constraints, settings: Settings, terms: tuple[Term, ...]
) -> Scene:
    """Partition the picture (definition 6), and look up α and g (section 4.2) for each score."""
    evidence, pins = apply_corrections(evidence, constraints)
    scores, counts = _constrained_scores(evidence, constraints), remaining_counts(constraints)
    fixed = {category_index(evidence.categories, name): n for name, n in counts.items()}
    scores = scores_given_counts([p.mask for p in evidence.proposals], scores, fixed, settings)
    proposal, category = np.nonzero(
        _taking_part(evidence, scores, replace(constraints, counts=counts), settings)
    )
    used, rows = np.unique(proposal, return_inverse=True)
    smallest = 0 if evidence.keep_outlines else settings.smallest_superpixel
    masks = [evidence.proposals[index].mask for index in used]
    cuts = [mask for pin in pins for mask in (pin.inside, pin.outside)]
    partition = identifiable_partition(masks + cuts, evidence.shape, smallest)
    partition = replace(partition, members=partition.members[: len(masks)])

    noises, groups = _noise_groups(evidence, settings)
    score = scores[proposal, category]
    alpha, target, weight = np.ones(len(score)), score.copy(), np.ones(len(score))
    for group, noise in enumerate(noises):
        own = groups[proposal] == group
        alpha[own] = noise.true_positive_chance(score[own])
        if settings.bias_correction:
            target[own] = noise.expected_overlap(score[own])
        # Any weights give the same answer without noise (section 7.1).
        if not noise.is_exact and own.any():
            weight[own] = _proposal_weights(partition, settings)[rows[own]]
            weight[own] *= target[own] ** 2 if settings.score_weights else 1
    observations = Observations(
        proposal, category, score, alpha, target, weight, partition.members[rows]
    )
    return Scene(
        evidence,
        constraints,
        settings,
        terms,
        noises[0],
        scores,
        partition,
        observations,
        counts,
        pins,
    )


def _noise_groups(evidence: Evidence, settings: Settings) -> tuple[list[NoiseModel], np.ndarray]:
    given = {name: value for name in FITTED if (value := getattr(settings, name)) is not None}
    noises, groups = evidence.groups()
    return [replace(noise, **given) for noise in noises], groups


def linked_groups(members: np.ndarray) -> list[np.ndarray]:
    """The rows of a membership table, grouped by chains of shared superpixels."""
    table = sparse.csr_array(members)
    count, groups = connected_components(table @ table.T, directed=False)
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))[:count]


def shared_areas(members: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The pixels that each pair of rows has in common; the diagonal holds their areas."""
    table = members.astype(np.float32)
    return (table * sizes.astype(np.float32)) @ table.T


def pair_overlaps(shared: np.ndarray) -> np.ndarray:
    areas = shared.diagonal()
    return shared / (np.add.outer(areas, areas) - shared)


def superpixel_weights(partition: Partition) -> np.ndarray:
    """Eq. 26, scaled to a mean of 1."""
    members, sizes = partition.members, partition.sizes
    shares = members * (sizes / (members @ sizes)[:, None]) ** 2
    totals = shares.sum(axis=0)
    weights = shares[:, totals > 0] @ (1 / totals[totals > 0])
    return weights / weights.mean()


def _proposal_weights(partition: Partition, settings: Settings) -> np.ndarray:
    weights = np.ones(len(partition.members))
    if settings.superpixel_weights:
        weights *= superpixel_weights(partition)
    if settings.duplicate_weights:
        for rows in linked_groups(partition.members):
            cells = partition.members[rows].any(axis=0)
            shared = shared_areas(partition.members[rows][:, cells], partition.sizes[cells])
            weights[rows] /= np.sqrt((pair_overlaps(shared) > _NEAR_COPY).sum(axis=1))
    return weights


def _constrained_scores(evidence: Evidence, constraints: Constraints) -> np.ndarray:
    for proposal in (*constraints.ignored, *(index for index, _ in constraints.scores)):
        if not 0 <= proposal < len(evidence.proposals):
            raise CsliError(f"there is no proposal {proposal}")
    scores = evidence.scores.astype(float)
    for (proposal, name), score in constraints.scores.items():
        scores[proposal, category_index(evidence.categories, name)] = score
    return scores


def _taking_part(
    evidence: Evidence, scores: np.ndarray, constraints: Constraints, settings: Settings
) -> np.ndarray:
    usable = np.array([proposal.mask.area > 0 for proposal in evidence.proposals], bool)
    usable[list(constraints.ignored)] = False
    scores = scores * usable[:, None]
    chosen = scores >= settings.least_score
    noises, groups = evidence.groups()
    is_exact = np.array([noise.is_exact for noise in noises])[groups]
    # An exact low score says as much as a high one: where the object is not.
    chosen[is_exact] = (scores[is_exact] > 0) & chosen.any(axis=0)
    for name, count in constraints.counts.items():
        column = category_index(evidence.categories, name)
        if evidence.categories[column].stuff and count > 1:
            raise CsliError(f"{name} is stuff, so its count can only be 0 or 1")
        best = np.argsort(-scores[:, column], kind="stable")[: _KEPT_PER_OBJECT * count]
        chosen[best, column] |= scores[best, column] > 0
        chosen[:, column] &= count > 0
    return chosen
