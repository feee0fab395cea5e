"""Outlines of masks. Polygons are flat lists of x and y, on pixel edges as in COCO."""

from itertools import combinations

import numpy as np

from csli.dataset import Object
from csli.formats.rle import decode_mask
from csli.masks import Mask, overlaps

Polygon = list[float]

FAITHFUL = 0.99
"""A simplified outline is used only if it keeps this overlap with its mask."""
_TOLERANCE = 0.75
_MOST_COMPARED = 400


def polygons_of(item: Object) -> list[Polygon]:
    """Polygons whose union is the object: those that it came with, or else traced ones."""
    if original := item.extra.get("outline", {}).get("polygons"):
        return original
    rings = _rings(item.mask)
    has_holes = sum(map(_area, rings)) != item.mask.area
    return _faithful(item.mask, rings, joined=has_holes)


def single_polygon(item: Object) -> Polygon:
    """One outline, with parts and holes joined by bridges of no width."""
    if original := item.extra.get("outline", {}).get("polygons"):
        if len(original) == 1:
            return original[0]
        rings = [np.reshape(points, (-1, 2)) for points in original]
        boxes = [(ring.min(axis=0), ring.max(axis=0)) for ring in rings]
        # Joined parts would cancel where they overlap.
        if all((a[0] >= b[1]).any() or (b[0] >= a[1]).any() for a, b in combinations(boxes, 2)):
            return _joined(rings)
        if (
            overlaps([decode_mask([joined := _joined(rings)], item.mask.shape)], [item.mask])[0, 0]
            >= FAITHFUL
        ):
            return joined
    return _faithful(item.mask, _rings(item.mask), joined=True)[0] if item.mask.area else []


def simplified(ring: np.ndarray) -> np.ndarray:
    from skimage.measure import approximate_polygon

    fewer = approximate_polygon(np.vstack([ring, ring[:1]]), _TOLERANCE)[:-1]
    return fewer if len(fewer) >= 3 else ring


def _faithful(mask: Mask, rings: list[np.ndarray], joined: bool) -> list[Polygon]:
    def flat(rings: list[np.ndarray]) -> list[Polygon]:
        return [_joined(rings)] if joined else [ring.ravel().tolist() for ring in rings]

    # The middles of a staircase's steps lie on the line that it stands for.
    smooth = flat([simplified(_cut_corners(ring)) if len(ring) > 12 else ring for ring in rings])
    return (
        smooth
        if overlaps([decode_mask(smooth, mask.shape)], [mask])[0, 0] >= FAITHFUL
        else flat(rings)
    )


def _cut_corners(ring: np.ndarray) -> np.ndarray:
    half_steps = np.sign(np.roll(ring, -1, axis=0) - ring) / 2
    return np.stack([ring + half_steps, np.roll(ring, -1, axis=0) - half_steps], axis=1).reshape(
        -1, 2
    )


def _rings(mask: Mask) -> list[np.ndarray]:
    """The exact boundary. Corners pair up along each row and each column, which links them."""
    padded = np.pad(mask.crop, 1)
    a, b, c, d = padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]
    # Where two pixels touch only at a corner, two outlines pass through it.
    passes = (a ^ b ^ c ^ d) + 2 * ((a == d) & (b == c) & (a != b)).view(np.uint8)
    y, x = np.nonzero(passes)
    y, x = y.repeat(passes[y, x]), x.repeat(passes[y, x])
    by_column, vertical = np.lexsort((y, x)), np.empty(len(x), int)
    vertical[by_column] = by_column[np.arange(len(x)) ^ 1]
    corners, partners = np.column_stack([x + mask.left, y + mask.top]), vertical.tolist()
    unseen, rings = [True] * len(x), []
    for start in range(0, len(x), 2):
        ring, corner = [], start
        while unseen[corner]:
            unseen[corner] = unseen[corner ^ 1] = False
            ring += [corner, corner ^ 1]
            corner = partners[corner ^ 1]
        if ring:
            rings.append(corners[ring])
    return rings


def _area(ring: np.ndarray) -> float:
    x, y = ring.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def _joined(rings: list[np.ndarray]) -> Polygon:
    """Each ring is reached from the nearest point of the longest, and left the same way."""
    main, *others = sorted(rings, key=len, reverse=True)
    detours: dict[int, list[np.ndarray]] = {}
    stride = len(main) // _MOST_COMPARED + 1
    for ring in others:
        own_stride = len(ring) // _MOST_COMPARED + 1
        distances = np.square(main[::stride, None] - ring[::own_stride]).sum(axis=2)
        near, entry = np.multiply(
            np.unravel_index(distances.argmin(), distances.shape), (stride, own_stride)
        )
        detours.setdefault(int(near), []).extend(
            [ring[entry:], ring[: entry + 1], main[near : near + 1]]
        )
    pieces, start = [], 0
    for near in sorted(detours):
        pieces += [main[start : near + 1], *detours[near]]
        start = near + 1
    return np.concatenate([*pieces, main[start:]]).ravel().tolist()
