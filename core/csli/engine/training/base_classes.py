"""Which classes stay with the model that learning starts from, and how it follows the lessons."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from csli.learning.class_head import fit_correction
from csli.learning.components import Component, Pretrained, keeping
from csli.learning.lessons import Lesson, destinations
from csli.learning.model import Model
from csli.learning.patch_head import PatchFit

_PATCHES = (4000, 60)
"""This many are taken, and this many more for each picture."""
_LEAD = (0.05, 0.5)
"""The IoU by which a new map must be better; and that much more, over the class's pictures."""


def outgrown(
    base: Model, lessons: Sequence[Lesson], names: Sequence[str], patch_fit: PatchFit
) -> set[str]:
    """Those of `names` that the lessons map clearly better, out of fold, than the base does."""
    shared, either = np.zeros((2, 2, 1 + len(names)))
    pictures = np.zeros(1 + len(names))
    for number, lesson in enumerate(lessons):
        if not lesson.complete or lesson.fingerprint in base.trained_on:
            continue
        patches = lesson.patches(names, _most(lessons))
        inputs, true = patches.inputs, patches.fractions
        new = patch_fit.out_of_fold(number, inputs, lesson.centres[: len(inputs)])[:, :-1]
        old = np.zeros_like(true)
        for own in base.components:
            old += _won(own.shares(inputs)) @ destinations(own.names, names)
        found = np.stack([np.minimum(old, 1), _won(new)]) * true.sum(axis=1, keepdims=True)
        shared += np.minimum(found, true).sum(axis=1)
        either += np.maximum(found, true).sum(axis=1)
        pictures += true.any(axis=0)
    old, new = shared / np.maximum(either, 1e-6)
    is_better = (pictures > 0) & (new - old > _LEAD[0] + _LEAD[1] / np.maximum(pictures, 1))
    return {name for name, better in zip(names, is_better[1:], strict=True) if better}


def continued(
    base: Model, lessons: Sequence[Lesson], kept: Collection[str], taught: Sequence[str]
) -> tuple[Component, ...]:
    """The base's components for the `kept` classes. The lessons correct pretrained ones."""
    components = keeping(base.components, {name: name for name in kept})
    return tuple(
        _corrected(own, lessons, taught) if isinstance(own, Pretrained) else own
        for own in components
    )


def _corrected(model: Pretrained, lessons: Sequence[Lesson], taught: Sequence[str]) -> Pretrained:
    """The taught classes are rivals in the fit, so that the user's parrot is no longer a bird."""
    names = [*model.names, *taught]
    patches = [lesson.patches(names, _most(lessons)) for lesson in lessons]
    if not any(part.fractions.any() for part in patches):
        return model
    head = fit_correction(patches, model.class_head, destinations(model.names, names))
    rivalled = replace(model, names=tuple(names), class_head=head)
    return rivalled.renamed({name: name for name in model.names})


def _most(lessons: Sequence[Lesson]) -> int:
    return _PATCHES[0] // len(lessons) + _PATCHES[1]


def _won(shares: np.ndarray) -> np.ndarray:
    return shares.argmax(axis=1)[:, None] == np.arange(shares.shape[1])
