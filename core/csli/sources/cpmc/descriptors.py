"""Dense SIFT, colour SIFT, HOG and LBP, on a grid of cells over the picture."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import ndimage

from csli.data.masks import Shape
from csli.data.resample import resample
from csli.sources.cpmc.superpixels import lab_colours, slopes

_CELLS = 112
"""Along the picture's longer side."""
_TURNS = 8
_RING = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_LBP_MARGIN = 0.7


@dataclass(frozen=True, eq=False)
class Descriptors:
    shape: Shape
    colours: np.ndarray
    """(cells, 3) in Lab."""
    halves: list[np.ndarray]
    """For each kind, (cells, n) of what a mirror leaves alone, and then of what it negates."""


def describe(picture: np.ndarray) -> Descriptors:
    lab = np.moveaxis(lab_colours(picture), 2, 0)
    scale = _CELLS / max(lab.shape[1:])
    shape = (max(round(lab.shape[1] * scale), 2), max(round(lab.shape[2] * scale), 2))
    light, *hues = (resample(_orientations(*slopes(c, 0.7), _TURNS), shape) for c in lab)
    unsigned = resample(_orientations(*slopes(lab[0], 1.2), 18), shape)
    mirror = (_TURNS // 2 - np.arange(_TURNS)) % _TURNS
    # Two sizes of SIFT alternate, as the squares of a chessboard do.
    is_black = (np.indices(shape).sum(axis=0) % 2 == 1).ravel()
    kinds = [
        (np.where(is_black, _blocks(light, 4, 1), _blocks(light, 4, 2)), mirror, 0.6),
        (_blocks(np.concatenate(hues), 3, 2), np.append(mirror, mirror + _TURNS), 0.3),
        (_blocks(unsigned[:9] + unsigned[9:], 3, 4), -np.arange(9) % 9, 0.3),
        (_blocks(_patterns(lab[0], shape), 1, 3), _mirrored_patterns(), 1e-6),
    ]
    halves = [half for kind in kinds for half in _split_by_mirror(*kind)]
    return Descriptors(shape, resample(lab, shape).reshape(3, -1).T, halves)


@njit(cache=True, nogil=True, fastmath=True)
def _orientations(down: np.ndarray, across: np.ndarray, turns: int) -> np.ndarray:
    """(turns, height, width): each gradient's strength, shared between its two nearest bins."""
    planes = np.zeros((turns, *down.shape), np.float32)
    for row in range(down.shape[0]):
        for column in range(down.shape[1]):
            y, x = down[row, column], across[row, column]
            place, strength = (np.arctan2(y, x) / (2 * np.pi) + 1) * turns, np.sqrt(y * y + x * x)
            low = int(place)
            planes[low % turns, row, column] = strength * (low + 1 - place)
            planes[(low + 1) % turns, row, column] = strength * (place - low)
    return planes


def _blocks(planes: np.ndarray, side: int, step: int) -> np.ndarray:
    """(side, side, bins, cells): the histograms of a square of patches around each cell."""
    smooth = ndimage.gaussian_filter(planes, 0.42 * step, axes=(1, 2)) if step > 1 else planes
    reach, (rows, columns) = (side - 1) * step, planes.shape[1:]
    padded = np.pad(smooth, ((0, 0), *[(reach // 2, reach - reach // 2)] * 2), "edge")
    starts = range(0, reach + 1, step)
    windows = [[padded[:, y : y + rows, x : x + columns] for x in starts] for y in starts]
    return np.reshape(windows, (side, side, len(planes), -1))


def _split_by_mirror(blocks: np.ndarray, mirror: np.ndarray, floor: float) -> list[np.ndarray]:
    """Roots of the normalised histograms. A mirror turns bin `i` into `mirror[i]`."""
    flat = blocks.reshape(-1, blocks.shape[-1])
    roots = np.sqrt(flat / (flat.sum(axis=0) + np.float32(floor * len(blocks) ** 2)))
    own = np.arange(len(flat))
    partner = own.reshape(blocks.shape[:3])[:, ::-1][..., mirror].ravel()
    even, odd = own <= partner, own < partner
    return [(roots[even] + roots[partner[even]]).T, (roots[odd] - roots[partner[odd]]).T]


def _pattern_numbers() -> np.ndarray:
    """The bin of each of the 256 rings: one each for those that change at most twice, and one."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    is_uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.where(is_uniform, np.cumsum(is_uniform), 0)


def _mirrored_patterns() -> np.ndarray:
    numbers, codes = _pattern_numbers(), np.arange(256)
    flipped = sum((codes >> n & 1) << _RING.index((y, -x)) for n, (y, x) in enumerate(_RING))
    mirror = np.zeros(numbers.max() + 1, int)
    mirror[numbers] = numbers[flipped]
    return mirror


def _patterns(light: np.ndarray, shape: Shape) -> np.ndarray:
    """(bins, rows, columns): each cell's local binary patterns, at radii of 1 and 2 pixels."""
    numbers, padded, (height, width) = _pattern_numbers(), np.pad(light, 2, "edge"), light.shape
    rows, columns = (np.arange(n) * cells // n for n, cells in zip(light.shape, shape, strict=True))
    cells, size = np.add.outer(rows * shape[1], columns), shape[0] * shape[1]
    counts = np.zeros((numbers.max() + 1) * size, np.float32)
    for radius in (1, 2):
        codes = np.zeros(light.shape, np.uint8)
        for bit, (y, x) in enumerate(np.multiply(_RING, radius) + 2):
            codes |= (padded[y : y + height, x : x + width] > light + _LBP_MARGIN).view(
                np.uint8
            ) << bit
        counts += np.bincount((numbers[codes] * size + cells).ravel(), minlength=len(counts))
    return counts.reshape(-1, *shape)
