"""What is measured on a picture before any class is known, and at which scale."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from csli.data.masks import Mask, Shape
from csli.learning.pixels import Exposure, describe_pixels


@dataclass(frozen=True)
class Scale:
    """How large the objects are, in their pictures' own pixels."""

    side: float
    """The root of a typical object's area; infinite where there is only stuff."""
    extent: float = 0.0
    """The length of a large object."""
    picture: float = np.inf
    """The length of a typical picture."""

    @classmethod
    def typical(cls, scales: Sequence[Self]) -> Self:
        sides, extents, pictures = np.array([astuple(scale) for scale in scales]).T
        extent = float(np.quantile(extents, 0.9))
        return cls(float(np.median(sides)), extent, float(np.median(pictures)))


@dataclass(frozen=True, eq=False)
class Tile:
    """A picture, or a part of a large one. Each grid is (rows, columns, channels) over it."""

    picture: np.ndarray
    descriptors: np.ndarray
    middle: np.ndarray
    fine: np.ndarray
    """This and `middle` are SAM's finer features."""

    @property
    def shape(self) -> Shape:
        return self.picture.shape[0], self.picture.shape[1]

    @property
    def grid(self) -> Shape:
        return self.descriptors.shape[0], self.descriptors.shape[1]

    @property
    def patches(self) -> np.ndarray:
        """The descriptors, one a row."""
        return self.descriptors.reshape(-1, self.descriptors.shape[2])

    @property
    def centres(self) -> np.ndarray:
        """Each patch's row and column, as shares of the tile."""
        return (np.indices(self.grid).reshape(2, -1).T + 0.5) / self.grid

    def filters(self) -> np.ndarray:
        """(features, pixels)."""
        planes = describe_pixels(self.picture, Exposure.of(self.picture))
        return planes.reshape(len(planes), -1)


@dataclass(frozen=True, eq=False)
class Segment:
    """A proposal that has not been scored yet."""

    mask: Mask
    source: str
    quality: float = 0.0
    """SAM's own estimate of the mask's overlap; 0 for masks that are not SAM's."""
    stability: float = 0.0
    """How little the mask depends on the level at which it was cut."""
