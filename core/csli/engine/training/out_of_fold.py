"""Learning to propose and score things, from proposals that are made on the lessons out of fold."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from csli.data.evidence import NoiseModel
from csli.engine.training.trials import USUAL_NOISE, Trial, calibrated, outcomes
from csli.learning.components import ThingHeads
from csli.learning.lessons import Detail, Lesson
from csli.learning.patch_head import PatchFit, folds_of
from csli.learning.pixel_head import COMPONENTS, PixelInputs, fit_pixel_head
from csli.learning.sampling import class_by_class
from csli.learning.scorer import fit_classifier, fit_scorer
from csli.learning.tokens import directions
from csli.sources.taught.cuts import SMALLEST, cuts
from csli.sources.taught.features import centres_of, describe, forms_of
from csli.utils.progress import Progress
from csli.utils.threads import in_parallel

_PIXELS, _THOROUGH_PIXELS = 5e6, 3e7
"""Proposals are made on as many lessons as hold this many pixels."""
_UNFAMILIAR = 0.3
"""With very few pictures, the next one is less familiar than any fold, and scores too low."""
_OPTIMISM = 1.0
"""Over the number of pictures: the logit by which folds of so few flatter the next picture."""
_TASK = "Learning to outline"


def fit_thing_heads(
    lessons: Sequence[Lesson],
    names: Sequence[str],
    is_thing: np.ndarray,
    patch_fit: PatchFit,
    thorough: bool,
    progress: Progress,
) -> tuple[ThingHeads, NoiseModel] | None:
    """None if no detailed lesson has an object of these classes."""
    columns = {name: column for column, name in enumerate(compress(names, is_thing))}
    labels = [np.array([-1, *(columns.get(n, -1) for n in s.names)])[s.labels] for s in lessons]
    if not (details := _chosen(lessons, labels, _THOROUGH_PIXELS if thorough else _PIXELS)):
        return None
    landmarks = patch_fit.head.ridge.landmarks
    centred = landmarks - landmarks.mean(axis=0)
    basis = np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, -COMPONENTS:])

    def inputs_of(number: int) -> PixelInputs:
        tile = details[number].tile
        coarse = patch_fit.out_of_fold(number, tile.patches, tile.centres)
        if len(lessons) == 1:  # All its objects may lie in one quarter.
            coarse = np.maximum(coarse, patch_fit.head.predict(tile.patches) / 2)
        return PixelInputs.of(tile, coarse, is_thing, directions(tile.patches) @ basis)

    progress(_TASK, 0.0)
    inputs = dict(zip(details, in_parallel(inputs_of, details), strict=True))
    wanted = {
        n: [m for m, k in zip(d.masks, labels[n], strict=True) if k >= 0]
        for n, d in details.items()
    }
    areas = [mask.area for masks in wanted.values() for mask in masks]
    examples = np.vstack([inputs[n].at(d.pixels, d.filters) for n, d in details.items()])
    depths = np.concatenate([_depths(d, labels[n]) for n, d in details.items()])
    pixel_head = fit_pixel_head(examples, depths, len(details), len(areas))
    smallest = max(SMALLEST, float(np.percentile(areas, 10)) / 4)

    def trial_of(number: int) -> Trial | None:
        detail = details[number]
        maps = inputs[number].maps(pixel_head, detail.tile.filters())
        if not (segments := [*cuts(maps, smallest), *detail.segments]):
            return None
        found, masks = describe(segments, detail.tile, maps), [own.mask for own in segments]
        folds = folds_of(number, len(lessons), centres_of(found.traits))
        return Trial.of(masks, found, folds, detail, labels[number], lessons[number].complete)

    progress(_TASK, 0.4)
    trials = [trial for trial in in_parallel(trial_of, details) if trial and trial.is_known.any()]
    if not trials:
        return None
    progress(_TASK, 0.8)
    traits, classes, folds = _true_objects(lessons, labels)
    classifier, classifiers = fit_classifier(traits, classes, folds, len(columns))
    scorer, scorers = fit_scorer(
        np.vstack([trial.found.features[trial.is_known] for trial in trials]),
        np.concatenate([trial.overlaps[trial.is_known] for trial in trials]),
        np.concatenate([trial.folds[trial.is_known] for trial in trials]),
    )
    scorers = {fold: own.with_examples(traits[folds != fold]) for fold, own in scorers.items()}
    gain = 1 + _UNFAMILIAR / len(lessons) ** 2
    scorer = replace(scorer.with_examples(traits), gain=gain)
    if any(lesson.complete for lesson in lessons):
        tested = outcomes(trials, scorers, classifiers, classifier)
        noise = calibrated(*tested, gain, _OPTIMISM / len(lessons))
    else:
        # Unfinished pictures cannot tell a false object from one that is not labelled yet.
        noise = calibrated(USUAL_NOISE, np.zeros(0), np.zeros(0), 1.0, 0.0)
        scorer = replace(scorer, largest=tuple(forms_of(traits).max(axis=0).tolist()))
    return ThingHeads(smallest, basis, pixel_head, scorer, classifier), noise


def _chosen(
    lessons: Sequence[Lesson], labels: Sequence[np.ndarray], pixels: float
) -> dict[int, Detail]:
    """Complete lessons if any has things, and beside them at most half as many empty ones."""
    details = {n: s.detail for n, s in enumerate(lessons) if s.detail and len(s.detail.pixels)}
    full = [n for n in details if (labels[n] >= 0).any()]
    if not (full := [n for n in full if lessons[n].complete] or full):
        return {}
    empty = [n for n in details if lessons[n].complete and not (labels[n] >= 0).any()]
    most = max(int(pixels / np.mean([np.prod(details[n].tile.shape) for n in full])), 1)
    # Shuffled, since neighbours are often alike.
    able = np.random.default_rng(0).permutation(full + empty[: min(len(full), most) // 2 + 1])
    classes = [set(labels[n].tolist()) - {-1} for n in able]
    return {n: details[n] for n in sorted(able[class_by_class(classes, most)].tolist())}


def _true_objects(
    lessons: Sequence[Lesson], labels: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The traits, class and fold of each object of the classes that are being learned."""
    parts = [
        (lesson.traits, own, folds_of(number, len(lessons), centres_of(lesson.traits)))
        for number, (lesson, own) in enumerate(zip(lessons, labels, strict=True))
        if len(own)
    ]
    traits, classes, folds = map(np.concatenate, zip(*parts, strict=True))
    return traits[classes >= 0], classes[classes >= 0], folds[classes >= 0]


def _depths(detail: Detail, labels: np.ndarray) -> np.ndarray:
    """Things of classes that are not being learned are background."""
    inside = np.zeros(detail.tile.shape, bool)
    for mask, label in zip(detail.masks, labels, strict=True):
        inside[mask.window] |= mask.crop & (label >= 0)
    return detail.depths * inside.ravel()[detail.pixels]
