"""Which classes stay with the model that learning starts from, and how it follows the lessons."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from csli.engine.training.detector_trials import adjusted, found_shares
from csli.learning.class_head import fit_correction
from csli.learning.components import Component, Detected, Pretrained, keeping
from csli.learning.lessons import Lesson, destinations
from csli.learning.model import Model
from csli.learning.patch_head import PatchFit

_PATCHES = (4000, 60)
"""This many are taken, and this many more for each picture."""
_LEAD = (0.05, 0.5)
"""The IoU by which a new map must be better; and that much more, over the class's pictures."""
_USEFUL = 0.25
"""A new map must reach this IoU before it joins a detector, however much that misses."""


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
            if not isinstance(own, Detected):
                old += _won(own.shares(inputs)) @ destinations(own.names, names)
        found = np.stack([np.minimum(old, 1), _won(new)]) * true.sum(axis=1, keepdims=True)
        shared += np.minimum(found, true).sum(axis=1)
        either += np.maximum(found, true).sum(axis=1)
        pictures += true.any(axis=0)
    old, new = shared / np.maximum(either, 1e-6)
    is_better = (pictures > 0) & (new - old > _LEAD[0] + _LEAD[1] / np.maximum(pictures, 1))
    better = dict(zip(names, is_better[1:], strict=True))
    for own in (own for own in base.components if isinstance(own, Detected)):
        shares = found_shares(own, lessons, set(names) & set(own.names))
        better |= {n: new[1 + names.index(n)] > max(s, _USEFUL) for n, s in shares.items()}
    return {name for name in names if better[name]}


def continued(
    base: Model, lessons: Sequence[Lesson], wanted: Collection[str], taught: Sequence[str]
) -> tuple[Component, ...]:
    """The base's components for the `wanted` classes, as the lessons change them.

    Only a detector keeps a class that is now `taught`, since it knows far more of its kinds.
    """
    components: list[Component] = []
    for own in base.components:
        names = {n: n for n in wanted if n not in taught or isinstance(own, Detected)}
        for kept in keeping((own,), dict(names.items())):
            if isinstance(kept, Detected):
                components.append(adjusted(kept, lessons))
            else:
                components.append(
                    _corrected(kept, lessons, taught) if isinstance(kept, Pretrained) else kept
                )
    return tuple(components)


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
