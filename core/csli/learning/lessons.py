"""What one annotated picture has to teach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from csli.data.masks import Mask
from csli.learning.adjustment import Detection, DetectorTrial, Examples
from csli.learning.tile import Scale, Segment, Tile
from csli.utils.errors import CsliError
from csli.utils.serialization import RecordFile


@dataclass(frozen=True, eq=False)
class Patches:
    inputs: np.ndarray
    fractions: np.ndarray
    """(examples, labels): the share of each example that each label has."""


@dataclass(frozen=True, eq=False)
class Detail:
    """What it takes to make proposals on the picture again, and to judge them."""

    tile: Tile
    masks: tuple[Mask, ...]
    """Those of the lesson's things, at the tile's size."""
    unknown: Mask
    pixels: np.ndarray
    """The flat places of the pixel head's examples."""
    depths: np.ndarray
    filters: np.ndarray
    segments: tuple[Segment, ...]
    """SAM's masks, for prompts that stray from the truth as a model's would."""


@dataclass(frozen=True, eq=False)
class Lesson:
    names: tuple[str, ...]
    """The classes in the picture. Label 0 is background, and these follow."""
    complete: bool
    fingerprint: int
    scale: Scale
    places: np.ndarray
    """The labelled patches in random order, so that the first few are a fair sample."""
    centres: np.ndarray
    """Their rows and columns, as shares of the tile."""
    targets: np.ndarray
    """For each: the share of background and of each class, the mean depth, and the share that is
    background only by a guess."""
    sample: np.ndarray
    """The descriptors of the first few."""
    labels: np.ndarray
    """Of the things."""
    traits: np.ndarray
    """What tells classes apart, for each of the things. The last two are its place."""
    detail: Detail | None
    """It is large, so of many lessons only some keep it."""
    trial: DetectorTrial | None = None
    """Of a detailed lesson, if any of the detector's classes was wanted."""

    def descriptors(self, most: int) -> np.ndarray:
        """Those of the first patches. There may be fewer than `most`."""
        if self.detail and most > len(self.sample):
            return self.detail.tile.patches[self.places[:most]]
        return self.sample[:most]

    def patches(self, names: Sequence[str], most: int) -> Patches:
        """Labelled with `names`. What is only guessed to be background is left unlabelled."""
        inputs = self.descriptors(most)
        targets = self.targets[: len(inputs)]
        fractions = targets[:, :-2] @ destinations(self.names, names)
        fractions[:, 0] = np.maximum(fractions[:, 0] - targets[:, -1], 0)
        return Patches(inputs, fractions)

    def renamed(self, names: Mapping[str, str]) -> Self:
        def changed(own: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(names.get(name, name) for name in own)

        trial = self.trial and replace(self.trial, names=changed(self.trial.names))
        return replace(self, names=changed(self.names), trial=trial)

    def save(self, path: Path) -> None:
        _FILE.save(path, (_FEATURES, self))

    @classmethod
    def load(cls, path: Path) -> "Lesson":
        features, lesson = _FILE.load(path)
        if features != _FEATURES:
            raise CsliError(f"{path}: was made by another version of CSLI")
        return lesson


# Raise this when what is measured changes: lessons are then made again.
_FEATURES = 5
_TYPES = (Lesson, Detail, Tile, Scale, Segment, Mask, DetectorTrial, Detection, Examples)
_FILE = RecordFile("lesson", 1, _TYPES, compress=False)


def destinations(names: Sequence[str | None], wanted: Sequence[str]) -> np.ndarray:
    """(1 + names, 1 + wanted): 1 where a label goes. Classes that are not wanted are background."""
    places: dict[str | None, int] = {name: place for place, name in enumerate(wanted, 1)}
    table = np.zeros((1 + len(names), 1 + len(wanted)), np.float32)
    table[np.arange(len(table)), [0, *(places.get(name, 0) for name in names)]] = 1
    return table


def merged_columns(scores: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each column of a table of destinations, the best of the scores that go there."""
    merged = np.zeros((len(scores), table.shape[1]), np.float32)
    for source, destination in np.argwhere(table):
        merged[:, destination] = np.maximum(merged[:, destination], scores[:, source])
    return merged
