"""Fitting how an object's cues become its confidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csli.data.dataset import Annotation
from csli.data.evidence import Evidence
from csli.inference.run import infer, last_step
from csli.inference.settings import Settings
from csli.learning.linear import fit_linear
from csli.metrics.panoptic import is_mostly_ignored, match
from csli.utils.progress import Progress, track


def calibrate(
    cases: Sequence[tuple[Evidence, Annotation]],
    progress: Progress,
    settings: Settings | None = None,
) -> tuple[float, ...]:
    """The weights that turn an object's cues into its chance of being right."""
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
        return ()
    inputs = np.array(cues, np.float32)
    spread = inputs.std(axis=0) + 0.01
    fitted = fit_linear(
        inputs / spread, np.eye(2)[np.array(right, int)], np.full(2, 2 / len(right))
    )
    weights, intercept = np.diff(fitted.weights)[:, 0] / spread, np.diff(fitted.output_bias)
    return *weights.tolist(), float(intercept[0])
