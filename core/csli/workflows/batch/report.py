"""What a batch did."""

from dataclasses import dataclass, field
from pathlib import Path

from csli.workflows.batch.job import Outcome


@dataclass
class BatchReport:
    pictures: int = 0
    objects: int = 0
    resumed: int = 0
    """How many pictures an earlier run had finished."""
    failures: list[str] = field(default_factory=list)
    """One message for each picture that was left out."""
    shortfalls: list[str] = field(default_factory=list)
    """One message for each fixed count that could not be met."""

    def add(self, path: Path, outcome: Outcome) -> None:
        self.failures += [outcome.failure] * bool(outcome.failure)
        self.pictures += not outcome.failure
        self.objects += len(outcome.encoded)
        self.shortfalls += [f"{path}: {message}" for message in outcome.shortfalls]
