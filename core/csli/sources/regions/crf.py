"""The paper's conditional random field on superpixels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from csli.sources.regions.classes import GenericClasses
from csli.sources.regions.cues import Cues
from csli.sources.regions.graph import Graph
from csli.sources.regions.settings import Weights

_SMOOTHING = 1.0
# Θ compares how superpixels look, and which of SAM's masks they lie in, with these weights.
_LOOKS, _MASKS = 5.0, 30.0


@dataclass(frozen=True, eq=False)
class Crf:
    graph: Graph
    unary: np.ndarray
    """Φ, (superpixels, classes)."""
    meeting: np.ndarray
    """Ψ, (classes, classes): symmetric, and 0 on the diagonal."""
    binding: np.ndarray
    """Θ, (edges,): what it costs for the two ends to differ."""

    @classmethod
    def of(cls, classes: GenericClasses, appearance: np.ndarray, cues: Cues) -> Self:
        masks = cues.inside["masks"] * cues.mask_quality**2
        binding = binding_costs(cues.graph, np.hstack([_LOOKS * appearance, _MASKS * masks]))
        return cls(cues.graph, classes.costs(appearance), meeting_costs(classes.meetings), binding)

    def energy(self, labels: np.ndarray, weights: Weights) -> float:
        first, second = labels[self.graph.edges].T
        return float(
            self.unary[np.arange(len(labels)), labels].sum()
            + weights.high * self.meeting[first, second].sum()
            + weights.low * self.binding[first != second].sum()
        )


def meeting_costs(meetings: np.ndarray) -> np.ndarray:
    """Ψ, from how often superpixels of each pair of classes were neighbours."""
    counts = meetings + _SMOOTHING
    given = counts / counts.sum(axis=0)
    return -np.log((given + given.T) / 2) * (1 - np.eye(len(counts)))


def binding_costs(graph: Graph, features: np.ndarray) -> np.ndarray:
    """Θ."""
    first, second = graph.edges.T
    shared = graph.lengths / graph.perimeters[first] + graph.lengths / graph.perimeters[second]
    return shared / (1 + np.linalg.norm(features[first] - features[second], axis=1))
