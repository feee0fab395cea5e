"""How sure the engine is of each picture's proposed objects."""

from collections.abc import Iterable
from statistics import fmean

from csli.project.sheet import Item

UNKNOWN = 0.5
"""For a picture with no proposal: it may be empty, or everything in it may have been missed."""


def certainty(items: Iterable[Item]) -> float:
    """The expected share of the proposed objects that are right."""
    return fmean(
        [item.score for item in items if not (item.confirmed or item.rejected)] or [UNKNOWN]
    )
