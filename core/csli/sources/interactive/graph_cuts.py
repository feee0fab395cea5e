"""An object's outline from clicks or a box with no network: from CPMC's pool, by graph cuts."""

import numpy as np
from scipy.special import expit

from csli.data.crop import Crop
from csli.data.evidence import Evidence
from csli.data.masks import Mask
from csli.sources.cpmc.cuts import CERTAIN, joined_to, network_of, parametric_cuts
from csli.sources.cpmc.pool import affinities, cut_costs
from csli.sources.cpmc.proposer import Cpmc, pool_of
from csli.sources.cpmc.ranking import boxes_of
from csli.sources.cpmc.seeds import Seeds
from csli.sources.interactive.sam import Choices, Prompt, box_overlaps, choices_of

_STARTS = 5
_MISTAKE = 0.02
"""A segment's odds fall by this for each click that it gets wrong."""
_BOX_POWER = 10
_STIFFNESS = 0.03
_REPAIR_SHARE = 0.15


class Cutter:
    """The pool of segments, prepared for one part of a picture."""

    def __init__(self, cpmc: Cpmc, crop: Crop) -> None:
        self.crop, self._affinity = crop, cpmc.affinity
        self._pool = pool = pool_of(cpmc.contours(crop.small), cpmc.affinity)
        self._overlaps, self._labels = pool.overlaps(), pool.contours.labels
        self._nodes, self._boxes = pool.contours.nodes, boxes_of(pool)
        self._table = pool.members.astype(np.float32)
        self._worth = cpmc.worth(pool, self._overlaps) + 1e-6
        graph = self._nodes.graph
        self._network = network_of(graph.edges, cut_costs(pool.contours), len(graph))

    def outline(self, prompt: Prompt, evidence: Evidence | None = None) -> Choices | None:
        """The masks are at the close-up's size."""
        shape = np.array(self._labels.shape)
        points = self.crop.fractions(prompt.points)[:, ::-1] * shape
        corners, clicked = np.split(points, [2 if prompt.box else 0])
        nodes = self._labels[*np.clip(clicked.astype(int), 0, shape - 1).T]
        signs = np.array([1.0 if include else -1.0 for _, include in prompt.clicks])
        wrong = self._pool.members[:, nodes] != (signs > 0)
        odds = self._worth * _MISTAKE ** wrong.sum(axis=1)
        held = np.zeros(len(self._nodes.graph))
        if prompt.box:
            box, places = corners / shape.max(), self._nodes.moments[:, 3:5]
            odds *= (box_overlaps(self._boxes, box.ravel()) + 1e-3) ** _BOX_POWER
            held[((places < box[0]) | (places > box[1])).any(axis=1)] = -1
        held[nodes] = signs
        odds = (odds / odds.max()).astype(np.float32)

        masks, merit, expected = [], [], self._overlaps @ odds
        for _ in range(_STARTS):
            start = int(expected.argmax())
            merit.append(expected[start])
            expected[self._overlaps[start] > 0.6] = 0
            inside = self._cut(start, odds, held, nodes[wrong[start]], signs[wrong[start]])
            masks.append(Mask.from_array(inside[self._labels]).resized(self.crop.shape))
        return choices_of(masks, np.array(merit) * [mask.area > 0 for mask in masks])

    def _cut(
        self, start: int, odds: np.ndarray, held: np.ndarray, missed: np.ndarray, signs: np.ndarray
    ) -> np.ndarray:
        """The likely segments near one of them vote, and each click that it missed mends it."""
        weights, areas = odds * self._overlaps[start] ** 4, self._nodes.graph.areas
        votes = weights @ self._table / (weights.sum() + 1e-30) - 0.45
        share = self._table[start] @ self._nodes.shares
        if len(missed):
            seeds = Seeds(missed, np.full(len(missed), _REPAIR_SHARE * share, np.float32))
            votes += 1.2 * signs @ expit(affinities(self._pool.contours, seeds, self._affinity))
        sizes = areas / (_STIFFNESS * np.sqrt(share * areas.sum()))
        inside = parametric_cuts(self._network, votes * sizes + CERTAIN * held, sizes, np.zeros(1))
        anchors = np.flatnonzero((held > 0) | self._pool.members[start])
        return joined_to(self._network, inside, anchors)[0]
