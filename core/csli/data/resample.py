"""Moving smooth fields between the token grid, SAM's grid and the picture."""

from functools import lru_cache

import numpy as np

from csli.data.masks import Mask, Shape, Window


@lru_cache(maxsize=64)
def _resampler(target: int, source: int) -> np.ndarray:
    """(target, source) weights of a triangle filter, widened when it shrinks."""
    scale = source / target
    centres = (np.arange(target) + 0.5) * scale - 0.5
    weights = np.maximum(1 - np.abs(centres[:, None] - np.arange(source)) / max(scale, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def resample(fields: np.ndarray, shape: Shape, part: Window = np.s_[:, :]) -> np.ndarray:
    """Resize the last two axes bilinearly, or give only a `part` of the result."""
    rows, columns = _resampler(shape[0], fields.shape[-2]), _resampler(shape[1], fields.shape[-1])
    return rows[part[0]] @ fields.astype(np.float32, copy=False) @ columns[part[1]].T


def positive_part(field: np.ndarray, shape: Shape) -> Mask:
    """Where a field, stretched over a picture of `shape`, is above zero."""
    rows, columns = _resampler(shape[0], field.shape[0]), _resampler(shape[1], field.shape[1])
    inside = field > 0
    near_rows = np.flatnonzero(rows @ inside.any(axis=1))
    near_columns = np.flatnonzero(columns @ inside.any(axis=0))
    if not len(near_rows):
        return Mask.from_crop(inside, 0, 0, shape)
    top, left = int(near_rows[0]), int(near_columns[0])
    stretched = rows[top : near_rows[-1] + 1] @ field @ columns[left : near_columns[-1] + 1].T
    return Mask.from_crop(stretched > 0, top, left, shape)
