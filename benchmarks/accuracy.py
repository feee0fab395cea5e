"""Several kinds of inference on the same evidence, with the starter model.

python benchmarks/accuracy.py DATASET [--split val] [--quality best]
"""

import argparse

import csli
from csli.metrics.panoptic import Tally, has_touching_objects
from csli.workflows.evaluation import counts_of

# Each is the settings, and what is taken from the truth.
VARIANTS = {
    "Full inference": ({}, ""),
    "Full inference, true counts": ({}, "counts"),
    "Full inference, true overlaps": ({}, "overlaps"),
    "Greedy NMS, true overlaps": ({"method": "nms"}, "overlaps"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--split")
    parser.add_argument("--quality", default="fast")
    options = parser.parse_args()
    dataset = csli.read_dataset(options.dataset)
    pipeline = csli.Pipeline(quality=options.quality).only(c.name for c in dataset.categories)
    categories = pipeline.categories
    tallies = {name: (Tally(categories), Tally(categories)) for name in VARIANTS}
    for sample in (dataset.split(options.split) if options.split else dataset).samples:
        picture, truth = sample.load()
        analysis, touching = pipeline.analyse(picture), has_touching_objects(truth)
        exact = analysis.with_true_overlaps(truth)
        for name, (changes, given) in VARIANTS.items():
            counts = counts_of(truth, categories) if given == "counts" else None
            chosen = exact if given == "overlaps" else analysis
            objects = chosen.segment(counts, csli.Settings(**changes))
            for tally in tallies[name][: 1 + touching]:
                tally.add(objects, truth)
    print("| | mIoU | PQ | mIoU, touching | PQ, touching |")
    for name, both in tallies.items():
        figures = [f"{tally.summary()[key]:.1f}" for tally in both for key in ("mIoU", "PQ")]
        print(f"| {name} | {' | '.join(figures)} |")
    print("Pictures:", *(tally.pictures for tally in both))


if __name__ == "__main__":
    main()
