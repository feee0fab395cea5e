"""Make the starter model: a class head, and a regressor and a noise model fitted out of fold.

python benchmarks/make_starter.py VOC assets/starter.csli
"""

import sys
from dataclasses import replace

import numpy as np
from PIL import Image

import csli
from csli.engine.training.calibration import calibrate
from csli.io.cache import DiskCache
from csli.learning.class_head import fit_thorough_head, predict_class_map
from csli.learning.components import Pretrained
from csli.learning.lessons import Patches
from csli.learning.noise_fit import fit_noise
from csli.learning.overlap import fit_overlap_regressor, predict_overlaps
from csli.learning.tokens import with_context
from csli.metrics.panoptic import class_overlaps
from csli.sources.feature_cache import FeatureCache, Networks
from csli.sources.semantic.proposals import propose_for_classes
from csli.utils.progress import silent

FOLDS = 5


def patches_of(features, truth, categories):
    layers, labels = features.layers(), truth.resized(features.shape).class_labels(categories)
    planes = (Image.fromarray(np.float32(labels == n)) for n in range(1 + len(categories)))
    shares = [np.ravel(p.resize(layers.shape[1::-1], Image.Resampling.BOX)) for p in planes]
    fractions = np.column_stack(shares).astype(np.float16)
    known = fractions.any(axis=1)
    return Patches(with_context(layers)[known].astype(np.float16), fractions[known])


def out_of_fold(fit, items):
    """For each item, a fit that has not seen it. Folds are runs of neighbours."""
    folds = np.arange(len(items)) * FOLDS // len(items)
    fits = [fit([items[n] for n in np.flatnonzero(folds != fold)]) for fold in range(FOLDS)]
    return [fits[fold] for fold in folds]


def fit_regressor(cases):
    features = np.concatenate([found.features for found, _, _ in cases])
    return fit_overlap_regressor(features, np.concatenate([true for _, _, true in cases]))


def make(dataset):
    categories, networks, cache = dataset.categories, Networks(), DiskCache()

    def pictures():
        for picture, truth in (sample.load() for sample in dataset.samples):
            yield FeatureCache(picture, networks, cache), truth

    patches = [patches_of(*pair, categories) for pair in pictures()]
    cases, prints = [], set()
    heads = out_of_fold(fit_thorough_head, patches)
    for head, (features, truth) in zip(heads, pictures(), strict=True):
        class_map = predict_class_map(head, features.layers())
        found = propose_for_classes(features, class_map, categories)
        truth, masks = truth.resized(found.shape), [p.mask for p in found.proposals]
        prints.add(features.fingerprint)
        if len(found.features):
            cases.append((found, truth, class_overlaps(masks, truth, categories)[found.pairs]))
    pairs = list(zip(out_of_fold(fit_regressor, cases), cases, strict=True))
    scores = [predict_overlaps(regressor, case[0].features) for regressor, case in pairs]
    noise = fit_noise(np.concatenate(scores), np.concatenate([true for _, _, true in cases]))
    evidence = [
        (found.evidence(own, categories, noise), truth)
        for own, (found, truth, _) in zip(scores, cases, strict=True)
    ]
    calibration, least = calibrate(evidence, silent)
    noise = replace(noise, calibration=calibration, least_confidence=least)
    names = tuple(category.name for category in categories)
    component = Pretrained(names, fit_thorough_head(patches), fit_regressor(cases), noise)
    return csli.Model(categories, (component,), frozenset(prints))


if __name__ == "__main__":
    make(csli.read_dataset(sys.argv[1]).for_training()).save(sys.argv[2])
