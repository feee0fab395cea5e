"""The pass behind a raised count: the sources look harder for that class."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csli.data.evidence import Evidence, Proposal
from csli.inference.run import infer, last_step
from csli.inference.steps import Step
from csli.sources.base import EvidenceSource
from csli.sources.feature_cache import FeatureCache
from csli.utils.progress import Progress

# An object that a count forces out, and is less sure than this, is probably not what was meant.
_DOUBTFUL = 0.65

Sought = tuple[int, np.ndarray]
"""The id of the first new proposal, and the scores of all."""


class Recount:
    """Each class is sought once, and its proposals keep their ids from then on."""

    def __init__(
        self, sources: Sequence[EvidenceSource], features: FeatureCache, evidence: Evidence
    ) -> None:
        self._sources, self._features = sources, features
        self._proposals: tuple[Proposal, ...] = evidence.proposals
        self._sought: dict[str, Sought | None] = {}
        """None where no source could look harder."""
        self._seeking = threading.Lock()

    def __call__(self, evidence: Evidence, result: Step, progress: Progress) -> Evidence | None:
        with self._seeking:
            found = {n: self._seek(n, evidence, progress) for n in self._lacking(result, evidence)}
            proposals = self._proposals
        if not (sought := {name: own for name, own in found.items() if own}):
            return None
        is_fixed = [category.name in result.scene.counts for category in evidence.categories]
        scores = np.pad(evidence.scores, [(0, len(proposals) - len(evidence.scores)), (0, 0)])
        for first, own in sought.values():
            scores[first : first + len(own)] = own * is_fixed
        title = f"After looking harder for {', '.join(sought)}"
        return replace(evidence, proposals=proposals, scores=scores, title=title)

    def _lacking(self, result: Step, evidence: Evidence) -> list[str]:
        """The classes whose fixed count is more than inference finds, and is met doubtfully."""
        scene = result.scene
        sure = Counter(
            item.category for item in result.labelled.values() if item.score >= _DOUBTFUL
        )
        names = [
            n for n, count in scene.counts.items() if sure[n] < count and self._sought.get(n, True)
        ]
        if not names:
            return []
        free = infer(evidence, replace(scene.constraints, counts={}), scene.settings, scene.terms)
        found = Counter(item.category for item in last_step(free).labelled.values())
        return [name for name in names if found[name] < scene.counts[name]]

    def _seek(self, name: str, evidence: Evidence, progress: Progress) -> Sought | None:
        if name not in self._sought:
            progress(f"Looking harder for {name}", 0.5)
            # The job that collected the evidence is over, and its progress would cancel this one.
            self._features.progress = progress
            knowing = (s for s in self._sources if name in {c.name for c in s.categories})
            found = next(
                filter(None, (source.seek(self._features, name) for source in knowing)), None
            )
            found = found and found.conformed(evidence.shape, evidence.categories)
            self._sought[name] = self._added(found) if found else None
        return self._sought[name]

    def _added(self, found: Evidence) -> Sought:
        first = len(self._proposals)
        self._proposals += tuple(replace(p, noise=p.noise or found.noise) for p in found.proposals)
        return first, found.scores
