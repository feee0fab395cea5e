"""Finding bad labels: every picture is judged by a model that never saw it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from csli.data.dataset import Dataset, Sample
from csli.engine.pipeline import Pipeline
from csli.engine.training.fit import MOST_DETAILED, learn
from csli.learning.lessons import Lesson
from csli.learning.model import Model
from csli.learning.patch_head import FOLDS
from csli.project.as_dataset import as_dataset
from csli.project.project import Project
from csli.utils.errors import CsliError, DatasetError
from csli.utils.progress import Progress, silent, track
from csli.workflows.online_training import OnlineTrainer, Update
from csli.workflows.review.disagreements import class_support, disagreements
from csli.workflows.review.findings import Finding
from csli.workflows.review.verdicts import is_open
from csli.workflows.training_set import MOST_PICTURES, HoldOut, training_set

Judge = Callable[[Sample], Pipeline]
Skip = Callable[[CsliError], object]


def find_bad_labels(
    dataset: Dataset, source: Pipeline | None = None, progress: Progress = silent
) -> list[Finding]:
    """Find the objects on which a model disagrees with the labels.

    Parameters
    ----------
    dataset : Dataset
        Pictures that cannot be read are counted in its notes.
    source : Pipeline, optional
        Without it, models are learned from the data set itself, out of fold.
    progress : callable, optional
        Called with what is being done and the fraction finished.

    Returns
    -------
    list of Finding
        The most suspect first.

    Examples
    --------
    >>> csli.find_bad_labels(csli.read_dataset("photos"), csli.ImportedProposals("masks.json"))
    []
    """

    def skip(error: CsliError) -> None:
        dataset.notes[f"not checked: {error}"] = 1

    if source is None:
        judge = _judge_of_data_set(dataset, Pipeline(progress=progress), progress, skip)
    else:
        _require_shared_classes(dataset, [category.name for category in source.categories])
        judge = _always(source)
    found = [f for own in _examine(dataset, judge, {}, progress, skip) for f in own]
    return sorted(found, key=lambda finding: -finding.suspicion)


def project_label_errors(
    project: Project, source: Pipeline, out_of_fold: bool, progress: Progress, skip: Skip
) -> Iterator[list[Finding]]:
    """Each done picture's findings, less those that the user has already decided."""
    dataset, names = as_dataset(project), {}
    if not dataset.samples:
        raise DatasetError("there are no labels to check: no picture is marked done")
    if out_of_fold and source.trainable:
        judge = _judge_of_project(project, dataset, source, progress)
    else:
        classes = {entry.id: entry.name for entry in project.classes.all()}
        mapped = project.classes.of_model(source.categories)
        names, judge = {name: classes[key] for name, key in mapped.items()}, _always(source)
        _require_shared_classes(dataset, list(names.values()))
    for found in _examine(dataset, judge, names, progress, skip):
        if found:
            sheet = project.stored_sheet(found[0].picture)
            yield [finding for finding in found if is_open(finding, sheet)]


def _always(source: Pipeline) -> Judge:
    return lambda _: source


def _require_shared_classes(dataset: Dataset, names: Sequence[str]) -> None:
    if not {category.name for category in dataset.categories} & set(names):
        raise DatasetError("the model knows none of these labels' classes, so it cannot check them")


def _judge_of_data_set(
    dataset: Dataset, pipeline: Pipeline, progress: Progress, skip: Skip
) -> Judge:
    stuff, lessons = [c.name for c in dataset.categories if c.stuff], {}
    dataset_part = dataset.limited(MOST_PICTURES)
    detailed = {sample.name for sample in dataset_part.limited(MOST_DETAILED).samples}
    for sample in track(dataset_part.samples, "Studying pictures", progress):
        try:
            lessons[sample.name] = pipeline.study(
                *sample.load(), stuff=stuff, detailed=sample.name in detailed
            )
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


def _examine(
    dataset: Dataset, judge: Judge, names: Mapping[str, str], progress: Progress, skip: Skip
) -> Iterator[list[Finding]]:
    """`names` gives the data set's name for a model's class, where the two differ."""
    classes = {category.name for category in dataset.categories}
    theirs = {own: name for name, own in names.items()}
    for sample in track(dataset.samples, "Checking labels", progress):
        try:
            pixels, truth = sample.load()
            source = judge(sample)
            analysis = source.analyse(sample.path, silent, pixels)
        except CsliError as error:
            skip(error)
            continue
        found = [replace(o, category=names.get(o.category, o.category)) for o in analysis.segment()]
        labels = [replace(o, category=theirs.get(o.category, o.category)) for o in truth.objects]
        yield disagreements(
            sample.name,
            truth,
            [item for item in found if item.category in classes],
            {names.get(category.name, category.name) for category in source.categories},
            class_support(analysis.evidence, labels),
        )
