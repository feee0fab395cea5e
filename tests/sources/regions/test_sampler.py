import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import softmax

from csli.sources.regions.crf import Crf, binding_costs, meeting_costs
from csli.sources.regions.sampler import sample, step
from csli.sources.regions.settings import Weights
from csli.sources.regions.superpixels import Superpixels


def small_crf(seed, rows=2, columns=4, classes=3):
    random = np.random.default_rng(seed)
    graph = Superpixels(np.arange(rows * columns).reshape(rows, columns)).graph
    meetings = random.integers(0, 40, (classes, classes)) + 50 * np.eye(classes)
    return Crf(
        graph,
        -np.log(random.dirichlet(np.ones(classes), len(graph))),
        meeting_costs(meetings + meetings.T),
        binding_costs(graph, random.normal(size=(len(graph), 2))),
    )


def every_energy(crf, weights):
    """The paper's sum, written out apart from the engine's."""
    count, classes = crf.unary.shape
    labels = np.array(list(itertools.product(range(classes), repeat=count)))
    energies = crf.unary[np.arange(count), labels].sum(axis=1)
    for (i, j), binding in zip(crf.graph.edges, crf.binding, strict=True):
        cost = weights.high * crf.meeting[labels[:, i], labels[:, j]] + weights.low * binding
        energies += cost * (labels[:, i] != labels[:, j])
    return energies


@given(st.integers(0, 10_000), st.sampled_from([0, 0.1, 0.4]), st.sampled_from([0, 0.5, 2, 8]))
@example(400, 0.1, 0.5)
def test_the_sampler_finds_the_brute_force_optimum(seed, high, low):
    crf, weights = small_crf(seed), Weights(high, low)
    *_, last = sample(crf, weights)
    assert last.energy == pytest.approx(every_energy(crf, weights).min())


def test_steps_draw_from_the_crf_s_own_distribution():
    crf, weights, random = small_crf(3, 2, 2, 3), Weights(0.2, 1), np.random.default_rng(0)
    labels, visits = np.zeros(4, int), np.zeros((3,) * 4)
    for _ in range(4000):
        labels = step(crf, weights, labels, 1.5, random)
        visits[tuple(labels)] += 1 / 4000
    exact = softmax(-every_energy(crf, weights) / 1.5)
    assert np.abs(visits.ravel() - exact).sum() / 2 < 0.06


def test_a_seed_decides_every_step():
    crf = small_crf(0, 8, 8, 5)
    first, again, other = (
        [sweep.labels.tolist() for sweep in sample(crf, Weights(0.1, 1), seed)]
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_pairwise_terms_are_the_paper_s():
    # Smoothed, the counts are [[9, 1], [1, 4]], so P(0 | 1) = 1/5 and P(1 | 0) = 1/10.
    expected = -np.log(0.15) * np.array([[0, 1], [1, 0]])
    assert meeting_costs(np.array([[8, 0], [0, 3]])) == pytest.approx(expected)
    graph = Superpixels(np.array([[0, 1, 2], [0, 1, 2]])).graph
    features = np.array([[0, 0], [3, 4], [3, 4]])
    assert binding_costs(graph, features) == pytest.approx([(1 + 0.5) / 6, 0.5 + 1])
