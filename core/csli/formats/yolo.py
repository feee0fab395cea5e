"""YOLO segmentation: a YAML file, and one text file of outlines a picture."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from csli.dataset import MAX_CLASSES, Annotation, Category, Dataset, Sample
from csli.errors import DatasetError
from csli.files import read_lines, read_text
from csli.formats.polygons import single_polygon
from csli.formats.reading import ReadOptions, coco_object, reading
from csli.formats.splits import side_of
from csli.formats.writing import Export, subfolders
from csli.pictures import picture_names, picture_shape

_SPLITS = ("train", "val", "test")


def read_description(path: Path) -> Any:
    """Every value stays text, so that a class may be called `no` or `1`, and nothing is run."""
    try:
        return yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise DatasetError(f"{path}: is not valid YAML ({' '.join(str(error).split())})") from error


def read_yolo(path: Path, options: ReadOptions) -> Dataset:
    description = read_description(path)
    with reading(path):
        listed = description["names"]
        names = (
            {int(key): name for key, name in listed.items()}
            if isinstance(listed, dict)
            else dict(enumerate(listed))
        )
        if isinstance(listed, str) or not 0 <= min(names) <= max(names) < MAX_CLASSES:
            raise ValueError(f"names must list at most {MAX_CLASSES} classes, numbered from 0")
        classes = [str(names.get(index, f"unused {index}")) for index in range(max(names) + 1)]
        if len(set(classes)) < len(classes):
            raise ValueError("two classes have the same name")
        splits: dict[Path, set[str]] = {}
        for split in _SPLITS:
            places = description.get(split) or []
            for place in [places] if isinstance(places, str) else places:
                for picture in _pictures(
                    path.parent, description.get("path") or "", place, options
                ):
                    splits.setdefault(picture, set()).add(split)
    if not splits:
        raise DatasetError(f"{path}: no pictures were found where train, val and test point")
    samples = [
        # A folder that serves as both train and val is no split at all.
        Sample(
            _name(picture, path.parent),
            picture,
            frozenset(own if len(own) == 1 else ()),
            partial(_annotation, picture, classes, options),
        )
        for picture, own in splits.items()
    ]
    return Dataset(tuple(map(Category, classes)), tuple(samples), notes=options.notes)


def _name(picture: Path, root: Path) -> str:
    return picture.relative_to(root).as_posix() if picture.is_relative_to(root) else picture.name


def _locate(root: Path, base: str, place: str) -> Path | None:
    """Stored paths often begin on another computer, so ever less of their start is believed."""
    parts = [
        part for part in f"{base}/{place}".replace("\\", "/").split("/") if part not in ("", ".")
    ]
    tails = [
        root.joinpath(*parts[start:]) for start in range(len(parts)) if ".." not in parts[start:]
    ]
    own = tails[
        -len([p for p in place.replace("\\", "/").split("/") if p not in ("", ".", "..")]) :
    ][:1]
    return next((option for option in (*own, *tails, root / base / place) if option.exists()), None)


def _pictures(root: Path, base: str, place: str, options: ReadOptions) -> list[Path]:
    found = _locate(root, base, place) if place not in ("null", "~") else None
    if found is None:
        options.notes[f"the split at {place} was not found"] = int(place not in ("null", "~"))
        return []
    if found.is_dir():
        return [found / name for name in picture_names(found)]
    listed = [_locate(found.parent, "", line) for line in read_lines(found)]
    options.notes["listed pictures were not found"] += listed.count(None)
    return [picture for picture in listed if picture]


def _label_file(picture: Path) -> Path:
    parts = list(picture.parent.parts)
    if "images" in parts:
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    return Path(*parts, f"{picture.stem}.txt")


def _annotation(picture: Path, classes: list[str], options: ReadOptions) -> Annotation:
    path, shape, objects = _label_file(picture), picture_shape(picture), []
    for number, line in enumerate(read_lines(path) if path.exists() else (), 1):
        with reading(path, f"object {number}"):
            index, *rest = line.split()
            values, score = np.array(rest, float), 1.0
            if not float(index).is_integer() or not 0 <= float(index) < len(classes):
                raise ValueError(f"its class {index} is not among the {len(classes)} names")
            if len(values) % 2 and 0 <= values[-1] <= 1:
                values, score = values[:-1], float(values[-1])
            if len(values) < 4 or not (np.abs(values - 0.5) < 1).all():
                raise ValueError("expected pairs of coordinates from 0 to 1")
            points = values.reshape(-1, 2)
            if len(points) == 2:
                options.notes["boxes were read as rectangles"] += 1
                points = points[0] + points[1] * [
                    (-0.5, -0.5),
                    (0.5, -0.5),
                    (0.5, 0.5),
                    (-0.5, 0.5),
                ]
            polygon = (points * shape[::-1]).ravel().tolist()
            extra = {"outline": {"yolo": " ".join(rest[: len(values)])}} if len(values) > 4 else {}
            objects.append(coco_object(classes[int(float(index))], [polygon], shape, score, extra))
    with reading(path):
        return Annotation(shape, tuple(filter(None, objects)))


def export_yolo(export: Export, folder: Path) -> None:
    sides = {side_of(sample.splits) for sample in export.dataset.samples}
    places = {side: subfolders(folder, f"images/{side}", f"labels/{side}") for side in sides}
    for entry in export.entries():
        pictures, labels = places[side_of(entry.sample.splits)]
        export.copy_picture(entry, pictures)
        lines = []
        for item in entry.annotation.objects:
            text = item.extra.get("outline", {}).get("yolo") or _fractions(
                single_polygon(item), entry.annotation.shape
            )
            lines += [f"{export.numbers[item.category]} {text}\n"] if text else []
        (labels / f"{entry.stem}.txt").write_bytes("".join(lines).encode())
    # Trainers need both keys, even where one picture has to serve for both.
    paths = {side: side if side in sides else min(sides) for side in ("train", "val", *sides)}
    lines = [f"{side}: images/{paths[side]}" for side in _SPLITS if side in paths] + ["names:"]
    lines += [
        f"  {number}: {json.dumps(name, ensure_ascii=False)}"
        for name, number in export.numbers.items()
    ]
    (folder / "data.yaml").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _fractions(polygon: list[float], shape: tuple[int, int]) -> str:
    values = (np.array(polygon).reshape(-1, 2) / shape[::-1]).clip(0, 1).ravel().tolist()
    return ("%.6f " * len(values) % tuple(values)).rstrip()
