"""A picture cut into superpixels, and the means of fields over them and along their boundaries."""

from functools import cached_property

import numpy as np
from scipy import sparse
from skimage.segmentation import slic

from csli.data.masks import Mask
from csli.data.resample import resample
from csli.sources.regions.graph import averager, graph_of_pairs

_COUNT, _COMPACTNESS = 1000, 20
# Fields are pooled through a grid of this side, which is the finest that the networks give.
_GRID = 128


class Superpixels:
    def __init__(self, labels: np.ndarray) -> None:
        """`labels` numbers the superpixels from 0, with no gaps."""
        self.labels, self.shape = labels, (labels.shape[0], labels.shape[1])
        flat, pixels = labels.ravel(), np.arange(labels.size).reshape(labels.shape)
        sides = [(pixels[:-1], pixels[1:]), (pixels[:, :-1], pixels[:, 1:])]
        self._straddling = np.hstack(
            [np.stack([one, other])[:, flat[one] != flat[other]] for one, other in sides]
        ).T
        self.graph, self._edge_of = graph_of_pairs(
            np.bincount(flat).astype(float), flat[self._straddling], np.ones(len(self._straddling))
        )

    @classmethod
    def of(cls, channels: np.ndarray) -> "Superpixels":
        """SLIC on (height, width, channels), in the units of Lab colours."""
        # scikit-image first scales the values to a range of one.
        compactness = _COMPACTNESS / max(float(np.ptp(channels)), 1)
        labels = slic(
            channels,
            _COUNT,
            compactness,
            5,
            0.5,
            convert2lab=False,
            min_size_factor=0.3,
            start_label=0,
        )
        return cls(labels.astype(np.int32))

    def mask(self, chosen: np.ndarray) -> Mask:
        return Mask.from_array(chosen[self.labels])

    @cached_property
    def _by_pixel(self) -> sparse.csr_array:
        return averager(self.labels.ravel(), np.ones(self.labels.size))

    @cached_property
    def _by_cell(self) -> sparse.csr_array:
        rows, columns = ((2 * np.arange(side) + 1) * _GRID // (2 * side) for side in self.shape)
        cells = np.add.outer(rows * _GRID, columns).ravel()
        entries = np.ones(len(cells), np.float32), (np.arange(len(cells)), cells)
        return self._by_pixel @ sparse.csr_array(entries, (len(cells), _GRID * _GRID))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(superpixels, channels), of values (height, width, channels) at the picture's size."""
        return self._by_pixel @ values.reshape(self.labels.size, -1)

    def histogram(self, bins: np.ndarray, count: int) -> np.ndarray:
        """(superpixels, count): the share of pixels in each bin."""
        areas = self.graph.areas
        counts = np.bincount((self.labels * count + bins).ravel(), minlength=len(areas) * count)
        return (counts.reshape(-1, count) / areas[:, None]).astype(np.float32)

    def pool(self, field: np.ndarray) -> np.ndarray:
        """(superpixels, channels), of a field (rows, columns, channels) stretched over them."""
        rows, columns, channels = field.shape
        stretches = (sparse.csr_array(resample(np.eye(n), (_GRID, n))) for n in (rows, columns))
        weights = self._by_cell @ sparse.kron(*stretches, format="csr")
        return weights @ np.ascontiguousarray(field.reshape(-1, channels), np.float32)

    def along(self, values: np.ndarray) -> np.ndarray:
        """(edges, channels): the mean along each boundary, of values at the picture's size."""
        on_both_sides = values.reshape(self.labels.size, -1)[self._straddling].mean(axis=1)
        return averager(self._edge_of, np.ones(len(self._edge_of))) @ on_both_sides
