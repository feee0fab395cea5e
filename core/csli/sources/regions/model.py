"""The generic classes and the boundary network, as one file."""

from dataclasses import dataclass, fields
from importlib import resources
from pathlib import Path
from typing import Any, Self

import numpy as np

from csli.learning.mlp import Perceptron
from csli.sources.regions.classes import GenericClasses
from csli.utils.errors import ModelError
from csli.utils.serialization import Arrays, RecordFile


@dataclass(frozen=True, eq=False)
class RegionModel:
    """What `RegionFinder` knows. `fit_regions` makes it, and `load` opens its file.

    Parameters
    ----------
    classes : GenericClasses
    boundaries : Perceptron
        Rates the strength of a boundary.

    Examples
    --------
    >>> len(csli.RegionModel.load().classes.names)
    30
    """

    classes: GenericClasses
    boundaries: Perceptron

    def __post_init__(self) -> None:
        if self.classes.meetings.shape != (len(self.classes.names), len(self.classes.bias)):
            raise ValueError("the classes do not match their tables")

    def strength(self, features: np.ndarray) -> np.ndarray:
        """The chance that a person would draw each boundary."""
        return self.boundaries.predict(features)[:, 1]

    def save(self, path: Path | str) -> None:
        """Write the model as one file."""
        _FILE.save(path, self)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """With no path, the model that comes with CSLI."""
        return _FILE.load(path or str(resources.files("csli_assets") / "regions.csli"))


def _version_1(header: dict[str, Any], arrays: Arrays) -> RegionModel:
    tables = (arrays[name] for name in ("weights", "bias", "meetings"))
    boundaries = Perceptron(*(arrays[entry.name] for entry in fields(Perceptron)))
    return RegionModel(GenericClasses(tuple(header["classes"]), *tables), boundaries)


_TYPES = (RegionModel, GenericClasses, Perceptron)
_FILE = RecordFile("region model", 2, _TYPES, error=ModelError, migrations={1: _version_1})
