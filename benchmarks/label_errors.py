"""Plant errors in 5% of the labels for each of the four kinds, and see how soon they are found.

python benchmarks/label_errors.py DATASET[:SPLIT]...
python benchmarks/label_errors.py DATASET[:SPLIT]... --fit assets/label_errors.csli

A data set with one class gets no wrong classes.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy import ndimage

import csli
from csli.data.masks import Mask, overlaps
from csli.io.cache import DiskCache
from csli.learning.mlp import fit_perceptron
from csli.utils.progress import silent
from csli.workflows.review import ranking
from csli.workflows.review.cases import cases_of
from csli.workflows.review.findings import Fault
from csli.workflows.review.label_errors import judge_of_data_set

RATE, PLANTINGS = 0.05, 6


def moved(mask, down, across):
    return Mask.from_array(ndimage.shift(mask.to_array(), (down, across), order=0))


def spoiled(mask, random):
    """Shifted, grown, shrunk or cut short, to an IoU from 0.35 to 0.7; or None."""
    for _ in range(20):
        pixels, kind, amount = mask.to_array(), random.integers(4), random.uniform(0.1, 0.5)
        side = 2 * round(amount * mask.area**0.5 / 2) + 1
        if kind == 0:
            other = moved(mask, *(random.uniform(-0.3, 0.3, 2) * mask.crop.shape).round())
        elif kind < 3:
            other = Mask.from_array(
                (ndimage.maximum_filter, ndimage.minimum_filter)[kind - 1](pixels, side)
            )
        else:
            along = np.tensordot(random.normal(size=2), np.indices(mask.shape), 1)
            other = Mask.from_array(pixels & (along > np.quantile(along[pixels], amount + 0.15)))
        if 0.35 < overlaps([mask], [other])[0, 0] < 0.7:
            return other
    return None


def stray(mask, others, random):
    """The same shape, where no object is; or None."""
    for _ in range(20):
        top, left = random.integers(np.subtract(mask.shape, mask.crop.shape) + 1).tolist()
        other = Mask(mask.crop, top, left, mask.shape)
        if overlaps([other], others).max() < 0.2:
            return other
    return None


def planted(truth, names, random):
    """The annotation with errors, and each error's kind with the object that shows it."""
    objects, errors = [], []
    for item in (item for item in truth.objects if item.mask.area):
        fault = random.choice([*Fault, None], p=[RATE] * 4 + [1 - 4 * RATE])
        others, wrong = sorted(names - {item.category}), None
        if fault == Fault.WRONG_CLASS and others:
            wrong = csli.Object(str(random.choice(others)), item.mask)
        elif fault == Fault.POOR_OUTLINE and (mask := spoiled(item.mask, random)):
            wrong = csli.Object(item.category, mask)
        elif fault == Fault.EXTRA and (
            mask := stray(item.mask, [o.mask for o in truth.objects], random)
        ):
            wrong = csli.Object(item.category, mask)
            objects.append(item)
        if fault == Fault.MISSED or wrong:
            errors.append((fault, wrong or item))
        if fault != Fault.MISSED:
            objects.append(wrong or item)
    return replace(truth, objects=tuple(objects)), errors


def error_of(case, errors):
    """The planted error that a finding or a case is about, if any."""
    for fault, item in errors:
        if case.label is item or (
            fault == Fault.MISSED
            and not case.label
            and overlaps([item.mask], [case.subject.mask]) > 0.3
        ):
            return fault, item
    return None


def names_in(dataset):
    return {item.category for sample in dataset.samples for item in sample.annotation().objects}


def measure(dataset):
    """The judges learn from the spoiled labels, as they would from a user's."""
    random, names = np.random.default_rng(0), names_in(dataset)
    spoilt = {
        sample.name: planted(sample.annotation(), names, random) for sample in dataset.samples
    }
    samples = (replace(s, annotation=lambda s=s: spoilt[s.name][0]) for s in dataset.samples)
    findings = csli.find_bad_labels(replace(dataset, samples=tuple(samples)), cache=DiskCache())
    wanted = Counter(str(fault) for _, errors in spoilt.values() for fault, _ in errors)
    first = findings[: wanted.total()]
    hits = Counter(str(e[0]) for e in {error_of(f, spoilt[f.picture][1]) for f in first} if e)
    kinds = ", ".join(f"{kind} {hits[kind]} of {count}" for kind, count in sorted(wanted.items()))
    said = np.sum([finding.suspicion for finding in first]) / wanted.total()
    return f"{hits.total() / wanted.total():.0%} of {wanted.total()} ({said:.0%} said): {kinds}"


def examples_of(dataset):
    """One judge serves several plantings. Some cases are also given without their looks."""
    random, names = np.random.default_rng(0), names_in(dataset)
    pipeline = csli.Pipeline(disk_cache=DiskCache()).only(names)
    is_known = len(pipeline.categories) == len(names)
    judge = None if is_known else judge_of_data_set(dataset, pipeline, silent, print)
    plantings = [([], []) for _ in range(PLANTINGS)]
    for sample in dataset.samples:
        source, (picture, truth) = judge(sample) if judge else pipeline, sample.load()
        analysis = csli.Analysis.of(source.sources, features := source.features(picture))
        found = analysis.segment()
        for cases, faults in plantings:
            labels, errors = planted(truth, names, random)
            own = cases_of(sample.name, labels, found, names, analysis.evidence, features)
            cases += own
            faults += [(error_of(case, errors) or [None])[0] for case in own]
    plantings.append(([replace(case, looks=None) for case in cases], faults))
    return [
        (ranking.describe(cases)[0], [ranking.FAULTS.index(fault) for fault in faults])
        for cases, faults in plantings
    ]


def fit(examples):
    inputs, faults = map(np.concatenate, zip(*examples, strict=True))
    targets = np.eye(len(ranking.FAULTS))[faults]

    def jitter(batch, random):
        return batch + 0.25 * random.standard_normal(batch.shape, np.float32)

    network = fit_perceptron(inputs, targets, width=48, steps=4000, decay=0.2, jitter=jitter)
    return ranking.ErrorModel(network, targets.mean(axis=0))


def read(name):
    path, _, split = name.partition(":")
    return csli.read_dataset(path).split(split) if split else csli.read_dataset(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--fit", help="learn the ranking from these data sets, and save it here")
    options = parser.parse_args()
    if options.fit:
        parts = [part for name in options.datasets for part in examples_of(read(name))]
        ranking.FILE.save(options.fit, fit(parts))
    else:
        for name in options.datasets:
            print(name, measure(read(name)))
