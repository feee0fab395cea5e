"""A label that is in doubt."""

from dataclasses import dataclass
from enum import StrEnum

from csli.data.dataset import Object


class Fault(StrEnum):
    MISSED = "missed"
    EXTRA = "extra"
    WRONG_CLASS = "wrong class"
    POOR_OUTLINE = "poor outline"


@dataclass(frozen=True, eq=False)
class Finding:
    picture: str
    fault: Fault
    """Of the labels: a missed object has no label, and an extra one no prediction."""
    label: Object | None
    prediction: Object | None
    suspicion: float
    """From 0 to 1. It ranks findings, and is no probability."""

    @property
    def subject(self) -> Object:
        subject = self.label or self.prediction
        assert subject is not None
        return subject
