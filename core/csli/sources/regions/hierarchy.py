"""Merging superpixels across their weakest boundaries, into regions at every level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from csli.sources.regions.boundaries import describe_boundaries
from csli.sources.regions.cues import Cues
from csli.sources.regions.graph import Graph

Strength = Callable[[np.ndarray], np.ndarray]
"""From the descriptions of boundaries, the chance that a person would draw each."""

# Boundaries are rated afresh after the weakest few have gone: many while they are faint.
_FAINT, _SHARE_OF_FAINT, _SHARE = 0.12, 0.6, 0.12


@dataclass(frozen=True, eq=False)
class Round:
    parts: np.ndarray
    """Each superpixel's part, before this round's merges."""
    graph: Graph
    features: np.ndarray
    strengths: np.ndarray
    merges: np.ndarray
    """The edges that go."""


def merge_rounds(cues: Cues, strength: Strength) -> Iterator[Round]:
    parts = np.arange(len(cues.graph))
    while len(cues.graph.edges):
        features = describe_boundaries(cues)
        strengths = strength(features)
        merges = _weakest(cues.graph, strengths)
        yield Round(parts, cues.graph, features, strengths, merges)
        larger = cues.graph.parts(merges)
        parts, cues = larger[parts], cues.merged(larger)


def _weakest(graph: Graph, strengths: np.ndarray) -> np.ndarray:
    """Weak edges, each the weakest of its smaller side. No part both joins and is joined."""
    order = np.argsort(strengths, kind="stable")
    count = max(_SHARE_OF_FAINT * np.count_nonzero(strengths < _FAINT), _SHARE * len(order), 1)
    candidates, areas = order[: int(count)], graph.areas.tolist()
    joining, joined, chosen = set(), set(), []
    for edge, (one, other) in zip(candidates, graph.edges[candidates].tolist(), strict=True):
        small, large = (one, other) if areas[one] <= areas[other] else (other, one)
        if small not in joining and small not in joined and large not in joining:
            joining.add(small)
            joined.add(large)
            chosen.append(edge)
    return np.array(chosen)


def boundary_levels(cues: Cues, strength: Strength) -> np.ndarray:
    """For each edge between superpixels, the level from which its two sides are one region."""
    ends = cues.graph.edges
    levels, reached = np.zeros(len(ends)), np.zeros(len(cues.graph))
    for step in merge_rounds(cues, strength):
        larger = step.graph.parts(step.merges)
        earlier, reached = reached, np.zeros(larger.max() + 1)
        # A merge rests on those before it, so its level is at least theirs.
        np.maximum.at(reached, larger, earlier)
        owners = larger[step.graph.edges[step.merges, 0]]
        np.maximum.at(reached, owners, step.strengths[step.merges])
        before = step.parts[ends]
        after = larger[before]
        closed = (before[:, 0] != before[:, 1]) & (after[:, 0] == after[:, 1])
        levels[closed] = reached[after[closed, 0]]
    return levels
