"""mIoU and panoptic quality, summed over pictures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from csli.data.dataset import Annotation, Category, Object
from csli.data.masks import Mask, overlaps

# VOC leaves a band about 5 px wide unlabelled around every object.
_TOUCHING_DISTANCE = 8


def scored_overlaps(masks: Sequence[Mask], truth: Annotation) -> np.ndarray:
    """Each mask's overlap with each true object, leaving out the pixels that are not labelled."""
    ignored = truth.ignored()
    return overlaps(
        [mask.without(ignored) for mask in masks],
        [item.mask.without(ignored) for item in truth.objects],
    )


def class_overlaps(
    masks: Sequence[Mask], truth: Annotation, categories: Sequence[Category]
) -> np.ndarray:
    """Eq. 10: each mask's best overlap with any true object of each class."""
    by_object = scored_overlaps(masks, truth)
    columns = {category.name: index for index, category in enumerate(categories)}
    best = np.zeros((len(masks), len(categories)))
    for item, column in zip(truth.objects, by_object.T, strict=True):
        if item.category in columns:
            best[:, columns[item.category]] = np.maximum(best[:, columns[item.category]], column)
    return best


def match(predicted: Sequence[Object], truth: Annotation) -> np.ndarray:
    """For each predicted object, its overlap with the true one that it matches, or 0."""
    table = scored_overlaps([item.mask for item in predicted], truth)
    matched, free = np.zeros(len(predicted)), set(range(len(truth.objects)))
    # Only overlapping objects can have two partners; the closer pair then wins.
    for row, column in sorted(np.argwhere(table > 0.5).tolist(), key=lambda at: -table[*at]):
        same_class = predicted[row].category == truth.objects[column].category
        if same_class and column in free and not matched[row]:
            matched[row] = table[row, column]
            free.remove(column)
    return matched


def is_mostly_ignored(mask: Mask, truth: Annotation) -> bool:
    return truth.ignore is not None and 2 * mask.intersection(truth.ignore) > mask.area


def has_touching_objects(truth: Annotation) -> bool:
    numbered = tuple(replace(item, category=str(n)) for n, item in enumerate(truth.objects))
    labels = Annotation(truth.shape, numbered).class_labels(
        [Category(o.category) for o in numbered]
    )
    nearby = ndimage.maximum_filter(labels, 2 * _TOUCHING_DISTANCE + 1)
    return bool(((labels > 0) & (nearby > labels)).any())


class Tally:
    """Running totals by class. Row 0 is background. Results are percentages."""

    def __init__(self, categories: Sequence[Category]) -> None:
        self.categories = tuple(categories)
        self.pictures = 0
        self._rows = {category.name: row for row, category in enumerate(categories, 1)}
        rows = 1 + len(categories)
        self._true_pixels, self._found_pixels, self._shared_pixels = np.zeros((3, rows))
        self._true, self._found, self._matches, self._matched_overlap = np.zeros((4, rows))

    def add(self, predicted: Sequence[Object], truth: Annotation) -> None:
        """Objects of classes that are not tallied are left out."""
        predicted = tuple(item for item in predicted if item.category in self._rows)
        self.pictures += 1
        true = truth.class_labels(self.categories)
        found = Annotation(truth.shape, predicted).class_labels(self.categories)[true >= 0]
        true = true[true >= 0]
        rows = len(self._true)
        self._true_pixels += np.bincount(true, minlength=rows)
        self._found_pixels += np.bincount(found, minlength=rows)
        self._shared_pixels += np.bincount(true[true == found], minlength=rows)
        for item in truth.objects:
            if item.category in self._rows:
                self._true[self._rows[item.category]] += 1
        for item, overlap in zip(predicted, match(predicted, truth), strict=True):
            row = self._rows[item.category]
            self._found[row] += overlap > 0 or not is_mostly_ignored(item.mask, truth)
            self._matches[row] += overlap > 0
            self._matched_overlap[row] += overlap

    def by_class(self) -> dict[str, dict[str, float]]:
        """For each class in the truth: IoU, accuracy, PQ, F1 and the number of true objects."""
        table = {}
        for name, row in {"background": 0, **self._rows}.items():
            if not self._true_pixels[row]:
                continue
            union = self._true_pixels[row] + self._found_pixels[row] - self._shared_pixels[row]
            right = 100 * float(self._shared_pixels[row])
            table[name] = {"IoU": right / union, "accuracy": right / self._true_pixels[row]}
            if self._true[row]:
                mean_count = (self._true[row] + self._found[row]) / 2
                table[name]["PQ"] = float(100 * self._matched_overlap[row] / mean_count)
                table[name]["F1"] = float(100 * self._matches[row] / mean_count)
                table[name]["objects"] = int(self._true[row])
        return table

    def summary(self) -> dict[str, float | None]:
        """Means over the classes in the truth; None where there is none."""
        rows = self.by_class().values()

        def mean(key: str) -> float | None:
            values = [row[key] for row in rows if key in row]
            return float(np.mean(values)) if values else None

        labelled = self._true_pixels.sum()
        right = float(100 * self._shared_pixels.sum() / labelled) if labelled else None
        return {
            "pictures": self.pictures,
            **{name: mean(name.removeprefix("m")) for name in ("mIoU", "PQ", "F1")},
            "mean class accuracy": mean("accuracy"),
            "global accuracy": right,
        }
