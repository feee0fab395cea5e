"""Parts of a picture, and which of them touch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, eq=False)
class Graph:
    areas: np.ndarray
    """(parts,) in pixels."""
    edges: np.ndarray
    """(edges, 2): each pair of touching parts once, the lower number first."""
    lengths: np.ndarray
    """(edges,): the boundary that each pair shares, in pixels."""

    def __len__(self) -> int:
        return len(self.areas)

    @cached_property
    def perimeters(self) -> np.ndarray:
        """Without the picture's own border."""
        return np.bincount(self.edges.ravel(), self.lengths.repeat(2), len(self))

    def parts(self, joined: np.ndarray) -> np.ndarray:
        """The groups of nodes that the `joined` edges connect, from 0, the largest first."""
        first, second = self.edges[joined].T
        links = sparse.coo_array((np.ones(len(first)), (first, second)), (len(self), len(self)))
        parts = connected_components(links, directed=False)[1]
        return np.argsort(np.argsort(-np.bincount(parts, self.areas), kind="stable"))[parts]

    def parts_of_labels(self, labels: np.ndarray) -> np.ndarray:
        """The connected parts of each label."""
        return self.parts(labels[self.edges[:, 0]] == labels[self.edges[:, 1]])

    def merged(self, parts: np.ndarray) -> tuple["Graph", np.ndarray]:
        """The graph of larger parts, and each old edge's place in it, or −1 inside a part."""
        return graph_of_pairs(np.bincount(parts, self.areas), parts[self.edges], self.lengths)


def graph_of_pairs(
    areas: np.ndarray, pairs: np.ndarray, lengths: np.ndarray
) -> tuple[Graph, np.ndarray]:
    """Gather pairs that may repeat. Also gives each pair's edge, or −1 if its ends are one."""
    low, high = pairs.min(axis=1).astype(np.int64), pairs.max(axis=1)
    apart, places = low != high, np.full(len(pairs), -1)
    keys, places[apart] = np.unique((low * len(areas) + high)[apart], return_inverse=True)
    edges = np.column_stack(np.divmod(keys, len(areas)))
    return Graph(areas, edges, np.bincount(places[apart], lengths[apart], len(keys))), places


def averager(groups: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """(groups, items): takes the weighted mean over each group. Group −1 is left out."""
    [items] = np.nonzero(groups >= 0)
    totals = np.bincount(groups[items], weights[items])
    shares = (weights[items] / totals[groups[items]]).astype(np.float32)
    return sparse.csr_array((shares, (groups[items], items)), (len(totals), len(groups)))
