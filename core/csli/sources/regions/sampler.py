"""Seeded MCMC on the CRF, cooled until it stands still.

Relabelling one superpixel at a time cannot move a whole region when neighbours bind tightly. So
each sweep first ties neighbours of one label together at random, as Swendsen and Wang do, and then
draws a label for each cluster given the rest. With any strength of ties that is an exact step
(Higdon's partial decoupling), and with none it is Gibbs sampling.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from csli.sources.regions.crf import Crf
from csli.sources.regions.settings import Weights

STEPS = 12
_HOTTEST, _COLDEST = 1.5, 0.1
# The share of an edge's cost that its tie takes over, in each sweep of a step.
_TIES = np.array([0.0, 1.0, 0.15, 0.0, 0.4, 1.0])
# A label this many temperatures worse than the best is never drawn.
_HOPELESS = 12.0
# A graph with fewer nodes than this can afford to repeat each step.
_LEAST_DRAWS = 100


@dataclass(frozen=True, eq=False)
class Sweep:
    """The sampler's state after one step."""

    labels: np.ndarray
    energy: float
    temperature: float
    """0 at the start, where each superpixel has its likeliest label, and at the end."""


def sample(crf: Crf, weights: Weights, seed: int = 0) -> Iterator[Sweep]:
    """The last state is the best that was met, improved until no move helps."""
    random = np.random.default_rng(seed)
    labels = crf.unary.argmin(axis=1)
    best = Sweep(labels, crf.energy(labels, weights), 0.0)
    yield best
    if not len(crf.graph.edges) or not (weights.high or weights.low):
        return

    def moved(labels: np.ndarray, temperature: float) -> Sweep:
        labels = step(crf, weights, labels, temperature, random)
        return Sweep(labels, crf.energy(labels, weights), temperature)

    state = best
    for temperature in np.geomspace(_HOTTEST, _COLDEST, STEPS).tolist():
        for _ in range(max(_LEAST_DRAWS // len(labels), 1)):
            state = moved(state.labels, temperature)
            best = min(best, state, key=lambda sweep: sweep.energy)
        yield state
    while (state := moved(best.labels, 0.0)).energy < best.energy - 1e-9:
        best = state
    yield Sweep(best.labels, best.energy, 0.0)


def step(
    crf: Crf, weights: Weights, labels: np.ndarray, temperature: float, random: np.random.Generator
) -> np.ndarray:
    """A few sweeps that leave exp(−energy / temperature) as it is; at 0 they only descend."""
    meeting = weights.high * crf.meeting
    binding = weights.low * crf.binding
    least = meeting[~np.eye(len(meeting), dtype=bool)].min(initial=np.inf)
    labels = labels.astype(np.int64)
    for share in _TIES if temperature else (0.0, 1.0):
        first, second = labels[crf.graph.edges].T
        if temperature:
            ties = share * (binding + least)
            tied = random.standard_exponential(len(ties)) * temperature < ties
        else:
            ties, tied = np.zeros(len(binding)), np.full(len(binding), bool(share))
        _sweep(
            labels,
            crf.graph.edges[tied & (first == second)],
            crf.graph.edges,
            crf.unary,
            meeting,
            binding - ties,
            temperature,
            random.random(len(labels)),
        )
    return labels


@njit(cache=True, nogil=True)
def _roots(count: int, ties: np.ndarray) -> np.ndarray:
    """The lowest node of each node's cluster."""
    roots = np.arange(count)
    for edge in range(len(ties)):
        one, other = ties[edge, 0], ties[edge, 1]
        while roots[one] != one:
            roots[one] = roots[roots[one]]
            one = roots[one]
        while roots[other] != other:
            other = roots[other]
        roots[max(one, other)] = min(one, other)
    for node in range(count):
        roots[node] = roots[roots[node]]
    return roots


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    labels: np.ndarray,
    ties: np.ndarray,
    edges: np.ndarray,
    unary: np.ndarray,
    meeting: np.ndarray,
    binding: np.ndarray,
    temperature: float,
    chances: np.ndarray,
) -> None:
    """Draw each cluster's label in turn, in place."""
    count, classes = unary.shape
    roots = _roots(count, ties)
    costs = unary.copy()
    for node in range(count):
        if roots[node] != node:
            for label in range(classes):
                costs[roots[node], label] += unary[node, label]
    # Each cluster's ends of edges, as a linked list. End 2e + 1 is the second of edge e.
    latest, earlier = np.full(count, -1), np.empty(2 * len(edges), np.int64)
    for end in range(2 * len(edges)):
        own = roots[edges[end // 2, end % 2]]
        if own != roots[edges[end // 2, 1 - end % 2]]:
            earlier[end], latest[own] = latest[own], end
    for node in range(count):
        if roots[node] != node:
            labels[node] = labels[roots[node]]
            continue
        cost, end = costs[node], latest[node]
        while end >= 0:
            beside = labels[roots[edges[end // 2, 1 - end % 2]]]
            for label in range(classes):
                cost[label] += meeting[beside, label]
            cost[beside] -= binding[end // 2]
            end = earlier[end]
        labels[node] = _draw(cost, temperature, chances[node])


@njit(cache=True, nogil=True, fastmath=True)
def _draw(cost: np.ndarray, temperature: float, chance: float) -> int:
    """Overwrites `cost`."""
    best = 0
    for label in range(len(cost)):
        if cost[label] < cost[best]:
            best = label
    if not temperature:
        return best
    least, total = cost[best], 0.0
    for label in range(len(cost)):
        if cost[label] - least < _HOPELESS * temperature:
            total += np.exp((least - cost[label]) / temperature)
        cost[label] = total
    for label in range(len(cost)):
        if cost[label] > chance * total:
            return label
    return best
