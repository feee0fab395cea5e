"""Several kinds of inference on the same evidence.

python benchmarks/accuracy.py VOC_FOLDER [SPLIT]
"""

import sys

import csli
from csli.evaluation import counts_of
from csli.metrics.segmentation import Tally, has_touching_objects

# Each is the settings, and what is taken from the truth.
VARIANTS = {
    "Full inference": ({}, ""),
    "Greedy NMS": ({"method": "nms"}, ""),
    "Sequential baseline": ({"method": "sequential"}, ""),
    "Full inference, true counts": ({}, "counts"),
    "Full inference, true overlaps": ({}, "overlaps"),
    "Greedy NMS, true overlaps": ({"method": "nms"}, "overlaps"),
}


def main(folder, split="val"):
    dataset, pipeline = csli.read_dataset(folder).split(split), csli.Pipeline()
    tallies = {name: (Tally(dataset.categories), Tally(dataset.categories)) for name in VARIANTS}
    for sample in dataset.samples:
        picture, truth = sample.load()
        analysis, touching = pipeline.analyse(picture), has_touching_objects(truth)
        exact = analysis.with_true_overlaps(truth)
        for name, (changes, given) in VARIANTS.items():
            counts = counts_of(truth, pipeline.categories) if given == "counts" else None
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
    main(*sys.argv[1:])
