"""Everything that was learned, as one file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Self

from csli.data.dataset import Category
from csli.data.evidence import NoiseModel
from csli.learning.class_head import Head
from csli.learning.lessons import Patches, destinations
from csli.learning.linear import Linear
from csli.learning.migrations import flat_model
from csli.learning.mlp import Perceptron
from csli.learning.small_objects import CrowdModel
from csli.utils.errors import ModelError
from csli.utils.serialization import RecordFile, digest_of


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that was learned. `train` and `learn` make it, and `load` opens its file.

    Parameters
    ----------
    categories : tuple of Category
    class_head : Head
        Gives the class map.
    regressor : Perceptron
        Predicts the proposals' overlaps.
    noise : NoiseModel
    trained_on : frozenset of int
        The fingerprints of the training pictures.
    crowd : CrowdModel, optional
        Finds the classes whose objects are small; the class head finds the rest.

    Examples
    --------
    >>> csli.Model.load().names[:2]
    ['aeroplane', 'bicycle']
    """

    categories: tuple[Category, ...]
    class_head: Head
    regressor: Perceptron
    noise: NoiseModel
    trained_on: frozenset[int]
    crowd: CrowdModel | None = None

    def __post_init__(self) -> None:
        if len(self.class_head.layer.output_bias) != 1 + len(self.categories):
            raise ValueError("the classes do not match the class head")

    @cached_property
    def digest(self) -> str:
        """Tells this model's results from another's."""
        classes = [(category.name, category.stuff) for category in self.categories]
        return digest_of((classes, self.class_head, self.regressor, self.noise, self.crowd))

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.categories]

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Classes that get the same name become one."""
        changed = [replace(c, name=names.get(c.name, c.name)) for c in self.categories]
        merged = {category.name: category for category in changed}
        if len(merged) == len(changed):
            return replace(self, categories=tuple(changed))
        inherit = destinations([category.name for category in changed], list(merged))
        places = inherit[1:, 1:].argmax(axis=1)
        return replace(
            self,
            categories=tuple(merged.values()),
            class_head=self.class_head.relabelled(inherit),
            crowd=self.crowd and replace(self.crowd, classes=places[self.crowd.classes]),
        )

    def save(self, path: Path | str) -> None:
        """Write the model as one file."""
        bare = tuple(Category(category.name, category.stuff) for category in self.categories)
        _FILE.save(path, replace(self, categories=bare))

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """Open a model file; with no path, the starter model of the 20 VOC classes."""
        path = Path(path or str(resources.files("csli_assets") / "starter.csli"))
        if not path.exists():
            raise ModelError(
                f"{path}: no such model file; check the path, or make one with csli train"
            )
        return _FILE.load(path)


_FILE = RecordFile(
    "model",
    3,
    (Model, Category, Head, Linear, Perceptron, NoiseModel, CrowdModel, Patches),
    error=ModelError,
    migrations=dict.fromkeys((1, 2), lambda *file: Model(*flat_model(*file))),
)
