"""The choice of sources, as the command line and the window offer it.

Imports wait until a choice is opened: they are slow, and the window must start without them.
"""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from csli.utils.errors import CsliError
from csli.utils.progress import Progress, silent
from csli.utils.serialization import PAPER_KIND, kind_of

if TYPE_CHECKING:
    from csli.engine.pipeline import Pipeline
    from csli.io.cache import DiskCache
    from csli.learning.model import Model
    from csli.sources.base import EvidenceSource
    from csli.sources.plugins import Proposer

PAPER, STARTER, VOC = Path("paper"), Path("starter"), Path("voc")
"""In place of a file, these name the models that ship with CSLI."""
PAPER_OFFER = "the paper's model needs no download, but is much less accurate"


@dataclass(frozen=True)
class BuiltIn:
    """A proposer that `--mix` and the Model menu offer."""

    title: str
    place: str
    """`module:name` of what makes it, given `weights` and `disk_cache`."""
    needs_networks: bool = False


PROPOSERS = {
    "sam": BuiltIn("SAM 2.1", "csli.engine.pipeline:Pipeline", True),
    "cpmc": BuiltIn("CPMC", "csli.sources.cpmc.model:shipped_cpmc"),
    "regions": BuiltIn("regions", "csli.sources.regions.segmenter:RegionFinder", True),
}


@dataclass(frozen=True)
class SourceChoice:
    """With `proposals` or `sources`, a model takes part only if one is named, mixed or rescored."""

    model: Path | None = None
    weights: Path | None = None
    proposals: Path | None = None
    scores: str | None = None
    noise: Path | None = None
    names: Path | None = None
    quality: str = "fast"
    mix: tuple[str, ...] = ()
    """Further proposers for the model: keys of `PROPOSERS`, `file.py:name` or `module:name`."""
    scorer: str | None = None
    """One's own scorer of the model's proposals, named likewise."""
    sources: tuple[str, ...] = ()
    """One's own sources of evidence, named likewise."""
    classes: tuple[str, ...] = ()
    """Those of the model's that are wanted; all if there are none."""

    def __post_init__(self) -> None:
        if not self.proposals and (self.scores or self.noise or self.names):
            raise CsliError(
                "--scores, --noise and --names describe --proposals, which is not given"
            )
        if self.classes and not self.trainable:
            raise CsliError("--classes chooses among a model's own, not the paper's or a scorer's")
        for name in self.mix:
            if name not in PROPOSERS and ":" not in name:
                raise CsliError(f"--mix takes {', '.join(PROPOSERS)} or file.py:name, not {name!r}")

    @cached_property
    def own_proposer(self) -> str | None:
        """The key of the model's own proposer, which is always used; None without a model."""
        if (self.proposals or self.sources) and not (
            self.model or self.mix or self.scorer or self.classes
        ):
            return None
        is_paper = self.model and (self.model == PAPER or kind_of(Path(self.model)) == PAPER_KIND)
        return "cpmc" if is_paper else "sam"

    @property
    def trainable(self) -> bool:
        """As `Pipeline.trainable`, before it is opened."""
        return self.own_proposer == "sam" and not self.scorer

    @property
    def needs_networks(self) -> bool:
        return any(
            own.needs_networks
            for key, own in PROPOSERS.items()
            if key in (self.own_proposer, *self.mix)
        )

    @property
    def files(self) -> list[Path | None]:
        """What is read, and so must not be replaced."""
        named = (*self.mix, *self.sources, self.scorer or "")
        code = [Path(name.rpartition(":")[0]) for name in named]
        return [self.model, self.proposals, self.noise, self.names, *code]

    def open(
        self, progress: Progress = silent, cache: "DiskCache | None" = None, lazily: bool = False
    ) -> "Pipeline":
        from csli.engine.pipeline import Pipeline

        further, model = (
            self._further_sources(),
            None if self.model in (PAPER, STARTER) else self.model,
        )
        mixed = [
            self._proposer(n, cache) for n in dict.fromkeys(self.mix) if n != self.own_proposer
        ]
        if self.own_proposer is None:
            return Pipeline.of(further, self.weights, cache)
        options = (self.weights, progress, cache, lazily, self.quality)
        if self.trainable:
            return Pipeline(self._wanted(model), *options, mixed, further)

        from csli.sources.cpmc.model import PaperModel
        from csli.sources.cpmc.proposer import SIDE
        from csli.sources.plugins import ScoredSource

        if self.own_proposer == "sam":
            own = ScoredSource([Pipeline(model, *options), *mixed], self.scorer or "", SIDE)
        else:
            paper = PaperModel.load(model)
            own = ScoredSource([paper.cpmc, *mixed], self.scorer or paper.scorer, SIDE)
        return Pipeline.of([own, *further], self.weights, cache)

    def _wanted(self, path: Path | None) -> "Model":
        from csli.learning.model import Model

        model = Model.load(path)
        chosen = model.only(self.classes) if self.classes else model
        for name in self.classes:
            if name not in chosen.names:
                near = get_close_matches(name, model.names)
                offer = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(model.names)}"
                raise CsliError(f"--classes: the model has no class {name!r}; {offer}")
        return chosen

    def _proposer(self, name: str, cache: "DiskCache | None") -> "Proposer | str":
        if name not in PROPOSERS:
            return name
        return resolve_name(PROPOSERS[name].place)(weights=self.weights, disk_cache=cache)

    def _further_sources(self) -> "list[EvidenceSource]":
        from csli.data.evidence import NoiseModel
        from csli.sources.imported import ImportedSource
        from csli.sources.plugins import NamedSource

        named: list[EvidenceSource] = list(map(NamedSource, self.sources))
        if self.proposals is None:
            return named
        noise = NoiseModel.load(self.noise) if self.noise else None
        alone, scores = not (named or self.own_proposer), self.scores or "confidence"
        return [ImportedSource(self.proposals, scores, noise, self.names, alone), *named]
