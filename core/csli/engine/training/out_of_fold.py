"""Learning to propose and score things, from proposals that are made on the lessons out of fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from csli.data.dataset import Annotation, Object
from csli.data.evidence import NoiseModel
from csli.data.masks import Mask, overlaps
from csli.learning.components import ThingHeads
from csli.learning.lessons import Detail, Lesson
from csli.learning.linear import fit_linear
from csli.learning.patch_head import PatchFit, folds_of
from csli.learning.pixel_head import COMPONENTS, PixelInputs, fit_pixel_head
from csli.learning.ridge import Ridge
from csli.learning.sampling import class_by_class
from csli.learning.scorer import Scorer, fit_classifier, fit_scorer
from csli.learning.tokens import directions
from csli.metrics.panoptic import scored_overlaps
from csli.sources.taught.cuts import SMALLEST, cuts
from csli.sources.taught.features import Described, centres_of, describe, forms_of
from csli.sources.taught.grouping import LEAST_SCORE, leaders
from csli.utils.progress import Progress
from csli.utils.threads import in_parallel

_PIXELS, _THOROUGH_PIXELS = 5e6, 3e7
"""Proposals are made on as many lessons as hold this many pixels."""
_LEAST_OBJECT_SCORE = 0.45
_UNFAMILIAR = 0.3
"""With very few pictures, the next one is less familiar than any fold, and scores too low."""
_USUAL_CALIBRATION = (10.0, -5.0)
_OPTIMISM = 1.0
"""Over the number of pictures: the logit by which folds of so few flatter the next picture."""
TASK = "Learning to outline"


@dataclass(frozen=True, eq=False)
class _Trial:
    """A lesson's proposals, and the truth about each."""

    found: Described
    overlaps: np.ndarray
    is_known: np.ndarray
    labels: np.ndarray
    """The class of the object that it overlaps most."""
    folds: np.ndarray


def fit_thing_heads(
    lessons: Sequence[Lesson],
    names: Sequence[str],
    is_thing: np.ndarray,
    patch_fit: PatchFit,
    thorough: bool,
    progress: Progress,
) -> tuple[ThingHeads, NoiseModel] | None:
    """None if no detailed lesson has an object of these classes."""
    columns = {str(name): n for n, name in enumerate(np.array(names)[is_thing])}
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

    progress(TASK, 0.0)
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

    def trial_of(number: int) -> _Trial | None:
        detail = details[number]
        maps = inputs[number].maps(pixel_head, detail.tile.filters())
        if not (segments := [*cuts(maps, smallest), *detail.segments]):
            return None
        found, masks = describe(segments, detail.tile, maps), [own.mask for own in segments]
        table = np.pad(_true_overlaps(masks, detail, lessons[number].complete), [(0, 0), (0, 1)])
        own = np.append(labels[number], -1)
        unknown = np.array([mask.intersection(detail.unknown) / mask.area for mask in masks])
        is_known = (unknown < 0.5) | (table.max(axis=1) > 0.1)
        table *= own >= 0
        folds = folds_of(number, len(lessons), centres_of(found.traits))
        return _Trial(found, table.max(axis=1), is_known, own[table.argmax(axis=1)], folds)

    progress(TASK, 0.4)
    trials = [trial for trial in in_parallel(trial_of, details) if trial and trial.is_known.any()]
    if not trials:
        return None
    progress(TASK, 0.8)
    traits = np.vstack(
        [s.traits[own >= 0] for s, own in zip(lessons, labels, strict=True) if len(own)]
    )
    folds = np.concatenate(
        [
            folds_of(number, len(lessons), centres_of(lesson.traits))[labels[number] >= 0]
            for number, lesson in enumerate(lessons)
            if len(lesson.labels)
        ]
    )
    every_label = np.concatenate(labels)
    classifier, classifiers = fit_classifier(
        traits, every_label[every_label >= 0], folds, len(columns)
    )
    scorer, scorers = fit_scorer(
        np.vstack([trial.found.features[trial.is_known] for trial in trials]),
        np.concatenate([trial.overlaps[trial.is_known] for trial in trials]),
        np.concatenate([trial.folds[trial.is_known] for trial in trials]),
    )
    scorers = {fold: own.with_examples(traits[folds != fold]) for fold, own in scorers.items()}
    gain = 1 + _UNFAMILIAR / len(lessons) ** 2
    scorer = replace(scorer.with_examples(traits), gain=gain)
    if any(lesson.complete for lesson in lessons):
        outcomes = _outcomes(trials, scorers, classifiers, classifier)
        noise = _calibrated(*outcomes, gain, _OPTIMISM / len(lessons))
    else:
        # Unfinished pictures cannot tell a false object from one that is not labelled yet.
        noise = _calibrated(np.zeros(0), np.zeros(0), 1.0, 0.0)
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


def _depths(detail: Detail, labels: np.ndarray) -> np.ndarray:
    """Things of classes that are not being learned are background."""
    inside = np.zeros(detail.tile.shape, bool)
    for mask, label in zip(detail.masks, labels, strict=True):
        inside[mask.window] |= mask.crop & (label >= 0)
    return detail.depths * inside.ravel()[detail.pixels]


def _true_overlaps(masks: list[Mask], detail: Detail, complete: bool) -> np.ndarray:
    """A mask is forgiven for covering an ignore region, but not what is merely unlabelled yet."""
    if not complete or not detail.unknown.area:
        return overlaps(masks, detail.masks)
    things = tuple(Object("", mask) for mask in detail.masks)
    return scored_overlaps(masks, Annotation(detail.tile.shape, things, detail.unknown))


def _outcomes(
    trials: Sequence[_Trial],
    scorers: Mapping[int, Scorer],
    classifiers: Mapping[int, Ridge],
    classifier: Ridge,
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the objects that are found out of fold, and which of them are right."""
    scores, right = [], []
    for trial in trials:
        own, is_named = np.zeros((2, len(trial.folds)))
        for fold in scorers.keys() & set(trial.folds.tolist()):
            rows = trial.folds == fold
            own[rows] = scorers[fold].predict(trial.found.features[rows])
            votes = classifiers.get(fold, classifier).predict(trial.found.traits[rows])
            is_named[rows] = votes.argmax(axis=1) == trial.labels[rows]
        chosen = leaders(own * trial.is_known, trial.found.shared)
        scores.append(own[chosen])
        right.append((is_named * (trial.overlaps > 0.5))[chosen])
    return np.concatenate(scores), np.concatenate(right)


def _calibrated(scores: np.ndarray, right: np.ndarray, gain: float, optimism: float) -> NoiseModel:
    """Confidence is logistic in the score. Ten objects' worth of the usual curve steadies it."""
    usual = np.linspace(LEAST_SCORE, 1, 10)
    chances = np.concatenate([right, expit(np.polyval(_USUAL_CALIBRATION, usual))])
    inputs = np.concatenate([scores, usual], dtype=np.float32)[:, None]
    fit = fit_linear(inputs, np.column_stack([1 - chances, chances]), np.full(2, 1e-4))
    slope = max(float(np.diff(fit.weights[0])[0]), 1) / gain
    offset = float(np.diff(fit.output_bias)[0]) - optimism
    least = float(expit(slope * _LEAST_OBJECT_SCORE + offset))
    return NoiseModel((0, 1), (0.01, 0.99), (0.6, 1), 0.15, 0, (slope, 0, 0, 0, offset), least)
