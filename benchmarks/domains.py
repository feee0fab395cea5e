"""What is learned from the first few pictures of each domain, and the learning curves.

python benchmarks/domains.py DOMAINS [--plot CURVES.svg] [--counts 1 3 10]

Each folder in DOMAINS has a train.json and a val.json. Every val picture is scored. The last
table sets confidence against being right.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import csli
from csli.io.cache import DiskCache
from csli.metrics.panoptic import Tally, match

BINS = (0, 0.5, 0.7, 0.9, 1.01)


def domains(folder):
    """The name, train split and val split of each."""
    for path in sorted(Path(folder).glob("*/train.json")):
        yield (
            path.parent.name,
            csli.read_dataset(path),
            csli.read_dataset(path.with_name("val.json")),
        )


def score(train, val, counts):
    """For each count: PQ, and each object's confidence with whether it is right."""
    with TemporaryDirectory() as scratch:
        cache, rows = DiskCache(Path(scratch)), []
        pipeline = csli.Pipeline(disk_cache=cache)
        lessons = [pipeline.study(*sample.load()) for sample in train.samples[: max(counts)]]
        for count in counts:
            taught = pipeline.with_model(csli.learn(lessons[:count], train.categories))
            tally, outcomes = Tally(val.categories), []
            for picture, truth in (sample.load() for sample in val.samples):
                tally.add(found := taught.segment(picture), truth)
                outcomes += zip([o.score for o in found], match(found, truth) > 0, strict=True)
            rows.append((tally.summary()["PQ"], outcomes))
    return rows


def plot(path, counts, curves):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6.6, 3.6), layout="constrained")
    for name, curve in sorted(curves.items(), key=lambda entry: -entry[1][-1]):
        axes.plot(counts, curve, ".-", linewidth=1, label=name)
    axes.plot(counts, np.mean(list(curves.values()), axis=0), "ko-", label="mean")
    axes.set(xscale="log", xlabel="Training pictures", ylabel="PQ on val", ylim=(0, 100))
    axes.set_xticks(counts, list(map(str, counts)))
    axes.minorticks_off()
    figure.legend(frameon=False, loc="outside right center")
    figure.savefig(path, metadata={"Date": None})


def print_row(title, values):
    print(f"| {title} |", *(f"{value:.1f} |" for value in values), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains")
    parser.add_argument("--plot")
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 3, 10])
    options, results = parser.parse_args(), {}
    print("| PQ from |", *(f"{count} |" for count in options.counts))
    for name, train, val in domains(options.domains):
        results[name] = score(train, val, options.counts)
        print_row(name, [row[0] for row in results[name]])
    by_count = list(zip(*results.values(), strict=True))
    print_row("Mean", [np.mean([row[0] for row in rows]) for rows in by_count])
    print(
        "| Confidence: said, right (objects) |",
        *(f"{a} to {min(b, 1)} |" for a, b in pairwise(BINS)),
    )
    for count, rows in zip(options.counts, by_count, strict=True):
        said, right = np.array([pair for row in rows for pair in row[1]]).T
        groups = [(said >= low) & (said < high) for low, high in pairwise(BINS)]
        cells = [
            f"{said[g].mean():.0%}, {right[g].mean():.0%} ({g.sum()})" if g.any() else ""
            for g in groups
        ]
        print(f"| From {count} |", *(f"{cell} |" for cell in cells))
    if options.plot:
        plot(options.plot, options.counts, {n: [r[0] for r in rows] for n, rows in results.items()})


if __name__ == "__main__":
    main()
