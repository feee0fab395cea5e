"""How to add a term of one's own to the composite likelihood."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csli.inference.partition import Partition


@dataclass(frozen=True, eq=False)
class Layout:
    """What the rows and columns of a block of θ stand for."""

    partition: Partition
    superpixels: np.ndarray
    """The superpixel of each row."""
    sizes: np.ndarray
    """The pixels in each row's superpixel."""
    categories: tuple[str, ...]
    """The class of each column's object."""


class Term(Protocol):
    """A statistic on subsets with its noise model. Blocks of θ are solved apart and summed."""

    @property
    def name(self) -> str: ...

    def energy(self, theta: np.ndarray, layout: Layout) -> tuple[float, np.ndarray]:
        """The negative log-likelihood of a (superpixels, objects) block, and its gradient."""
        ...
