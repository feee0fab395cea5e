"""Making train and validation sides that keep near-duplicates together."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from csli.data.dataset import Dataset
from csli.data.pictures import natural_order

_SIDES = {"test": "test", "val": "val", "valid": "val", "validation": "val", "train": "train"}
SIDES = ("train", "val", "test")
_VALIDATION_SHARE = 0.2
_LONGEST_RUN = 50


def side_of(splits: Iterable[str]) -> str:
    """train, val or test; empty if the splits name none of them."""
    names = {split.lower() for split in splits}
    return next((side for name, side in _SIDES.items() if name in names), "")


def with_sides(dataset: Dataset, remembered: Mapping[str, str] | None = None) -> Dataset:
    """Pictures without a side get one in runs of neighbours; a few between others join those."""
    sides = {
        s.name: side_of(s.splits) or (remembered or {}).get(s.name, "") for s in dataset.samples
    }
    names = sorted(sides, key=natural_order)
    length = min(max(round(len(names) * _VALIDATION_SHARE / 2), 1), _LONGEST_RUN)
    totals = {side: list(sides.values()).count(side) for side in SIDES}
    stretches = [(side, list(group)) for side, group in groupby(names, sides.__getitem__)]
    for place, (known, stretch) in enumerate(stretches):
        neighbour = stretches[place - 1 if place else -len(stretches) + 1][0]
        for start in range(0, 0 if known else len(stretch), length):
            run = stretch[start : start + length]
            if len(run) == length or not neighbour:
                is_short = totals["val"] + len(run) <= _VALIDATION_SHARE * (
                    sum(totals.values()) + len(run)
                )
                is_last_chance = (
                    not totals["val"]
                    and totals["train"]
                    and sum(totals.values()) + 2 * length > len(names)
                )
                neighbour = "val" if is_short or is_last_chance else "train"
            totals[neighbour] += len(run)
            sides |= dict.fromkeys(run, neighbour)
    samples = (
        s if side_of(s.splits) else replace(s, splits=s.splits | {sides[s.name]})
        for s in dataset.samples
    )
    return replace(dataset, samples=tuple(samples))
