"""A run against the ground truth."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from csli.data.dataset import Annotation
from csli.data.masks import paint
from csli.inference.steps import Step

if TYPE_CHECKING:
    from csli.inference.scene import Scene


class Verdict(IntEnum):
    NOTHING = 0
    RIGHT = 1
    MISSED = 2
    EXTRA = 3
    WRONG_CLASS = 4
    WRONG_OBJECT = 5


class Judge:
    """Compares any labelling of one scene's superpixels with the truth, without touching pixels.

    `pieces` cuts the superpixels along the true outlines, so that each piece has one verdict.
    """

    def __init__(self, scene: Scene, truth: Annotation) -> None:
        truth = truth.resized(scene.evidence.shape)
        count, cells = len(truth.objects), scene.partition.labels
        # 0 is not labelled, 1 is background, and the objects follow.
        true = 1 + paint([item.mask for item in truth.objects], range(1, count + 1), truth.shape)
        true[truth.ignored()] = 0
        codes, pieces, self._sizes = np.unique(
            cells.astype(np.int64) * (count + 2) + true, return_inverse=True, return_counts=True
        )
        self.pieces = pieces.reshape(cells.shape).astype(np.int32)
        self._cell, self._true = np.divmod(codes, count + 2)
        self._classes = np.array(["", "", *(item.category for item in truth.objects)])

    def judge(self, step: Step, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each object's IoU with the best true object of its class, and each piece's verdict."""
        found = owners[self._cell] + 1
        shared = np.zeros((len(step.objects) + 1, len(self._classes)))
        np.add.at(shared, (found, self._true), self._sizes * (self._true > 0))
        union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        same_class = np.array(["", *(s.category for s in step.objects)])[:, None] == self._classes
        overlaps = same_class * shared / np.maximum(union, 1)
        is_best = (overlaps == overlaps.max(axis=0)) & (overlaps == overlaps.max(axis=1)[:, None])
        verdicts = np.select(
            [
                (self._true == 0) | ((self._true == 1) & (found == 0)),
                self._true == 1,
                found == 0,
                ~same_class[found, self._true],
                ~is_best[found, self._true],
            ],
            [
                Verdict.NOTHING,
                Verdict.EXTRA,
                Verdict.MISSED,
                Verdict.WRONG_CLASS,
                Verdict.WRONG_OBJECT,
            ],
            Verdict.RIGHT,
        )
        return overlaps[1:].max(axis=1), verdicts
