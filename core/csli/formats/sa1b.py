"""SA-1B: one JSON file of run-length masks a picture, with no classes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from csli.dataset import Annotation, Category, Dataset, Sample
from csli.files import read_json
from csli.formats.reading import (
    PictureFinder,
    ReadOptions,
    coco_object,
    reading,
    splits_in,
    stated_shape,
    tidy,
)

CLASS = "object"


def read_sa1b(root: Path, files: Sequence[Path], options: ReadOptions) -> Dataset:
    finders = {folder: PictureFinder(folder, options) for folder in {path.parent for path in files}}
    samples = []
    for path in files:
        with reading(path):
            stored = read_json(path)["image"]["file_name"]
        place = path.parent.relative_to(root)
        name = (place / tidy(stored).rpartition("/")[2]).as_posix()
        samples.append(
            Sample(
                name,
                finders[path.parent].find(stored),
                splits_in(place.as_posix()),
                partial(_annotation, path),
            )
        )
    return Dataset((Category(CLASS),), tuple(samples), notes=options.notes)


def _annotation(path: Path) -> Annotation:
    document, objects = read_json(path), []
    with reading(path):
        shape = stated_shape(path, document["image"]["height"], document["image"]["width"])
        for number, entry in enumerate(document["annotations"], 1):
            with reading(path, f"mask {number}"):
                score = min(max(float(entry.get("predicted_iou", 1)), 0), 1)
                objects.append(coco_object(CLASS, entry["segmentation"], shape, score, {}))
        return Annotation(shape, tuple(filter(None, objects)))
