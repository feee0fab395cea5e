"""Steps with everything worked out that a viewer shows of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csli.data.dataset import Annotation
from csli.inference.baselines import greedy_step
from csli.inference.labelling import label
from csli.inference.steps import Step
from csli.trace.contribution import differences
from csli.trace.errors import Judge
from csli.trace.tables import ProposalTable, proposal_table


@dataclass(frozen=True, eq=False)
class Comparison:
    overlaps: np.ndarray
    """The IoU of each of the step's objects with the truth."""
    pieces: np.ndarray
    verdicts: np.ndarray
    """Index it with `pieces` for a map of `Verdict`s."""


@dataclass(frozen=True, eq=False)
class Frame:
    """A crowded picture has thousands of count steps, so readings wait until they are looked at."""

    step: Step
    _places: np.ndarray
    _judge: Judge | None
    greedy: Step
    """What greedy selection makes of the same scene."""

    @cached_property
    def greedy_owners(self) -> np.ndarray:
        return owners_if_stopped(self.greedy)

    @cached_property
    def differences(self) -> np.ndarray:
        """A `Difference` for each superpixel. Objects are paired by their shared pixels."""
        return differences(self.step, self.owners, self.greedy, self.greedy_owners)

    @cached_property
    def table(self) -> ProposalTable:
        return proposal_table(self.step)

    @cached_property
    def owners(self) -> np.ndarray:
        """For each superpixel, its object's place in the step's objects, or −1."""
        return owners_if_stopped(self.step)

    @cached_property
    def centres(self) -> np.ndarray:
        """(objects, 2): each one's row and column in fractions of the picture, or NaN."""
        sizes, bins = self.step.scene.partition.sizes, len(self.step.objects) + 1
        area, *moments = (
            np.bincount(self.owners + 1, sizes * factor, bins)[1:]
            for factor in (1, *self._places.T)
        )
        return np.stack(moments, axis=1) / np.where(area, area, np.nan)[:, None]

    @cached_property
    def comparison(self) -> Comparison | None:
        if self._judge is None:
            return None
        overlaps, verdicts = self._judge.judge(self.step, self.owners)
        return Comparison(overlaps, self._judge.pieces, verdicts)


def frames(steps: Iterator[Step], truth: Annotation | None = None) -> Iterator[Frame]:
    scene = None
    for step in steps:
        if step.scene is not scene:
            scene, judge = step.scene, Judge(step.scene, truth) if truth else None
            places = _superpixel_centres(scene.partition.labels, scene.partition.sizes)
            greedy = greedy_step(replace(scene, settings=replace(scene.settings, method="nested")))
        frame = Frame(step, places, judge, greedy)
        if judge or step.kind != "count":
            # These are too slow to leave to a window's thread.
            _ = frame.table, frame.centres, frame.comparison
        yield frame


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
