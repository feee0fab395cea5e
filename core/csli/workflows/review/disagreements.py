"""Where a picture's labels and a model's predictions differ, and how much that says."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from csli.data.dataset import Annotation, Object
from csli.data.evidence import Evidence
from csli.data.mask_index import MaskIndex
from csli.data.masks import Mask
from csli.metrics.panoptic import is_mostly_ignored, scored_overlaps
from csli.workflows.review.findings import Fault, Finding

_SAME_OBJECT = 0.25
_SAME_OUTLINE = 0.5
_GOOD_OUTLINE = 0.75
_LEAST_SUSPICION = 0.15
# With fewer cells of the class map than this, a model could hardly have seen the object.
_VISIBLE_CELLS = 12


def disagreements(
    picture: str,
    truth: Annotation,
    predicted: Sequence[Object],
    known: Collection[str],
    support: Sequence[float | None] | None = None,
) -> list[Finding]:
    """Only labels of the `known` classes are judged. `support` is from `class_support`."""
    found = _compare(picture, truth, predicted, known, support or [None] * len(truth.objects))
    return [finding for finding in found if finding.suspicion >= _LEAST_SUSPICION]


def _compare(
    picture: str,
    truth: Annotation,
    predicted: Sequence[Object],
    known: Collection[str],
    support: Sequence[float | None],
) -> Iterator[Finding]:
    table = scored_overlaps([item.mask for item in predicted], truth)
    partners: dict[int, int] = {}
    unpaired = set(range(len(predicted)))
    for row, column in sorted(
        np.argwhere(table > _SAME_OBJECT).tolist(), key=lambda at: -table[*at]
    ):
        is_same_class = predicted[row].category == truth.objects[column].category
        is_free = row in unpaired and column not in partners
        if is_free and (is_same_class or table[row, column] > _SAME_OUTLINE):
            partners[column] = row
            unpaired.remove(row)
    labels = MaskIndex([item.mask for item in truth.objects])
    predictions = MaskIndex([item.mask for item in predicted])
    for column, label in enumerate(truth.objects):
        if label.category not in known or not label.mask.area:
            continue
        if column not in partners:
            belief = support[column]
            doubt = _share_outside(label.mask, predictions) * (
                1 - (0.5 if belief is None else belief)
            )
            yield Finding(picture, Fault.EXTRA, label, None, doubt)
            continue
        other, overlap = predicted[partners[column]], float(table[partners[column], column])
        if other.category != label.category:
            yield Finding(picture, Fault.WRONG_CLASS, label, other, other.score * overlap)
        elif overlap < _GOOD_OUTLINE:
            # A prediction that runs over into the next object is the model's mistake.
            others = [mask for mask in labels.near(other.mask) if mask is not label.mask]
            own = other.mask.less(others).area / other.mask.area
            doubt = other.score * own**2 * min(2 * (1 - overlap), 1)
            yield Finding(picture, Fault.POOR_OUTLINE, label, other, doubt)
    for other in (predicted[row] for row in sorted(unpaired)):
        if other.mask.area and not is_mostly_ignored(other.mask, truth):
            doubt = other.score * _share_outside(other.mask, labels)
            yield Finding(picture, Fault.MISSED, None, other, doubt)


def _share_outside(mask: Mask, others: MaskIndex) -> float:
    return others.cut_from(mask).area / mask.area


def class_support(evidence: Evidence, labels: Sequence[Object]) -> list[float | None]:
    """How far the class map bears each label out. This tells faint objects from false ones."""
    if (class_map := evidence.class_map) is None:
        return [None] * len(labels)
    planes = {category.name: place for place, category in enumerate(evidence.categories, 1)}
    support: list[float | None] = []
    for label in labels:
        cells = label.mask.resized(class_map.shape[1:])
        if label.category not in planes or not cells.area:
            support.append(1.0)
            continue
        belief = float(np.sqrt(cells.select(class_map[planes[label.category]]).mean()))
        support.append(1 - (1 - belief) * min(cells.area / _VISIBLE_CELLS, 1))
    return support
