"""Guessing what the values of plain masks stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csli.data.dataset import MAX_CLASSES
from csli.data.pictures import read_raw
from csli.io.formats.label_images import read_values
from csli.io.formats.reading import ReadOptions
from csli.utils.errors import DatasetError, skipping_failure

KINDS = ("indices", "binary", "colours", "objects")
_GREY = 0x010101
_LEAST_BLENDS = 8
# So many 16-bit masks are looked at before they are taken for objects' numbers.
_MOST_DEEP = 20


@dataclass(frozen=True)
class MaskValues:
    kind: str
    values: Sequence[int]
    """Those that are classes."""
    threshold: int = 0
    """In a binary mask, the values above it are objects."""
    is_one_region: bool = False
    """Binary masks that cover most of their pictures show a region, and not things in it."""


def grey_or_colours(path: Path) -> tuple[np.ndarray, bool]:
    values, coloured = read_values(path)
    if coloured and (values == (values & 255) * _GREY).all():
        return values & 255, False
    return values, coloured


def brightness(values: np.ndarray, coloured: bool) -> np.ndarray:
    return (
        np.maximum.reduce([values >> shift & 255 for shift in (0, 8, 16)]) if coloured else values
    )


def guess_values(masks: Sequence[Path], options: ReadOptions) -> MaskValues:
    if options.masks not in (None, *KINDS):
        raise DatasetError(f"masks must be one of {', '.join(KINDS)}, not {options.masks!r}")
    found = _guess(masks, options)
    if len(found.values) > MAX_CLASSES:
        raise DatasetError(
            f"{masks[0].parent}: {len(found.values):,} values are over the limit of "
            f"{MAX_CLASSES:,} classes; try --masks objects"
        )
    if not options.masks:
        options.notes[f"the masks were read as {found.kind}; --masks chooses otherwise"] = 1
    if found.is_one_region:
        note = (
            "the masks cover most of each picture, so each is one region; --masks binary parts it"
        )
        options.notes[note] = 1
    return found


def _guess(masks: Sequence[Path], options: ReadOptions) -> MaskValues:
    kind = options.masks
    if kind == "objects" or (not kind and _are_object_numbers(masks, options)):
        return MaskValues("objects", [])
    is_lossy = any(path.suffix.lower() in (".jpg", ".jpeg") for path in masks)
    if is_lossy:
        options.notes["the masks are JPEG files, whose noisy values may make outlines ragged"] = 1
    present: set[tuple[int, bool]] = set()
    blends, shares = set(), []
    for path in masks:
        with skipping_failure(options.failures):
            values, coloured = grey_or_colours(path)
            own = set(np.unique(values).tolist()) - {0}
            soft = set() if is_lossy or kind not in (None, "binary") else _blends(values, own)
            blends |= {(value, coloured) for value in soft}
            present |= {(value, coloured) for value in own - soft}
            shares.append(np.mean(brightness(values, coloured) > 127 * is_lossy))
    is_coloured = kind == "colours" or any(coloured for _, coloured in present)
    if blends and len(present) > 1 and kind != "binary":
        # A mask's smallest objects may have too few shades to be told from classes.
        present -= blends
    solid = sorted({v * (_GREY if is_coloured and not own else 1) for v, own in present})
    if kind == "binary" or (not kind and (is_lossy or len(solid) <= 1)):
        top = int(brightness(np.array(solid or [255]), is_coloured).max())
        value = solid[0] if len(solid) == 1 and not is_coloured and not kind else 255
        threshold = top // 2 if blends or is_lossy else 0
        return MaskValues(
            "binary", [value], threshold, not kind and float(np.mean(shares or 0)) > 0.5
        )
    if blends:
        raise DatasetError(
            f"{masks[0].parent}: the masks' edges are blended between several values, as smooth "
            "resizing leaves them; resize by nearest neighbour, or say what they hold with --masks"
        )
    return MaskValues(kind or ("colours" if is_coloured else "indices"), solid)


def _are_object_numbers(masks: Sequence[Path], options: ReadOptions) -> bool:
    """Masks of over 8 bits number objects, unless they use but one value."""
    seen: set[float] = set()
    for path in masks[:_MOST_DEEP]:
        with skipping_failure(options.failures):
            if (raw := read_raw(path)[0]).itemsize == 1:
                return False
            seen |= set(np.unique(raw).tolist()) - {0}
        if len(seen) > 1:
            return True
    return len(masks) > _MOST_DEEP and seen <= {1}


def _blends(values: np.ndarray, present: set[int]) -> set[int]:
    """The values that only smoothing has put along the edges of others, if there are many."""
    if len(present) <= _LEAST_BLENDS:
        return set()
    from scipy import ndimage

    is_flat = (ndimage.minimum_filter(values, 3) == ndimage.maximum_filter(values, 3)) & (
        values != 0
    )
    levels, counts = np.unique(values[is_flat], return_counts=True)
    totals = dict(zip(*np.unique(values, return_counts=True), strict=True))
    # A wide blur leaves a few flat spots too.
    solid = [v for v, n in zip(levels.tolist(), counts, strict=True) if 5 * n > totals[v]]
    thin = present - set(solid)
    if len(thin) < max(_LEAST_BLENDS, 2 * len(solid)) or not solid:
        return set()
    in_thin = np.isin(values, list(thin))
    parts = ndimage.label(values != 0, np.ones((3, 3)))[0]
    is_rim = np.isin(parts[in_thin], parts[np.isin(values, solid)])
    return thin if is_rim.mean() > 0.5 else set()
