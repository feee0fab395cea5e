"""Choosing which examples to learn from. The same input always gives the same choice."""

from collections.abc import Collection, Hashable, Sequence
from itertools import chain, zip_longest

import numpy as np


def drawn(weights: np.ndarray, most: int) -> np.ndarray:
    """Flat places, drawn without replacement in proportion to their weights."""
    able = np.flatnonzero(weights)
    waits = np.random.default_rng(0).exponential(size=len(able)) / weights.ravel()[able]
    return able[np.argsort(waits)[:most]]


def class_by_class(classes: Sequence[Collection[Hashable]], most: int) -> list[int]:
    """The places of some pictures: each class's in turn, so that no rare class is left out.

    Pictures with no object take their turn as one more class.
    """
    by_class: dict[Hashable, list[int]] = {}
    for place, own in enumerate(classes):
        for key in own or [None]:
            by_class.setdefault(key, []).append(place)
    in_turn = chain.from_iterable(zip_longest(*sorted(by_class.values(), key=len)))
    return sorted(list(dict.fromkeys(place for place in in_turn if place is not None))[:most])
