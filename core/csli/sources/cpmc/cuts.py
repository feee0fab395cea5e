"""Parametric minimum cuts, by push-relabel.

As λ rises the foreground only grows, and the flow and the labels of one problem start the next
(Gallo, Grigoriadis and Tarjan, 1989).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

CERTAIN = 1e9
"""A gain that no cut can outweigh. It makes a foreground seed; negated, a background one."""
_EMPTY = 1e-9


class Network(NamedTuple):
    """Node i's arcs are those from `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    heads: np.ndarray
    reverse: np.ndarray
    capacity: np.ndarray


def network_of(edges: np.ndarray, costs: np.ndarray, nodes: int) -> Network:
    """`costs` are those of cutting each of the (edges, 2) pairs."""
    order = np.argsort(edges.ravel(), kind="stable")
    starts = np.searchsorted(edges.ravel()[order], np.arange(nodes + 1))
    reverse = np.argsort(order)[order ^ 1]
    heads, capacity = edges.ravel()[order ^ 1], costs[order // 2].astype(float)
    return Network(starts, heads.astype(np.int32), reverse.astype(np.int32), capacity)


def distances(
    edges: np.ndarray, lengths: np.ndarray, nodes: int, origins: np.ndarray
) -> np.ndarray:
    """(origins, nodes): the shortest paths."""
    table = sparse.csr_array((lengths, tuple(edges.T.astype(np.int32))), (nodes, nodes))
    return dijkstra(table, directed=False, indices=origins).astype(np.float32)


@njit(cache=True, nogil=True)
def parametric_cuts(
    network: Network, gains: np.ndarray, sizes: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """(levels, nodes): for each rising λ, the set with the most Σ (gain + λ·size) less its cut."""
    residual, excess = network.capacity.copy(), gains + levels[0] * sizes
    nodes = len(gains)
    heights, queue = np.zeros(nodes, np.int32), np.empty(nodes, np.int32)
    inside = np.zeros((len(levels), nodes), np.bool_)
    for index in range(len(levels)):
        if index:
            excess += (levels[index] - levels[index - 1]) * sizes
        _measure_heights(network, residual, excess, heights, queue)
        while _discharge(network, residual, excess, heights, queue):
            _measure_heights(network, residual, excess, heights, queue)
        inside[index] = heights == nodes
    return inside


@njit(cache=True, nogil=True)
def _measure_heights(
    network: Network,
    residual: np.ndarray,
    excess: np.ndarray,
    heights: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Each node's steps to one that can absorb flow, or the number of nodes if there is no way."""
    nodes, end = len(excess), 0
    heights[:] = nodes
    for node in range(nodes):
        if excess[node] < -_EMPTY:
            heights[node] = 0
    for node in range(nodes):
        if heights[node] == nodes:
            for arc in range(network.starts[node], network.starts[node + 1]):
                if heights[network.heads[arc]] == 0 and residual[arc] > _EMPTY:
                    heights[node], queue[end] = 1, node
                    end += 1
                    break
    start = 0
    while start < end:
        node = queue[start]
        start += 1
        for arc in range(network.starts[node], network.starts[node + 1]):
            other = network.heads[arc]
            if heights[other] == nodes and residual[network.reverse[arc]] > _EMPTY:
                heights[other], queue[end] = heights[node] + 1, other
                end += 1


@njit(cache=True, nogil=True)
def _discharge(
    network: Network,
    residual: np.ndarray,
    excess: np.ndarray,
    heights: np.ndarray,
    queue: np.ndarray,
) -> bool:
    """Push excess downhill until the heights grow stale. Returns whether any could be pushed."""
    nodes, start, end = len(excess), 0, 0
    for node in range(nodes):
        if excess[node] > _EMPTY and heights[node] < nodes:
            queue[end] = node
            end += 1
    patience = 2 * end + 32
    while start < end and patience:
        node, lowest = queue[start % nodes], nodes
        start += 1
        for arc in range(network.starts[node], network.starts[node + 1]):
            other = network.heads[arc]
            if residual[arc] > _EMPTY and heights[other] < heights[node]:
                flow = min(excess[node], residual[arc])
                if excess[other] <= _EMPTY < excess[other] + flow:
                    queue[end % nodes] = other
                    end += 1
                residual[arc] -= flow
                residual[network.reverse[arc]] += flow
                excess[node] -= flow
                excess[other] += flow
                if excess[node] <= _EMPTY:
                    break
            elif residual[arc] > _EMPTY:
                lowest = min(lowest, heights[other])
        if excess[node] > _EMPTY:
            heights[node] = min(lowest + 1, nodes)
            patience -= 1
            if heights[node] < nodes:
                queue[end % nodes] = node
                end += 1
    return end > 0


@njit(cache=True, nogil=True)
def joined_to(network: Network, inside: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Of each row of (sets, nodes), the connected parts that hold a seed."""
    joined, stack = np.zeros_like(inside), np.empty(inside.shape[1] + len(seeds), np.int32)
    for row in range(len(inside)):
        depth = 0
        for seed in seeds:
            if inside[row, seed]:
                joined[row, seed], stack[depth] = True, seed
                depth += 1
        while depth:
            depth -= 1
            node = stack[depth]
            for arc in range(network.starts[node], network.starts[node + 1]):
                other = network.heads[arc]
                if inside[row, other] and not joined[row, other]:
                    joined[row, other], stack[depth] = True, other
                    depth += 1
    return joined
