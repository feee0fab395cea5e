"""Compiling inference's loops, or loading them from numba's cache, ahead of their first use."""

import numpy as np

from csli.data.dataset import Category
from csli.data.evidence import Evidence, NoiseModel, Proposal
from csli.data.masks import Mask
from csli.inference.run import infer
from csli.utils.progress import Progress


def warm_up(progress: Progress) -> None:
    """Infer two overlapping objects, which reaches every compiled function."""
    shape = (40, 40)
    squares = [Mask(np.ones((20, 20), bool), corner, corner, shape) for corner in (0, 19)]
    proposals = tuple(Proposal(square, "") for square in squares)
    classes = (Category("a"), Category("b"))
    evidence = Evidence(shape, classes, proposals, 0.9 * np.eye(2), NoiseModel.of_confidences())
    progress("Preparing inference (slow only the first time)", 0.3)
    for _ in infer(evidence):
        progress("Preparing inference (slow only the first time)", 0.6)
