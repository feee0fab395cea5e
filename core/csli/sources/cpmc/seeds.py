"""Foreground seeds on grids, and what tells whether a node is on the same object as a seed."""

from typing import NamedTuple

import numpy as np

from csli.sources.cpmc.contours import Contours, around
from csli.sources.cpmc.cuts import distances

# For each grid: the cells along a side, the most seeds, and the share of the picture that their
# objects are expected to have.
_GRIDS = (
    (24, 120, 0.001),
    (16, 100, 0.004),
    (10, 60, 0.015),
    (6, 30, 0.06),
    (4, 16, 0.2),
    (2, 4, 0.5),
)


class Seeds(NamedTuple):
    nodes: np.ndarray
    shares: np.ndarray
    """The share of the picture that each one's object is expected to have."""


def grid_seeds(contours: Contours) -> Seeds:
    """In each cell of each grid, the node that looks most like the inside of an object."""
    places, labels = contours.nodes.moments[:, 3:5], contours.labels
    fractions = places * max(labels.shape) / labels.shape
    nodes, shares = [], []
    for level, (side, most, share) in enumerate(_GRIDS):
        stage, (cells, within) = min(level, 4), np.divmod(fractions * side, 1)
        parts = contours.stages[stage]
        merit = np.sqrt(contours.figure[:, stage : stage + 2].mean(axis=1) + 0.02)
        merit *= around(parts.graph, parts.contour[:, -1:])[contours.owners[stage], 0] + 0.01
        merit *= (1 - np.square(within - 0.5).sum(axis=1)) * contours.nodes.shares**0.1
        order = np.argsort(-merit, kind="stable")
        firsts = np.sort(np.unique(cells[order] @ (side, 1), return_index=True)[1])[:most]
        nodes += order[firsts].tolist()
        shares += [share] * len(firsts)
    return Seeds(np.array(nodes), np.array(shares, np.float32))


def describe_affinities(contours: Contours, seeds: Seeds) -> np.ndarray:
    """(features, seeds, nodes). The first is the distance, in the expected object's sides."""
    nodes, stages, owners = contours.nodes, contours.stages, contours.owners
    graph, own, expected = nodes.graph, seeds.nodes, seeds.shares[:, None]
    side = np.sqrt(expected * contours.labels.size, dtype=np.float32) / max(contours.labels.shape)
    down, across = ((axis - axis[own, None]) / side for axis in nodes.moments[:, 3:5].T)
    steps = np.linalg.norm(np.diff(nodes.moments[graph.edges, :3], axis=1)[:, 0], axis=1)
    path = distances(graph.edges, contours.strength**1.5 + 0.02 * steps + 1e-5, len(graph), own)

    def likeness(stage: int, kind: int) -> np.ndarray:
        roots = stages[stage].roots[kind]
        return (roots[owners[stage, own]] @ roots.T)[:, owners[stage]]

    # The share of the picture in the smallest part that holds both the seed and the node.
    common = np.ones(path.shape, np.float32)
    for stage, parts in zip(stages[::-1], owners[::-1], strict=True):
        common = np.where(parts == parts[own, None], stage.shares[parts], common)
    colours = nodes.moments[:, :3].T
    figure = contours.figure[:, [0, 2, 4]].T
    columns = [
        np.log1p(np.hypot(down, across)),
        np.arcsinh(down),
        np.log1p(np.abs(across)),
        np.sqrt(path),
        np.log(path + 0.01),
        np.log(common / expected),
        common == 1,
        np.log(expected),
        np.sqrt(np.abs(colours[0] - colours[0, own, None])),
        np.sqrt(np.hypot(*(axis - axis[own, None] for axis in colours[1:]))),
        likeness(0, 0),
        likeness(2, 0),
        likeness(2, 1),
        *figure,
        *figure[::2, own, None],
        *(np.log(stages[n].shares[owners[n]] / expected) for n in (1, 3, 4)),
        nodes.frame.any(axis=1),
    ]
    features = np.empty((len(columns), *path.shape), np.float32)
    for row, column in zip(features, columns, strict=True):
        row[:] = column
    return features
