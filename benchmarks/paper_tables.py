"""Our counterparts of the first paper's Tables 1, 4, 5 and 6, by class, for both front ends.

python benchmarks/paper_tables.py VOC_FOLDER MSRC_FOLDER --out tables.md
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import csli
from csli.data.masks import masks_from_labels
from csli.data.upsample import at_full_size
from csli.inference.partition import identifiable_partition
from csli.metrics.panoptic import Tally, scored_overlaps

PAPER, OURS = csli.Settings.preset("paper"), csli.Settings()
FRONT_ENDS = {"o2p": "CPMC and O2P", "dinov2": "The networks"}
SHIPPED = {"o2p": None, "dinov2": "voc"}
TABLE_4 = {
    "NMS": replace(PAPER, method="nms"),
    "Sequential": replace(PAPER, method="sequential"),
    "No EM": replace(PAPER, em=False),
    "No mutual exclusion": replace(PAPER, mutual_exclusion=False),
    "Full": PAPER,
    "Our defaults": OURS,
}
THRESHOLDS = {"o2p": 0.22, "dinov2": 0.4}
"""The baselines' least score, fitted on `train`."""
UNLABELLED = 255
TEXTURES = ("grass", "sky", "water", "road", "flower", "book")


def best_proposals(analysis, truth):
    """The best proposal of each true object, and its overlap. The better ones lie on top."""
    masks = [proposal.mask.resized(truth.shape) for proposal in analysis.evidence.proposals]
    table = scored_overlaps([csli.Mask.empty(truth.shape), *masks], truth)
    chosen = [
        csli.Object(item.category, masks[column.argmax() - 1], column.max())
        for item, column in zip(truth.objects, table.T, strict=True)
        if column.any()
    ]
    return sorted(chosen, key=lambda item: item.score), table.max(axis=0)


def superpixel_bound(analysis, truth):
    """Each superpixel of all the proposals, given the class of most of its pixels."""
    evidence, names = analysis.evidence, [c.name for c in analysis.evidence.categories]
    masks = [proposal.mask for proposal in evidence.proposals]
    cells = identifiable_partition(masks, evidence.shape, PAPER.smallest_superpixel).labels
    labels = truth.resized(evidence.shape).class_labels(evidence.categories)
    votes = np.zeros((cells.max() + 1, 1 + len(names)))
    np.add.at(votes, (cells[labels >= 0], labels[labels >= 0]), 1)
    regions = masks_from_labels(votes.argmax(axis=1)[cells])
    objects = {number: csli.Object(names[number - 1], mask) for number, mask in regions.items()}
    return list(at_full_size(objects, analysis.picture).values())


def voc_tables(dataset, source, threshold):
    first, fourth = (defaultdict(lambda: Tally(dataset.categories)) for _ in range(2))
    overlaps, counts = [], []
    for sample in dataset.split("val").samples:
        picture, truth = sample.load()
        analysis = source.analyse(picture)
        exact, (best, own) = analysis.with_true_overlaps(truth), best_proposals(analysis, truth)
        overlaps += own.tolist()
        counts.append(len(analysis.evidence.proposals))
        first["Sequential"].add(exact.segment(settings=TABLE_4["Sequential"]), truth)
        first["Best proposals"].add(best, truth)
        first["CSI"].add(exact.segment(settings=PAPER), truth)
        first["Superpixel bound"].add(superpixel_bound(analysis, truth), truth)
        first["CSI, our defaults"].add(exact.segment(), truth)
        for name, settings in TABLE_4.items():
            own = settings if settings.method == "csi" else replace(settings, seed_score=threshold)
            fourth[name].add(analysis.segment(settings=own), truth)
    return [
        "### Table 1: IoU on VOC `val` with true overlaps",
        f"{np.mean(counts):.0f} proposals a picture have a mean best overlap of "
        f"{np.mean(overlaps):.3f} with the {len(overlaps)} objects.",
        table(first, "IoU", {"Mean": "mIoU"}),
        "### Table 4: IoU on VOC `val`",
        table(fourth, "IoU", {"Mean": "mIoU"}),
    ]


def original_labels(folder, sample, categories):
    labels = np.array(Image.open(folder / "SegmentationClassOriginal" / f"{sample.path.stem}.png"))
    regions = masks_from_labels(labels * (labels != UNLABELLED))
    objects = tuple(csli.Object(categories[n - 1].name, mask) for n, mask in regions.items())
    return csli.Annotation(labels.shape, objects, csli.Mask.from_array(labels == UNLABELLED))


def msrc_table(dataset, folder, source):
    fifth = defaultdict(lambda: Tally(dataset.categories))
    for sample in dataset.split("test").samples:
        picture, clean = sample.load()
        analysis = source.analyse(picture)
        original = original_labels(folder, sample, dataset.categories)
        for name, settings in (("paper preset", PAPER), ("our defaults", OURS)):
            objects = analysis.segment(settings=settings)
            fifth[f"Clean, {name}"].add(objects, clean)
            fifth[f"Original, {name}"].add(objects, original)
    means = {"Average": "mean class accuracy", "Global": "global accuracy"}
    columns = dict(sorted(fifth.items()))
    sixth = ["| | Objects | Textures |", "| --- | ---: | ---: |"]
    for title, tally in columns.items():
        rows = tally.by_class().items()
        groups = ([row["accuracy"] for n, row in rows if (n in TEXTURES) == t] for t in (0, 1))
        sixth.append(f"| {title} | {' | '.join(f'{np.mean(own):.1f}' for own in groups)} |")
    return [
        "### Table 5: accuracy on MSRC-21 `test`",
        table(columns, "accuracy", means),
        "### Table 6: the same, by kind of class",
        "\n".join(sixth),
    ]


def table(columns, measure, means):
    summaries = [tally.summary() for tally in columns.values()]
    classes = [tally.by_class() for tally in columns.values()]
    rows = {f"**{title}**": [own[key] for own in summaries] for title, key in means.items()}
    rows |= {name: [own[name][measure] for own in classes] for name in classes[0]}
    lines = [["", *columns], ["---", *["---:"] * len(columns)]]
    lines += [[name, *(f"{value:.1f}" for value in values)] for name, values in rows.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voc", type=Path)
    parser.add_argument("msrc", type=Path)
    parser.add_argument("--out", type=Path, help="Also write the tables to this file.")
    parser.add_argument("--front-ends", nargs="+", choices=FRONT_ENDS, default=list(FRONT_ENDS))
    parser.add_argument("--sets", nargs="+", choices=["voc", "msrc"], default=["voc", "msrc"])
    for name in FRONT_ENDS:
        parser.add_argument(f"--msrc-{name}", type=Path, help="A model, to save training one.")
    options, parts = parser.parse_args(), []
    for name in options.front_ends:
        pipeline = csli.PaperPipeline if name == "o2p" else csli.Pipeline
        parts.append(f"## {FRONT_ENDS[name]}")
        if "voc" in options.sets:
            parts += voc_tables(
                csli.read_dataset(options.voc), pipeline(SHIPPED[name]), THRESHOLDS[name]
            )
        if "msrc" in options.sets:
            dataset = csli.read_dataset(options.msrc)
            train = csli.train_o2p if name == "o2p" else csli.train
            model = getattr(options, f"msrc_{name}") or train(dataset.split("train"))
            parts += msrc_table(dataset, options.msrc, pipeline(model))
    text = "\n\n".join(parts) + "\n"
    print(text)
    if options.out:
        options.out.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
