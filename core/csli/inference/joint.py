"""Joint EM over the objects, of any class, that compete for the same superpixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csli.inference.block import Beliefs, Block, ObjectSet
from csli.inference.confidence import confidence, confidence_cues
from csli.inference.counts import Hypothesis
from csli.inference.labelling import label
from csli.inference.scene import pair_overlaps, shared_areas
from csli.inference.solver import project_rows
from csli.inference.steps import ObjectState, Support

_NEGLIGIBLE = 0.05
_SETTLED = 0.003


@dataclass(frozen=True, eq=False)
class Labelled:
    superpixels: np.ndarray
    cues: np.ndarray
    confidence: float


def object_states(
    block: Block, object_set: ObjectSet, theta: np.ndarray, ids: np.ndarray
) -> tuple[ObjectState, ...]:
    seen, categories = block.scene.observations, block.scene.evidence.categories
    return tuple(
        ObjectState(
            int(number),
            categories[seen.category[seed]].name,
            int(seen.proposal[seed]),
            block.superpixels[column > 0],
            column[column > 0],
        )
        for number, seed, column in zip(ids, block.rows[object_set.seeds], theta.T, strict=True)
    )


def support_of(block: Block, beliefs: Beliefs, ids: np.ndarray) -> Support:
    owners = np.append(ids, -1)[beliefs.owners]
    return Support(block.rows, owners, beliefs.overlap, beliefs.exclusion, beliefs.true_positive)


def _settle_rival_seeds(block: Block, object_set: ObjectSet) -> ObjectSet:
    """Where two classes start from much the same seed, only the better is held to it."""
    rivals = pair_overlaps(shared_areas(object_set.anchors.T, block.sizes)) > 0.5
    merit = block.score[object_set.seeds] + object_set.fixed
    beaten = rivals & (merit[:, None] > merit) & ~object_set.fixed
    return replace(object_set, anchors=object_set.anchors * (object_set.anchors @ beaten == 0))


def _pin(block: Block, object_set: ObjectSet, theta: np.ndarray) -> ObjectSet:
    """Give each scribble to the object most like its own, and hold `theta` where it says."""
    scene, seen = block.scene, block.scene.observations
    free, fixed, anchors = (
        np.ones(theta.shape, bool),
        object_set.fixed.copy(),
        object_set.anchors.copy(),
    )
    unclaimed = np.ones(len(object_set), bool)
    for pin in scene.pins:
        for row in np.flatnonzero(seen.proposal[block.rows] == pin.proposal)[:1]:
            likeness = (
                block.overlaps(theta)[row] * (object_set.pools == block.pools[row]) * unclaimed
            )
            if not likeness.any():
                continue
            column = likeness.argmax()
            inside, outside = (
                scene.partition.mean(mask.to_array())[block.superpixels] > 0.5
                for mask in (pin.inside, pin.outside)
            )
            anchors[block.members[row]], anchors[:, column] = 0, block.members[row]
            theta[inside], theta[inside, column], theta[outside, column] = 0, 1, 0
            free[inside], free[outside, column] = False, False
            fixed[column], unclaimed[column] = True, False
    return (
        object_set
        if unclaimed.all()
        else replace(object_set, anchors=anchors, fixed=fixed, free=free)
    )


class Group:
    """The state of joint EM in one block. Each method advances it by one step."""

    def __init__(self, hypotheses: Sequence[Hypothesis], ids: Sequence[np.ndarray]) -> None:
        block = Block(hypotheses[0].block.scene, [h.cluster for h in hypotheses])
        counts = [h.count for h in hypotheses]
        theta, anchors = np.zeros((2, len(block.sizes), sum(counts)))
        seeds, owners, first_row, first_column = [], [], 0, 0
        for hypothesis in hypotheses:
            cells = np.searchsorted(block.superpixels, hypothesis.block.superpixels)
            columns = slice(first_column, first_column + hypothesis.count)
            theta[cells, columns], anchors[cells, columns] = (
                hypothesis.theta,
                hypothesis.object_set.anchors,
            )
            seeds.append(hypothesis.object_set.seeds + first_row)
            owners.append(hypothesis.beliefs.owners + first_column)
            first_row, first_column = first_row + len(hypothesis.block.rows), columns.stop
        pools = np.repeat(np.arange(len(counts)), counts)
        fixed = np.concatenate([h.object_set.fixed for h in hypotheses])
        self._block = block
        self._object_set = _settle_rival_seeds(
            block, ObjectSet(pools, np.concatenate(seeds), anchors, fixed)
        )
        self._object_set = _pin(block, self._object_set, theta)
        self._ids, self._owners = np.concatenate(ids), np.concatenate(owners)
        self.settled = False
        self._set_theta(theta)

    def _set_theta(self, theta: np.ndarray) -> None:
        self._theta = theta
        self.objects = object_states(self._block, self._object_set, theta, self._ids)

    def _set_beliefs(self, beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        self.support = support_of(self._block, beliefs, self._ids)
        self.energies = self._block.energies(self._theta, self._object_set, beliefs)

    def e_step(self) -> None:
        """Eq. 16, with each score held to the object that the count search gave it."""
        self._set_beliefs(self._block.e_step(self._theta, self._object_set, self._owners))

    def m_step(self) -> None:
        """Eq. 20, over all the group's classes at once (section 4.5)."""
        block, beliefs = self._block, self._beliefs
        # Classes were counted apart, so at first their objects may claim a superpixel twice.
        start = self._theta.copy()
        project_rows(start)
        assigned = beliefs.assignment(len(self._object_set))
        theta = block.m_step(start, self._object_set, assigned, beliefs.true_positive[:, None])
        moved = block.sizes @ np.abs(theta - self._theta) / (block.sizes @ self._theta + 1)
        self.settled = bool(moved.max() < _SETTLED)
        self._set_theta(theta)
        overlap = block.overlaps(theta)[np.arange(len(self._owners)), self._owners]
        self._set_beliefs(replace(beliefs, overlap=overlap * (self._owners >= 0)))

    def prune_negligible(self) -> dict[int, str]:
        """Drop objects with hardly any θ or any true positive (section 4.3)."""
        assigned = self._beliefs.assignment(len(self._object_set))
        best_z = (assigned * self._beliefs.true_positive[:, None]).max(axis=0)
        reasons = {}
        for column in np.flatnonzero(~self._object_set.fixed).tolist():
            if self._theta[:, column].max() < _NEGLIGIBLE:
                reasons[column] = f"its θ was under {_NEGLIGIBLE} everywhere"
            elif best_z[column] < _NEGLIGIBLE:
                reasons[column] = f"E(z) was under {_NEGLIGIBLE} for all its proposals"
        return self._drop(reasons)

    def prune_doubtful(self) -> dict[int, str]:
        """Drop objects that are unlikely to be right. Of rivals, only the weakest goes at once."""
        chances = np.array([item.confidence for item in self.labelling().values()])
        reasons: dict[int, str] = {}
        for column in np.argsort(chances).tolist():
            least = self._block.noises[self._object_set.seeds[column]].least_confidence
            contested = self._theta[:, column] @ self._theta[:, list(reasons)] > 0.25
            if (
                chances[column] < least
                and not self._object_set.fixed[column]
                and not contested.any()
            ):
                reasons[column] = f"its confidence, {chances[column]:.2f}, was under {least:g}"
        return self._drop(reasons)

    def _drop(self, reasons: Mapping[int, str]) -> dict[int, str]:
        dropped = {int(self._ids[column]): reason for column, reason in reasons.items()}
        if dropped:
            kept = np.isin(self._ids, list(dropped), invert=True)
            self._owners = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[self._owners]
            self._object_set, self._ids = self._object_set.only(kept), self._ids[kept]
            self._set_theta(np.ascontiguousarray(self._theta[:, kept]))
            true_positive = self._beliefs.true_positive * (self._owners >= 0)
            self._set_beliefs(
                replace(self._beliefs, owners=self._owners, true_positive=true_positive)
            )
            self.settled = not kept.any()
        return dropped

    def labelling(self) -> dict[int, Labelled]:
        """Each object's optimal segment under the present θ (section 6); it may be empty."""
        block, object_set = self._block, self._object_set
        if not len(object_set):
            return {}
        search = block.scene.settings.branch_and_bound
        owners, overlaps = label(self._theta, block.sizes, object_set.fixed, search)
        cues = confidence_cues(block, object_set, owners, overlaps)
        chances = [
            confidence(own, block.noises[seed])
            for own, seed in zip(cues, object_set.seeds, strict=True)
        ]
        return {
            number: Labelled(block.superpixels[owners == column], cues[column], chances[column])
            for column, number in enumerate(self._ids.tolist())
        }
