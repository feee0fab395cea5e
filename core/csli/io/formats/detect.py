"""Telling each format from its files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from csli.data.dataset import Dataset
from csli.data.pictures import file_names
from csli.io.formats.coco import is_split_file, read_coco
from csli.io.formats.coco_results import read_results
from csli.io.formats.labelme import labelme_gist, read_labelme
from csli.io.formats.mask_folder import CLASSES_FILE, pair_masks, read_mask_folder
from csli.io.formats.reading import ReadOptions, splits_in
from csli.io.formats.sa1b import read_sa1b
from csli.io.formats.voc import read_voc
from csli.io.formats.yolo import read_description, read_yolo
from csli.utils.errors import CsliError, skipping_failure
from csli.utils.files import PICTURE_SUFFIXES, read_json

Reader = Callable[[ReadOptions], Dataset]
Readers = dict[Path, Reader]
"""For each data set that was found: its file or folder, and what reads it."""

_DEEPEST = 2
# Formats with a file for each picture keep only so much of each.
_GISTS: dict[str, Callable[[Any], Any]] = {"labelme": labelme_gist, "sa1b": itemgetter("image")}


@dataclass
class Listing:
    """The file or folder that the user named."""

    path: Path
    is_sure: bool = False
    """Whether the user has also named the format."""
    damaged: list[str] = field(default_factory=list)
    has_data_set: bool = False

    @cached_property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def names(self) -> Sequence[str]:
        return file_names(self.path) if self.path.is_dir() else [self.path.name]

    def files(self, *suffixes: str) -> list[Path]:
        return [self.folder / name for name in self.names if name.lower().endswith(suffixes)]

    @cached_property
    def documents(self) -> dict[str, dict[Path, Any]]:
        """JSON files by kind. All are read, since a damaged one may be a picture's annotations."""
        by_kind: dict[str, dict[Path, Any]] = defaultdict(dict)
        for path in self.files(".json"):
            with skipping_failure(self.damaged):
                kind = _kind(document := read_json(path))
                if kind in _GISTS:
                    by_kind[kind][path] = _GISTS[kind](document)
                elif kind and len(path.relative_to(self.folder).parts) <= _DEEPEST + 1:
                    by_kind[kind][path] = document
        return by_kind

    def naming_damage(self, read: Callable[..., Dataset], *arguments: Any, **more: Any) -> Reader:
        def reader(options: ReadOptions) -> Dataset:
            options.failures.extend(self.damaged)
            return read(*arguments, options, **more)

        return reader


def _kind(document: Any) -> str:
    if isinstance(document, list):
        is_result = document and isinstance(document[0], dict) and "image_id" in document[0]
        return "results" if is_result else ""
    keys = document.keys() if isinstance(document, dict) else set()
    if "shapes" in keys:
        return "labelme"
    if {"image", "annotations"} <= keys:
        return "sa1b"
    return "coco" if {"images", "annotations", "categories"} <= keys else ""


def find_coco(listing: Listing) -> Readers:
    every, folder = listing.documents["coco"], listing.folder
    whole = {
        path: document
        for path, document in every.items()
        if not (is_split_file(document) and _whole_of(path) in every)
    }
    splits = [splits_in(path.relative_to(folder).as_posix()) for path in whole]
    if listing.path == folder and splits and all(splits) and len(set(splits)) == len(splits):
        found = {folder: listing.naming_damage(read_coco, whole, root=folder)}
    else:
        found = {path: listing.naming_damage(read_coco, {path: whole[path]}) for path in whole}
    results = listing.documents["results"].items()
    return found | {path: listing.naming_damage(read_results, path, own) for path, own in results}


def _whole_of(split_file: Path) -> Path:
    return split_file.with_stem(split_file.stem.rpartition("_")[0] or "?")


def _find_gists(kind: str, read: Callable[..., Dataset], listing: Listing) -> Readers:
    gists = listing.documents[kind]
    return {listing.path: listing.naming_damage(read, listing.folder, gists)} if gists else {}


find_labelme = partial(_find_gists, "labelme", read_labelme)
find_sa1b = partial(_find_gists, "sa1b", read_sa1b)


def find_voc(listing: Listing) -> Readers:
    is_voc = (listing.path / "SegmentationClass").is_dir()
    return {listing.path: partial(read_voc, listing.path)} if is_voc else {}


def find_yolo(listing: Listing) -> Readers:
    def is_description(path: Path) -> bool:
        with suppress(CsliError, TypeError):
            if "names" in read_description(path):
                return True
        # Its reader says what is wrong with it.
        return path == listing.path or (path.name == "data.yaml" and not listing.has_data_set)

    near = (path for path in listing.files(".yaml", ".yml") if path.parent == listing.folder)
    return {path: partial(read_yolo, path) for path in filter(is_description, near)}


def find_masks(listing: Listing) -> Readers:
    """Other formats hold masks too, so plain ones are looked for last."""
    pictures = [name for name in listing.names if name.lower().endswith(PICTURE_SUFFIXES)]
    is_own = listing.is_sure or CLASSES_FILE in listing.names
    is_likely = is_own or (
        not listing.has_data_set and 4 * len(pair_masks(pictures)) > len(pictures)
    )
    reader = partial(read_mask_folder, listing.path, pictures)
    return {listing.path: reader} if is_likely and listing.path.is_dir() else {}
