"""Fine superpixels, for painting that snaps to edges."""

import numpy as np
from skimage.segmentation import slic

from csli.data.crop import Crop
from csli.data.masks import Mask, masks_from_labels

_SPACING = 11


class Superpixels:
    def __init__(self, crop: Crop) -> None:
        self.crop = crop
        count = max(crop.shape[0] * crop.shape[1] // _SPACING**2, 1)
        self._labels = slic(crop.small, count, compactness=12, max_num_iter=4, start_label=1)
        self._masks = masks_from_labels(self._labels)

    def touched(self, dab: Mask) -> set[int]:
        """The superpixels under a full-size mask."""
        sampled = np.flatnonzero(dab.crop)[:: dab.area // 4000 + 1]
        rows, columns = np.divmod(sampled, max(dab.crop.shape[1], 1))
        centres = np.column_stack([columns + dab.left, rows + dab.top])
        x, y = np.floor(self.crop.fractions(centres + 0.5) * self._labels.shape[::-1]).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < self._labels.shape[1]) & (y < self._labels.shape[0])
        return set(np.unique(self._labels[y[inside], x[inside]]).tolist())

    def mask(self, numbers: set[int], follow_edges: bool = False) -> Mask:
        small = Mask.empty(self.crop.shape)
        for number in numbers:
            small |= self._masks[number]
        return self.crop.enlarged(small, follow_edges)
