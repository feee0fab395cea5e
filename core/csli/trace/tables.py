"""One step's numbers, arranged for a table or for the spot under the pointer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from csli.data.masks import Shape
from csli.inference.steps import ObjectState, Step

if TYPE_CHECKING:
    from csli.inference.scene import Scene


@dataclass(frozen=True, eq=False)
class ProposalTable:
    """Parallel columns: the scene's observations, then every other scored proposal once.

    Rows keep their order throughout a run. NaN marks what a step says nothing about.
    """

    proposal: np.ndarray
    category: np.ndarray
    score: np.ndarray
    weight: np.ndarray
    owner: np.ndarray
    """The id of the object that the score is assigned to, or −1."""
    overlap: np.ndarray
    true_positive: np.ndarray
    exclusion: np.ndarray


@dataclass(frozen=True)
class Spot:
    superpixel: int
    pixels: int
    """Its size in the picture's own pixels."""
    shares: list[tuple[ObjectState, float]]
    """Each object's θ here, the largest first."""
    proposals: list[int]
    """The ids of the proposals that take part and cover it, the best first."""


def proposal_table(step: Step) -> ProposalTable:
    scene, seen = step.scene, step.scene.observations
    idle = (scene.scores + scene.evidence.scores).sum(axis=1) > 0
    idle[seen.proposal] = False
    # A proposal that was rescored to 0 keeps its class, so that it can be rescored again.
    classes = (
        (scene.scores + 1e-9 * scene.evidence.scores)[idle].argmax(axis=1) if idle.any() else []
    )
    proposal = np.append(seen.proposal, np.flatnonzero(idle))
    category = np.append(seen.category, classes).astype(int)
    weight, overlap, true_positive, exclusion = np.full((4, len(proposal)), np.nan)
    owner = np.full(len(proposal), -1)
    weight[: len(seen)] = seen.weight
    for part in step.support:
        owner[part.rows], overlap[part.rows] = part.owners, part.overlap
        true_positive[part.rows], exclusion[part.rows] = part.true_positive, part.exclusion
    score = scene.scores[proposal, category]
    return ProposalTable(
        proposal, category, score, weight, owner, overlap, true_positive, exclusion
    )


def in_evidence(scene: Scene, picture: Shape, row: int, column: int) -> tuple[int, int]:
    """Where a pixel of the picture lies in the evidence, which may be a reduced copy."""
    height, width = scene.evidence.shape
    return int((row + 0.5) * height / picture[0]), int((column + 0.5) * width / picture[1])


def spot_at(step: Step, picture: Shape, row: int, column: int) -> Spot:
    scene, seen = step.scene, step.scene.observations
    cell = int(scene.partition.labels[in_evidence(scene, picture, row, column)])
    shares = [
        (state, float(state.theta[state.superpixels == cell].sum())) for state in step.objects
    ]
    rows = np.flatnonzero(seen.members[:, cell])
    proposals = dict.fromkeys(seen.proposal[rows[np.argsort(-seen.score[rows])]].tolist())
    pixels = scene.partition.sizes[cell] * picture[0] * picture[1] / scene.partition.labels.size
    return Spot(cell, round(pixels), sorted(shares, key=lambda pair: -pair[1]), list(proposals))


def proposals_at(scene: Scene, picture: Shape, row: int, column: int) -> list[int]:
    """Every proposal over a pixel, whether it takes part or not."""
    where = in_evidence(scene, picture, row, column)
    return [
        n for n, proposal in enumerate(scene.evidence.proposals) if proposal.mask.covers(*where)
    ]
