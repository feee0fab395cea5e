"""How often a class, taught only from pictures that hold it, is claimed in those that lack it.

python benchmarks/absent_classes.py VOC [--split val]

Each class is learned under a new name, from the first ten train pictures that hold it.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import csli
from csli.io.cache import DiskCache
from csli.metrics.panoptic import Tally

CLASSES, NEW = ("bird", "car", "cow", "person"), (csli.Category("new"),)


def only(truth, name):
    kept = (replace(item, category="new") for item in truth.objects if item.category == name)
    return replace(truth, objects=tuple(kept))


def main(folder, split, scratch):
    dataset, pipeline = csli.read_dataset(folder), csli.Pipeline(disk_cache=DiskCache(scratch))
    print("| Class | PQ where it is present | PQ on all | Claimed where it is absent |")
    for name in CLASSES:
        taught = [s for s in dataset.split("train").samples if only(s.annotation(), name).objects][
            :10
        ]
        lessons = [pipeline.study(s.path, only(s.annotation(), name)) for s in taught]
        model = pipeline.with_model(csli.learn(lessons, NEW))
        present, everywhere, claims = Tally(NEW), Tally(NEW), []
        for sample in dataset.split(split).samples:
            found, truth = model.segment(sample.path), only(sample.annotation(), name)
            everywhere.add(found, truth)
            if truth.objects:
                present.add(found, truth)
            else:
                claims.append(bool(found))
        figures = " | ".join(f"{tally.summary()['PQ']:.1f}" for tally in (present, everywhere))
        print(f"| {name} | {figures} | {sum(claims)} of {len(claims)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc")
    parser.add_argument("--split", default="val")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        main(options.voc, options.split, Path(folder))
