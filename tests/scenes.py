"""Small made-up pictures, evidence and data sets whose right answers are known."""

import numpy as np
from PIL import Image

from csli import Annotation, Category, Evidence, Item, Mask, NoiseModel, Object, Proposal
from csli.data.masks import overlaps
from csli.inference.run import infer, last_step
from csli.io.formats.coco_writer import write_results
from csli.project import edits

SHAPE = (60, 100)
NOISY = NoiseModel((0.0, 1.0), (0.7, 0.99), (0.0, 1.0), sigma=0.15, rate=10.0)


def box(top, bottom, left, right, shape=SHAPE):
    pixels = np.zeros(shape, bool)
    pixels[top:bottom, left:right] = True
    return Mask.from_array(pixels)


COW = box(20, 40, 20, 80)
CUTS = [
    box(0, 60, 20, 45),
    box(0, 60, 45, 80),
    box(20, 40, 0, 60),
    box(20, 40, 35, 100),
    box(20, 30, 20, 80),
    box(30, 60, 20, 80),
]
"""Each of these gets the cow badly wrong."""


def random_masks(random, count, shape=SHAPE):
    corners = np.sort(random.integers(0, np.array(shape)[:, None], (count, 2, 2)))
    return [box(t, b + 1, left, r + 1, shape) for (t, b), (left, r) in corners]


def evidence_of(scored, noise=NOISY, **options):
    """From (mask, {class: score}) pairs."""
    names = sorted({name for _, scores in scored for name in scores})
    table = np.array([[scores.get(name, 0.0) for name in names] for _, scores in scored])
    proposals = tuple(Proposal(mask, "test") for mask, _ in scored)
    return Evidence(SHAPE, tuple(map(Category, names)), proposals, table, noise, **options)


def exact_evidence(masks, objects, name="cow"):
    scores = overlaps(masks, objects).max(axis=1)
    return evidence_of(
        [(m, {name: s}) for m, s in zip(masks, scores, strict=True)], NoiseModel.exact()
    )


def random_evidence(seed):
    random = np.random.default_rng(seed)
    masks = random_masks(random, random.integers(1, 14))
    scores = random.random((len(masks), 2)) * (random.random((len(masks), 2)) < 0.7)
    return evidence_of([(m, {"cat": a, "dog": b}) for m, (a, b) in zip(masks, scores, strict=True)])


def found(evidence, *arguments):
    return list(last_step(infer(evidence, *arguments)).labelled.values())


def same(first, second):
    return np.array_equal(first.to_array(), second.to_array())


def write_scored(path, masks_by_picture, shape=SHAPE):
    """From {file name: [(class, mask, score)]}."""
    names = sorted({name for masks in masks_by_picture.values() for name, _, _ in masks})
    pictures = [
        (file, Annotation(shape, tuple(Object(*entry) for entry in masks)))
        for file, masks in masks_by_picture.items()
    ]
    write_results(path, [Category(name) for name in names], pictures)
    return path


def write_voc(folder, pictures, names, splits=None):
    """From {stem: (pixels, class indices, object numbers)}; the numbers may be left out."""
    for part, column in (("JPEGImages", 0), ("SegmentationClass", 1), ("SegmentationObject", 2)):
        (folder / part).mkdir(parents=True)
        for stem, arrays in pictures.items():
            if column < len(arrays):
                Image.fromarray(arrays[column].astype(np.uint8)).save(folder / part / f"{stem}.png")
    lines = [f"{name}:{index},0,0::" for index, name in enumerate(["background", *names])]
    (folder / "labelmap.txt").write_text("\n".join(lines), encoding="utf-8")
    (folder / "ImageSets/Segmentation").mkdir(parents=True)
    for split, stems in (splits or {}).items():
        (folder / "ImageSets/Segmentation" / f"{split}.txt").write_text("\n".join(stems))
    return folder


def draw(project, name, mask, class_id=1):
    item = Item(class_id, Mask.empty(mask.shape))
    project.edit(name, "Paint", lambda sheet: edits.add_pixels(sheet, item, mask))
    return item.id


def contents(sheet):
    """Everything in a sheet, to compare."""

    def pixels(mask):
        return mask.to_array().tobytes() if mask and mask.area else None

    items = [
        {k: pixels(v) if k in ("mask", "include", "exclude") else v for k, v in vars(o).items()}
        for o in sheet.items
    ]
    return items, pixels(sheet.ignore), dict(sheet.counts), sheet.state
