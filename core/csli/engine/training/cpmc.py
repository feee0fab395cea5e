"""Learning CPMC's contours, affinities and ranking from the outlines of objects."""

from collections.abc import Iterator, Sequence

import numpy as np

from csli.data.dataset import Sample
from csli.data.masks import Mask
from csli.engine.training.contours import Examples, Pupil, fit_chance, learn_contours, object_shares
from csli.sources.cpmc.contours import Contours
from csli.sources.cpmc.proposer import Cpmc, pool_of, working_copy
from csli.sources.cpmc.ranking import Pool, describe_segments
from csli.sources.cpmc.seeds import Seeds, describe_affinities
from csli.sources.cpmc.superpixels import find_atoms
from csli.sources.regions.graph import averager
from csli.utils.progress import Progress, track

_SEEDS_AN_OBJECT = 6
_MOST_OBJECTS = 12
_SHARPNESS = 8


def learn_cpmc(samples: Sequence[Sample], progress: Progress) -> tuple[Cpmc, Iterator[list[Mask]]]:
    """The proposer, and in turn what it proposes in each of the pictures."""
    pupils, filled, exact = [], [], []
    for sample in track(samples, "Cutting superpixels", progress):
        picture, truth = sample.load()
        labels, parts = find_atoms(working_copy(picture))
        truth = truth.resized((labels.shape[0], labels.shape[1]))
        pupils.append(Pupil(labels.astype(np.int16), parts, object_shares(labels, truth)))
        filled.append(pupils[-1].shares)
        exact.append(object_shares(labels, truth, band=0))
    figure, contour, pictures = learn_contours(pupils, progress)
    for index, (pupil, contours) in enumerate(zip(pupils, pictures, strict=True)):
        nodes = np.zeros(len(exact[index]), int)
        nodes[pupil.labels] = contours.labels
        over = averager(nodes, np.bincount(pupil.labels.ravel()))
        filled[index], exact[index] = over @ filled[index], over @ exact[index]

    cases = track(list(zip(pictures, filled, strict=True)), "Learning affinities", progress)
    examples = (rows for case in cases for rows in _affinity_examples(*case))
    affinity = fit_chance(examples, noise=0.15, width=32, steps=6000)
    pools = [pool_of(c, affinity) for c in track(pictures, "Making minimum cuts", progress)]
    ranked = map(_rank_examples, track(pools, "Learning to rank", progress), exact)
    ranker = fit_chance(ranked, noise=0.4, width=64, steps=6000)
    cpmc = Cpmc(tuple(figure), tuple(contour), affinity, ranker)
    return cpmc, (cpmc.choose(pools.pop(0)) for _ in samples)


def _affinity_examples(contours: Contours, shares: np.ndarray) -> Iterator[Examples]:
    """For each object: seeds inside it, which expect about its size."""
    random, areas, known = np.random.default_rng(0), contours.nodes.shares, shares.sum(axis=1)
    for inside in random.permutation(shares.T[1:])[:_MOST_OBJECTS]:
        odds = (inside > 0.5) * np.sqrt(areas, dtype=float) * (contours.figure[:, 1] + 0.1)
        if odds.any():
            nodes = random.choice(len(odds), _SEEDS_AN_OBJECT, p=odds / odds.sum())
            sizes = inside @ areas * random.lognormal(0, 0.5, len(nodes))
            features = describe_affinities(contours, Seeds(nodes, sizes.astype(np.float32)))
            weights = known * np.sqrt(areas) * np.exp(-4 * features[0])
            weights /= weights.sum(axis=1, keepdims=True)
            chances = np.tile(inside / np.maximum(known, 1e-6), len(nodes))
            yield features.reshape(len(features), -1).T, chances, weights.ravel()


def _rank_examples(pool: Pool, shares: np.ndarray) -> Examples:
    """Each object's best overlap is shared out among the segments that come closest to it."""
    pixels = (shares * pool.contours.nodes.graph.areas[:, None]).astype(np.float32)
    shared = pool.members.astype(np.float32) @ pixels
    union = shared.sum(axis=1, keepdims=True) + pixels.sum(axis=0) - shared
    overlaps = (shared / np.maximum(union, 1))[:, 1:].astype(float)
    claims = overlaps**_SHARPNESS
    worth = claims @ (overlaps.max(axis=0) / (claims.sum(axis=0) + 1e-12))
    return describe_segments(pool, pool.overlaps()), worth.clip(0, 1), np.ones(len(worth))
