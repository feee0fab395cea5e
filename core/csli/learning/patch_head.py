"""The coarse map: each patch's share of background and of every class, and its depth in objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csli.learning.class_head import Head, fit_thorough_head
from csli.learning.lessons import Lesson
from csli.learning.ridge import Ridge, fit_ridge
from csli.learning.sampling import drawn
from csli.learning.tokens import directions
from csli.utils.threads import in_parallel

FOLDS = 5
_ROWS = (12_000, 100)
"""A fit takes this many patches, and this many more for each picture."""
_LANDMARKS = (700, 2, 1200)
"""Likewise, and the most."""
_PENALTY = 0.2
THOROUGH_ROWS = 300_000


@dataclass(frozen=True, eq=False)
class PatchHead:
    ridge: Ridge
    perceptron: Head | None = None
    """Gives the shares in the ridge's place. It is better where there are many pictures."""

    def predict(self, descriptors: np.ndarray) -> np.ndarray:
        """(patches, 2 + classes): the shares, background first, and last the depth."""
        outputs = self.ridge.predict(directions(descriptors))
        if self.perceptron:
            outputs[:, :-1] = self.perceptron.predict(descriptors)
        return outputs


def patches_each(lessons: int) -> int:
    """How many patches a quick fit takes from each of this many lessons."""
    return _ROWS[0] // lessons + _ROWS[1]


def folds_of(number: int, lessons: int, centres: np.ndarray) -> np.ndarray:
    """The folds of places in one lesson: runs of pictures, or the quarters of a single one.

    Neighbouring pictures stay together, since frames of a video would leak into each other's.
    """
    if lessons == 1:
        return (centres > 0.5) @ np.array([2, 1])
    return np.full(len(centres), number * min(FOLDS, lessons) // lessons)


@dataclass(frozen=True, eq=False)
class PatchFit:
    head: PatchHead
    without: dict[int, PatchHead]
    """For each fold, the head that has not seen it."""
    lessons: int

    def out_of_fold(self, number: int, descriptors: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """For some patches of the lesson of that number."""
        folds = folds_of(number, self.lessons, centres)
        outputs = np.empty((len(folds), self.head.ridge.weights.shape[1]), np.float32)
        for fold in np.unique(folds).tolist():
            own = folds == fold
            outputs[own] = self.without.get(fold, self.head).predict(descriptors[own])
        return outputs


def fit_patch_head(lessons: Sequence[Lesson], names: Sequence[str], thorough: bool) -> PatchFit:
    """Guessed background counts only while no lesson is complete."""
    guesses, parts = not any(lesson.complete for lesson in lessons), []
    for number, lesson in enumerate(lessons):
        patches = lesson.patches(names, patches_each(len(lessons)))
        depths, guessed = lesson.targets[: len(patches.inputs), -2:].T
        patches.fractions[:, 0] += guessed * guesses
        known = patches.fractions.sum(axis=1)
        rows = np.flatnonzero(known > 0.01)
        targets = np.column_stack([patches.fractions, depths])[rows] / known[rows, None]
        folds = folds_of(number, len(lessons), lesson.centres[rows])
        parts.append(
            (directions(patches.inputs[rows]).astype(np.float16), targets, known[rows], folds)
        )
    inputs, targets, weights, folds = map(np.concatenate, zip(*parts, strict=True))
    objects = targets[:, 1:-1].sum(axis=1)
    count = min(_LANDMARKS[0] + _LANDMARKS[1] * len(lessons), _LANDMARKS[2])
    rows = drawn(weights * (1 + objects / (objects.mean() + 1e-4)), count)
    ridge, others = fit_ridge(inputs, targets, weights, folds, inputs[rows], _PENALTY)

    def perceptron(fold: int | None) -> Head | None:
        if not thorough:
            return None
        kept = [s for n, s in enumerate(lessons) if n * FOLDS // len(lessons) != fold]
        return fit_thorough_head([s.patches(names, THOROUGH_ROWS // len(lessons)) for s in kept])

    # Only things are proposed out of fold.
    folds_wanted = list(others) if any(len(lesson.labels) for lesson in lessons) else []
    whole, *rest = in_parallel(perceptron, [None, *folds_wanted])
    heads = dict(zip(folds_wanted, rest, strict=True))
    without = {fold: PatchHead(own, heads.get(fold)) for fold, own in others.items()}
    return PatchFit(PatchHead(ridge, whole), without, len(lessons))
