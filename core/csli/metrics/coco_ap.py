"""COCO's mask average precision, without its cap of 100 objects a picture."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from csli.data.dataset import Annotation, Category, Object
from csli.data.masks import Mask, overlaps

_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
_FALSE, _RIGHT, _IGNORED = range(3)


class PrecisionTally:
    """Crowds count as COCO counts them. Other pixels that are not labelled are left out.

    pycocotools gives the same figures, but compares every pair of objects in Python.
    """

    def __init__(self, categories: Sequence[Category]) -> None:
        self._names = [category.name for category in categories]
        self._true: Counter[str] = Counter()
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._verdicts: dict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, predicted: Sequence[Object], truth: Annotation) -> None:
        void = [truth.ignore.less(item.mask for item in truth.asides)] if truth.ignore else []

        def labelled(objects: Sequence[Object], name: str) -> list[tuple[Mask, float]]:
            own = ((o.mask.less(void), o.score) for o in objects if o.category == name)
            return [(mask, score) for mask, score in own if mask.area]

        for name in {item.category for item in (*predicted, *truth.objects)}:
            true, crowds = (
                [m for m, _ in labelled(o, name)] for o in (truth.objects, truth.asides)
            )
            found = sorted(labelled(predicted, name), key=lambda pair: -pair[1])
            self._true[name] += len(true)
            self._scores[name] += [score for _, score in found]
            self._verdicts[name].append(_judge([mask for mask, _ in found], true, crowds))

    def by_class(self) -> dict[str, float]:
        """AP over the IoU thresholds 0.5 to 0.95, as a percentage, for the classes in the truth."""
        return {name: 100 * self._average(name) for name in self._names if self._true[name]}

    def _average(self, name: str) -> float:
        order = np.argsort(-np.array(self._scores[name]), kind="stable")
        total = 0.0
        for verdicts in np.concatenate(self._verdicts[name])[order].T:
            right = np.cumsum(verdicts[verdicts != _IGNORED] == _RIGHT)
            precision = np.append(right / np.arange(1, len(right) + 1), 0)
            best_later = np.maximum.accumulate(precision[::-1])[::-1]
            total += best_later[np.searchsorted(right / self._true[name], _RECALLS)].mean()
        return float(total / len(_THRESHOLDS))


def _judge(found: Sequence[Mask], true: Sequence[Mask], crowds: Sequence[Mask]) -> np.ndarray:
    """(found, thresholds). Each mask in turn takes the free true object that it overlaps most."""
    verdicts = np.full((len(found), len(_THRESHOLDS)), _FALSE, np.uint8)
    is_free = np.ones((len(true), len(_THRESHOLDS)), bool)
    for mask, row, own in zip(found, overlaps(found, true), verdicts, strict=True):
        in_crowd = max((mask.intersection(crowd) / mask.area for crowd in crowds), default=0)
        own[in_crowd >= _THRESHOLDS] = _IGNORED
        near = np.flatnonzero(row >= _THRESHOLDS[0])
        for other in near[np.argsort(row[near], kind="stable")[::-1]]:
            takes = is_free[other] & (row[other] >= _THRESHOLDS) & (own != _RIGHT)
            own[takes], is_free[other, takes] = _RIGHT, False
    return verdicts
