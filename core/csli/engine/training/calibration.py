"""Fitting how an object's cues become its confidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csli.data.dataset import Annotation
from csli.data.evidence import LEAST_CONFIDENCE, Evidence
from csli.inference.run import infer, last_step
from csli.inference.settings import Settings
from csli.learning.linear import fit_linear
from csli.metrics.panoptic import is_mostly_ignored, match
from csli.utils.progress import Progress, track


def calibrate(
    cases: Sequence[tuple[Evidence, Annotation]],
    progress: Progress,
    settings: Settings | None = None,
) -> tuple[tuple[float, ...], float]:
    """The weights that turn an object's cues into its chance of being right; and the least."""
    cues, right = [], []
    for evidence, truth in track(cases, "Calibrating confidence", progress):
        step = last_step(
            infer(evidence, settings=replace(settings or Settings(), least_confidence=0))
        )
        objects = list(step.labelled.values())
        for item, own, overlap in zip(
            objects, step.cues.values(), match(objects, truth), strict=True
        ):
            if overlap or not is_mostly_ignored(item.mask, truth):
                cues.append(own)
                right.append(overlap > 0)
    if len(set(right)) < 2:
        return (), LEAST_CONFIDENCE
    inputs = np.array(cues, np.float32)
    spread = inputs.std(axis=0) + 0.01
    fitted = fit_linear(
        inputs / spread, np.eye(2)[np.array(right, int)], np.full(2, 2 / len(right))
    )
    weights, intercept = np.diff(fitted.weights)[:, 0] / spread, np.diff(fitted.output_bias)
    # An object raises F1 if its chance is over half the best F1 that can be had.
    found = np.cumsum(np.array(right)[np.argsort(-inputs @ weights)])
    wanted = sum(len(truth.objects) for _, truth in cases)
    least = (found / (wanted + np.arange(1, 1 + len(found)))).max()
    return (*weights.tolist(), float(intercept[0])), max(float(least), LEAST_CONFIDENCE)
