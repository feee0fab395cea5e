"""How well each done picture was predicted before it was corrected, read from the history."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from csli.data.dataset import Annotation, Object
from csli.metrics.panoptic import is_mostly_ignored, match
from csli.project import queries
from csli.project.project import Project

MOST_PICTURES = 60
_GOOD_OUTLINES = 0.9
_RECORD_LENGTH = 30
_TRUSTED = 0.9


@dataclass(frozen=True)
class PictureAccuracy:
    name: str
    quality: float
    """Panoptic quality with all classes pooled: 1 if nothing needed correcting."""
    right: int
    missed: int
    extra: int
    certainty: float
    """How sure the engine was of its objects; 0 if it proposed none."""

    @property
    def was_right(self) -> bool:
        return not (self.missed or self.extra) and self.quality >= _GOOD_OUTLINES


Memo = Mapping[tuple[int, int, int], PictureAccuracy]


def accuracy_history(project: Project, earlier: Memo | None = None) -> Memo:
    """Of the latest pictures, in the order in which they were begun. `earlier` saves work.

    Imported pictures and those accepted in bulk are left out: nobody corrected them.
    """
    begun = queries.first_corrections(project, MOST_PICTURES)
    return {
        (row, step, version): (earlier or {}).get((row, step, version))
        or _accuracy(project, row, step, name)
        for row, step, version, name in reversed(begun)
    }


@dataclass(frozen=True)
class Record:
    """Of the latest corrected pictures of which the engine was sure: how many needed nothing."""

    right: int
    pictures: int

    @classmethod
    def of(cls, past: Iterable[PictureAccuracy], least_certainty: float) -> "Record":
        sure = [f for f in past if round(f.certainty, 2) >= least_certainty][-_RECORD_LENGTH:]
        return cls(sum(own.was_right for own in sure), len(sure))

    @property
    def is_trusted(self) -> bool:
        """By the rule of succession, so that a few lucky pictures prove nothing."""
        return (self.right + 1) / (self.pictures + 2) >= _TRUSTED


def _accuracy(project: Project, row: int, step: int, name: str) -> PictureAccuracy:
    sheet, heirs = project.store.load(row), project.classes.heirs()
    confirmed = tuple(Object(str(item.class_id), item.mask) for item in sheet.objects)
    truth = Annotation(sheet.shape, confirmed, sheet.ignore)
    predicted = [
        Object(
            str(heirs[item["class"]]), project.store.mask(item["mask"], sheet.shape), item["score"]
        )
        for item in queries.items_before(project, row, step)
        if item["class"] in heirs and not item["gone"] and not item["rejected"]
    ]
    matched = match(predicted, truth)
    right = int((matched > 0).sum())
    extra = sum(
        not overlap and not is_mostly_ignored(item.mask, truth)
        for item, overlap in zip(predicted, matched, strict=True)
    )
    missed = len(confirmed) - right
    weight = right + (missed + extra) / 2
    quality = float(matched.sum() / weight) if weight else 1.0
    return PictureAccuracy(
        name, quality, right, missed, extra, fmean([o.score for o in predicted] or [0])
    )
