"""Scored masks in COCO form: an instances file with scores, or a bare list of results."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csli.dataset import MAX_CLASSES, MAX_OBJECTS, Category, Object
from csli.errors import CsliError, DatasetError
from csli.files import read_json
from csli.formats.rle import decode_mask
from csli.masks import Shape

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

    def __init__(self, path: Path, companion: Path | None = None) -> None:
        self.path = path
        document = read_json(path)
        with self._reading("the file"):
            results = document if isinstance(document, list) else document["annotations"]
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        pairs = []
        for number, result in enumerate(results, 1):
            with self._reading(f"mask {number}"):
                pairs.append((str(result["image_id"]), str(result["category_id"])))
        if isinstance(document, list):
            document = read_json(companion) if companion else _find_companion(path, pairs)
        with self._reading(f"the names in {companion}" if companion else "the file"):
            self._files, names = _names(document) if document else ({}, None)
        names = names or {key: f"class {key}" for key in sorted({c for _, c in pairs}, key=_padded)}
        if len(names) > MAX_CLASSES:
            raise DatasetError(f"{path}: {len(names)} classes are over the limit of {MAX_CLASSES}")
        self.categories = tuple(Category(name) for name in dict.fromkeys(names.values()))
        for number, (result, (image, category)) in enumerate(zip(results, pairs, strict=True), 1):
            with self._reading(f"mask {number}"):
                if category not in names:
                    raise ValueError(f"its category_id {category} is not among the categories")
                entry = _Entry(number, names[category], _score(result), result["segmentation"])
                self._entries[image].append(entry)

    def of_picture(self, picture: Path, shape: Shape) -> list[Object]:
        entries = self._entries.get(self._image_id(picture), [])
        if len(entries) > MAX_OBJECTS:
            raise DatasetError(
                f"{picture}: {len(entries)} masks are over the limit of {MAX_OBJECTS}"
            )
        objects = []
        for entry in entries:
            with self._reading(f"mask {entry.number}, of {picture.name},"):
                objects.append(
                    Object(entry.category, decode_mask(entry.segmentation, shape), entry.score)
                )
        return objects

    def _image_id(self, picture: Path) -> str:
        """By the stored path that ends most like the picture's, or by the number in its name."""
        if not self._files:
            if picture.stem in self._entries:
                return picture.stem
            if digits := re.search(r"\d+$", picture.stem):
                return str(int(digits[0]))
            raise DatasetError(
                f"{picture}: {self.path.name} has no file names, and this one does not end in an "
                "image id; name the COCO file that has them with --names"
            )
        parts = picture.resolve().parent.parts[::-1]
        ranked = sorted(
            ((_common_length(parts, folders), -len(folders)), image)
            for folders, image in self._files.get(picture.name, [])
        )
        if not ranked or (len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]):
            problem = "is listed more than once" if ranked else "is not listed"
            raise DatasetError(f"{picture}: {problem} among the images of {self.path.name}")
        return ranked[-1][1]

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise DatasetError(
                f"{self.path}: {what} has no {error}; expected scored COCO masks"
            ) from error
        except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
            raise DatasetError(f"{self.path}: {what} cannot be read: {error}") from error


def _score(result: dict[str, Any]) -> float:
    score = float(result["score"])
    if math.isnan(score) or not 0 <= score <= _HIGHEST_SCORE:
        raise ValueError(f"its score is {score:g}, and scores must lie from 0 to 1")
    return min(score, 1.0)


def _padded(key: str) -> str:
    return key.zfill(20)


def _common_length(first: tuple[str, ...], second: list[str]) -> int:
    pairs = list(zip(first, second, strict=False))
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _names(document: Any) -> tuple[dict[str, list[tuple[list[str], str]]], dict[str, str]]:
    """For each base name its folders, innermost first, and image id; and each class id's name."""
    files = defaultdict(list)
    for image in document["images"]:
        name, *folders = re.split(r"[/\\]", image["file_name"])[::-1]
        files[name].append((folders, str(image["id"])))
    return files, {str(entry["id"]): str(entry["name"]) for entry in document["categories"]}


def _find_companion(path: Path, pairs: list[tuple[str, str]]) -> Any:
    """The one COCO file, beside the results or in the next folder, that has all their ids."""
    folder, images, classes = path.resolve().parent, {i for i, _ in pairs}, {c for _, c in pairs}
    for nearby in (folder.glob("*.json"), folder.parent.glob("*/_annotations.coco.json")):
        fitting: dict[Path, Any] = {}
        for candidate in sorted(set(nearby) - {path.resolve()}):
            with suppress(CsliError, LookupError, TypeError):
                document = read_json(candidate)
                files, names = _names(document)
                listed = {image for entries in files.values() for _, image in entries}
                is_new = all(_names(other) != (files, names) for other in fitting.values())
                if images <= listed and classes <= names.keys() and is_new:
                    fitting[candidate] = document
        if len(fitting) > 1:
            choices = " or ".join(map(str, fitting))
            raise DatasetError(f"{path}: its ids could belong to {choices}; choose with --names")
        if fitting:
            return fitting.popitem()[1]
    return None
