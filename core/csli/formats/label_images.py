"""Pairs of pictures that give each pixel's class and its object."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csli.dataset import Annotation, Object
from csli.errors import DatasetError
from csli.formats.reading import reading
from csli.formats.writing import Export
from csli.masks import Mask, masks_from_labels
from csli.pictures import open_image

VOID, VOID_COLOUR = 255, 0xE0E0C0


@dataclass(frozen=True)
class LabelMap:
    names: tuple[str, ...]
    colours: dict[int, int]
    """The index of each packed RGB colour."""
    background: int | None
    void: int = VOID


def read_values(path: Path) -> tuple[np.ndarray, bool]:
    """A mask's indices or packed colours, and whether they are colours."""
    with open_image(path) as image:
        if image.mode not in ("RGB", "RGBA"):
            return np.asarray(image.getchannel(0) if image.mode == "LA" else image).astype(
                np.int32
            ), False
        return np.asarray(image)[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32), True


def _read_classes(path: Path, label_map: LabelMap) -> np.ndarray:
    """Each pixel's index in the label map, or −1 where it is void."""
    values, coloured = read_values(path)
    plain = {index: index for index in range(len(label_map.names))}
    meanings = {VOID_COLOUR: -1, **label_map.colours} if coloured else {label_map.void: -1, **plain}
    present = np.unique(values)
    for value in present.tolist():
        if value not in meanings:
            shown = f"the colour #{value:06x}" if coloured else f"the value {value}"
            raise DatasetError(f"{path}: {shown} is not a class; add it to the list of classes")
    return np.array([meanings[v] for v in present.tolist()])[np.searchsorted(present, values)]


def read_annotation(class_path: Path, object_path: Path | None, label_map: LabelMap) -> Annotation:
    """Without an object mask, each connected part of a class is one object."""
    classes = _read_classes(class_path, label_map)
    numbers = read_values(object_path)[0] if object_path else np.zeros_like(classes)
    if numbers.shape != classes.shape:
        raise DatasetError(f"{object_path}: differs in size from {class_path}")
    objects = []
    for index in np.unique(classes).tolist():
        if index not in (-1, label_map.background):
            objects += [
                Object(label_map.names[index], m) for m in _split_class(classes == index, numbers)
            ]
    with reading(class_path):
        return Annotation(
            (classes.shape[0], classes.shape[1]), tuple(objects), Mask.from_array(classes < 0)
        )


def _split_class(pixels: np.ndarray, numbers: np.ndarray) -> list[Mask]:
    """The numbered objects among a class's pixels, and the connected parts of the rest."""
    from scipy import ndimage

    numbered = pixels & (numbers > 0)
    labels, parts = ndimage.label(pixels & ~numbered, np.ones((3, 3)))
    labels[numbered] = parts + 1 + np.unique(numbers[numbered], return_inverse=True)[1]
    return list(masks_from_labels(labels).values())


def label_images(
    export: Export, annotation: Annotation, void: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's class and object, from 1. Objects outrank ignore regions."""
    numbers, objects = export.flattened(annotation)
    classes = np.array([0, *(export.numbers[item.category] + 1 for item in objects)])[numbers]
    classes[annotation.ignored() & (numbers == 0)] = void
    return classes, numbers
