"""Learning a model from annotated pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.linear_model import LogisticRegression

from csli.dataset import Annotation, Category, Dataset, Sample
from csli.errors import DatasetError
from csli.evidence import Evidence, NoiseModel
from csli.inference.run import infer, last_step
from csli.inference.settings import Settings
from csli.learning.class_head import Patches, fit_class_head, predict_class_map, sample_patches
from csli.learning.model import Model
from csli.learning.noise_fit import fit_noise
from csli.learning.overlap import fit_overlap_regressor, predict_overlaps
from csli.learning.perceptron import Perceptron
from csli.metrics.segmentation import class_overlaps, is_mostly_ignored, match
from csli.networks.dino import Dino
from csli.networks.sam import Sam
from csli.pictures import fingerprint, reduced
from csli.progress import Progress, silent, track
from csli.survey import WORKING_SIDE, Survey, survey

FOLDS = 5
LEAST_FOR_REGRESSOR = 100
"""With fewer pictures, the starter model's regressor and noise model do better than new ones."""
_MOST_FOR_REGRESSOR = 600
_MOST_PATCHES = 400_000


@dataclass(frozen=True, eq=False)
class Example:
    """A picture as it looks to a class head that never saw it."""

    fold: int
    survey: Survey
    truth: Annotation
    overlaps: np.ndarray
    """The true overlap of each of the survey's pairs."""


def train(dataset: Dataset, weights: Path | None = None, progress: Progress = silent) -> Model:
    """Learn from every picture of `dataset`. Classes with no example are left out of the model."""
    samples = dataset.samples
    if not samples:
        raise DatasetError("there are no annotated pictures to train on")
    categories = _classes_with_examples(dataset, progress)
    surveyed = set(dataset.limited(_MOST_FOR_REGRESSOR).samples)
    dino = Dino(weights, progress)
    patches, prints = [], set()
    with TemporaryDirectory() as folder:
        token_files = {}
        for index, sample in enumerate(track(samples, "Describing pictures", progress)):
            picture, truth = sample.load()
            prints.add(fingerprint(picture))
            tokens = dino.describe(reduced(picture, WORKING_SIDE))
            labels, most = truth.class_labels(categories), max(_MOST_PATCHES // len(samples), 1)
            patches.append(sample_patches(tokens, labels, len(categories), most))
            if sample in surveyed:
                token_files[index] = Path(folder, f"{index}.npy")
                np.save(token_files[index], tokens)
        progress("Learning the classes", 0.0)
        head = fit_class_head(patches)
        progress("Learning the classes", 1.0)
        if len(samples) < LEAST_FOR_REGRESSOR:
            starter = Model.load()
            return Model(categories, head, starter.regressor, starter.noise, frozenset(prints))
        sam = Sam(weights=weights, progress=progress)
        examples = _examples(samples, token_files, patches, categories, sam, progress)
    regressor, noise = _learn_overlaps(examples, categories, progress)
    return Model(categories, head, regressor, noise, frozenset(prints))


def _classes_with_examples(dataset: Dataset, progress: Progress) -> tuple[Category, ...]:
    """Reading every mask first also finds a bad file before the slow work begins."""
    samples = track(dataset.samples, "Checking the masks", progress)
    seen = {item.category for sample in samples for item in sample.annotation().objects}
    if not seen:
        raise DatasetError("the training pictures have no objects to learn from")
    return tuple(category for category in dataset.categories if category.name in seen)


def _examples(
    samples: Sequence[Sample],
    token_files: dict[int, Path],
    patches: list[Patches],
    categories: tuple[Category, ...],
    sam: Sam,
    progress: Progress,
) -> list[Example]:
    # Folds are runs of neighbours, since frames of a video would leak into each other's.
    folds = np.arange(len(samples)) * FOLDS // len(samples)
    heads = [
        fit_class_head([p for p, own in zip(patches, folds, strict=True) if own != fold])
        for fold in track(range(FOLDS), "Learning the classes out of fold", progress)
    ]
    examples = []
    for index in track(list(token_files), "Proposing segments", progress):
        picture, truth = samples[index].load()
        picture, tokens = reduced(picture, WORKING_SIDE), np.load(token_files[index])
        truth = truth.resized((picture.shape[0], picture.shape[1]))
        class_map = predict_class_map(heads[folds[index]], tokens)
        found = survey(sam, sam.embed(picture), tokens, class_map, truth.shape)
        if len(found.features):
            overlaps = class_overlaps([p.mask for p in found.proposals], truth, categories)
            examples.append(Example(int(folds[index]), found, truth, overlaps[found.pairs]))
    if len({example.fold for example in examples}) < 2:
        raise DatasetError("the classes were not recognised in other pictures; label more of them")
    return examples


def _learn_overlaps(
    examples: list[Example], categories: tuple[Category, ...], progress: Progress
) -> tuple[Perceptron, NoiseModel]:
    def fit(chosen: list[Example]) -> Perceptron:
        features = np.concatenate([example.survey.features for example in chosen])
        return fit_overlap_regressor(features, np.concatenate([e.overlaps for e in chosen]))

    regressors = [
        fit([example for example in examples if example.fold != fold])
        for fold in track(range(FOLDS), "Learning overlaps", progress)
    ]
    scores = [predict_overlaps(regressors[e.fold], e.survey.features) for e in examples]
    noise = fit_noise(np.concatenate(scores), np.concatenate([e.overlaps for e in examples]))
    cases = [
        (example.survey.evidence(own, categories, noise), example.truth)
        for example, own in zip(examples, scores, strict=True)
    ]
    return fit(examples), replace(noise, calibration=_calibrate(cases, progress))


def _calibrate(cases: list[tuple[Evidence, Annotation]], progress: Progress) -> tuple[float, ...]:
    cues, right = [], []
    for evidence, truth in track(cases, "Calibrating confidence", progress):
        step = last_step(infer(evidence, settings=Settings(least_confidence=0)))
        objects = list(step.labelled.values())
        for item, own, overlap in zip(
            objects, step.cues.values(), match(objects, truth), strict=True
        ):
            if overlap or not is_mostly_ignored(item.mask, truth):
                cues.append(own)
                right.append(overlap > 0)
    if len(set(right)) < 2:
        return ()
    fitted = LogisticRegression(C=30, max_iter=1000).fit(cues, right)
    return (*fitted.coef_[0].tolist(), float(fitted.intercept_[0]))
