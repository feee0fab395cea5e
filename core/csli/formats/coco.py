"""Reading COCO instances and panoptic files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from csli.dataset import Annotation, Category, Dataset, Object, Sample
from csli.formats.reading import (
    PictureFinder,
    ReadOptions,
    class_name,
    coco_object,
    reading,
    splits_in,
    stated_shape,
    tidy,
)
from csli.masks import Mask, Shape, masks_from_labels, union
from csli.pictures import open_image, picture_shape

GEOMETRY = ("segmentation", "area", "bbox")
_LISTS = ("images", "annotations", "categories")


def read_coco(
    documents: Mapping[Path, Any], options: ReadOptions, root: Path | None = None
) -> Dataset:
    """One file, or several that are the splits of a data set in `root`."""
    categories: dict[str, Category] = {}
    samples: list[Sample] = []
    for path, document in documents.items():
        file = _File.of(path, document, options)
        categories |= {c.name: c for c in file.categories if c.name not in categories}
        place = (
            path.relative_to(root).as_posix()
            if root
            else f"{path.resolve().parent.name}/{path.name}"
        )
        samples += file.samples(document, splits_in(place), root if len(documents) > 1 else None)
    first = next(iter(documents.values()))
    extra = {"coco": {key: value for key, value in first.items() if key not in _LISTS}}
    return Dataset(tuple(categories.values()), tuple(samples), extra=extra, notes=options.notes)


@dataclass(frozen=True)
class _File:
    path: Path
    options: ReadOptions
    names: dict[Any, str]
    categories: list[Category]
    by_image: dict[Any, list[Any]]
    has_true_crowds: bool

    @classmethod
    def of(cls, path: Path, document: Any, options: ReadOptions) -> "_File":
        by_image, used, crowds = defaultdict(list), set(), set()
        with reading(path):
            for number, entry in enumerate(document["annotations"], 1):
                try:
                    by_image[entry["image_id"]].append(entry)
                    for segment in entry.get("segments_info", [entry]):
                        used.add(segment["category_id"])
                        crowds.add(bool(segment.get("iscrowd")))
                except KeyError as error:
                    raise ValueError(
                        f"annotation {entry.get('id', number)} has no {error}"
                    ) from error
            if strays := by_image.keys() - {image["id"] for image in document["images"]}:
                stray = by_image[strays.pop()][0]
                raise ValueError(
                    f"annotation {stray.get('id')} is of image {stray['image_id']!r}, not listed"
                )
            names = {entry["id"]: class_name(entry["name"]) for entry in document["categories"]}
            # Roboflow and labelme add a category 0 that is no class.
            real = [
                c
                for c in document["categories"]
                if c["id"] != 0 or 0 in used or not _is_dummy(c, document)
            ]
            categories = [
                Category(names[c["id"]], c.get("isthing") == 0, {"coco": c}) for c in real
            ]
        return cls(path, options, names, categories, by_image, crowds != {True})

    def samples(self, document: Any, splits: frozenset[str], root: Path | None) -> list[Sample]:
        finder = PictureFinder(self.path.parent, self.options, avoid=self.path.with_suffix(""))
        samples = []
        with reading(self.path, "the list of images"):
            if len({image["id"] for image in document["images"]}) < len(document["images"]):
                raise ValueError("two of them have the same id")
            for image in document["images"]:
                own = frozenset({str(image["split"])}) if image.get("split") else splits
                picture, name = finder.find(image["file_name"], own), tidy(image["file_name"])
                if root and picture.is_file() and picture.is_relative_to(root):
                    name = picture.relative_to(root).as_posix()
                if root:
                    image = image | {"file_name": name} | dict(zip(["split"], own, strict=False))
                samples.append(
                    Sample(name, picture, own, partial(self._annotation, image, picture))
                )
        return samples

    def _annotation(self, image: Any, picture: Path) -> Annotation:
        with reading(self.path, image["file_name"]):
            stated = image.get("height"), image.get("width")
            shape = stated_shape(self.path, *stated) if all(stated) else picture_shape(picture)
            objects: list[Object] = []
            asides: list[Object] = []
            for entry in self.by_image.get(image["id"], ()):
                for raw, item in self._objects(entry, shape, image["file_name"]):
                    # CVAT, which adds `attributes`, calls every brush mask a crowd.
                    is_crowd = (
                        raw.get("iscrowd") and self.has_true_crowds and "attributes" not in raw
                    )
                    if item is None:
                        self.options.notes["annotations have no mask"] += 1
                        asides.append(
                            Object(
                                self.names[raw["category_id"]], Mask.empty(shape), extra=_extra(raw)
                            )
                        )
                    else:
                        (asides if is_crowd else objects).append(item)
            ignore = union((item.mask for item in asides), shape) if asides else None
            return Annotation(shape, tuple(objects), ignore, tuple(asides), {"coco": image})

    def _objects(
        self, entry: Any, shape: Shape, picture: str
    ) -> Sequence[tuple[Any, Object | None]]:
        with reading(self.path, f"annotation {entry.get('id', '')} of {picture}"):
            if "segments_info" in entry:
                return self._segments(entry, shape)
            score = min(max(float(entry.get("score", 1)), 0), 1)
            return [
                (
                    entry,
                    coco_object(
                        self._name(entry), entry.get("segmentation"), shape, score, _extra(entry)
                    ),
                )
            ]

    def _name(self, entry: Any) -> str:
        if entry["category_id"] not in self.names:
            raise ValueError(
                f"its category_id {entry['category_id']!r} is not among the categories"
            )
        return self.names[entry["category_id"]]

    def _segments(self, entry: Any, shape: Shape) -> list[tuple[Any, Object | None]]:
        png = self.path.with_suffix("") / tidy(entry["file_name"])
        with open_image(png) as image:
            ids = np.asarray(image.convert("RGB")) @ np.array([1, 1 << 8, 1 << 16], np.int32)
        if ids.shape != shape:
            raise ValueError(f"{png.name} is not {shape[1]}×{shape[0]}")
        values, places = np.unique(ids, return_inverse=True)
        masks = dict(
            zip(values.tolist(), masks_from_labels(places.reshape(shape) + 1).values(), strict=True)
        )
        found: list[tuple[Any, Object | None]] = []
        for segment in entry["segments_info"]:
            if segment["id"] not in masks:
                raise ValueError(f"segment {segment['id']} is not in {png.name}")
            found.append(
                (
                    segment,
                    Object(
                        self._name(segment), masks[segment["id"]], extra={"coco": _fields(segment)}
                    ),
                )
            )
        return found


def _fields(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in GEOMETRY}


def _extra(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "coco": _fields(entry),
        "outline": {"coco": {key: entry[key] for key in GEOMETRY if key in entry}},
    }


def _is_dummy(category: Any, document: Any) -> bool:
    is_root = any(
        other.get("supercategory") == category["name"] for other in document["categories"]
    )
    return is_root or "background" in str(category["name"]).lower()
