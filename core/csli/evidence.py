"""Everything that inference knows about a picture. It can come from any source."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from csli.dataset import Category
from csli.masks import Mask, Shape


@dataclass(frozen=True)
class NoiseModel:
    """How a score V̂ relates to the true overlap V (section 4.2).

    With chance α(V̂) a score is a true positive, and V is normal about g(V̂) with deviation σ.
    Otherwise V is exponential with rate λ. α and g are linear between `knots`.
    """

    knots: tuple[float, ...]
    alpha: tuple[float, ...]
    g: tuple[float, ...]
    sigma: float
    rate: float
    calibration: tuple[float, ...] = ()
    """Logistic weights from an object's cues to its chance of being right, the intercept last."""

    def true_positive_chance(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.knots, self.alpha)

    def expected_overlap(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.knots, self.g)

    @property
    def is_exact(self) -> bool:
        """Whether no score is ever a false positive."""
        return min(self.alpha) == 1

    @classmethod
    def exact(cls) -> Self:
        """For scores that are the true overlaps (section 7.1)."""
        return cls(knots=(0.0, 1.0), alpha=(1.0, 1.0), g=(0.0, 1.0), sigma=0.01, rate=0.0)


@dataclass(frozen=True, eq=False)
class Proposal:
    mask: Mask
    source: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """A proposal's id is its place in `proposals`; more may be appended, but none is moved."""

    shape: Shape
    categories: tuple[Category, ...]
    proposals: tuple[Proposal, ...]
    scores: np.ndarray
    """(proposals, classes): the predicted overlap V̂ with the best object of each class."""
    noise: NoiseModel
    class_map: np.ndarray | None = None
    """(1 + classes, rows, columns) probabilities stretched over the picture, background first."""
    keep_outlines: bool = False
    """Whether the proposals' outlines are final, so that no small superpixel may be merged."""
