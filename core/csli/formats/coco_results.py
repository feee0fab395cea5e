"""Scored masks in COCO form: an instances file with scores, or a bare list of results."""

import math
import re
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from csli.dataset import MAX_CLASSES, MAX_OBJECTS, Category, Dataset, Object
from csli.errors import CsliError, DatasetError
from csli.files import read_json
from csli.formats.coco import read_coco
from csli.formats.reading import NameIndex, ReadOptions, class_name, reading
from csli.formats.rle import decode_mask
from csli.masks import Shape
from csli.pictures import picture_names

# SAM's predicted overlaps run a little over 1. Anything beyond is on another scale.
_HIGHEST_SCORE = 1.2


@dataclass(frozen=True)
class _Entry:
    number: int
    category: str
    score: float
    segmentation: Any


class ScoredMasks:
    """A results list takes its names from `companion`, or else from a COCO file near it."""

    def __init__(
        self, path: Path, companion: Path | None = None, require_scores: bool = True
    ) -> None:
        self.path = path
        document = read_json(path)
        with reading(self.path, "the file"):
            results = document if isinstance(document, list) else document["annotations"]
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        pairs = []
        for number, result in enumerate(results, 1):
            with reading(self.path, f"mask {number}"):
                pairs.append((str(result["image_id"]), str(result["category_id"])))
        if isinstance(document, list):
            document = (
                read_json(companion)
                if companion
                else (_find_companion(path, pairs) or (None, None))[1]
            )
        with reading(self.path, f"the names in {companion}" if companion else "the file"):
            self._files, names = _names(document) if document else ({}, None)
        self._index = NameIndex(self._files)
        names = names or {key: key for key in sorted({c for _, c in pairs}, key=_padded)}
        if len(names) > MAX_CLASSES:
            raise DatasetError(f"{path}: {len(names)} classes are over the limit of {MAX_CLASSES}")
        self.categories = tuple(Category(name) for name in dict.fromkeys(names.values()))
        for number, (result, (image, category)) in enumerate(zip(results, pairs, strict=True), 1):
            with reading(self.path, f"mask {number}"):
                if category not in names:
                    raise ValueError(f"its category_id {category} is not among the categories")
                entry = _Entry(
                    number,
                    names[category],
                    _score(result if require_scores else {"score": 1} | result),
                    result["segmentation"],
                )
                self._entries[image].append(entry)

    def of_picture(self, picture: Path, shape: Shape) -> list[Object]:
        entries = self._entries.get(self._image_id(picture), [])
        if len(entries) > MAX_OBJECTS:
            raise DatasetError(
                f"{picture}: {len(entries)} masks are over the limit of {MAX_OBJECTS}"
            )
        objects = []
        for entry in entries:
            with reading(self.path, f"mask {entry.number}, of {picture.name},"):
                objects.append(
                    Object(entry.category, decode_mask(entry.segmentation, shape), entry.score)
                )
        return objects

    def _image_id(self, picture: Path) -> str:
        """By the stored path that ends most like the picture's, or by the number in its name."""
        if not self._files:
            if found := _id_in_name(picture.stem, self._entries):
                return found
            raise DatasetError(
                f"{picture}: {self.path.name} has no file names, and this one does not end in an "
                "image id; name the COCO file that has them with --names"
            )
        matches = self._index.matches(picture.resolve().as_posix())
        if len(matches) != 1:
            problem = "is listed more than once" if matches else "is not listed"
            raise DatasetError(f"{picture}: {problem} among the images of {self.path.name}")
        return self._files[matches[0]]


def _score(result: dict[str, Any]) -> float:
    score = float(result["score"])
    if math.isnan(score) or not 0 <= score <= _HIGHEST_SCORE:
        raise ValueError(f"its score is {score:g}, and scores must lie from 0 to 1")
    return min(score, 1.0)


def _padded(key: str) -> str:
    return key.zfill(20)


def _names(document: Any) -> tuple[dict[str, str], dict[str, str]]:
    """Each file name's image id, and each class id's name."""
    files = {str(image["file_name"]): str(image["id"]) for image in document["images"]}
    return files, {str(entry["id"]): class_name(entry["name"]) for entry in document["categories"]}


def _id_in_name(stem: str, known: Container[str]) -> str | None:
    digits = re.search(r"\d+$", stem)
    return stem if stem in known else str(int(digits[0])) if digits else None


def read_results(path: Path, results: list[Any], options: ReadOptions) -> Dataset:
    """A results list as a data set, with the pictures and names that its ids stand for."""
    with reading(path):
        pairs = [(str(result["image_id"]), str(result["category_id"])) for result in results]
    if companion := _find_companion(path, pairs):
        options = replace(options, pictures=options.pictures or companion[0].parent)
        return read_coco({path: companion[1] | {"annotations": results}}, options)
    ids = {str(result["image_id"]): result["image_id"] for result in results}
    files = {
        _id_in_name(Path(name).stem, ids): name
        for name in picture_names(options.pictures or path.parent)
    }
    if missing := ids.keys() - files.keys():
        raise DatasetError(
            f"{path}: no picture's name ends in the image id {min(missing)}; use --pictures FOLDER"
        )
    classes = sorted(
        {result["category_id"] for result in results}, key=lambda key: _padded(str(key))
    )
    images = [{"id": key, "file_name": files[text]} for text, key in ids.items()]
    categories = [{"id": key, "name": str(key)} for key in classes]
    return read_coco(
        {path: {"images": images, "annotations": results, "categories": categories}}, options
    )


def _find_companion(path: Path, pairs: list[tuple[str, str]]) -> tuple[Path, Any] | None:
    """The one COCO file, beside the results or in the next folder, that has all their ids."""
    folder, images, classes = path.resolve().parent, {i for i, _ in pairs}, {c for _, c in pairs}
    for nearby in (folder.glob("*.json"), folder.parent.glob("*/_annotations.coco.json")):
        fitting: dict[Path, Any] = {}
        for candidate in sorted(set(nearby) - {path.resolve()}):
            with suppress(CsliError, LookupError, TypeError):
                document = read_json(candidate)
                files, names = _names(document)
                listed = set(files.values())
                is_new = all(_names(other) != (files, names) for other in fitting.values())
                if images <= listed and classes <= names.keys() and is_new:
                    fitting[candidate] = document
        if len(fitting) > 1:
            choices = " or ".join(map(str, fitting))
            raise DatasetError(f"{path}: its ids could belong to {choices}; choose with --names")
        if fitting:
            return fitting.popitem()
    return None
