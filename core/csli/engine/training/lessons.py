"""From an annotated picture to a lesson."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from csli.data.dataset import Annotation, Category, Object
from csli.data.masks import Mask, Shape, paint
from csli.learning.lessons import CloseLook, Lesson, Patches
from csli.learning.tokens import with_context
from csli.sources.feature_cache import FeatureCache
from csli.sources.small_objects.source import ScaledFeatures

PATCHES = 500
_CLOSE_PATCHES, _BLOCK = 700, 4
_PIXELS = 3000
# As shares of the picture's side: objects that SAM cannot outline, and ones too many to prompt.
TINY, _SMALL, _MANY = 0.07, 0.2, 10
# A patch that holds part of a small object stands for that object.
_OBJECT_GAIN = 3


def study(
    features: FeatureCache,
    annotation: Annotation,
    complete: bool = True,
    rejected: Sequence[Object] = (),
    stuff: Collection[str] = (),
    small: Collection[str] = (),
    usual_size: float = 0.0,
    patches: int = PATCHES,
) -> Lesson:
    """Unless the annotation is `complete`, only `rejected` objects count as background.

    The classes in `small` are known to come in crowds, and `usual_size` is their objects' side.
    """
    names = tuple(dict.fromkeys(item.category for item in annotation.objects if item.mask.area))
    sizes = tuple(0.0 if n in stuff else _side_if_small(annotation, n, n in small) for n in names)

    def labels_at(shape: Shape) -> np.ndarray:
        labels = annotation.resized(shape).class_labels([Category(name) for name in names])
        if not complete:
            wrong = paint(
                [item.mask.resized(shape) for item in rejected], [1] * len(rejected), shape
            )
            labels[(labels == 0) & (wrong == 0)] = -1
        return labels

    tokens = features.layers()
    fractions = _fractions(labels_at(features.shape), tokens, len(names))
    chosen = _sample(fractions, patches)
    scene = Patches(with_context(tokens)[chosen].astype(np.float16), fractions[chosen])
    lesson = Lesson(names, sizes, complete, features.fingerprint, scene, None)
    if not (size := float(np.median([s for s in sizes if s] or [usual_size]))):
        return lesson
    close = ScaledFeatures(features, size)
    is_small = np.array([False, *sizes], bool)
    objects = [o.mask for o in annotation.objects if o.mask.area and o.category not in stuff]
    depths = _depths([mask.resized(close.shape) for mask in objects], close.shape)
    return replace(
        lesson, close_look=_look_closely(close, labels_at(close.shape), depths, is_small)
    )


def _side_if_small(annotation: Annotation, name: str, crowded: bool) -> float:
    sides = np.sqrt([o.mask.area for o in annotation.objects if o.category == name and o.mask.area])
    share = np.percentile(sides, 90) / np.sqrt(np.prod(annotation.shape, dtype=float))
    is_small = share < (_SMALL if crowded or len(sides) >= _MANY else TINY)
    return float(np.quantile(sides, 0.5, weights=sides, method="inverted_cdf")) * is_small


def _fractions(labels: np.ndarray, tokens: np.ndarray, classes: int) -> np.ndarray:
    """(patches, 1 + classes): the share of each patch that each label covers."""
    rows, columns = tokens.shape[:2]
    fractions = np.zeros((rows * columns, 1 + classes), np.float16)
    for label in np.flatnonzero(np.bincount(labels.ravel() + 1)[1:]):
        plane = Image.fromarray((labels == label).astype(np.float32))
        fractions[:, label] = np.array(plane.resize((columns, rows), Image.Resampling.BOX)).ravel()
    return fractions


def _sample(fractions: np.ndarray, most: int) -> np.ndarray:
    """Labelled patches in random order, those of a label that has very few coming early."""
    totals = fractions.sum(axis=0, dtype=float)
    return _drawn(fractions.any(axis=1) * (1 + fractions @ (30 / (totals + 1))), most)


def _drawn(weights: np.ndarray, most: int) -> np.ndarray:
    """Places drawn without replacement, in proportion to their weights."""
    able = np.flatnonzero(weights)
    waits = np.random.default_rng(0).exponential(size=len(able)) / weights.ravel()[able]
    return able[np.argsort(waits)[:most]]


def _depths(masks: Sequence[Mask], shape: Shape) -> np.ndarray:
    """From 0 at each object's rim to 1 at its middle."""
    depths = np.zeros(shape, np.float32)
    for mask in (mask for mask in masks if mask.area):
        distances = ndimage.distance_transform_edt(np.pad(mask.crop, 1))[1:-1, 1:-1] - 0.8
        depths[mask.window][mask.crop] = distances[mask.crop] / distances.max()
    return depths


def _look_closely(
    close: ScaledFeatures, labels: np.ndarray, depths: np.ndarray, is_small: np.ndarray
) -> CloseLook | None:
    tokens, grid = close.tokens, close.tokens.shape[:2]
    fractions = _fractions(labels, tokens, len(is_small) - 1)
    places = np.arange(len(fractions)).reshape(grid)
    kept = _blocks(fractions, places, is_small)
    numbers = np.full(len(fractions), -1, np.int16)
    numbers[kept] = np.arange(len(kept))

    # For each row and column of pixels: the token before it, and how far on to the next it lies.
    at = [
        (np.arange(n) + 0.5) * count / n - 0.5 for n, count in zip(close.shape, grid, strict=True)
    ]
    before = [np.clip(a.astype(int), 0, count - 2) for a, count in zip(at, grid, strict=True)]
    on = [np.clip(a - first, 0, 1) for a, first in zip(at, before, strict=True)]
    has = numbers[places] >= 0
    enclosed = (has[:-1, :-1] & has[1:, :-1] & has[:-1, 1:] & has[1:, 1:])[np.ix_(*before)]
    near = ndimage.maximum_filter(np.append(is_small, False)[labels], 7)
    chosen = _drawn(enclosed * (labels >= 0) * (near + np.float32(0.1)), _PIXELS)
    if not len(chosen):
        return None
    rows, columns = np.divmod(chosen, close.shape[1])
    down, across = on[0][rows], on[1][columns]
    firsts = places[before[0][rows], before[1][columns]]
    corners: np.ndarray = np.add.outer(firsts, [0, 1, grid[1], grid[1] + 1])
    blend = [(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across]

    shares = fractions[kept].astype(np.float32) * np.where(is_small, _OBJECT_GAIN, 1)
    shares[:, 0] = np.maximum(fractions[kept].sum(axis=1) - shares[:, 1:].sum(axis=1), 0)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return CloseLook(
        Patches(tokens.reshape(len(fractions), -1)[kept], shares.astype(np.float16)),
        _filters_at(close, rows, columns),
        numbers[corners],
        np.stack(blend, axis=1).astype(np.float16),
        labels[rows, columns].astype(np.int16),
        depths[rows, columns].astype(np.float16),
    )


def _blocks(fractions: np.ndarray, places: np.ndarray, is_small: np.ndarray) -> np.ndarray:
    """Patches in square blocks, in random order: up to half around objects, the rest anywhere."""
    objects, labelled = (
        ndimage.maximum_filter(own.reshape(places.shape), _BLOCK)[::_BLOCK, ::_BLOCK]
        for own in (fractions[:, is_small].any(axis=1), fractions.any(axis=1))
    )
    weights = objects / max(objects.sum(), 1) + labelled / max(labelled.sum(), 1)
    kept = np.zeros(places.shape, bool)
    for block in _drawn(weights, _CLOSE_PATCHES):
        top, left = np.multiply(np.divmod(block, weights.shape[1]), _BLOCK) - _BLOCK // 2
        kept[max(top, 0) : top + _BLOCK + 1, max(left, 0) : left + _BLOCK + 1] = True
        if kept.sum() >= _CLOSE_PATCHES:
            break
    return np.random.default_rng(0).permutation(places[kept])


def _filters_at(close: ScaledFeatures, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    found, order = [], []
    for own, wider in close.tiles():
        y, x = rows - own[0].start, columns - own[1].start
        here = np.flatnonzero((y >= 0) & (x >= 0) & (rows < own[0].stop) & (columns < own[1].stop))
        if len(here):
            found.append(close.filters(own, wider)[:, y[here], x[here]].T)
            order.append(here)
    return np.concatenate(found, dtype=np.float16)[np.argsort(np.concatenate(order))]
