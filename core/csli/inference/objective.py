"""The M-step's objective (eq. 20), its convex relaxation (eq. 21), and the overlaps of eq. 11.

Both are negative log-likelihoods: the paper's expressions divided by 2σ². A block's θ is
(superpixels, objects).
"""

from typing import NamedTuple

import numpy as np
from numba import njit

ENERGY_NAMES = ("overlap", "false positives", "class fraction", "regulariser")


class Segments(NamedTuple):
    """Proposals as lists of superpixels: number i has `cells[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    cells: np.ndarray
    areas: np.ndarray
    sizes: np.ndarray
    """Of the superpixels."""


class Objective(NamedTuple):
    segments: Segments
    relaxed: bool
    # One entry for each (segment, object) pair that counts.
    segment: np.ndarray
    column: np.ndarray
    target: np.ndarray
    pull: np.ndarray
    """w·E(z) / 2σ²."""
    push: np.ndarray
    """w·(1 − E(z))·λ."""
    # The class fraction term: the objects of a pool add up to its (superpixels, pools) fractions.
    pool: np.ndarray
    fraction: np.ndarray
    fraction_weight: np.ndarray
    # The regulariser: each object's λ₂, the θ that it is pulled to, and a factor where that is 0.
    shrinkage: np.ndarray
    anchor: np.ndarray
    outside: float
    # Where θ may move. Elsewhere a scribble holds it, and the gradient is 0.
    free: np.ndarray


def segments_of(members: np.ndarray, sizes: np.ndarray) -> Segments:
    starts = np.concatenate([[0], np.cumsum(members.sum(axis=1))])
    return Segments(starts, np.nonzero(members)[1].astype(np.uint32), members @ sizes, sizes)


@njit(cache=True, nogil=True)
def _object_areas(sizes: np.ndarray, theta: np.ndarray) -> np.ndarray:
    areas = np.zeros(theta.shape[1])
    for cell in range(theta.shape[0]):
        for column in range(theta.shape[1]):
            areas[column] += sizes[cell] * theta[cell, column]
    return areas


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _shared_area(segments: Segments, segment: int, theta: np.ndarray, column: int) -> float:
    shared = 0.0
    for entry in range(segments.starts[segment], segments.starts[segment + 1]):
        cell = segments.cells[entry]
        shared += segments.sizes[cell] * theta[cell, column]
    return shared


@njit(cache=True, nogil=True, fastmath=True)
def overlap_table(segments: Segments, theta: np.ndarray) -> np.ndarray:
    """Eq. 11 for every segment and object."""
    totals = _object_areas(segments.sizes, theta)
    table = np.empty((len(segments.areas), theta.shape[1]))
    for segment in range(len(segments.areas)):
        for column in range(theta.shape[1]):
            shared = _shared_area(segments, segment, theta, column)
            table[segment, column] = shared / (segments.areas[segment] + totals[column] - shared)
    return table


@njit(cache=True, nogil=True, fastmath=True)
def energies(
    objective: Objective, theta: np.ndarray
) -> tuple[tuple[float, float, float, float], np.ndarray]:
    """The value of each term in `ENERGY_NAMES`, and the gradient of their sum."""
    gradient = np.zeros(theta.shape)
    overlap, false_positives = _overlap_term(objective, theta, gradient)
    fraction = _fraction_term(objective, theta, gradient)
    regulariser = _regulariser(objective, theta, gradient)
    if objective.free.size:
        gradient *= objective.free
    return (overlap, false_positives, fraction, regulariser), gradient


@njit(cache=True, nogil=True, fastmath=True)
def _overlap_term(
    objective: Objective, theta: np.ndarray, gradient: np.ndarray
) -> tuple[float, float]:
    segments = objective.segments
    totals = _object_areas(segments.sizes, theta)
    by_total = np.zeros(theta.shape[1])
    pulled = pushed = 0.0
    for pair in range(len(objective.segment)):
        segment, column = objective.segment[pair], objective.column[pair]
        target, pull, push = objective.target[pair], objective.pull[pair], objective.push[pair]
        area, shared = segments.areas[segment], _shared_area(segments, segment, theta, column)
        union = area + totals[column] - shared
        # The relaxation divides by the segment's constant area in place of the union.
        divisor = area if objective.relaxed else union
        residual = (shared - target * union) / divisor
        pulled += pull * residual**2
        pushed += push * shared / divisor
        if objective.relaxed:
            by_shared = (2 * pull * residual * (1 + target) + push) / area
            by_total[column] -= 2 * pull * residual * target / area
        else:
            slope = (2 * pull * residual + push) / union**2
            by_shared = slope * (union + shared)
            by_total[column] -= slope * shared
        for entry in range(segments.starts[segment], segments.starts[segment + 1]):
            gradient[segments.cells[entry], column] += by_shared
    for cell in range(theta.shape[0]):
        for column in range(theta.shape[1]):
            gradient[cell, column] = segments.sizes[cell] * (
                gradient[cell, column] + by_total[column]
            )
    return pulled, pushed


@njit(cache=True, nogil=True, fastmath=True)
def _fraction_term(objective: Objective, theta: np.ndarray, gradient: np.ndarray) -> float:
    excess = np.empty(objective.fraction.shape[1])
    energy = 0.0
    for cell in range(theta.shape[0]):
        for pool in range(len(excess)):
            excess[pool] = -objective.fraction[cell, pool]
        for column in range(theta.shape[1]):
            excess[objective.pool[column]] += theta[cell, column]
        for pool in range(len(excess)):
            energy += objective.fraction_weight[cell, pool] * excess[pool] ** 2
        for column in range(theta.shape[1]):
            pool = objective.pool[column]
            gradient[cell, column] += 2 * objective.fraction_weight[cell, pool] * excess[pool]
    return energy


@njit(cache=True, nogil=True, fastmath=True)
def _regulariser(objective: Objective, theta: np.ndarray, gradient: np.ndarray) -> float:
    energy = 0.0
    for cell in range(theta.shape[0]):
        for column in range(theta.shape[1]):
            weight = objective.shrinkage[column] * objective.segments.sizes[cell]
            weight *= 1.0 if objective.anchor[cell, column] else objective.outside
            offset = theta[cell, column] - objective.anchor[cell, column]
            energy += weight * offset**2
            gradient[cell, column] += 2 * weight * offset
    return energy
