"""The ids that tie a COCO file together. They are compared as text, since tools mix 1 and "1"."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from csli.io.formats.reading import class_name, reading


@dataclass(frozen=True)
class CocoIndex:
    files: dict[str, str]
    """Each file name's image id."""
    names: dict[str, str]
    """Each class id's name."""

    @classmethod
    def of(cls, document: Any) -> Self:
        files = {str(image["file_name"]): str(image["id"]) for image in document["images"]}
        return cls(files, {str(c["id"]): class_name(c["name"]) for c in document["categories"]})

    def class_of(self, entry: Any) -> str:
        if (key := str(entry["category_id"])) not in self.names:
            raise ValueError(
                f"its category_id {entry['category_id']!r} is not among the categories"
            )
        return self.names[key]


@dataclass(frozen=True)
class CocoEntries:
    by_image: dict[str, list[tuple[int, Any]]]
    """Each entry comes with its place in the file, from 1."""
    classes: dict[str, Any]
    """The class ids in use, as text and as they are stored."""
    are_all_crowds: bool

    @classmethod
    def of(cls, path: Path, entries: Any, noun: str) -> Self:
        by_image, classes, crowds = defaultdict(list), {}, set()
        with reading(path):
            for number, entry in enumerate(entries, 1):
                try:
                    by_image[str(entry["image_id"])].append((number, entry))
                    for segment in entry.get("segments_info", [entry]):
                        classes[str(segment["category_id"])] = segment["category_id"]
                        crowds.add(bool(segment.get("iscrowd")))
                except KeyError:
                    with reading(path, f"{noun} {entry.get('id', number)}"):
                        raise
        return cls(dict(by_image), classes, crowds == {True})

    def fit(self, index: CocoIndex) -> bool:
        images = set(index.files.values())
        return self.by_image.keys() <= images and self.classes.keys() <= index.names.keys()
