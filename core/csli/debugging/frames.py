"""Steps with everything worked out that a viewer shows of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csli.dataset import Annotation
from csli.debugging.readings import ProposalTable, proposal_table
from csli.debugging.truth import Judge
from csli.inference.labelling import label
from csli.inference.steps import Step


@dataclass(frozen=True, eq=False)
class Comparison:
    overlaps: np.ndarray
    """The IoU of each of the step's objects with the truth."""
    pieces: np.ndarray
    verdicts: np.ndarray
    """Index it with `pieces` for a map of `Verdict`s."""


@dataclass(frozen=True, eq=False)
class Frame:
    step: Step
    table: ProposalTable
    owners: np.ndarray
    """For each superpixel, its object's place in the step's objects, or −1."""
    centres: np.ndarray
    """(objects, 2): each object's centre, as row and column in fractions of the picture, or NaN."""
    comparison: Comparison | None


def frames(steps: Iterator[Step], truth: Annotation | None = None) -> Iterator[Frame]:
    scene = None
    for step in steps:
        if step.scene is not scene:
            scene, judge = step.scene, Judge(step.scene, truth) if truth else None
            places = _superpixel_centres(scene.partition.labels, scene.partition.sizes)
        owners, comparison = owners_if_stopped(step), None
        if judge:
            overlaps, verdicts = judge.judge(step, owners)
            comparison = Comparison(overlaps, judge.pieces, verdicts)
        centres = np.full((len(step.objects), 2), np.nan)
        for place in np.unique(owners[owners >= 0]):
            own = owners == place
            centres[place] = np.average(
                places[own], axis=0, weights=step.scene.partition.sizes[own]
            )
        yield Frame(step, proposal_table(step), owners, centres, comparison)


def owners_if_stopped(step: Step) -> np.ndarray:
    """For each superpixel, its object's place in `step.objects` or −1, were the run to end here."""
    partition = step.scene.partition
    owners = np.full(len(partition.sizes), -1)
    if step.kind == "label":
        for place, state in enumerate(step.objects):
            if state.id in step.labelled:
                owners[step.labelled[state.id].mask.select(partition.labels)] = place
    elif step.objects:
        theta = np.stack([step.theta(state) for state in step.objects], axis=1)
        owners, _ = label(theta, partition.sizes, np.zeros(len(step.objects), bool))
    return owners


def _superpixel_centres(labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    stride = max(max(labels.shape) // 256, 1)
    coarse = labels[::stride, ::stride]
    counts = np.maximum(np.bincount(coarse.ravel(), minlength=len(sizes)), 1)
    totals = [
        np.bincount(coarse.ravel(), axis.ravel() + 0.5, len(sizes))
        for axis in np.indices(coarse.shape)
    ]
    return np.stack(totals, axis=1) / counts[:, None] / coarse.shape
