"""Section 6: the disjoint segments that overlap the objects of θ best."""

from typing import NamedTuple

import numpy as np
from numba import njit

# Once it has looked at this many entries of θ, the search settles for the best labelling so far.
_WORK_LIMIT = 5_000_000


class _Ranking(NamedTuple):
    """Each object's superpixels by falling θ, which is also the order of θ / (1 − θ)."""

    theta: np.ndarray
    """(objects, superpixels), as are `order` and `rank`."""
    order: np.ndarray
    rank: np.ndarray
    sizes: np.ndarray
    totals: np.ndarray


def _rank(theta: np.ndarray, sizes: np.ndarray) -> _Ranking:
    rows = np.ascontiguousarray(theta.T)
    order = np.argsort(-rows, axis=1, kind="stable")
    return _Ranking(rows, order, np.argsort(order, axis=1), sizes, rows @ sizes)


def best_overlaps_inside(theta: np.ndarray, sizes: np.ndarray, members: np.ndarray) -> np.ndarray:
    """V(F_k, B_ik) of eq. 14, as (segments, objects): the best overlap within each segment."""
    return _best_inside(_rank(theta, sizes), np.ascontiguousarray(members))


def label(
    theta: np.ndarray, sizes: np.ndarray, required: np.ndarray, search: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Each superpixel's object, or −1, that maximises eq. 29; and each object's overlap.

    Objects marked in `required` get a superpixel if they possibly can. Without `search`, an
    object may only take superpixels in which its θ is the largest.
    """
    ranking = _rank(theta, sizes)
    if search:
        allowed = _branch_and_bound(ranking, required.astype(float))
    else:
        allowed = theta.argmax(axis=1) == np.arange(theta.shape[1])[:, None]
    owners, overlaps = np.full(len(sizes), -1), np.zeros(theta.shape[1])
    for column, permitted in enumerate(allowed):
        overlaps[column], reach = _best_prefix(ranking, column, permitted)
        owners[permitted & (ranking.rank[column] < reach)] = column
    return owners, overlaps


@njit(cache=True, nogil=True, inline="always")
def _best_prefix(ranking: _Ranking, column: int, allowed: np.ndarray) -> tuple[float, int]:
    """Eq. 28 for the best segment of allowed superpixels, and how far down the order it reaches."""
    shared, union, reach = 0.0, ranking.totals[column], 0
    while reach < len(allowed):
        cell = ranking.order[column, reach]
        share = ranking.theta[column, cell]
        if share * union <= (1 - share) * shared:
            break
        if allowed[cell]:
            shared += share * ranking.sizes[cell]
            union += (1 - share) * ranking.sizes[cell]
        reach += 1
    return (shared / union if shared > 0 else 0.0), reach


@njit(cache=True, nogil=True)
def _best_inside(ranking: _Ranking, members: np.ndarray) -> np.ndarray:
    best = np.empty((len(members), len(ranking.theta)))
    for row in range(len(members)):
        for column in range(len(ranking.theta)):
            best[row, column] = _best_prefix(ranking, column, members[row])[0]
    return best


@njit(cache=True, nogil=True)
def _permit(
    ranking: _Ranking,
    bonus: np.ndarray,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    column: int,
    cell: int,
    permitted: bool,
) -> float:
    """Allow or forbid an object a superpixel; return the new bound on eq. 29 (eq. 32)."""
    allowed, values, reaches = state
    allowed[column, cell] = permitted
    overlap, reaches[column] = _best_prefix(ranking, column, allowed[column])
    values[column] = overlap + (bonus[column] if overlap > 0 else 0.0)
    return values.sum()


@njit(cache=True, nogil=True)
def _largest_conflict(
    ranking: _Ranking, allowed: np.ndarray, reaches: np.ndarray
) -> tuple[int, int, int]:
    """The largest superpixel in two best segments and those two objects, or −1."""
    conflict, largest = (-1, -1, -1), 0.0
    for cell in range(len(ranking.sizes)):
        first = -1
        for column in range(len(reaches)):
            if allowed[column, cell] and ranking.rank[column, cell] < reaches[column]:
                if first >= 0 and ranking.sizes[cell] > largest:
                    conflict, largest = (cell, first, column), ranking.sizes[cell]
                first = column
    return conflict


@njit(cache=True, nogil=True)
def _branch_and_bound(ranking: _Ranking, bonus: np.ndarray) -> np.ndarray:
    """Which superpixels each object may take so that their best segments are disjoint."""
    objects, cells = ranking.theta.shape
    allowed, reaches = np.ones((objects, cells), np.bool_), np.zeros(objects, np.int64)
    state = (allowed, np.zeros(objects), reaches)
    bound = 0.0
    for column in range(objects):
        bound = _permit(ranking, bonus, state, column, 0, True)
    best, best_value, work = allowed.copy(), -1.0, 0
    # Each move holds a superpixel, the object that lost it, and the rival still to try or −1.
    moves, depth = np.empty((objects * cells, 3), np.int64), 0
    while best_value < 0 or work < _WORK_LIMIT:
        work += objects * cells
        if bound > best_value + 1e-12:
            cell, loser, rival = _largest_conflict(ranking, allowed, reaches)
            if cell < 0:
                best, best_value = allowed.copy(), bound
                continue
            # Eq. 30: first take the superpixel from the object that misses it less.
            otherwise = _permit(ranking, bonus, state, rival, cell, False)
            _permit(ranking, bonus, state, rival, cell, True)
            if otherwise > _permit(ranking, bonus, state, loser, cell, False):
                _permit(ranking, bonus, state, loser, cell, True)
                loser, rival = rival, loser
        else:
            rival = -1
            while depth and rival < 0:
                depth -= 1
                cell, rival = moves[depth, 0], moves[depth, 2]
                _permit(ranking, bonus, state, moves[depth, 1], cell, True)
            if rival < 0:
                break
            loser, rival = rival, -1
        moves[depth, 0], moves[depth, 1], moves[depth, 2] = cell, loser, rival
        depth += 1
        bound = _permit(ranking, bonus, state, loser, cell, False)
    return best
