"""The pool of segments: each seed's nested minimum cuts, and the regions that contours close."""

import numpy as np

from csli.learning.mlp import Perceptron
from csli.sources.cpmc.contours import Contours, merge_order
from csli.sources.cpmc.cuts import CERTAIN, joined_to, network_of, parametric_cuts
from csli.sources.cpmc.seeds import Seeds, describe_affinities

_LEVELS = np.linspace(-2.4, 2.4, 7)
_STIFFNESS = 0.12
_SOFTNESS = 0.1
_UNLIKE = -3.0


def affinities(contours: Contours, seeds: Seeds, network: Perceptron) -> np.ndarray:
    """(seeds, nodes): the log odds of being on one object."""
    features = describe_affinities(contours, seeds)
    flat = features.reshape(len(features), -1)
    slope, offset = (
        np.diff(part)[..., 0] for part in (network.output_weights, network.output_bias)
    )
    # Short runs stay in the processor's cache.
    runs = np.array_split(flat, flat.shape[1] // 4096 + 1, axis=1)
    odds = np.concatenate([network.hidden(run.T) @ slope for run in runs]) + offset
    return odds.reshape(features.shape[1:])


def cut_costs(contours: Contours) -> np.ndarray:
    """Cutting is cheap along a contour."""
    return contours.nodes.graph.lengths * (np.exp(-contours.strength / _SOFTNESS) + 0.02)


def seeded_cuts(contours: Contours, seeds: Seeds, affinity: Perceptron) -> np.ndarray:
    """(segments, nodes), with repeats."""
    graph = contours.nodes.graph
    network = network_of(graph.edges, cut_costs(contours), len(graph))
    odds = affinities(contours, seeds, affinity)
    on_frame = contours.nodes.frame.any(axis=1)
    found = []
    for node, share, own in zip(*seeds, odds, strict=True):
        # Against the expected object's side, so that outlines count alike at every size.
        sizes = graph.areas / (_STIFFNESS * np.sqrt(share * contours.labels.size))
        gains = own * sizes
        # Objects may reach the frame, so only what is unlike the seed there is background.
        gains[on_frame & (own < _UNLIKE)] = -CERTAIN
        gains[node] = CERTAIN
        nested = parametric_cuts(network, gains, sizes, _LEVELS)
        found.append(joined_to(network, nested, np.array([node])))
    return np.concatenate(found)


def closed_regions(contours: Contours) -> np.ndarray:
    """(segments, nodes): every region on the way from the second stage to the whole picture."""
    stages, found = contours.stages, []
    for number, (stage, owners) in enumerate(zip(stages[1:], contours.owners[1:], strict=True), 1):
        graph, merged = stage.graph, np.arange(len(stage.graph))
        if number > 1:
            found += list(owners == merged[:, None])
        left = len(stages[number + 1].graph) if number + 1 < len(stages) else 1
        for edge in merge_order(graph, stage.contour[:, -1], len(graph) - left):
            kept, gone = merged[graph.edges[edge]]
            merged[merged == gone] = kept
            found.append(merged[owners] == kept)
    return np.array(found)
