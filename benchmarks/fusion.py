"""Fusing wrong proposals with exact overlaps, through the same path as `--proposals`.

python benchmarks/fusion.py VOC_FOLDER [SPLIT]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import csli
from csli.data.dataset import Annotation, Object
from csli.data.masks import Mask, overlaps
from csli.io.formats.coco_writer import write_results


def wrong_cuts(truth: Annotation, random: np.random.Generator, each: int = 16):
    """Pieces of each object, none whole, three in four spilling far into the background."""
    background = np.ones(truth.shape, bool)
    for item in truth.objects:
        background[item.mask.window] &= ~item.mask.crop
    rows, columns = np.indices(truth.shape)
    for item in truth.objects:
        inside = item.mask.to_array()
        radius = np.sqrt(item.mask.area)
        for _ in range(each):
            angle = random.uniform(0, 2 * np.pi)
            along = rows * np.sin(angle) + columns * np.cos(angle)
            piece = inside & (along < np.quantile(along[inside], random.uniform(0.3, 0.8)))
            if not piece.any():
                continue
            if random.random() < 0.75:
                row, column = random.choice(np.argwhere(piece))
                reach = radius * random.uniform(0.6, 1.3)
                piece = piece | (background & (np.hypot(rows - row, columns - column) < reach))
            mask = Mask.from_array(piece)
            same_class = [other.mask for other in truth.objects if other.category == item.category]
            yield Object(item.category, mask, float(overlaps([mask], same_class).max()))


def main(folder, split="val"):
    dataset, random = csli.read_dataset(folder).split(split), np.random.default_rng(0)

    def pictures():
        for sample in dataset.samples:
            truth = sample.annotation()
            yield sample.path.name, Annotation(truth.shape, tuple(wrong_cuts(truth, random)))

    with tempfile.TemporaryDirectory() as scratch:
        write_results(Path(scratch, "cuts.json"), dataset.categories, pictures())
        source = csli.ImportedProposals(Path(scratch, "cuts.json"), scores="overlap")
    for method in ("csi", "nms", "sequential"):
        result = csli.evaluate(dataset, source, csli.Settings(method=method))
        print(method, result.overall.summary())


if __name__ == "__main__":
    main(*sys.argv[1:])
