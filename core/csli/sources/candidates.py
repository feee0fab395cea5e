"""Segment proposals on SAM's coarse grid, where they are cheap to compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from csli.data.masks import Mask

GRID = 128
SOURCES = ("class map", "box", "point", "remainder", "remainder box")
_DUPLICATE_OVERLAP = 0.95
_SMALLEST = 4


@dataclass(frozen=True, eq=False)
class Candidates:
    fields: np.ndarray
    """(m, GRID, GRID), stretched over the picture and positive inside each proposal."""
    quality: np.ndarray
    """SAM's own estimate of each mask's overlap; 0 for masks that are not SAM's."""
    sources: np.ndarray
    """Indices into `SOURCES`."""
    copies: np.ndarray
    """How many identical proposals each one stands for."""

    @classmethod
    def of(cls, source: str, fields: np.ndarray, quality: np.ndarray | float = 0.0) -> "Candidates":
        fields = fields.reshape(-1, GRID, GRID).astype(np.float32)
        count = len(fields)
        for field in fields:
            remove_specks(field)
        qualities = np.broadcast_to(np.ravel(quality), count)
        return cls(fields, qualities, np.full(count, SOURCES.index(source)), np.ones(count))

    def __len__(self) -> int:
        return len(self.fields)

    @cached_property
    def cells(self) -> np.ndarray:
        """(m, GRID²): 1 inside, 0 outside."""
        return (self.fields > 0).reshape(-1, GRID * GRID).astype(np.float32)

    @cached_property
    def areas(self) -> np.ndarray:
        return self.cells.sum(axis=1)

    @cached_property
    def stability(self) -> np.ndarray:
        """How little each mask depends on where its field is cut."""
        return (self.fields > 1).sum(axis=(1, 2)) / (self.fields > -1).sum(axis=(1, 2))

    @cached_property
    def shared(self) -> np.ndarray:
        """(m, m): the cells that each pair has in common."""
        return self.cells @ self.cells.T

    @cached_property
    def overlaps(self) -> np.ndarray:
        return self.shared / np.maximum(np.add.outer(self.areas, self.areas) - self.shared, 1)


def remove_specks(field: np.ndarray, share: float = 0.01) -> None:
    """Turn the sign of islands and holes that are tiny beside the mask. SAM leaves many."""
    mask = Mask.from_array(field > 0)
    top, left = max(mask.top - 1, 0), max(mask.left - 1, 0)
    nearby = field[top : mask.bottom + 1, left : mask.right + 1]
    for sign in (1, -1):
        parts, count = ndimage.label(sign * nearby > 0)
        if count > 1:
            sizes = np.bincount(parts.ravel())
            specks = (sizes < share * mask.area) & (sizes < sizes[1:].max())
            specks[0] = False
            nearby[specks[parts]] = -sign


def join(groups: Sequence[Candidates]) -> Candidates:
    return Candidates(
        np.concatenate([group.fields for group in groups]),
        np.concatenate([group.quality for group in groups]),
        np.concatenate([group.sources for group in groups]),
        np.concatenate([group.copies for group in groups]),
    )


def merge(groups: Sequence[Candidates]) -> Candidates:
    """Join groups, dropping specks and all but the best of each set of duplicates."""
    joined = join(groups)
    copies = np.zeros(len(joined))
    pending = joined.areas >= _SMALLEST
    for index in np.argsort(-joined.quality, kind="stable"):
        if pending[index]:
            duplicates = pending & (joined.overlaps[index] > _DUPLICATE_OVERLAP)
            copies[index] = joined.copies[duplicates].sum()
            pending &= ~duplicates
    kept = copies > 0
    return Candidates(joined.fields[kept], joined.quality[kept], joined.sources[kept], copies[kept])
