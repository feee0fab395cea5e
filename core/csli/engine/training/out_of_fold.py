"""Learning the overlap regressor and the noise model from proposals made out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csli.data.dataset import Annotation, Category, Sample
from csli.data.evidence import NoiseModel
from csli.engine.training.calibration import calibrate
from csli.io.cache import DiskCache
from csli.learning.class_head import predict_class_map
from csli.learning.mlp import Perceptron
from csli.learning.model import Model
from csli.learning.noise_fit import fit_noise
from csli.learning.overlap import fit_overlap_regressor, predict_overlaps
from csli.metrics.panoptic import class_overlaps
from csli.sources.feature_cache import FeatureCache, Networks
from csli.sources.semantic.proposals import DescribedProposals, propose_for_classes
from csli.sources.small_objects.source import propose_small_objects
from csli.utils.progress import Progress, track


@dataclass(frozen=True, eq=False)
class Example:
    """A picture as it looks to a model that never saw it."""

    fold: int
    categories: tuple[Category, ...]
    described: DescribedProposals
    truth: Annotation
    overlaps: np.ndarray
    """The true overlap of each of the described pairs."""

    @classmethod
    def of(cls, fold: int, model: Model, found: DescribedProposals, truth: Annotation) -> "Example":
        truth = truth.resized(found.shape)
        overlaps = class_overlaps([p.mask for p in found.proposals], truth, model.categories)
        return cls(fold, model.categories, found, truth, overlaps[found.pairs])


def adapt(
    model: Model,
    fold_models: Sequence[Model],
    cases: Sequence[tuple[Sample, int]],
    networks: Networks,
    cache: DiskCache,
    for_things: bool,
    for_crowds: bool,
    progress: Progress,
) -> Model:
    """Each case is a picture, and the place in `fold_models` of a model that has not seen it."""
    things, crowds = [], []
    for sample, fold in track(cases, "Proposing segments", progress):
        picture, truth = sample.load()
        features, fold_model = FeatureCache(picture, networks, cache), fold_models[fold]
        if for_things:
            class_map = predict_class_map(fold_model.class_head, features.layers())
            found = propose_for_classes(features, class_map, fold_model.categories)
            things.append(Example.of(fold, fold_model, found, truth))
        if for_crowds and fold_model.crowd:
            crowds.append(
                Example.of(
                    fold, fold_model, propose_small_objects(features, fold_model.crowd), truth
                )
            )
    if learned := learn_overlaps(things, progress):
        model = replace(model, regressor=learned[0], noise=learned[1])
    if model.crowd and (learned := learn_overlaps(crowds, progress)):
        model = replace(model, crowd=replace(model.crowd, regressor=learned[0], noise=learned[1]))
    return model


def learn_overlaps(
    examples: Sequence[Example], progress: Progress
) -> tuple[Perceptron, NoiseModel] | None:
    """None if too few pictures gave any proposal."""

    def fit(chosen: Sequence[Example]) -> Perceptron:
        table = np.concatenate([example.described.features for example in chosen])
        return fit_overlap_regressor(table, np.concatenate([e.overlaps for e in chosen]))

    examples = [example for example in examples if len(example.overlaps)]
    if len(folds := sorted({example.fold for example in examples})) < 2:
        return None
    regressors = {
        fold: fit([example for example in examples if example.fold != fold])
        for fold in track(folds, "Learning overlaps", progress)
    }
    scores = [predict_overlaps(regressors[e.fold], e.described.features) for e in examples]
    noise = fit_noise(np.concatenate(scores), np.concatenate([e.overlaps for e in examples]))
    cases = [
        (example.described.evidence(own, example.categories, noise), example.truth)
        for example, own in zip(examples, scores, strict=True)
    ]
    calibration, least = calibrate(cases, progress)
    return fit(examples), replace(noise, calibration=calibration, least_confidence=least)
