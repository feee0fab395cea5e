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
from csli.learning.components import Component, Pretrained, Renaming, Taught, ThingHeads, keeping
from csli.learning.linear import Linear
from csli.learning.migrations import flat_model, model_of_records
from csli.learning.mlp import Perceptron
from csli.learning.patch_head import PatchHead
from csli.learning.ridge import Ridge
from csli.learning.scorer import Scorer
from csli.learning.tile import Scale
from csli.utils.errors import ModelError
from csli.utils.serialization import RecordFile, digest_of


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that was learned. `train` and `learn` make it, and `load` opens its file.

    Parameters
    ----------
    categories : tuple of Category
    components : tuple
        Each finds some of the classes: those that came pretrained, or those that were taught.
    trained_on : frozenset of int
        The fingerprints of the training pictures.

    Examples
    --------
    >>> csli.Model.load().names[:2]
    ['aeroplane', 'bicycle']
    """

    categories: tuple[Category, ...]
    components: tuple[Component, ...]
    trained_on: frozenset[int]

    def __post_init__(self) -> None:
        if {name for own in self.components for name in own.names} - {None} != set(self.names):
            raise ValueError("the classes do not match the components")

    @cached_property
    def digest(self) -> str:
        """Tells this model's results from another's."""
        classes = [(category.name, category.stuff) for category in self.categories]
        return digest_of((classes, self.components))

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.categories]

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Classes that get the same name become one."""
        renaming: Renaming = {name: names.get(name, name) for name in self.names}
        changed = [replace(c, name=names.get(c.name, c.name)) for c in self.categories]
        merged = tuple({category.name: category for category in changed}.values())
        return replace(self, categories=merged, components=keeping(self.components, renaming))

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
    4,
    (
        *(Model, Category, Pretrained, Taught, ThingHeads, NoiseModel, Scale),
        *(Head, Linear, Perceptron, PatchHead, Ridge, Scorer),
    ),
    error=ModelError,
    migrations={
        **dict.fromkeys((1, 2), lambda *file: Model(*flat_model(*file))),
        3: lambda *file: Model(*model_of_records(*file)),
    },
)
