"""The PASCAL VOC layout, which CVAT's "Segmentation mask" export also uses."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from csli.dataset import MAX_OBJECTS, Annotation, Category, Dataset, Object, Sample
from csli.errors import DatasetError
from csli.files import read_text
from csli.masks import Mask, masks_from_labels
from csli.pictures import find_pictures, open_image

STANDARD_CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat"),
    *("chair", "cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant"),
    *("sheep", "sofa", "train", "tvmonitor"),
)
_BACKGROUND_NAMES = ("background", "_background_", "__background__")
_VOID, _VOID_COLOUR = 255, 0xE0E0C0


@dataclass(frozen=True)
class _LabelMap:
    names: tuple[str, ...]
    colours: dict[int, int]
    """The index of each packed RGB colour."""

    def is_class(self, index: int) -> bool:
        return self.names[index].lower() not in _BACKGROUND_NAMES


def read_voc(folder: Path) -> Dataset:
    """The pictures that have class masks. Without object masks, each connected part is one."""
    if not (folder / "JPEGImages").is_dir():
        raise DatasetError(f"{folder}: has no JPEGImages folder with the pictures")
    label_map = _read_label_map(folder)
    pictures, class_masks, object_masks = (
        _files_by_name(folder / part)
        for part in ("JPEGImages", "SegmentationClass", "SegmentationObject")
    )
    splits = _read_splits(folder, class_masks)
    samples = []
    for name, path in class_masks.items():
        if name not in pictures:
            raise DatasetError(f"{path}: has no picture in {folder / 'JPEGImages'}")
        annotation = partial(_read_annotation, path, object_masks.get(name), label_map)
        samples.append(Sample(name, pictures[name], frozenset(splits[name]), annotation))
    names = [name for index, name in enumerate(label_map.names) if label_map.is_class(index)]
    return Dataset(tuple(Category(name) for name in dict.fromkeys(names)), tuple(samples))


def _files_by_name(folder: Path) -> dict[str, Path]:
    paths = find_pictures(folder) if folder.is_dir() and any(folder.iterdir()) else []
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def _lines(path: Path) -> list[str]:
    lines = (line.strip() for line in read_text(path).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _read_splits(folder: Path, masks: dict[str, Path]) -> dict[str, set[str]]:
    splits = defaultdict(set)
    for path in (folder / "ImageSets" / "Segmentation").glob("[!.]*.txt"):
        listed = [line.replace("\\", "/") for line in _lines(path)]
        missing = [name for name in listed if name not in masks]
        # VOC lists its test pictures but withholds their masks.
        if missing and not (path.stem == "test" and len(missing) == len(listed)):
            raise DatasetError(f"{path}: lists {missing[0]!r}, which has no class mask")
        for name in listed:
            splits[name].add(path.stem)
    return splits


def _read_label_map(folder: Path) -> _LabelMap:
    path = folder / "labelmap.txt"
    if not path.exists():
        plain = folder / "class_names.txt"
        listed = tuple(_lines(plain)) if plain.exists() else STANDARD_CLASSES
        return _LabelMap(listed, {_standard_colour(index): index for index in range(len(listed))})
    names, colours = [], {}
    for index, line in enumerate(_lines(path)):
        try:
            name, colour, _, _ = line.rsplit(":", 3)
            colours[int.from_bytes(bytes(int(part) for part in colour.split(",")))] = index
        except ValueError as error:
            raise DatasetError(f"{path}: {line!r} is not of the form name:r,g,b::") from error
        names.append(name.strip())
    return _LabelMap(tuple(names), colours)


def _standard_colour(index: int) -> int:
    """VOC deals the bits of an index out to red, green and blue, highest bit first."""
    return sum((index >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3) for bit in range(8))


def _read_values(path: Path) -> tuple[np.ndarray, bool]:
    """A mask's indices or packed colours, and whether they are colours."""
    with open_image(path) as image:
        if image.mode not in ("RGB", "RGBA"):
            return np.asarray(image.getchannel(0) if image.mode == "LA" else image, np.int32), False
        return np.asarray(image)[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32), True


def _read_classes(path: Path, label_map: _LabelMap) -> np.ndarray:
    """Each pixel's index in the label map, or −1 where it is void."""
    values, coloured = _read_values(path)
    plain = {index: index for index in range(len(label_map.names))}
    meanings = {_VOID_COLOUR: -1, **label_map.colours} if coloured else {_VOID: -1, **plain}
    present = np.unique(values)
    for value in present.tolist():
        if value not in meanings:
            shown = f"the colour #{value:06x}" if coloured else f"the value {value}"
            raise DatasetError(f"{path}: {shown} is not a class; name it in labelmap.txt")
    return np.array([meanings[v] for v in present.tolist()])[np.searchsorted(present, values)]


def _read_annotation(
    class_path: Path, object_path: Path | None, label_map: _LabelMap
) -> Annotation:
    classes = _read_classes(class_path, label_map)
    numbers = _read_values(object_path)[0] if object_path else np.zeros_like(classes)
    if numbers.shape != classes.shape:
        raise DatasetError(f"{object_path}: differs in size from {class_path}")
    objects = []
    for index in np.unique(classes).tolist():
        if index >= 0 and label_map.is_class(index):
            masks = _split_class(classes == index, numbers)
            objects += [Object(label_map.names[index], mask) for mask in masks]
    if len(objects) > MAX_OBJECTS:
        raise DatasetError(
            f"{class_path}: {len(objects)} objects are over the limit of {MAX_OBJECTS}"
        )
    shape = (classes.shape[0], classes.shape[1])
    return Annotation(shape, tuple(objects), Mask.from_array(classes < 0))


def _split_class(pixels: np.ndarray, numbers: np.ndarray) -> list[Mask]:
    """The numbered objects among a class's pixels, and the connected parts of the rest."""
    numbered = pixels & (numbers > 0)
    labels, parts = ndimage.label(pixels & ~numbered, np.ones((3, 3)))
    labels[numbered] = parts + 1 + np.unique(numbers[numbered], return_inverse=True)[1]
    return list(masks_from_labels(labels).values())
