"""The paper's model as one file."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Self

import numpy as np

from csli.data.dataset import Category
from csli.data.evidence import NoiseModel
from csli.learning.linear import Linear
from csli.learning.mlp import Perceptron
from csli.sources.cpmc.contours import STAGES
from csli.sources.cpmc.o2p import Pooling
from csli.sources.cpmc.proposer import Cpmc
from csli.sources.cpmc.scoring import O2pScorer, as_scores
from csli.utils.errors import ModelError
from csli.utils.serialization import PAPER_KIND, RecordFile


@dataclass(frozen=True, eq=False)
class PaperModel:
    """A model of the first paper's kind. `train_o2p` makes it, and `load` opens its file.

    Parameters
    ----------
    cpmc : Cpmc
        A proposer.
    scorer : O2pScorer

    Examples
    --------
    >>> len(csli.PaperModel.load().names)
    20
    """

    cpmc: Cpmc
    scorer: O2pScorer

    @property
    def categories(self) -> tuple[Category, ...]:
        return self.scorer.categories

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.categories]

    def __post_init__(self) -> None:
        """Parts that do not fit together show at once, not in the middle of a batch."""
        scorer, cpmc = self.scorer, self.cpmc
        if scorer.regressors.weights.shape != (scorer.pooling.width, len(self.names)):
            raise ValueError("the regressors do not match the classes and the features")
        scorer.rarity.reshape(len(self.names))
        as_scores(np.zeros(1), scorer.levels)
        if not len(cpmc.figure) == len(cpmc.contour) == 1 + len(STAGES):
            raise ValueError("the contours have another number of stages")
        for network in (*cpmc.figure, *cpmc.contour, cpmc.affinity, cpmc.ranker, scorer.voter):
            if network.predict(network.hidden_weights[:, 0]).shape != (2,):
                raise ValueError("a network does not give a chance")

    def save(self, path: Path | str) -> None:
        """Write the model as one file."""
        _FILE.save(path, self)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """Open a model file; with no path, the one of the 20 VOC classes that ships with CSLI."""
        return _FILE.load(path or str(resources.files("csli_assets") / "paper.csli"))


_TYPES = (PaperModel, Cpmc, O2pScorer, Pooling, Perceptron, Linear, Category, NoiseModel)
_FILE = RecordFile(PAPER_KIND, 1, _TYPES, error=ModelError)


def shipped_cpmc(**_: object) -> Cpmc:
    return PaperModel.load().cpmc
