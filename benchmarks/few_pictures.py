"""One class from a few pictures, beside the starter model, and the plot of it.

python benchmarks/few_pictures.py VOC_FOLDER [PLOT.svg] [CACHE_FOLDER] [--whole]

--whole also scores the pictures that lack the class.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import csli
from csli.io.cache import DiskCache

CLASSES = ("person", "cow", "car", "bird")
DRAWS = {1: 3, 2: 3, 5: 3, 10: 5, 50: 1}
"""By the number of pictures. A class that has fewer gives all of them."""


def only(dataset, name, with_others):
    """One class, with every other as background; `with_others` keeps the pictures that lack it."""

    def annotation(sample):
        whole = sample.annotation()
        return replace(whole, objects=tuple(o for o in whole.objects if o.category == name))

    samples = [
        replace(sample, annotation=partial(annotation, sample))
        for sample in dataset.samples
        if with_others or annotation(sample).objects
    ]
    return csli.Dataset((csli.Category(name),), tuple(samples))


def plot(path, curves, starter):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6, 3.4), layout="constrained")
    for name, curve in zip(CLASSES, curves, strict=True):
        axes.plot(list(DRAWS), curve, linewidth=1, label=name)
    axes.plot(list(DRAWS), curves.mean(axis=0), "ko-", label="mean")
    axes.axhline(starter, color="k", linestyle=":", label="starter's mean")
    axes.set(xscale="log", xlabel="Training pictures", ylabel="PQ on val", ylim=(0, 100))
    axes.set_xticks(list(DRAWS), list(map(str, DRAWS)))
    axes.minorticks_off()
    axes.legend(ncols=3, frameon=False, loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def main(folder, picture=None, cache_folder=None, whole=False):
    dataset, cache = csli.read_dataset(folder), DiskCache(cache_folder and Path(cache_folder))
    pipeline, rows = csli.Pipeline(disk_cache=cache), []
    print("| PQ | Starter |", " | ".join(map(str, DRAWS)), "|")
    for name in CLASSES:
        train, val = (
            only(dataset.split(split), name, whole and split == "val") for split in ("train", "val")
        )
        row = [csli.evaluate(val, pipeline).overall.summary()["PQ"]]
        for count, draws in DRAWS.items():
            figures = []
            for draw in range(draws):
                order = np.random.default_rng(draw).permutation(len(train.samples))[:count]
                drawn = replace(train, samples=tuple(train.samples[index] for index in order))
                taught = pipeline.with_model(csli.train(drawn, disk_cache=cache))
                figures.append(csli.evaluate(val, taught).overall.summary()["PQ"])
            row.append(np.mean(figures))
        rows.append(row)
        print(f"| {name}, of {len(train.samples)} |", *(f"{v:.1f} |" for v in row), flush=True)
    table = np.array(rows)
    print("| Mean |", *(f"{value:.1f} |" for value in table.mean(axis=0)))
    if picture:
        plot(picture, table[:, 1:], table[:, 0].mean())


if __name__ == "__main__":
    main(*(word for word in sys.argv[1:] if word != "--whole"), whole="--whole" in sys.argv)
