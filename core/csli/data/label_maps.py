"""Pictures whose values stand for objects or classes."""

import numpy as np

from csli.data.masks import Mask, masks_from_labels


def masks_by_value(values: np.ndarray) -> dict[int, Mask]:
    """The mask of every value, however large, zero and negative ones included."""
    present, places = np.unique(values, return_inverse=True)
    masks = masks_from_labels(places.reshape(values.shape) + 1)
    return dict(zip(present.tolist(), masks.values(), strict=True))


def borders(values: np.ndarray, width: int = 1) -> np.ndarray:
    """The pixels that have another value `width` pixels above, below or beside them."""
    down = values[width:] != values[:-width]
    across = values[:, width:] != values[:, :-width]
    border = np.zeros(values.shape, bool)
    border[width:] = down
    border[:-width] |= down
    border[:, width:] |= across
    border[:, :-width] |= across
    return border
