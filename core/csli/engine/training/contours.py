"""Learning contours, a stage at a time, from pictures whose objects are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from csli.data.dataset import Annotation
from csli.data.masks import paint
from csli.learning.mlp import Perceptron, fit_perceptron, noise_from
from csli.sources.cpmc.contours import (
    STAGES,
    Contours,
    contours_of,
    describe_boundaries,
    describe_parts,
    merge_weakest,
    with_contour,
    with_figure,
)
from csli.sources.cpmc.superpixels import Parts
from csli.sources.regions.graph import averager
from csli.utils.errors import DatasetError
from csli.utils.progress import Progress, track

# VOC leaves a band about 5 px wide unlabelled around every object, just where contours are.
_BAND = 4
_MOST_ROWS = 1500

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Rows of features, the chance that each should be given, and each row's weight."""


@dataclass(eq=False)
class Pupil:
    """One picture on its way through the stages."""

    labels: np.ndarray
    parts: Parts
    shares: np.ndarray
    """(parts, 1 + objects): the share of each part that is background, and in each object."""


def object_shares(labels: np.ndarray, truth: Annotation, band: int = _BAND) -> np.ndarray:
    """(superpixels, 1 + objects). Unlabelled pixels within `band` of a label take it."""
    masks = [item.mask for item in truth.objects]
    numbers, known = paint(masks, range(1, len(masks) + 1), truth.shape), ~truth.ignored()
    if band and known.any():
        distance, nearest = ndimage.distance_transform_edt(~known, return_indices=True)
        numbers, known = numbers[*nearest], distance <= band
    areas, columns = np.bincount(labels.ravel()), len(masks) + 1
    pairs = (labels.astype(np.int64) * columns + numbers)[known]
    counts = np.bincount(pairs, minlength=len(areas) * columns).reshape(-1, columns)
    return (counts / areas[:, None]).astype(np.float32)


def fit_chance(examples: Iterable[Examples], noise: float, width: int, steps: int) -> Perceptron:
    """A network whose second output is the chance."""
    random, inputs, targets = np.random.default_rng(0), [], []
    for features, chances, weights in examples:
        # Heavy rows are drawn more often, in place of weighing more.
        total = weights.sum(dtype=float)
        if total > 0:
            count = min(_MOST_ROWS, 3 * len(weights))
            rows = random.choice(len(weights), count, p=weights.astype(float) / total)
            inputs.append(features[rows])
            targets.append(np.column_stack([1 - chances[rows], chances[rows]]))
    if not inputs:
        raise DatasetError("the training pictures have too little labelled to learn from")
    table = noise * random.standard_normal((8192, inputs[0].shape[1]), np.float32)
    rows, chances = np.concatenate(inputs), np.concatenate(targets)
    return fit_perceptron(
        rows, chances, width=width, steps=steps, decay=0.1, jitter=noise_from(table)
    )


def learn_contours(
    pupils: Sequence[Pupil], progress: Progress
) -> tuple[list[Perceptron], list[Perceptron], list[Contours]]:
    """The networks for figures and for contours, and what they make of the pupils' pictures."""
    figure, contour = [], []
    stages: list[list[Parts]] = [[] for _ in pupils]
    merges: list[list[np.ndarray]] = [[] for _ in pupils]
    for count in track((None, *STAGES), "Learning contours", progress):
        for pupil, own in zip(pupils, merges, strict=True):
            if count:
                own.append(merge_weakest(pupil.parts, count))
                pupil.shares = averager(own[-1], pupil.parts.graph.areas) @ pupil.shares
                pupil.parts = pupil.parts.merged(own[-1])
        figure.append(fit_chance(map(_figure_examples, pupils), 0.5, 32, 1200))
        for pupil in pupils:
            pupil.parts = with_figure(pupil.parts, figure[-1])
        contour.append(fit_chance(map(_contour_examples, pupils), 0.2, 32, 1500))
        for pupil, history in zip(pupils, stages, strict=True):
            pupil.parts = with_contour(pupil.parts, contour[-1])
            if count:
                history.append(pupil.parts)
    found = list(map(contours_of, (pupil.labels for pupil in pupils), stages, merges))
    return figure, contour, found


def _figure_examples(pupil: Pupil) -> Examples:
    known = pupil.shares.sum(axis=1)
    chances = pupil.shares[:, 1:].sum(axis=1) / np.maximum(known, 1e-6)
    return describe_parts(pupil.parts), chances, known * np.sqrt(pupil.parts.shares)


def _contour_examples(pupil: Pupil) -> Examples:
    graph, known = pupil.parts.graph, pupil.shares.sum(axis=1)
    first, second = graph.edges.T
    # Squares let the larger share speak for a part that straddles an outline.
    votes = pupil.shares**2 / np.maximum(np.square(pupil.shares).sum(axis=1, keepdims=True), 1e-9)
    chances = 1 - (votes[first] * votes[second]).sum(axis=1)
    weights = known[first] * known[second] * np.sqrt(graph.lengths)
    return describe_boundaries(pupil.parts), chances.clip(0, 1), weights
