"""Short ways to make a `Pipeline` of other sources. They add nothing to what it does."""

from collections.abc import Sequence
from pathlib import Path

from csli.data.dataset import Dataset
from csli.data.evidence import NoiseModel
from csli.engine.pipeline import Pipeline
from csli.io.cache import DiskCache
from csli.sources.cpmc.model import PaperModel
from csli.sources.cpmc.proposer import SIDE
from csli.sources.imported import ImportedSource
from csli.sources.plugins import Proposer, ScoredSource, Scorer
from csli.utils.progress import Progress, silent


class Combined(Pipeline):
    """DOC"""

    def __init__(
        self,
        proposers: Sequence[Proposer | str],
        scorer: Scorer | str,
        disk_cache: DiskCache | None = None,
        side: int = SIDE,
    ) -> None:
        self._assemble([ScoredSource(proposers, scorer, side)], None, disk_cache)


class PaperPipeline(Combined):
    """DOC"""

    model: PaperModel  # type: ignore[assignment]

    def __init__(
        self,
        model: PaperModel | Path | str | None = None,
        proposers: Sequence[Proposer | str] = (),
        disk_cache: DiskCache | None = None,
    ) -> None:
        self.model = model if isinstance(model, PaperModel) else PaperModel.load(model)
        super().__init__([self.model.cpmc, *proposers], self.model.scorer, disk_cache)


class ImportedProposals(Pipeline):
    """DOC"""

    def __init__(
        self,
        path: Path | str,
        scores: str = "confidence",
        noise: NoiseModel | None = None,
        names: Path | str | None = None,
    ) -> None:
        self._imported = ImportedSource(path, scores, noise, names)
        self._assemble([self._imported], None, None)

    def fit_noise(self, truth: Dataset, progress: Progress = silent) -> NoiseModel:
        """The noise model of these scores, from pictures whose objects are known."""
        return self._imported.fit_noise(truth, progress)
