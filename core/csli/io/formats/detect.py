"""Telling a data set's format from its files."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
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
from csli.io.formats.unread import refuse_unread
from csli.io.formats.voc import read_voc
from csli.io.formats.yolo import read_description, read_yolo
from csli.utils.errors import CsliError, DatasetError
from csli.utils.files import PICTURE_SUFFIXES, read_json

_DEEPEST = 2
# Formats with a file for each picture: what is kept of each file, and the reader that takes it.
_GISTS: dict[str, Callable[[Any], Any]] = {"labelme": labelme_gist, "sa1b": itemgetter("image")}
_GIST_READERS = {"labelme": read_labelme, "sa1b": read_sa1b}


@dataclass(frozen=True)
class Found:
    format: str
    path: Path
    read: Callable[[ReadOptions], Dataset]


def recognise(path: Path, wanted: str | None = None) -> Found | None:
    """The one data set at a path, of the `wanted` format if that is given."""
    found = _in_folder(path, wanted) if path.is_dir() else _in_file(path)
    found = [option for option in found if wanted in (None, option.format)]
    if len(found) > 1:
        choices = ", ".join(
            f"{o.format} ({o.path.relative_to(path) if o.path != path else 'the folder'})"
            for o in found
        )
        raise DatasetError(
            f"{path}: could be {choices}; name the file that you mean, or use --from FORMAT"
        )
    return found[0] if found else None


def _kind(document: Any) -> str:
    if isinstance(document, list):
        return (
            "results"
            if document and isinstance(document[0], dict) and "image_id" in document[0]
            else ""
        )
    keys = document.keys() if isinstance(document, dict) else set()
    if "shapes" in keys:
        return "labelme"
    if {"image", "annotations"} <= keys:
        return "sa1b"
    return "coco" if {"images", "annotations", "categories"} <= keys else ""


def _in_file(path: Path) -> list[Found]:
    if path.suffix.lower() in (".yaml", ".yml"):
        return [Found("yolo", path, partial(read_yolo, path))]
    document: Any = read_json(path) if path.suffix.lower() == ".json" else None
    if not (kind := _kind(document)):
        refuse_unread(path.parent, [path.name])
    if kind in _GISTS:
        gists = {path: _GISTS[kind](document)}
        return [Found(kind, path, partial(_GIST_READERS[kind], path.parent, gists))]
    readers: dict[str, Callable[[ReadOptions], Dataset]] = {
        "coco": partial(read_coco, {path: document}),
        "results": partial(read_results, path, document),
    }
    return [Found("coco", path, readers[kind])] if kind else []


def _in_folder(folder: Path, wanted: str | None) -> list[Found]:
    found = []
    if (folder / "SegmentationClass").is_dir():
        found.append(Found("voc", folder, partial(read_voc, folder)))
    names = file_names(folder)
    pictures = [name for name in names if name.lower().endswith(PICTURE_SUFFIXES)]
    for name in names:
        if "/" not in name and name.lower().endswith((".yaml", ".yml")):
            with suppress(CsliError, TypeError):
                found += _in_file(folder / name) * ("names" in read_description(folder / name))
    found += _json_sets(
        folder, [folder / name for name in names if name.lower().endswith(".json")], bool(found)
    )
    has_masks = (
        wanted == "masks"
        or CLASSES_FILE in names
        or (not found and 4 * len(pair_masks(pictures)) > len(pictures))
    )
    if not (found or has_masks):
        refuse_unread(folder, names)
        # Its reader says what is wrong with it.
        found += _in_file(folder / "data.yaml") * ("data.yaml" in names)
    return found + [Found("masks", folder, partial(read_mask_folder, folder, pictures))] * has_masks


def _json_sets(folder: Path, files: list[Path], has_others: bool) -> list[Found]:
    """Every file is read, since one that is damaged may be a picture's annotations."""
    by_kind: dict[str, dict[Path, Any]] = defaultdict(dict)
    damaged = []
    for path in files:
        try:
            kind = _kind(document := read_json(path))
        except CsliError as error:
            damaged.append(str(error))
            continue
        if kind in _GISTS:
            by_kind[kind][path] = _GISTS[kind](document)
        elif kind == "coco" and is_split_file(document) and _whole_of(path) in files:
            continue
        elif kind and len(path.relative_to(folder).parts) <= _DEEPEST + 1:
            by_kind[kind][path] = document
    if damaged and not has_others and not any(by_kind.values()):
        raise DatasetError(damaged[0])
    found = [
        Found(kind, folder, partial(read, folder, by_kind[kind]))
        for kind, read in _GIST_READERS.items()
        if by_kind[kind]
    ]
    splits = [splits_in(path.relative_to(folder).as_posix()) for path in by_kind["coco"]]
    if splits and all(splits) and len(set(splits)) == len(splits):
        found.append(Found("coco", folder, partial(read_coco, by_kind["coco"], root=folder)))
    else:
        found += [
            Found("coco", path, partial(read_coco, {path: own}))
            for path, own in by_kind["coco"].items()
        ]
    found += [
        Found("coco", path, partial(read_results, path, own))
        for path, own in by_kind["results"].items()
    ]
    return [replace(one, read=partial(_with_failures, one.read, damaged)) for one in found]


def _whole_of(split_file: Path) -> Path:
    return split_file.with_stem(split_file.stem.rpartition("_")[0] or split_file.stem)


def _with_failures(
    read: Callable[[ReadOptions], Dataset], failures: list[str], options: ReadOptions
) -> Dataset:
    options.failures.extend(failures)
    return read(options)
