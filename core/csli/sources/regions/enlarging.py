"""Taking regions from a reduced copy back to the picture's own size."""

import numpy as np
from scipy import ndimage

from csli.data.dataset import Object
from csli.data.masks import masks_from_labels, nearest_indices
from csli.data.upsample import at_full_size

_NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def enlarge_regions(small: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Regions are numbered from 1. Each follows the picture's edges, and stays in one piece."""
    if small.shape == picture.shape[:2]:
        return small
    rows, columns = (
        nearest_indices(full, side, 0, side)[0]
        for full, side in zip(picture.shape, small.shape, strict=False)
    )
    numbers = small[:, columns][rows]
    # Where two claim a pixel the first wins, so the smallest come first.
    objects = {n: Object("", mask) for n, mask in reversed(masks_from_labels(small).items())}
    for number, item in at_full_size(objects, picture).items():
        numbers[item.mask.window][item.mask.crop] = number
    _absorb_specks(numbers)
    return numbers


def _absorb_specks(numbers: np.ndarray) -> None:
    """All but each region's largest piece go to the regions around them."""
    for mask in masks_from_labels(numbers).values():
        pieces, count = ndimage.label(mask.crop)
        if count > 1:
            largest = np.bincount(pieces[mask.crop]).argmax()
            numbers[mask.window][mask.crop & (pieces != largest)] = 0
    y, x = np.nonzero(numbers == 0)
    while len(y):
        for down, across in _NEIGHBOURS:
            beside = (
                (y + down).clip(0, len(numbers) - 1),
                (x + across).clip(0, numbers.shape[1] - 1),
            )
            numbers[y, x] = taken = numbers[beside]
            y, x = y[taken == 0], x[taken == 0]
