"""Finding bad labels: every picture is judged by a model that never saw it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from csli.data.dataset import Dataset, Sample
from csli.engine.analysis import Analysis
from csli.engine.pipeline import Pipeline
from csli.engine.training.fit import MOST_DETAILED, learn
from csli.io.cache import DiskCache
from csli.learning.lessons import Lesson
from csli.learning.model import Model
from csli.learning.patch_head import FOLDS
from csli.project.as_dataset import as_dataset
from csli.project.project import Project
from csli.utils.errors import CsliError, DatasetError, WeightsError
from csli.utils.progress import Progress, silent, track
from csli.workflows.online_training import OnlineTrainer, Update
from csli.workflows.review.cases import Case, cases_of
from csli.workflows.review.findings import Finding
from csli.workflows.review.ranking import ranked
from csli.workflows.review.verdicts import is_open
from csli.workflows.training_set import MOST_PICTURES, HoldOut, training_set

Judge = Callable[[Sample], Pipeline]
Skip = Callable[[CsliError], object]
_BATCH = 500
"""Labels are compared with those of this many pictures, which bounds the memory."""


def find_bad_labels(
    dataset: Dataset,
    source: Pipeline | None = None,
    progress: Progress = silent,
    weights: Path | None = None,
    cache: DiskCache | None = None,
) -> list[Finding]:
    """Find the labels that are probably missing, false, of the wrong class or poorly outlined.

    Parameters
    ----------
    dataset : Dataset
        Pictures that cannot be read are counted in its notes.
    source : Pipeline, optional
        Without it, models are learned from the data set itself, out of fold.
    progress : callable, optional
        Called with what is being done and the fraction finished.
    weights : Path, optional
        A folder with the networks' weights, in place of downloading them.
    cache : DiskCache, optional
        Saves running the networks twice on the pictures that are learned from.

    Returns
    -------
    list of Finding
        The likeliest errors first.

    Examples
    --------
    >>> csli.find_bad_labels(csli.read_dataset("photos"), csli.ImportedProposals("masks.json"))
    []
    """

    def skip(error: CsliError) -> None:
        dataset.notes[f"not checked: {error}"] = 1

    if source is None:
        judge = judge_of_data_set(dataset, Pipeline(None, weights, progress, cache), progress, skip)
    else:
        source = source.only(category.name for category in dataset.categories)
        _require_shared_classes(dataset, [category.name for category in source.categories])
        judge = _always(source)
    return next(_rankings(examine(dataset, judge, {}, progress, skip), False))


def project_label_errors(
    project: Project, source: Pipeline, out_of_fold: bool, progress: Progress, skip: Skip
) -> Iterator[list[Finding]]:
    """Again and again, all findings so far, less those that the user has already decided."""
    dataset, names = as_dataset(project), {}
    if not dataset.samples:
        raise DatasetError("there are no labels to check: no picture is marked done")
    if out_of_fold and source.trainable:
        judge = _judge_of_project(project, dataset, source, progress)
    else:
        classes = {entry.id: entry.name for entry in project.classes.all()}
        mapped = project.classes.of_model(source.categories)
        names = {name: classes[key] for name, key in mapped.items() if key in classes}
        judge = _always(source.only(names))
        _require_shared_classes(dataset, list(names.values()))
    for found in _rankings(examine(dataset, judge, names, progress, skip), True):
        sheets = {name: project.stored_sheet(name) for name in {own.picture for own in found}}
        yield [finding for finding in found if is_open(finding, sheets[finding.picture])]


def _rankings(pictures: Iterator[list[Case]], early: bool) -> Iterator[list[Finding]]:
    """At the end; and if `early`, also after each batch, and as the first doubles."""
    final: list[Finding] = []
    waiting: list[Case] = []

    def so_far() -> list[Finding]:
        return sorted(final + ranked(waiting), key=lambda finding: -finding.suspicion)

    for number, cases in enumerate(pictures, 1):
        waiting += cases
        if number % _BATCH == 0:
            final, waiting = so_far(), []
        if early and (number % _BATCH == 0 or (4 < number < _BATCH and number.bit_count() == 1)):
            yield so_far()
    yield so_far()


def _always(source: Pipeline) -> Judge:
    return lambda _: source


def _require_shared_classes(dataset: Dataset, names: Sequence[str]) -> None:
    if not {category.name for category in dataset.categories} & set(names):
        raise DatasetError("the model knows none of these labels' classes, so it cannot check them")


def judge_of_data_set(
    dataset: Dataset, pipeline: Pipeline, progress: Progress, skip: Skip
) -> Judge:
    stuff, lessons = [c.name for c in dataset.categories if c.stuff], {}
    pipeline = pipeline.only(category.name for category in dataset.categories)
    dataset_part = dataset.limited(MOST_PICTURES)
    detailed = {sample.name for sample in dataset_part.limited(MOST_DETAILED).samples}
    for sample in track(dataset_part.samples, "Studying pictures", progress):
        try:
            lessons[sample.name] = pipeline.study(
                *sample.load(), stuff=stuff, detailed=sample.name in detailed
            )
        except WeightsError:
            raise
        except CsliError as error:
            skip(error)
    return _out_of_fold(
        dataset, lessons, lambda own: learn(own, dataset.categories, pipeline.model), pipeline
    )


def _judge_of_project(
    project: Project, dataset: Dataset, pipeline: Pipeline, progress: Progress
) -> Judge:
    trainer, update = OnlineTrainer(project), Update(training_set(project, HoldOut.NONE))
    studied = trainer.lessons(pipeline, update, progress)
    lessons = {m.name: lesson for m, lesson in zip(update.taught, studied, strict=True)}

    def fit(own: Sequence[Lesson]) -> Model:
        return trainer.named(trainer.learn(own, pipeline.model, silent))

    return _out_of_fold(dataset, lessons, fit, pipeline)


def _out_of_fold(
    dataset: Dataset,
    lessons: Mapping[str, Lesson],
    fit: Callable[[Sequence[Lesson]], Model],
    pipeline: Pipeline,
) -> Judge:
    count = len(dataset.samples)
    if min(count, len(lessons)) < 2:
        raise DatasetError("labels are checked against other pictures', so two must be done")
    # Folds are runs of neighbours, since frames of a video would leak into each other's.
    folds = {sample.name: n * FOLDS // count for n, sample in enumerate(dataset.samples)}

    @lru_cache(1)
    def without(fold: int) -> Pipeline:
        return pipeline.with_model(fit([v for k, v in lessons.items() if folds.get(k) != fold]))

    return lambda sample: without(folds[sample.name])


def examine(
    dataset: Dataset, judge: Judge, names: Mapping[str, str], progress: Progress, skip: Skip
) -> Iterator[list[Case]]:
    """`names` gives the data set's name for a model's class, where the two differ."""
    classes = {category.name for category in dataset.categories}
    for sample in track(dataset.samples, "Checking labels", progress):
        try:
            pixels, truth = sample.load()
            source = judge(sample)
            features = source.features(sample.path, silent, pixels)
            analysis = Analysis.of(source.sources, features)
        except WeightsError:
            raise
        except CsliError as error:
            skip(error)
            continue
        found = [replace(o, category=names.get(o.category, o.category)) for o in analysis.segment()]
        known = [replace(c, name=names.get(c.name, c.name)) for c in analysis.evidence.categories]
        yield cases_of(
            sample.name,
            truth,
            [item for item in found if item.category in classes],
            {category.name for category in known},
            replace(analysis.evidence, categories=tuple(known)),
            features if any(own.needs_networks for own in source.sources) else None,
        )
