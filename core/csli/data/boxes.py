"""Boxes as rows of left, top, right and bottom, in shares of their picture's sides."""

from collections.abc import Sequence

import numpy as np

from csli.data.masks import Mask


def boxes_around(masks: Sequence[Mask]) -> np.ndarray:
    boxes = [np.divide((m.left, m.top, m.right, m.bottom), m.shape[::-1] * 2) for m in masks]
    return np.reshape(boxes, (-1, 4))


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def box_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union. The leading axes broadcast."""
    corners = np.maximum(first, second)[..., :2], np.minimum(first, second)[..., 2:]
    shared = box_areas(np.concatenate(corners, axis=-1))
    return shared / (box_areas(first) + box_areas(second) - shared + 1e-9)
