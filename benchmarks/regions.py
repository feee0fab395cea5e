"""The second paper's table, on BSDS300; or how long regions take.

python benchmarks/regions.py BSDS_FOLDER [SPLIT]
python benchmarks/regions.py BSDS_FOLDER --time
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.segmentation import felzenszwalb

from csli import Pipeline
from csli.data.masks import overlaps, paint
from csli.data.pictures import read_picture
from csli.data.resample import positive_part
from csli.metrics.regions import ScaleTally, score_regions, score_tables, shared_pixels
from csli.sources.regions.automatic_masks import AutomaticMasks
from csli.sources.regions.bsds import bsds_split, read_segmentations
from csli.sources.regions.sampler import sample
from csli.sources.regions.segmenter import RegionFinder
from csli.sources.regions.settings import DEFAULT_LEVEL, VARIANTS, RegionSettings

# Each method's scales. The first is its default, chosen on the training pictures but for SAM.
LEVELS = [DEFAULT_LEVEL, *np.arange(0.05, 1, 0.05)]
FACTORS = [1, 0.125, 0.25, 0.5, 2, 4, 8]
FELZENSZWALB = [(500, 500), (100, 500), (200, 1000), (300, 500), (500, 2000), (1500, 2000)]
QUALITIES = [0.7, 0.4, 0.5, 0.6, 0.8, 0.85, 0.9]
PUBLISHED = {
    "RIS": "0.52 | | 0.77 | | 1.99 |",
    "RIS+H": "0.55 | 0.60 | 0.80 | 0.84 | 1.82 | 1.63",
    "RIS+L": "0.57 | 0.63 | 0.79 | 0.82 | 1.80 | 1.60",
    "RIS+HL": "0.59 | 0.65 | 0.82 | 0.86 | 1.71 | 1.53",
    "Felzenszwalb": "0.51 | 0.58 | 0.77 | 0.82 | 2.15 | 1.79",
    "gPb-owt-ucm": "0.59 | 0.65 | 0.81 | 0.85 | 1.65 | 1.47",
    "People": "0.73 | 0.73 | 0.87 | 0.87 | 1.16 | 1.16",
}


def sam_alone(masks, picture, least):
    """SAM's good masks, less near copies, the small on top. Gaps go to the nearest."""
    order = np.argsort(-masks.quality)[: max(np.count_nonzero(masks.quality >= least), 1)]
    kept = []
    for mask in (positive_part(masks.logits[row], picture.shape[:2]) for row in order):
        kept += [mask] * bool(overlaps([mask], kept).max(initial=0) < 0.7)
    kept.sort(key=lambda mask: -mask.area)
    labels = paint(kept, range(1, 1 + len(kept)), picture.shape[:2])
    opened = ndimage.binary_opening(labels == 0, np.ones((7, 7)))
    labels[opened] = len(kept) + ndimage.label(opened)[0][opened]
    return labels[*ndimage.distance_transform_edt(labels == 0, None, False, True)]


def scores_by_method(finder, features, truths):
    picture = features.picture
    analysis = finder.analyse(picture)
    merged = analysis.solve()
    tables = [shared_pixels(merged.superpixels.labels, truth) for truth in truths]

    def score(parts):
        members = (np.arange(parts.max() + 1)[:, None] == parts).astype(float)
        return score_tables([members @ table for table in tables])

    for name, (high, low) in VARIANTS.items():
        factors = FACTORS if high or low else [1]
        scales = [RegionSettings(variant=name, high=n * high, low=n * low) for n in factors]
        yield name.upper(), [score(analysis.solve(settings).parts()) for settings in scales]
    yield "Learned boundaries", [score(merged.parts(level)) for level in LEVELS]
    masks = AutomaticMasks.of(features)
    yield "SAM alone", [score_regions(sam_alone(masks, picture, n), truths) for n in QUALITIES]
    peers = (felzenszwalb(picture, scale, 0.8, least) for scale, least in FELZENSZWALB)
    yield "Felzenszwalb", [score_regions(regions, truths) for regions in peers]


def print_table(folder, split="test"):
    finder, pipeline, tallies = RegionFinder(), Pipeline(), {}
    for picture, truth in bsds_split(Path(folder), split):
        truths = read_segmentations(truth)
        for name, scores in scores_by_method(finder, pipeline.features(picture), truths):
            tallies.setdefault(name, ScaleTally()).add(scores, sum(t.size for t in truths))
    columns = [" ".join(pair) for pair in product(("Covering", "PRI", "VoI"), ("ODS", "OIS"))]
    print(f"| | {' | '.join(columns)} | At the default |\n{'| --- ' * 8}|")
    for name, tally in tallies.items():
        best = " | ".join(f"{n:.3f}" for n in np.ravel([tally.ods(), tally.ois()], order="F"))
        print(f"| {name} | {best} | {', '.join(f'{n:.3f}' for n in tally.at(0))} |")
    for name, figures in PUBLISHED.items():
        print(f"| {name}, published | {figures} | |")


def print_times(folder, count=10):
    finder, rows = RegionFinder(), []

    def timed(work, *arguments):
        start = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - start

    for path, _ in bsds_split(Path(folder), "test")[: count + 1]:
        crf = finder.analyse(path).crf
        rows.append(
            [
                timed(list, sample(crf, VARIANTS["ris+hl"])),
                timed(finder.find, path),
                timed(felzenszwalb, read_picture(path), 300),
            ]
        )
    # The first picture pays for loading the compiled sampler.
    medians = np.median(rows[1:], axis=0)
    names = ("The sampler", "A whole picture", "Felzenszwalb")
    for name, median in zip(names, medians, strict=True):
        print(f"{name}: {1000 * median:.0f} ms, {median / medians[-1]:.2f} × Felzenszwalb")


if __name__ == "__main__":
    if "--time" in sys.argv:
        print_times(sys.argv[1])
    else:
        print_table(*sys.argv[1:])
