"""Scoring a class's proposals again, given how many objects there are.

The regressor does not know the count. It prefers one mask around two touching objects, and
scores each of them as a mere part.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csli.data.masks import Mask, overlaps
from csli.data.resample import resample

_GRID = (64, 64)
_STARTS, _ROUNDS = 6, 2
# What each adds to a choice of masks, against 1 for the mask_quality of a mask's outline.
_SCORE, _INSIDE, _COVER, _CLASH = 1.5, 0.3, 0.4, 3.0
# What it costs a mask to be e times smaller, or larger, than an equal share of the class.
_SMALL, _LARGE = 0.35, 0.6
# As shares of the smaller mask: what two objects may share freely, and at most.
_GRAZING, _MOST_SHARED = 0.1, 0.5
_TRUST, _LEAST_SCORE = 0.7, 0.25
_TWINS = 0.7


@dataclass(frozen=True, eq=False)
class Offers:
    """Masks that may be objects of one class."""

    masks: Sequence[Mask]
    scores: np.ndarray
    mask_quality: np.ndarray
    """From 0 to 1: how surely each mask is the outline of something, whatever that is."""
    chance: np.ndarray
    """The class's plane of the class map."""

    def only(self, rows: list[int]) -> "Offers":
        masks = [self.masks[row] for row in rows]
        return Offers(masks, self.scores[rows], self.mask_quality[rows], self.chance)


def scores_given_count(
    masks: Sequence[Mask], offers: Offers, count: int, settled: Sequence[Mask]
) -> np.ndarray:
    """Only masks like the offers that best make `count` objects, beside the settled, score."""
    choice = _Choice(offers, count, settled)
    chosen = choice.best()
    levels = np.maximum(offers.scores, _TRUST * offers.mask_quality * choice.inside)[chosen]
    table = overlaps(masks, [offers.masks[index] for index in chosen])
    return (table * (table >= _TWINS) * levels.clip(_LEAST_SCORE, 1)).max(axis=1, initial=0)


def _cells(masks: Sequence[Mask]) -> np.ndarray:
    rows = [mask.resized(_GRID).to_array() for mask in masks]
    return np.array(rows, np.float32).reshape(len(masks), _GRID[0] * _GRID[1])


class _Choice:
    """Good masks that hardly overlap, are of about equal size, and cover the class."""

    def __init__(self, offers: Offers, count: int, settled: Sequence[Mask]) -> None:
        self._count, self._cells = count, _cells(offers.masks)
        free = 1 - _cells(settled).max(axis=0, initial=0)
        chance = resample(offers.chance, _GRID).ravel() * free
        areas, mass = self._cells.sum(axis=1) + 1e-3, chance.sum() + 1e-3
        self.inside = self._cells @ chance / areas
        self._merit = offers.mask_quality + _SCORE * offers.scores + _INSIDE * self.inside
        growth = np.log(areas * count / mass)
        self._merit -= np.maximum(-_SMALL * growth, _LARGE * growth)
        self._merit[self._cells @ free <= _MOST_SHARED * areas] = -np.inf
        shared = self._cells @ self._cells.T / np.minimum.outer(areas, areas)
        self._clash = np.where(shared > _MOST_SHARED, np.inf, _CLASH * (shared - _GRAZING).clip(0))
        self._worth = (2 * chance - 1) * _COVER * count / mass

    def best(self) -> list[int]:
        firsts = np.argsort(-self._gains([], _COVER))[:_STARTS]
        options = [self._from(first) for first in firsts if np.isfinite(self._merit[first])]
        return max(options, key=lambda chosen: (len(chosen), self._total(chosen)), default=[])

    def _from(self, first: int) -> list[int]:
        chosen = [first]
        # No mask gets credit for more than its share, or the first would take it all.
        while len(chosen) < self._count and np.isfinite(gains := self._gains(chosen, _COVER)).any():
            chosen.append(int(gains.argmax()))
        for _ in range(_ROUNDS * len(chosen)):
            chosen = [*chosen[1:], int(self._gains(chosen[1:]).argmax())]
        return chosen

    def _gains(self, chosen: list[int], most_cover: float = np.inf) -> np.ndarray:
        cover = self._cells @ (self._worth * (1 - self._cells[chosen].max(axis=0, initial=0)))
        return self._merit - self._clash[chosen].sum(axis=0) + np.minimum(cover, most_cover)

    def _total(self, chosen: list[int]) -> float:
        return sum(self._gains(chosen[:place])[index] for place, index in enumerate(chosen))
