"""Scoring a source of evidence, through inference, on a data set."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from csli.analysis import Source
from csli.dataset import Annotation, Category, Dataset
from csli.errors import CsliError, DatasetError
from csli.inference.constraints import Constraints
from csli.inference.settings import Settings
from csli.metrics.segmentation import Tally, has_touching_objects
from csli.pictures import fingerprint
from csli.pipeline import Pipeline
from csli.progress import Progress, silent, track


@dataclass
class Evaluation:
    overall: Tally
    touching: Tally
    """The pictures in which two true objects touch."""
    unknown_classes: list[str]
    """Classes of the data set that the source cannot find. They count as missed."""
    trained_on: int = 0
    """How many of the pictures the model learned from."""
    failures: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            **self.overall.summary(),
            "classes": self.overall.by_class(),
            "touching": self.touching.summary(),
            "trained_on": self.trained_on,
            "unknown_classes": self.unknown_classes,
            "failures": self.failures,
        }


def evaluate(
    dataset: Dataset,
    source: Source,
    settings: Settings | None = None,
    true_counts: bool = False,
    true_overlaps: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Classes are matched by name. `true_counts` and `true_overlaps` feed truth to inference."""
    known = {category.name for category in source.categories}
    unknown = [category.name for category in dataset.categories if category.name not in known]
    if len(unknown) == len(dataset.categories):
        raise DatasetError("the data set has none of the model's classes; make one with csli train")
    result = Evaluation(Tally(dataset.categories), Tally(dataset.categories), unknown)
    learned = source.model.trained_on if isinstance(source, Pipeline) else frozenset()
    for sample in track(dataset.samples, "Evaluating", progress):
        try:
            analysis = source.analyse(sample.path)
            truth = sample.annotation_of(analysis.picture)
        except CsliError as error:
            result.failures.append(str(error))
            continue
        result.trained_on += fingerprint(analysis.picture) in learned
        analysis = analysis.with_true_overlaps(truth) if true_overlaps else analysis
        constraints = counts_of(truth, source.categories) if true_counts else None
        objects = analysis.segment(constraints, settings)
        result.overall.add(objects, truth)
        if has_touching_objects(truth):
            result.touching.add(objects, truth)
    if not result.overall.pictures:
        raise DatasetError(
            result.failures[0] if result.failures else "there are no pictures to score"
        )
    return result


def counts_of(truth: Annotation, categories: tuple[Category, ...]) -> Constraints:
    counts = Counter(item.category for item in truth.objects)
    return Constraints(
        {c.name: min(counts[c.name], 1) if c.stuff else counts[c.name] for c in categories}
    )
