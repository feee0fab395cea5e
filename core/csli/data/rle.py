"""COCO's three ways to write a mask: polygons, run lengths, and compressed run lengths."""

import math
from typing import Any

import numpy as np
from pycocotools import mask as rle

from csli.data.masks import Mask, Shape


def encode_mask(mask: Mask) -> dict[str, Any]:
    """Compressed run lengths. They are counted on the crop, so a large picture costs no more."""
    height, width = mask.shape
    columns, rows = np.nonzero(np.diff(mask.crop.T, axis=1, prepend=False, append=False))
    changes, repeats = np.unique(
        (columns + mask.left) * height + rows + mask.top, return_counts=True
    )
    # A run that ends at the foot of one column and begins at the head of the next is one run.
    changes = changes[(repeats == 1) & (changes < height * width)]
    counts = np.diff(changes, prepend=0, append=height * width).tolist()
    encoded = rle.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": encoded["counts"].decode()}


def decode_mask(segmentation: Any, shape: Shape) -> Mask:
    """Raises ValueError, TypeError or LookupError if the mask is malformed or of another size."""
    height, width = shape
    if isinstance(segmentation, list):
        if not (polygons := checked_polygons(segmentation, shape)):
            return Mask.empty(shape)
        segmentation = rle.merge(rle.frPyObjects(polygons, height, width))
        segmentation["counts"] = segmentation["counts"].decode()
    rows, columns = map(int, segmentation["size"])
    if (rows, columns) != (height, width):
        raise ValueError(f"its mask is {columns}×{rows} but the picture is {width}×{height}")
    counts = segmentation["counts"]
    runs = _expand(counts) if isinstance(counts, str) else [int(run) for run in counts]
    if min(runs, default=0) < 0 or sum(runs) != height * width:
        raise ValueError("its run lengths do not add up to the picture's size")
    # Only the columns between the first and last pixel of the mask are drawn.
    changes = np.cumsum(runs)[: len(runs) // 2 * 2]
    left, right = (changes[0] // height, -(-changes[-1] // height)) if len(changes) else (0, 0)
    lengths = np.diff(changes, prepend=left * height, append=right * height)
    strip = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(-1, height).T
    return Mask.from_crop(strip, 0, int(left), shape)


def checked_polygons(polygons: list[Any], shape: Shape) -> list[list[float]]:
    """Those with at least three points."""
    if polygons and not isinstance(polygons[0], list):
        polygons = [polygons]
    kept = [points for points in polygons if len(points) >= 6]
    for points in kept:
        if len(points) % 2:
            raise ValueError("its polygon has an odd number of coordinates")
        try:
            total = sum(points)
        except TypeError:
            total = math.nan
        if not math.isfinite(total):
            raise ValueError("its polygon has a coordinate that is not a number")
        # pycocotools allocates for every pixel along an edge, wherever it leads.
        if max(max(points), -min(points)) > 10 * max(shape):
            raise ValueError("its polygon lies far outside the picture")
    return kept


def _expand(text: str) -> list[int]:
    """Compressed run lengths as numbers. pycocotools would decode them without checking the sum."""
    runs: list[int] = []
    value = shift = 0
    for code in text.encode("ascii"):
        bits = code - 48
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs


def measure_polygons(polygons: list[list[float]], shape: Shape) -> dict[str, Any]:
    """COCO's area and box of their pixels, without drawing them."""
    parts = rle.frPyObjects(polygons, *shape)
    merged = parts[0] if len(parts) == 1 else rle.merge(parts)
    return {"area": int(rle.area(merged)), "bbox": rle.toBbox(merged).astype(int).tolist()}
