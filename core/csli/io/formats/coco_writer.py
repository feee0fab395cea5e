"""Writing COCO instances and panoptic files. Untouched objects are written as they were read."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
from PIL import Image

from csli.data.contours import polygons_of
from csli.data.dataset import Annotation, Category, Object, Sample
from csli.data.masks import Mask, masks_from_labels, union
from csli.data.pictures import read_header
from csli.data.rle import encode_mask, measure_polygons
from csli.io.formats.coco import SPLIT_SEAL
from csli.io.formats.splits import side_of
from csli.io.formats.writing import Export, subfolders
from csli.utils.files import atomic_write, write_json
from csli.utils.outputs import seal, write_sealed

RESULTS_SEAL = "results"
_NOT_PLAIN = (
    "pictures are turned, deep or otherwise not read by trainers as they are shown; "
    "the format coco-folder has copies that are"
)


class _Ids:
    """Lets each thing keep its own id if that is free; new ids follow the `reserved` ones."""

    def __init__(self, reserved: Iterable[Any] = ()) -> None:
        self._given: set[Any] = set()
        self._next = max((key for key in reserved if isinstance(key, int)), default=0) + 1

    def take(self, own: Any = None) -> Any:
        while not isinstance(own, int | float | str) or own in self._given:
            own, self._next = self._next, self._next + 1
        self._given.add(own)
        return own


def _categories(categories: Sequence[Category]) -> dict[str, dict[str, Any]]:
    ids = _Ids(category.extra.get("coco", {}).get("id") for category in categories)
    entries = {}
    for category in categories:
        own = category.extra.get("coco") or {"isthing": 1}
        kind = {"isthing": int(not category.stuff)} if category.stuff or "isthing" in own else {}
        entries[category.name] = {
            **own,
            **kind,
            "id": ids.take(own.get("id")),
            "name": category.name,
        }
    return entries


def _measures(mask: Mask) -> dict[str, Any]:
    return {
        "area": mask.area,
        "bbox": [mask.left, mask.top, mask.right - mask.left, mask.bottom - mask.top],
    }


def _geometry(item: Object, polygons: bool, is_crowd: bool) -> dict[str, Any]:
    outline = item.extra.get("outline", {})
    if "coco" in outline and (is_crowd or not polygons or "polygons" in outline):
        return outline["coco"]
    # An outline that came as polygons costs nothing to keep, and loses nothing.
    if "polygons" in outline and not is_crowd:
        drawn = {
            "segmentation": outline["polygons"],
            **measure_polygons(outline["polygons"], item.mask.shape),
        }
    else:
        segmentation = polygons_of(item) if polygons and not is_crowd else encode_mask(item.mask)
        drawn = {"segmentation": segmentation, **_measures(item.mask)}
    return {**drawn, "iscrowd": int(is_crowd)}


def _encoded(entries: list[dict[str, Any]]) -> bytes:
    try:
        return orjson.dumps(entries)
    except orjson.JSONEncodeError:
        # An imported field may hold a number or a text that only the slower encoder takes.
        return json.dumps(entries).encode()


class _CocoFile:
    """Objects are written as they come, so memory does not grow with them."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._digest = file, hashlib.sha256()
        self._images: list[dict[str, Any]] = []
        self._separator = b""
        self._write(b'{"annotations": [')

    def _write(self, text: bytes) -> None:
        self._file.write(text)
        self._digest.update(text)

    def add(self, image: dict[str, Any], encoded: bytes) -> None:
        self._images.append(image)
        if encoded:
            self._write(self._separator + encoded)
            self._separator = b", "

    def finish(self, header: Mapping[str, Any], categories: list[Any], sealed_as: str) -> None:
        rest = {"info": {}, "licenses": [], **header}
        rest |= {"images": self._images, "categories": categories}
        self._write(b"], " + json.dumps(rest)[1:-1].encode())
        self._file.write(seal(sealed_as, self._digest.hexdigest()) if sealed_as else b"}\n")


def _write(
    categories: Sequence[Category],
    pictures: Iterable[tuple[str, Annotation, Sequence[tuple[Path, str]]]],
    always: Sequence[tuple[Path, str]] = (),
    polygons: bool = False,
    scores: bool = False,
    header: Mapping[str, Any] | None = None,
) -> None:
    """Each picture goes to its own files and to those of `always`; a file is a path and a seal.

    Without `scores`, only objects that are in doubt get one. `header` has the file's other fields,
    and under "last ids" the highest image and annotation ids that the objects bring with them.
    """
    header = dict(header or {})
    image_ids, ids = (_Ids([last]) for last in header.pop("last ids", (0, 0)))
    classes = _categories(categories)
    with ExitStack() as stack:
        files = {key: _CocoFile(stack.enter_context(atomic_write(key[0]))) for key in always}
        for name, annotation, places in pictures:
            own = annotation.extra.get("coco", {})
            size = {"height": annotation.shape[0], "width": annotation.shape[1]}
            image = {"file_name": name, **own, **size, "id": image_ids.take(own.get("id"))}
            entries = []
            for item in (*annotation.objects, *annotation.asides):
                fields = item.extra.get("coco", {})
                has_score = "id" not in fields and (scores or item.score != 1)
                entries.append(
                    {
                        **fields,
                        **_geometry(item, polygons, item in annotation.asides),
                        **(
                            {"score": round(float(item.score), 4)}
                            if has_score and "score" not in fields
                            else {}
                        ),
                        "id": ids.take(fields.get("id")),
                        "image_id": image["id"],
                        "category_id": classes[item.category]["id"],
                    }
                )
            encoded = _encoded(entries)[1:-1]
            for key in (*always, *places):
                if key not in files:
                    files[key] = _CocoFile(stack.enter_context(atomic_write(key[0])))
                files[key].add(image, encoded)
        for (_, sealed_as), file in files.items():
            file.finish(header, list(classes.values()), sealed_as)


def write_results(
    path: Path | str, categories: Sequence[Category], pictures: Iterable[tuple[str, Annotation]]
) -> None:
    """A model's scored objects, sealed so that the file can be told from anybody's work."""
    named = ((name, annotation, ()) for name, annotation in pictures)
    _write(categories, named, [(Path(path), RESULTS_SEAL)], scores=True)


def split_file(path: Path, side: str) -> Path:
    return path.with_stem(f"{path.stem}_{side}")


def _header(export: Export) -> dict[str, Any]:
    extra = export.dataset.extra
    return extra.get("coco", {}) | {"last ids": extra.get("last ids", (0, 0))}


def export_coco(export: Export, path: Path, polygons: bool = False) -> None:
    """All pictures in one file, and beside it a file for each split, if there are several."""
    is_split = len({side_of(sample.splits) for sample in export.dataset.samples}) > 1

    def pictures() -> Iterator[tuple[str, Annotation, list[tuple[Path, str]]]]:
        for entry in export.entries("asides", "scores", "coco"):
            annotation, side = entry.annotation, side_of(entry.sample.splits)
            if "coco" not in annotation.extra:
                annotation = replace(annotation, extra={"coco": {"split": side}})
            if entry.sample.path.is_file() and not read_header(entry.sample.path).is_plain:
                export.losses[_NOT_PLAIN] += 1
            yield entry.sample.name, annotation, [(split_file(path, side), SPLIT_SEAL)] * is_split

    _write(export.dataset.categories, pictures(), [(path, "")], polygons, header=_header(export))


def export_coco_folder(export: Export, folder: Path) -> None:
    """A folder for each split, with its pictures and its file."""

    def place(sample: Sample) -> Path:
        return subfolders(folder, side_of(sample.splits))[0]

    def pictures() -> Iterator[tuple[str, Annotation, list[tuple[Path, str]]]]:
        for entry in export.entries("asides", "scores", "coco", copy_to=place):
            own = entry.annotation.extra.get("coco", {})
            # A URL or a date of capture would tell what the copy no longer does.
            kept = {key: own[key] for key in ("id", "license") if key in own}
            file = place(entry.sample) / "_annotations.coco.json"
            yield entry.picture, replace(entry.annotation, extra={"coco": kept}), [(file, "")]

    _write(export.dataset.categories, pictures(), header=_header(export))


def export_panoptic(export: Export, folder: Path) -> None:
    pictures, segments = subfolders(folder, "images", "panoptic")
    categories = export.dataset.categories
    classes, annotations = _categories(categories), []
    images: list[dict[str, Any]] = []
    stuff = {category.name for category in categories if category.stuff}
    for image_id, entry in enumerate(
        export.entries("asides", "ignore", copy_to=lambda _: pictures), 1
    ):
        shape, objects = entry.annotation.shape, entry.annotation.objects
        crowds = [item for item in entry.annotation.asides if item.mask.area]
        regions = [
            Object(name, union((item.mask for item in objects if item.category == name), shape))
            for name in sorted(stuff & {item.category for item in objects})
        ]
        things = [item for item in objects if item.category not in stuff]
        numbers, drawn = export.flattened(Annotation(shape, (*regions, *crowds, *things)))
        colours = np.stack([numbers & 255, numbers >> 8, np.zeros_like(numbers)], axis=2)
        Image.fromarray(colours.astype(np.uint8)).save(segments / f"{entry.stem}.png")
        size, side = {"height": shape[0], "width": shape[1]}, side_of(entry.sample.splits)
        images.append({"id": image_id, "file_name": entry.picture, **size, "split": side})
        info = [
            {
                "id": n,
                "category_id": classes[drawn[n - 1].category]["id"],
                "iscrowd": int(drawn[n - 1] in crowds),
                **_measures(mask),
            }
            for n, mask in masks_from_labels(numbers).items()
        ]
        annotations.append(
            {"image_id": image_id, "file_name": f"{entry.stem}.png", "segments_info": info}
        )
    kinds = [entry | {"isthing": int(name not in stuff)} for name, entry in classes.items()]
    document: dict[str, Any] = {
        "info": {},
        "licenses": [],
        "images": images,
        "annotations": annotations,
        "categories": kinds,
    }
    write_json(folder / "panoptic.json", document)
    sides = {image["split"] for image in images}
    for side in sides if len(sides) > 1 else ():
        own = [place for place, image in enumerate(images) if image["split"] == side]
        lists = {key: [document[key][n] for n in own] for key in ("images", "annotations")}
        write_sealed(split_file(folder / "panoptic.json", side), document | lists, SPLIT_SEAL)
