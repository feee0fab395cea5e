"""Users' own proposers, scorers and sources, checked and blamed by name."""

import runpy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any, Protocol
from uuid import uuid4

import numpy as np

from csli.data.dataset import Category
from csli.data.evidence import Evidence, NoiseModel, Proposal
from csli.data.masks import Mask
from csli.data.pictures import reduced
from csli.sources.base import EvidenceSource, Pass
from csli.sources.feature_cache import FeatureCache
from csli.utils.errors import Cancelled, CsliError


class Proposer(Protocol):
    @property
    def name(self) -> str: ...

    def propose(self, picture: np.ndarray) -> Sequence[Mask | np.ndarray]:
        """Masks of the (height, width, 3) picture's own height and width. They may overlap."""
        ...


class Scorer(Protocol):
    @property
    def categories(self) -> Sequence[Category | str]: ...

    @property
    def noise(self) -> NoiseModel: ...

    def score(self, picture: np.ndarray, masks: Sequence[Mask]) -> np.ndarray:
        """(masks, categories): the predicted overlap with the best object of each class."""
        ...


class PlugIn:
    """A proposer or a scorer, or the name of one: `file.py:name` or `module:name`.

    It checks what the part returns, and turns its failures into one line that names it.
    """

    def __init__(self, given: Any, needs: Sequence[str], digest: str = "") -> None:
        self._given, self._needs = given, needs
        self.name = given if isinstance(given, str) else type(given).__name__
        with self.blamed():
            self.own = _load(given) if isinstance(given, str) else given
        for need in needs:
            if not hasattr(self.own, need):
                raise CsliError(f"{self.name}: has no {need!r}; it needs {', '.join(needs)}")
        self.name = str(getattr(self.own, "name", self.name))
        # Without a digest of its own it may have changed, so no earlier result can be trusted.
        self.digest = digest or f"{self.name} {getattr(self.own, 'digest', None) or uuid4()}"

    @classmethod
    def proposer(cls, given: "Proposer | PlugIn | str") -> "PlugIn":
        return given if isinstance(given, PlugIn) else cls(given, ("name", "propose"))

    def __reduce__(self) -> tuple[Any, ...]:
        """What was named is loaded again by a worker."""
        return PlugIn, (self._given, self._needs, self.digest)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (CsliError, Cancelled):
            raise
        except Exception as error:
            cause = " ".join(str(error).split())
            raise CsliError(f"{self.name}: {type(error).__name__}: {cause}") from error

    def propose(self, picture: np.ndarray) -> list[Mask]:
        with self.blamed():
            found = list(self.own.propose(picture))
            for mask in found:
                if mask.shape != picture.shape[:2]:
                    raise ValueError(f"a mask is {mask.shape}, but the picture {picture.shape[:2]}")
            masks = [m if isinstance(m, Mask) else Mask.from_array(m > 0) for m in found]
        return [mask for mask in masks if mask.area]

    def score(self, picture: np.ndarray, masks: Sequence[Mask]) -> np.ndarray:
        shape = (len(masks), len(self.own.categories))
        with self.blamed():
            scores = np.asarray(self.own.score(picture, masks) if masks else np.zeros(shape), float)
            if scores.shape != shape or not ((scores >= 0) & (scores <= 1)).all():
                raise ValueError(f"the scores must be a {shape} array of numbers from 0 to 1")
        return scores


def _load(name: str) -> Any:
    place, _, attribute = name.rpartition(":")
    if not place or not attribute.isidentifier():
        raise CsliError(f"{name}: name a plug-in as file.py:name or as module:name")
    if not place.endswith(".py"):
        found = resolve_name(name)
    elif (found := runpy.run_path(place).get(attribute)) is None:
        raise CsliError(f"{place}: does not define {attribute}")
    return found() if isinstance(found, type) else found


class ScoredSource(EvidenceSource):
    """Any proposers and one scorer. They see the picture reduced to `side`."""

    def __init__(
        self, proposers: Sequence[Proposer | str], scorer: Scorer | str, side: int
    ) -> None:
        if not proposers:
            raise CsliError("at least one source of proposals is needed")
        self.proposers = tuple(map(PlugIn.proposer, proposers))
        self._scorer, self._side = PlugIn(scorer, ("categories", "noise", "score")), side
        own = self._scorer.own
        self.categories = _categories(own)
        if not isinstance(own.noise, NoiseModel):
            raise CsliError(f"{self._scorer.name}: its noise must be a csli.NoiseModel")
        self.trained_on = getattr(own, "trained_on", frozenset())
        self.digest = f"{[part.digest for part in (self._scorer, *self.proposers)]} {side}"

    def collect(self, features: FeatureCache) -> Evidence:
        picture, proposals = reduced(features.picture, self._side), list[Proposal]()
        for number, part in enumerate(self.proposers):
            features.progress(
                f"Proposing segments ({part.name})", 0.7 * number / len(self.proposers)
            )
            proposals += [Proposal(mask, part.name) for mask in part.propose(picture)]
        features.progress("Scoring proposals", 0.7)
        masks, own = [proposal.mask for proposal in proposals], self._scorer.own
        scores = self._scorer.score(picture, masks)
        class_map = own.class_map(masks, scores) if masks and hasattr(own, "class_map") else None
        shape = (picture.shape[0], picture.shape[1])
        return Evidence(shape, _categories(own), tuple(proposals), scores, own.noise, class_map)


class NamedSource(EvidenceSource):
    """A whole source of the user's, given as `file.py:name` or `module:name`."""

    def __init__(self, name: str) -> None:
        self._plug_in = PlugIn(name, ("categories", "collect"))
        own, self.digest = self._plug_in.own, self._plug_in.digest
        self.categories = _categories(own)
        self.needs_networks = getattr(own, "needs_networks", False)
        self.is_dense = getattr(own, "is_dense", False)

    @property
    def passes(self) -> Sequence[Pass]:  # type: ignore[override]
        return getattr(self._plug_in.own, "passes", ())

    def collect(self, features: FeatureCache) -> Evidence:
        with self._plug_in.blamed():
            evidence = self._plug_in.own.collect(features)
            return evidence.conformed(evidence.shape, self.categories)

    def seek(self, features: FeatureCache, name: str) -> Evidence | None:
        with self._plug_in.blamed():
            return getattr(self._plug_in.own, "seek", super().seek)(features, name)


def _categories(own: Any) -> tuple[Category, ...]:
    return tuple(Category(c) if isinstance(c, str) else c for c in own.categories)
