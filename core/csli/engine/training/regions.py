"""Learning the region model: classes from labelled data sets, boundaries from BSDS."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csli.data.dataset import Dataset
from csli.data.pictures import read_picture
from csli.io.cache import DiskCache
from csli.learning.mlp import Perceptron, fit_perceptron, noise_from
from csli.metrics.regions import shared_pixels
from csli.sources.feature_cache import FeatureCache, Networks
from csli.sources.regions.boundaries import first_guess
from csli.sources.regions.bsds import bsds_split, read_segmentations
from csli.sources.regions.classes import Examples, GenericClasses, fit_classes, generic_name
from csli.sources.regions.crf import Crf
from csli.sources.regions.cues import Cues
from csli.sources.regions.features import RegionFeatures
from csli.sources.regions.graph import averager
from csli.sources.regions.hierarchy import Strength, merge_rounds
from csli.sources.regions.model import RegionModel
from csli.sources.regions.sampler import sample
from csli.sources.regions.settings import RegionSettings
from csli.utils.blas import one_blas_thread
from csli.utils.errors import DatasetError
from csli.utils.progress import Progress, silent, track

_PASSES = 2
_EDGES_A_ROUND = 60
_STEPS = 6000
_NOISE = 0.15


@dataclass(frozen=True, eq=False)
class Segmented:
    """A picture that people have segmented."""

    cues: Cues
    tables: list[np.ndarray]
    """For each person, the pixels that each superpixel shares with each segment."""


@one_blas_thread()
def fit_regions(
    datasets: Sequence[Dataset],
    bsds: Path | str,
    limit: int | None = None,
    weights: Path | None = None,
    progress: Progress = silent,
    disk_cache: DiskCache | None = None,
) -> RegionModel:
    """Learn the model that `RegionFinder` uses.

    Parameters
    ----------
    datasets : sequence of Dataset
        They give the classes.
    bsds : path
        The BSDS folder, whose `train` split teaches the boundaries.
    limit : int, optional
        Caps each set's pictures.
    weights : Path, optional
        A folder with the networks' weights, in place of downloading them.
    progress : callable, optional
        Called with what is being done and the fraction finished.
    disk_cache : DiskCache, optional
        Keeps slow results between calls.

    Returns
    -------
    RegionModel

    Examples
    --------
    >>> model = csli.fit_regions([csli.read_dataset("VOC")], "BSDS")  # doctest: +SKIP
    """
    files = bsds_split(Path(bsds), "train")[:limit]
    networks = Networks(weights)

    def look(picture: np.ndarray) -> FeatureCache:
        return FeatureCache(picture, networks, disk_cache, progress)

    classes = fit_classes(list(_class_examples(look, datasets, limit, progress)))
    pictures = [
        _segmented(RegionFeatures(look(read_picture(picture))), truth, classes)
        for picture, truth in track(files, "Measuring boundaries", progress)
    ]
    return RegionModel(classes, fit_boundaries(pictures, progress))


def _class_examples(
    look: Callable[[np.ndarray], FeatureCache],
    datasets: Sequence[Dataset],
    limit: int | None,
    progress: Progress,
) -> Iterator[Examples]:
    chosen = [
        (dataset.categories, sample)
        for dataset in (whole.for_training() for whole in datasets)
        for sample in dataset.limited(limit or len(dataset.samples)).samples
    ]
    for categories, labelled in track(chosen, "Describing superpixels", progress):
        picture, annotation = labelled.load()
        described = RegionFeatures(look(picture), guided=False)
        superpixels = described.superpixels
        names, numbers = np.unique(
            ["", *(generic_name(category.name) for category in categories)], return_inverse=True
        )
        labels = numbers[annotation.resized(superpixels.shape).class_labels(categories).clip(0)]
        table = shared_pixels(superpixels.labels, labels)
        winners = np.where(2 * table.max(axis=1) >= table.sum(axis=1), table.argmax(axis=1), 0)
        yield Examples(
            described.appearance.astype(np.float16), names[winners], superpixels.graph.edges
        )


def _segmented(described: RegionFeatures, truth: Path, classes: GenericClasses) -> Segmented:
    superpixels, truths = described.superpixels, read_segmentations(truth)
    if not truths or any(segments.shape != superpixels.shape for segments in truths):
        raise DatasetError(f"{truth}: must match its picture, of at most 640 pixels a side")
    crf = Crf.of(classes, described.appearance, described.cues)
    *_, last = sample(crf, RegionSettings().weights)
    tables = [shared_pixels(superpixels.labels, segments) for segments in truths]
    return Segmented(described.cues.with_labels(crf.unary, last.labels), tables)


def fit_boundaries(pictures: Sequence[Segmented], progress: Progress = silent) -> Perceptron:
    """Each pass learns from the boundaries that merging with the last network comes upon."""
    random = np.random.default_rng(0)
    examples: list[tuple[np.ndarray, np.ndarray]] = []
    network: Perceptron | None = None

    def strength(features: np.ndarray) -> np.ndarray:
        if network:
            return network.predict(features)[:, 1]
        return first_guess(features)

    for number in range(_PASSES):
        for picture in track(pictures[:: 1 if number else 4], "Learning boundaries", progress):
            examples += _boundary_examples(picture, strength, random)
        inputs, targets = map(np.concatenate, zip(*examples, strict=True))
        jitter = noise_from(_NOISE * random.standard_normal((8192, inputs.shape[1]), np.float32))
        network = fit_perceptron(inputs, targets, width=96, steps=_STEPS, decay=0.1, jitter=jitter)
    assert network is not None
    return network


def _boundary_examples(
    picture: Segmented, strength: Strength, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Features, with the share of people for whom the two sides lie mostly in one segment."""
    for step in merge_rounds(picture.cues, strength):
        chosen = random.permutation(len(step.graph.edges))[:_EDGES_A_ROUND]
        edges, by_part = step.graph.edges[chosen], averager(step.parts, np.ones(len(step.parts)))
        segments = np.array([(by_part @ table).argmax(axis=1) for table in picture.tables])
        apart = (segments[:, edges[:, 0]] != segments[:, edges[:, 1]]).mean(axis=0)
        yield step.features[chosen], np.column_stack([1 - apart, apart])
