"""Learning a model from lessons, or from a data set."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from csli.data.dataset import Category, Dataset
from csli.data.panoptic import with_stuff
from csli.engine.training.lessons import PATCHES, study
from csli.engine.training.out_of_fold import adapt
from csli.io.cache import DiskCache
from csli.learning.class_head import fit_quick_head, fit_thorough_head
from csli.learning.lessons import Lesson, destinations
from csli.learning.model import Model
from csli.learning.small_objects import fit_crowd
from csli.sources.feature_cache import FeatureCache, Networks
from csli.utils.blas import one_blas_thread
from csli.utils.errors import DatasetError
from csli.utils.progress import Progress, silent, track

FOLDS = 5
LEAST_FOR_REGRESSOR = 100
"""With fewer pictures, a linear head and the starter's regressor do as well as new ones."""
LEAST_FOR_CROWD_REGRESSOR = 20
_MOST_FOR_REGRESSOR = 600
MOST_LESSONS = 5_000
_QUICK_PATCHES = (16_000, 100)
"""A quick fit takes this many patches, and this many more for each picture."""
_MOST_PATCHES = 400_000


@cache
def _starter() -> Model:
    return Model.load()


@one_blas_thread()
def learn(
    lessons: Sequence[Lesson],
    categories: Sequence[Category],
    base: Model | None = None,
    progress: Progress = silent,
    thorough: bool = False,
) -> Model:
    """Learn a model from lessons. No network is run, so it is quick to repeat.

    Parameters
    ----------
    lessons : sequence of Lesson
        From `Pipeline.study`.
    categories : sequence of Category
        Those with no example are left out, unless `base` has them.
    base : Model, optional
        The classes that it knows start from it.
    progress : callable, optional
        Called with what is being done and the fraction finished.
    thorough : bool, optional
        Take longer than a second or two.

    Returns
    -------
    Model

    Examples
    --------
    >>> lesson = csli.Pipeline().study(*csli.read_dataset("photos").samples[0].load())
    >>> csli.learn([lesson], [csli.Category("cat"), csli.Category("dog")]).names
    ['cat']
    """
    seen = {name for lesson in lessons for name in lesson.names}
    categories = tuple(c for c in categories if c.name in seen or (base and c.name in base.names))
    if not categories:
        raise DatasetError("the training pictures have no objects to learn from")
    if base and not any(category.name in base.names for category in categories):
        base = None
    if not base and not any(lesson.complete for lesson in lessons):
        raise DatasetError("mark a picture done first: it shows what is not an object")
    names, small = [c.name for c in categories], _small_classes(lessons, categories, base)
    large = [None if name in small else name for name in names]
    budget = _QUICK_PATCHES[0] + _QUICK_PATCHES[1] * min(len(lessons), 1000)
    most = (_MOST_PATCHES if thorough else budget) // max(len(lessons), 1) + 1
    patches = [s.patches.relabelled(destinations(s.names, large), most) for s in lessons]
    progress("Learning the classes", 0.0)
    has_examples = any(len(part.inputs) for part in patches)
    if base:
        inherit = destinations(base.names, large)
        fit = has_examples and any(large)
        head = (
            fit_quick_head(patches, base.class_head, inherit)
            if fit
            else base.class_head.relabelled(inherit)
        )
    elif not has_examples:
        raise DatasetError("every pixel of the training pictures is in an ignore region")
    elif not any(large):
        head = _starter().class_head.relabelled(destinations(_starter().names, large))
    else:
        is_rich = thorough and len(lessons) >= LEAST_FOR_REGRESSOR * (FOLDS - 1) // FOLDS
        head = fit_thorough_head(patches) if is_rich else fit_quick_head(patches)
    crowd = None
    if small:
        progress("Learning the classes", 0.5)
        earlier = (base.crowd, base.names) if base else (None, [])
        crowd = fit_crowd(lessons, names, small, *earlier, effort=3 if thorough else 1)
    progress("Learning the classes", 1.0)
    prints = {lesson.fingerprint for lesson in lessons} | (base.trained_on if base else set())
    scorer = base or _starter()
    return Model(categories, head, scorer.regressor, scorer.noise, frozenset(prints), crowd)


def _small_classes(
    lessons: Sequence[Lesson], categories: Sequence[Category], base: Model | None
) -> list[str]:
    """Those that are small in most of their pictures. One that `base` has stays as it was."""
    votes: Counter[str] = Counter()
    for lesson in lessons:
        for name, size in zip(lesson.names, lesson.sizes, strict=True):
            votes[name] += 1 if size and lesson.close_look else -1
    if base:
        crowded = base.crowd.classes if base.crowd else ()
        for index, name in enumerate(base.names):
            votes[name] = int(index in crowded)
    return [c.name for c in categories if votes[c.name] > 0 and not c.stuff]


@one_blas_thread()
def train(
    dataset: Dataset,
    weights: Path | None = None,
    progress: Progress = silent,
    stuff: Collection[str] | None = None,
    base: Model | None = None,
    disk_cache: DiskCache | None = None,
) -> Model:
    """Learn a model from a data set. Classes with no example are left out.

    Parameters
    ----------
    dataset : Dataset
        Every picture is used; `for_training()` leaves out val and test.
    weights : Path, optional
        A folder with the networks' weights, in place of downloading them.
    progress : callable, optional
        Called with what is being done and the fraction finished.
    stuff : collection of str, optional
        The classes that are not counted.
    base : Model, optional
        The classes that it knows start from it.
    disk_cache : DiskCache, optional
        Keeps slow results between calls.

    Returns
    -------
    Model

    Examples
    --------
    >>> csli.train(csli.read_dataset("VOC").for_training()).names
    ['cat']
    """
    if not dataset.samples:
        raise DatasetError("there are no annotated pictures to train on")
    dataset = with_stuff(dataset.limited(MOST_LESSONS).readable(progress), stuff)
    samples, networks = dataset.samples, Networks(weights)
    if not any(sample.annotation().objects for sample in samples):
        raise DatasetError("the training pictures have no objects to learn from")
    regions = {category.name for category in dataset.categories if category.stuff}
    is_rich = len(samples) >= LEAST_FOR_REGRESSOR
    patches = _MOST_PATCHES // len(samples) if is_rich else PATCHES
    surveyed = set(dataset.limited(_MOST_FOR_REGRESSOR).samples)
    networks.load(progress)
    with TemporaryDirectory() as folder:
        kept, lessons = disk_cache or DiskCache(Path(folder)), []
        for sample in track(samples, "Describing pictures", progress):
            picture, truth = sample.load()
            features = FeatureCache(picture, networks, kept if sample in surveyed else None)
            lessons.append(study(features, truth, stuff=regions, patches=patches))
        thorough = len(samples) >= LEAST_FOR_CROWD_REGRESSOR
        model = learn(lessons, dataset.categories, base, progress, thorough)
        crowded = set(model.crowd.classes) if model.crowd else set()
        has_things = any(not c.stuff and n not in crowded for n, c in enumerate(model.categories))
        wants = (is_rich and has_things and not base, thorough and bool(crowded))
        if not any(wants):
            return model
        # Folds are runs of neighbours, since frames of a video would leak into each other's.
        folds = [index * FOLDS // len(samples) for index in range(len(samples))]
        fold_models = []
        for fold in track(range(FOLDS), "Learning the classes out of fold", progress):
            others = [lesson for lesson, own in zip(lessons, folds, strict=True) if own != fold]
            fold_models.append(learn(others, model.categories, base, thorough=True))
        cases = [(s, fold) for s, fold in zip(samples, folds, strict=True) if s in surveyed]
        return adapt(model, fold_models, cases, networks, kept, *wants, progress)
