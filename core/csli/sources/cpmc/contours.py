"""Learned contours. Superpixels merge in stages, and each stage judges its larger parts afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numba import njit

from csli.learning.mlp import Perceptron
from csli.sources.cpmc.superpixels import Parts, find_atoms
from csli.sources.regions.graph import Graph, averager

STAGES = (1200, 500, 200, 70, 25, 8)
"""The parts that each stage leaves. Those of the first are the nodes of the cuts."""


@dataclass(frozen=True, eq=False)
class Contours:
    labels: np.ndarray
    """(height, width): each pixel's node."""
    stages: tuple[Parts, ...]
    """The first holds the nodes."""
    owners: np.ndarray
    """(stages, nodes): the part that each node is in."""

    @property
    def nodes(self) -> Parts:
        return self.stages[0]

    @cached_property
    def figure(self) -> np.ndarray:
        """(nodes, stages): each stage's chance that a node is on an object."""
        return np.column_stack(
            [s.figure[own, -1] for s, own in zip(self.stages, self.owners, strict=True)]
        )

    @cached_property
    def strengths(self) -> np.ndarray:
        """(edges, stages): each stage's chance of an outline; 0 once the two sides have merged."""
        graph = self.nodes.graph
        return np.column_stack(
            [
                np.append(stage.contour[:, -1], np.float32(0))[graph.merged(own)[1]]
                for stage, own in zip(self.stages, self.owners, strict=True)
            ]
        )

    @cached_property
    def strength(self) -> np.ndarray:
        """(edges,), from 0 to 1."""
        return 0.4 * self.strengths[:, 0] + 0.6 * self.strengths[:, 1:].mean(axis=1)


def find_contours(
    picture: np.ndarray, figure: Sequence[Perceptron], contour: Sequence[Perceptron]
) -> Contours:
    """There is one network of each kind for the superpixels, and one after each stage."""
    labels, parts = find_atoms(picture)
    parts = with_contour(with_figure(parts, figure[0]), contour[0])
    stages, merges = [], []
    for count, *networks in zip(STAGES, figure[1:], contour[1:], strict=True):
        merges.append(merge_weakest(parts, count))
        parts = with_contour(with_figure(parts.merged(merges[-1]), networks[0]), networks[1])
        stages.append(parts)
    return contours_of(labels, stages, merges)


def contours_of(
    labels: np.ndarray, stages: Sequence[Parts], merges: Sequence[np.ndarray]
) -> Contours:
    owners = [np.arange(len(stages[0].graph))]
    for merge in merges[1:]:
        owners.append(merge[owners[-1]])
    return Contours(merges[0].astype(np.int16)[labels], tuple(stages), np.stack(owners))


def with_figure(parts: Parts, network: Perceptron) -> Parts:
    chance = network.predict(describe_parts(parts))[:, 1:]
    return replace(parts, figure=np.hstack([parts.figure, chance]))


def with_contour(parts: Parts, network: Perceptron) -> Parts:
    chance = network.predict(describe_boundaries(parts))[:, 1:]
    return replace(parts, contour=np.hstack([parts.contour, chance]))


def describe_parts(parts: Parts) -> np.ndarray:
    """Each part's looks, and how it stands out from its neighbours, the picture and its frame."""
    graph, shares, roots = parts.graph, parts.shares, np.sqrt(parts.histograms)
    means, middle = parts.moments[:, :5], shares @ parts.moments[:, 3:5]
    offsets = (means[:, 3:] - middle) / (middle + 1e-3)
    centrality = shares * np.exp(-3 * np.square(offsets).sum(axis=1)) + 1e-12
    crowds = np.vstack([shares, centrality / centrality.sum(), parts.frame.T]) @ parts.histograms
    colour, texture = parts.roots
    crowd_colour, crowd_texture = np.split(np.sqrt(crowds), [colour.shape[1]], axis=1)
    outline = around(graph, np.hstack([parts.gradients[:, ::2], parts.contour[:, -1:]]))
    beside = around(graph, np.hstack([means[:, :3], parts.figure[:, -1:]])[graph.edges[:, ::-1]])
    columns = [
        means[:, :3],
        _deviations(parts),
        offsets[:, 0],
        np.abs(offsets[:, 1]),
        np.log(shares),
        np.log1p(graph.perimeters / np.sqrt(graph.areas)),
        np.sqrt(parts.frame),
        colour @ crowd_colour.T,
        texture @ crowd_texture.T,
        roots[:, colour.shape[1] :],
        outline,
        beside,
        parts.figure,
    ]
    return np.column_stack(columns).astype(np.float32)


def describe_boundaries(parts: Parts) -> np.ndarray:
    """Each boundary's gradients, and how its two sides differ."""
    graph, (first, second) = parts.graph, parts.graph.edges.T
    sides = np.column_stack(
        [
            np.log(parts.shares),
            parts.figure[:, -1],
            np.sqrt(parts.frame.sum(axis=1)),
            _deviations(parts)[:, 0],
            parts.moments[:, 0],
            np.log1p(graph.perimeters),
            around(graph, np.hstack([parts.gradients[:, :1], parts.contour[:, -1:]])),
        ]
    )
    columns = [
        parts.gradients,
        parts.contour,
        np.log(graph.lengths),
        np.sqrt(np.abs(parts.moments[first, :5] - parts.moments[second, :5])),
        *(np.linalg.norm(roots[first] - roots[second], axis=1) for roots in parts.roots),
        np.minimum(sides[first], sides[second]),
        np.maximum(sides[first], sides[second]),
    ]
    return np.column_stack(columns).astype(np.float32)


def _deviations(parts: Parts) -> np.ndarray:
    return np.maximum(parts.moments[:, 5:] - parts.moments[:, :5] ** 2, 0) ** 0.25


def around(graph: Graph, values: np.ndarray) -> np.ndarray:
    """The mean over each part's outline, of values for each edge or for each end of each."""
    width = values.shape[-1]
    if not len(values):
        return np.zeros((len(graph), width), np.float32)
    ends = np.broadcast_to(values.reshape(len(values), -1, width), (len(values), 2, width))
    return averager(graph.edges.ravel(), graph.lengths.repeat(2)) @ ends.reshape(-1, width)


def merge_weakest(parts: Parts, count: int) -> np.ndarray:
    """Each part's number once merging across the weakest boundaries has left `count`."""
    graph = parts.graph
    return graph.parts(merge_order(graph, parts.contour[:, -1], len(graph) - count))


def merge_order(graph: Graph, strength: np.ndarray, merges: int) -> np.ndarray:
    """The edges that average linkage dissolves, in order."""
    first, second = (np.array(ends, np.int32) for ends in graph.edges.T)
    lengths = graph.lengths.astype(np.float32)
    return _dissolve(
        first, second, strength.astype(np.float32), lengths, len(graph), max(merges, 0)
    )


@njit(cache=True, nogil=True)
def _dissolve(
    first: np.ndarray,
    second: np.ndarray,
    strength: np.ndarray,
    lengths: np.ndarray,
    parts: int,
    merges: int,
) -> np.ndarray:
    order, edge_to = np.empty(merges, np.int64), np.full(parts, -1)
    near = np.empty(len(first), np.int64)
    for merge in range(merges):
        weakest = order[merge] = strength.argmin()
        kept, gone, found = first[weakest], second[weakest], 0
        first[weakest], second[weakest], strength[weakest] = -1, -1, np.inf
        for edge in range(len(first)):
            one, other = first[edge], second[edge]
            if (one == kept) | (one == gone) | (other == kept) | (other == gone):
                near[found] = edge
                found += 1
        for edge in near[:found]:
            other = second[edge] if first[edge] == kept or first[edge] == gone else first[edge]
            twin = edge_to[other]
            if twin < 0:
                edge_to[other], first[edge], second[edge] = edge, kept, other
            else:
                lengths[twin] += lengths[edge]
                strength[twin] += (strength[edge] - strength[twin]) * lengths[edge] / lengths[twin]
                first[edge], second[edge], strength[edge] = -1, -1, np.inf
        for edge in near[:found]:
            edge_to[second[edge]] = -1
    return order
