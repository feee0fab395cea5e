"""Everything that was learned, as one file."""

import hashlib
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Self

import numpy as np

from csli.archive import Archive
from csli.dataset import Category
from csli.errors import ModelError
from csli.evidence import NoiseModel
from csli.learning.perceptron import Perceptron

_ARCHIVE = Archive("model", 1, ModelError)
_NETWORKS = ("class_head", "regressor")


@dataclass(frozen=True, eq=False)
class Model:
    categories: tuple[Category, ...]
    class_head: Perceptron
    regressor: Perceptron
    noise: NoiseModel
    trained_on: frozenset[int]
    """The fingerprints of the training pictures."""

    @cached_property
    def digest(self) -> str:
        """Tells this model's results from another's."""
        digest = hashlib.sha256(repr((self.categories, self.noise)).encode())
        for network in _NETWORKS:
            for array in vars(getattr(self, network)).values():
                digest.update(array.tobytes())
        return digest.hexdigest()

    def save(self, path: Path | str) -> None:
        header = {
            "categories": [{"name": c.name, "stuff": c.stuff} for c in self.categories],
            "noise": asdict(self.noise),
        }
        arrays = {
            f"{network}.{name}": array
            for network in _NETWORKS
            for name, array in vars(getattr(self, network)).items()
        }
        arrays["trained_on"] = np.array(sorted(self.trained_on), np.uint64)
        _ARCHIVE.write(Path(path), header, arrays)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """Open a model file; with no path, the starter model of the 20 VOC classes."""
        path = Path(path or str(resources.files("csli_assets") / "starter.csli"))
        if not path.exists():
            raise ModelError(
                f"{path}: no such model file; check the path, or make one with csli train"
            )
        with _ARCHIVE.read(path) as (header, arrays):
            head, regressor = (
                Perceptron(*(arrays[f"{network}.{entry.name}"] for entry in fields(Perceptron)))
                for network in _NETWORKS
            )
            categories = tuple(Category(**entry) for entry in header["categories"])
            if len(head.output_bias) != 1 + len(categories):
                raise ValueError("the classes do not match the class head")
            noise = NoiseModel.from_json(header["noise"])
            return cls(categories, head, regressor, noise, frozenset(arrays["trained_on"].tolist()))
