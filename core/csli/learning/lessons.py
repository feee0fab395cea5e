"""What one annotated picture has to teach, small enough to keep for every picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from csli.utils.errors import CsliError
from csli.utils.serialization import RecordFile


@dataclass(frozen=True, eq=False)
class Patches:
    """Examples in random order, so that the first few are a fair sample."""

    inputs: np.ndarray
    fractions: np.ndarray
    """(examples, labels): the share of each example that each label has."""

    def relabelled(self, destinations: np.ndarray, most: int) -> "Patches":
        fractions = self.fractions[:most].astype(np.float32) @ destinations
        return Patches(self.inputs[:most], fractions.astype(np.float16))


@dataclass(frozen=True, eq=False)
class CloseLook:
    """Pixels in and around small objects, and the patches over them, at the objects' own scale."""

    patches: Patches
    filters: np.ndarray
    corners: np.ndarray
    """(pixels, 4): the patches around each pixel."""
    blend: np.ndarray
    """(pixels, 4): their weights."""
    labels: np.ndarray
    depths: np.ndarray


@dataclass(frozen=True, eq=False)
class Lesson:
    names: tuple[str, ...]
    """The classes in the picture. Label 0 is background, and these follow."""
    sizes: tuple[float, ...]
    """For each class, the side of its typical object in pixels if they are small, or else 0."""
    complete: bool
    fingerprint: int
    patches: Patches
    close_look: CloseLook | None

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, names=tuple(names.get(name, name) for name in self.names))

    def save(self, path: Path) -> None:
        _FILE.save(path, (_FEATURES, self))

    @classmethod
    def load(cls, path: Path) -> "Lesson":
        features, lesson = _FILE.load(path)
        if features != _FEATURES:
            raise CsliError(f"{path}: was made by another version of CSLI")
        return lesson


# Raise this when what is measured changes: lessons are then made again.
_FEATURES = 3
_FILE = RecordFile("lesson", 1, (Lesson, Patches, CloseLook), compress=False)


def destinations(names: Sequence[str], wanted: Sequence[str | None]) -> np.ndarray:
    """(1 + names, 1 + wanted): 1 where a label goes. Classes that are not wanted are background."""
    places = {name: place for place, name in enumerate(wanted, 1)}
    table = np.zeros((1 + len(names), 1 + len(wanted)), np.float32)
    table[np.arange(len(table)), [0, *(places.get(name, 0) for name in names)]] = 1
    return table
