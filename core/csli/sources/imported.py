"""Another model's scored, overlapping masks as evidence. None of our networks is used."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from csli.data.dataset import Dataset, category_index
from csli.data.evidence import Evidence, NoiseModel, Proposal
from csli.inference.steps import Step
from csli.io.formats.coco_results import ScoredMasks
from csli.metrics.panoptic import class_overlaps
from csli.sources.base import EvidenceSource
from csli.sources.feature_cache import FeatureCache
from csli.utils.errors import CsliError, DatasetError
from csli.utils.files import file_digest
from csli.utils.progress import Progress, silent, track

SCORE_KINDS = ("confidence", "overlap")

_TRIAL_SIGMA = 0.05
# θ absorbs part of the noise, so residuals understate it.
_RESIDUAL_TO_SIGMA = 1.3
# In evidence, a score of 0 means that there is none.
_LEAST_SCORE = 1e-6


class ImportedSource(EvidenceSource):
    """`scores` says whether a score is a detector's confidence or a predicted overlap."""

    def __init__(
        self,
        path: Path | str,
        scores: str = "confidence",
        noise: NoiseModel | None = None,
        names: Path | str | None = None,
        alone: bool = True,
    ) -> None:
        """Unless it works `alone`, a picture that the file does not list simply has no masks."""
        self._alone = alone
        if scores not in SCORE_KINDS:
            raise CsliError(f"scores must be {' or '.join(SCORE_KINDS)}, not {scores!r}")
        self._masks = ScoredMasks(Path(path), Path(names) if names else None)
        self._are_overlaps, self._noise = scores == "overlap", noise
        self.categories = self._masks.categories
        self.digest = f"{file_digest(Path(path))} {scores} {noise}"
        self.files = (Path(path),)
        self.passes = (estimate_sigma,) if self._are_overlaps and noise is None else ()

    def collect(self, features: FeatureCache) -> Evidence:
        if features.path is None:
            raise CsliError(f"{self._masks.path}: finds a picture's masks by its name; give a path")
        features.progress("Reading the masks", 0.0)
        evidence = self._evidence(features.path, features.picture)
        trial = replace(evidence.noise, sigma=_TRIAL_SIGMA) if self.passes else evidence.noise
        return replace(evidence, noise=trial, title="The imported masks")

    def cache_key(self, features: FeatureCache) -> None:
        """The masks go by the picture's name, and are quickly read."""

    def fit_noise(self, truth: Dataset, progress: Progress = silent) -> NoiseModel:
        """The noise model of these scores, from pictures whose objects are known."""
        from csli.learning.noise_fit import fit_confidence_noise, fit_noise

        scores, overlaps = [np.zeros(0)], [np.zeros(0)]
        for sample in track(truth.readable(progress).samples, "Comparing with the truth", progress):
            pixels, annotation = sample.load()
            evidence = self._evidence(sample.path, pixels)
            masks, scored = [p.mask for p in evidence.proposals], evidence.scores > 0
            scores.append(evidence.scores[scored])
            overlaps.append(class_overlaps(masks, annotation, self.categories)[scored])
        if not np.concatenate(overlaps).any():
            raise DatasetError(f"{self._masks.path}: no mask overlaps a true object of its class")
        fit = fit_noise if self._are_overlaps else fit_confidence_noise
        return fit(np.concatenate(scores), np.concatenate(overlaps))

    def _evidence(self, path: Path, pixels: np.ndarray) -> Evidence:
        shape = (pixels.shape[0], pixels.shape[1])
        masks = (
            self._masks.of_picture(path, shape) if self._alone or self._masks.lists(path) else []
        )
        scores = np.zeros((len(masks), len(self.categories)))
        for row, item in zip(scores, masks, strict=True):
            row[category_index(self.categories, item.category)] = max(item.score, _LEAST_SCORE)
        usual = NoiseModel.exact() if self._are_overlaps else NoiseModel.of_confidences()
        proposals = tuple(Proposal(item.mask, "imported") for item in masks)
        return Evidence(
            shape, tuple(self.categories), proposals, scores, self._noise or usual, None, True
        )


def estimate_sigma(_: FeatureCache, evidence: Evidence, trial: Step) -> Evidence:
    """Overlaps that no θ can satisfy at once are noisy, and a trial run shows how much."""
    targets = trial.scene.observations.target
    residuals = np.concatenate(
        [part.overlap - targets[part.rows] for part in trial.support] or [[0]]
    )
    sigma = max(
        _RESIDUAL_TO_SIGMA * float(np.sqrt(np.mean(residuals**2))), NoiseModel.exact().sigma
    )
    noise = replace(evidence.noise, sigma=sigma)
    return replace(evidence, noise=noise, title=f"With σ estimated at {sigma:.2f}")
