"""The parts of a model. Each finds some of its classes, and stands for one source of evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from csli.data.evidence import NoiseModel
from csli.learning.adjustment import Adjustment
from csli.learning.class_head import Head
from csli.learning.lessons import destinations
from csli.learning.mlp import Perceptron
from csli.learning.patch_head import PatchHead
from csli.learning.ridge import Ridge
from csli.learning.scorer import Scorer
from csli.learning.tile import Scale

Renaming = Mapping[str | None, str | None]
"""Each class's new name. A class that it leaves out is no longer looked for."""


@dataclass(frozen=True, eq=False)
class DetectorHeads:
    """What turns any detector's boxes into scored masks."""

    mapped: tuple[str, ...]
    """The classes of the class head."""
    class_head: Head
    outliner: Perceptron
    regressor: Perceptron
    noise: NoiseModel
    """For the masks in the detector's boxes."""
    map_noise: NoiseModel
    """For those that the class map suggests. Its least confidence holds for all its classes."""


@dataclass(frozen=True, eq=False)
class Detected:
    """A detector's classes, as the starter has them."""

    names: tuple[str | None, ...]
    """One for each of the detector's. Merged classes share a name, and dropped ones have none."""
    heads: DetectorHeads
    adjustments: Mapping[int, Adjustment] = field(default_factory=dict)
    """By the place of the class: how the user's objects differ."""

    def renamed(self, names: Renaming) -> Self:
        return replace(self, names=tuple(names.get(name) for name in self.names))


@dataclass(frozen=True, eq=False)
class Pretrained:
    """A class map, and a regressor for SAM's masks. Model files of versions 1 to 4 have these."""

    names: tuple[str, ...]
    class_head: Head
    regressor: Perceptron
    noise: NoiseModel

    def __post_init__(self) -> None:
        if len(self.class_head.layer.output_bias) != 1 + len(self.names):
            raise ValueError("the classes do not match the class head")

    def shares(self, descriptors: np.ndarray) -> np.ndarray:
        """(patches, 1 + names), background first."""
        return self.class_head.predict(descriptors)

    def renamed(self, names: Renaming) -> Self:
        changed = [names.get(name) for name in self.names]
        kept = tuple(dict.fromkeys(name for name in changed if name is not None))
        if len(kept) == len(changed):
            return replace(self, names=kept)
        head = self.class_head.relabelled(destinations(changed, kept))
        return replace(self, names=kept, class_head=head)


@dataclass(frozen=True, eq=False)
class ThingHeads:
    """What proposes and scores things, as opposed to stuff."""

    smallest: float
    """The area, in a tile's pixels, below which a cut is debris."""
    basis: np.ndarray
    """(channels, components): what the pixel head sees of a patch."""
    pixel_head: Perceptron
    scorer: Scorer
    classifier: Ridge | None
    """Without one, a proposal takes the class of the patches under it."""


@dataclass(frozen=True, eq=False)
class Taught:
    """Classes that were learned from a user's pictures."""

    names: tuple[str | None, ...]
    """One for each output of the heads. Merged classes share a name, and dropped ones have none."""
    is_thing: np.ndarray
    scale: Scale
    patch_head: PatchHead
    things: ThingHeads | None
    noise: NoiseModel
    has_background: bool = True
    """Not where every pixel of the training pictures had a class."""

    def __post_init__(self) -> None:
        outputs = self.patch_head.ridge.weights.shape[1] - 2
        if not len(self.names) == len(self.is_thing) == outputs:
            raise ValueError("the classes do not match the patch head")

    def shares(self, descriptors: np.ndarray) -> np.ndarray:
        """(patches, 1 + names), background first."""
        return self.patch_head.predict(descriptors)[:, :-1]

    def renamed(self, names: Renaming) -> Self:
        return replace(self, names=tuple(names.get(name) for name in self.names))


Component = Detected | Pretrained | Taught


def keeping(components: tuple[Component, ...], names: Renaming) -> tuple[Component, ...]:
    """The components renamed, without those that have no class left."""
    used = (own for own in components if any(names.get(name) is not None for name in own.names))
    return tuple(own.renamed(names) for own in used)
