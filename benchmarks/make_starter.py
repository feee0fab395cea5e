"""Make the starter model, and print its accuracy by cross-validation at both qualities.

python benchmarks/make_starter.py VOC COCO128 assets/starter.csli OTHER...

Each head learns from what the heads before it give out of fold. The detector itself was trained
on COCO128's pictures, so the figures there serve only to compare. The OTHER data sets hold no
everyday object, and teach what the detector imagines in unfamiliar pictures.
"""

import sys
from copy import copy
from dataclasses import replace

import numpy as np
from PIL import Image

import csli
from csli.data.boxes import box_overlaps, boxes_around
from csli.data.class_names import EVERYDAY, VOC, counterparts
from csli.data.resample import resample
from csli.engine.training.calibration import calibrate
from csli.io.cache import DiskCache
from csli.learning.class_head import fit_thorough_head
from csli.learning.components import Detected, DetectorHeads
from csli.learning.lessons import Patches
from csli.learning.mlp import fit_perceptron
from csli.learning.noise_fit import fit_noise
from csli.learning.overlap import fit_overlap_regressor, predict_overlaps
from csli.learning.tokens import with_context
from csli.metrics.panoptic import Tally, class_overlaps, is_mostly_ignored
from csli.sources.candidates import GRID
from csli.sources.detector.outlines import cell_inputs
from csli.sources.detector.proposals import Outlined
from csli.sources.detector.source import DetectorSource
from csli.sources.detector.views import VIEWS
from csli.sources.feature_cache import FeatureCache, Networks
from csli.utils.progress import silent

FOLDS = 4
LEAST_CONFIDENCE = (0.2, 0.45)
"""Without and with the class map's help. The easier a class, the more a false object costs."""
CLASSES = tuple(map(csli.Category, EVERYDAY))
MAPPED = tuple(counterparts(VOC, EVERYDAY).values())
UNFITTED = DetectorHeads(MAPPED, None, None, None, None, None)


class Case:
    """A picture, with its objects under the detector's names."""

    def __init__(self, dataset, sample, fold, networks, cache):
        names = counterparts([category.name for category in dataset.categories], EVERYDAY)
        picture, truth = sample.load()
        self.features = lambda: FeatureCache(picture, networks, cache)
        self.classes, self.fold = tuple(names.values()) or EVERYDAY, fold
        truth = truth.resized(self.features().shape)
        objects = tuple(
            replace(item, category=names[item.category]) for item in truth.objects if names
        )
        self.truth, self.is_other = replace(truth, objects=objects), not names


def unmapped(case):
    """As if the class map lacked these classes, since the detector has seen all the others."""
    twin, (outputs, prompts) = copy(case), case.boxes
    detected = type(prompts)(*(part[prompts.is_detected] for part in vars(prompts).values()))
    twin.boxes = (
        replace(outputs, planes=0 * outputs.planes, class_map=0 * outputs.class_map),
        detected,
    )
    return twin


def source_of(heads, names=EVERYDAY, quality="fast"):
    model = Detected(tuple(name if name in names else None for name in EVERYDAY), heads)
    return DetectorSource(model, list(map(csli.Category, names)), quality)


def fits(fit, cases, examples):
    """One that has not seen each fold, and last the one that has seen all."""
    pairs = list(zip(cases, examples, strict=True))
    return [fit([e for c, own in pairs if c.fold != n for e in own]) for n in range(FOLDS + 1)]


def patches_of(case):
    layers = case.features().layers(*VIEWS["fast"].class_map[0])
    labels = case.truth.class_labels(list(map(csli.Category, MAPPED)))
    planes = (Image.fromarray(np.float32(labels == n)) for n in range(1 + len(MAPPED)))
    shares = [np.ravel(p.resize(layers.shape[1::-1], Image.Resampling.BOX)) for p in planes]
    fractions = np.column_stack(shares).astype(np.float16)
    known = fractions.any(axis=1)
    return [Patches(with_context(layers)[known].astype(np.float16), fractions[known])]


def cells_of(case):
    """Some cells of each box that is a true object's: their inputs, and their two shares."""
    (outputs, prompts), objects = case.boxes, case.truth.objects
    table = box_overlaps(prompts.boxes[:, None], boxes_around([item.mask for item in objects]))
    table *= prompts.classes[:, None] == [EVERYDAY.index(item.category) for item in objects]
    random, known = np.random.default_rng(0), ~case.truth.ignored()
    for row, own in zip(table, cell_inputs(outputs, prompts), strict=True):
        if row.max(initial=0) > 0.55:
            inside = objects[row.argmax()].mask.to_array()
            shares = resample(np.stack([~inside, inside]) & known, (GRID, GRID), own.window)
            shares = shares.reshape(2, -1).T
            rows = random.integers(len(shares), size=250 + min(3 * int(len(shares) ** 0.5), 300))
            planes = own.planes.reshape(len(shares), -1)[rows]
            yield planes, np.tile(own.constants, (len(rows), 1)), shares[rows]


def fit_outliner(examples):
    planes, constants, shares = map(np.vstack, zip(*examples, strict=True))
    # A box's constants would otherwise tell the network which object it is.
    spread = np.float32([0.1] * planes.shape[1] + [0.6] * constants.shape[1])

    def jitter(batch, random):
        return batch + spread * random.standard_normal(batch.shape, np.float32)

    inputs = np.hstack([planes, constants])
    return fit_perceptron(
        inputs, shares, width=48, steps=6000, decay=0.05, jitter=jitter, peak_rate=6e-3
    )


def pairs_of(case, outliner):
    """The features, true overlaps and origins of the pairs whose class is labelled here."""
    if case.boxes[1]:
        found = Outlined.of(*case.boxes, outliner)
        (rows, kinds, features), masks = found.pairs(), found.masks(case.truth.shape)
        true = class_overlaps(masks, case.truth, CLASSES)[rows, kinds]
        is_ignored = np.array([is_mostly_ignored(mask, case.truth) for mask in masks])[rows]
        known = np.isin(np.take(EVERYDAY, kinds), case.classes) & ((true > 0.3) | ~is_ignored)
        is_detected = found.prompts.is_detected[found.offers.prompts[rows]]
        yield features[known], true[known], is_detected[known]


def fit_regressor(examples):
    features, overlaps, _ = map(np.concatenate, zip(*examples, strict=True))
    return fit_overlap_regressor(features, overlaps)


def fit_heads(cases):
    everyday = [case for case in cases if not case.is_other]
    class_heads = fits(fit_thorough_head, everyday, map(patches_of, everyday))
    for case in cases:
        source = source_of(replace(UNFITTED, class_head=class_heads[case.fold]))
        outputs = source.outputs(features := case.features())
        case.boxes = outputs, source.prompts(features, outputs)
    cases = cases + [unmapped(case) for case in cases if case.classes == MAPPED]
    outliners = fits(fit_outliner, cases, [list(cells_of(case)) for case in cases])
    pairs = [list(pairs_of(case, outliners[case.fold])) for case in cases]
    regressors = fits(fit_regressor, cases, pairs)
    tested = [
        (predict_overlaps(regressors[case.fold], features), *rest)
        for case, own in zip(cases, pairs, strict=True)
        for features, *rest in own
    ]
    scores, true, is_detected = map(np.concatenate, zip(*tested, strict=True))
    noises = [fit_noise(scores[rows], true[rows]) for rows in (is_detected, ~is_detected)]
    parts = zip(class_heads, outliners, regressors, strict=True)
    return [DetectorHeads(MAPPED, *own, *noises) for own in parts]


def calibrated(heads, cases):
    evidence = [
        (source_of(heads[c.fold], c.classes).evidence(c.features(), *c.boxes), c.truth)
        for c in cases
    ]
    calibration = calibrate(evidence, silent)
    noise, map_noise = (
        replace(own, calibration=calibration, least_confidence=least)
        for own, least in zip((heads[0].noise, heads[0].map_noise), LEAST_CONFIDENCE, strict=True)
    )
    return [replace(own, noise=noise, map_noise=map_noise) for own in heads]


def report(heads, cases):
    for quality in VIEWS:
        tallies = {}
        for case in (case for case in cases if not case.is_other):
            source = source_of(heads[case.fold], case.classes, quality)
            objects = csli.Analysis.of([source], case.features()).segment()
            tallies.setdefault(case.classes, Tally(source.categories)).add(objects, case.truth)
        for tally in tallies.values():
            print(quality, tally.summary())


def read_cases(*paths):
    networks, cache = Networks(), DiskCache()
    return [
        Case(dataset, sample, number % FOLDS, networks, cache)
        for dataset in map(csli.read_dataset, paths)
        for number, sample in enumerate(dataset.for_training().samples or dataset.samples)
    ]


def starter(heads, cases):
    prints = frozenset(case.features().fingerprint for case in cases)
    return csli.Model(CLASSES, (Detected(EVERYDAY, heads[-1]),), prints)


if __name__ == "__main__":
    cases = read_cases(*sys.argv[1:3], *sys.argv[4:])
    heads = calibrated(fit_heads(cases), cases)
    starter(heads, cases).save(sys.argv[3])
    report(heads, cases)
