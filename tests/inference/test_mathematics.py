"""The paper's equations against pixel counts, finite differences and brute force."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from csli import Constraints, Settings
from csli.data.masks import overlaps
from csli.inference.block import Block, ObjectSet
from csli.inference.labelling import best_overlaps_inside, label
from csli.inference.noise import Mixture
from csli.inference.objective import energies, overlap_table, segments_of
from csli.inference.partition import identifiable_partition
from csli.inference.scene import build_scene, superpixel_weights
from csli.inference.solver import minimise, project_rows
from scenes import NOISY, SHAPE, box, evidence_of, random_evidence, random_masks

seeds = st.integers(0, 10_000)


@given(seeds)
def test_partition_is_the_coarsest_that_no_mask_cuts(seed):
    masks = random_masks(np.random.default_rng(seed), 8)
    partition = identifiable_partition(masks, SHAPE)
    for mask, members in zip(masks, partition.members, strict=True):
        assert np.array_equal(members[partition.labels], mask.to_array())
    assert len(np.unique(partition.members, axis=1).T) == len(partition.sizes)
    assert np.array_equal(partition.sizes, np.bincount(partition.labels.ravel()))


def test_slivers_are_merged_but_a_tiny_proposal_survives():
    masks = [box(0, 50, 0, 60), box(0, 50, 0, 61), box(55, 57, 90, 92)]
    partition = identifiable_partition(masks, SHAPE, smallest=51)
    assert len(partition.sizes) == 3
    assert partition.members[2] @ partition.sizes == 4


@given(seeds)
def test_equation_11_agrees_with_pixel_counts(seed):
    random = np.random.default_rng(seed)
    proposals, objects = random_masks(random, 7), random_masks(random, 3)
    partition = identifiable_partition(proposals, SHAPE)
    theta = np.stack([partition.mean(mask.to_array()) for mask in objects], axis=1)
    table = overlap_table(segments_of(partition.members, partition.sizes), theta)
    np.testing.assert_allclose(table, overlaps(proposals, objects), atol=1e-12)


def random_objective(seed):
    random = np.random.default_rng(seed)
    scored = [(mask, {"cow": random.uniform(0.2, 1)}) for mask in random_masks(random, 5)]
    class_map = random.dirichlet([1, 1], (6, 10)).transpose(2, 0, 1)
    scene = build_scene(evidence_of(scored, class_map=class_map), Constraints(), Settings(), ())
    block = Block(scene, scene.clusters)
    anchors = np.ascontiguousarray(block.members[:2].T, float)
    cast = ObjectSet(np.zeros(2, int), np.arange(2), anchors, np.zeros(2, bool))
    objective = block.objective(cast, random.random((5, 2)) < 0.7, random.random((5, 2)))
    return objective, np.ascontiguousarray(random.dirichlet([1, 1, 1], len(block.sizes))[:, :2])


@given(seeds, st.booleans())
def test_gradients_agree_with_finite_differences(seed, relaxed):
    objective, theta = random_objective(seed)
    objective = objective._replace(relaxed=relaxed)
    gradient = energies(objective, theta)[1]
    for place in np.ndindex(theta.shape):
        nudge = np.zeros(theta.shape)
        nudge[place] = 1e-6
        up, down = (sum(energies(objective, theta + sign * nudge)[0]) for sign in (1, -1))
        assert gradient[place] == pytest.approx((up - down) / 2e-6, rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_solver_reaches_the_optimum_of_the_convex_relaxation(seed):
    objective, start = random_objective(seed)
    objective, sizes = objective._replace(relaxed=True), objective.segments.sizes

    def function(theta):
        terms, gradient = energies(objective, np.ascontiguousarray(theta).reshape(start.shape))
        return sum(terms), gradient.reshape(theta.shape)

    rows = optimize.LinearConstraint(np.kron(np.eye(len(start)), [1, 1]), ub=1)
    bounds = optimize.Bounds(0, 1)
    reference = optimize.minimize(
        function, start.ravel(), jac=True, bounds=bounds, constraints=rows
    )
    for problem in (objective, function):
        theta, value = minimise(problem, start, sizes, 5000, 0.0)
        assert value <= reference.fun + 1e-2
        assert theta.min() >= 0 and theta.sum(axis=1).max() <= 1 + 1e-9


@given(seeds)
def test_projection_is_the_nearest_feasible_point(seed):
    random = np.random.default_rng(seed)
    points = random.normal(0.3, 1, (20, 4))
    projected = points.copy()
    project_rows(projected)
    assert projected.min() >= 0 and projected.sum(axis=1).max() <= 1 + 1e-9
    for corner in np.vstack([np.zeros(4), np.eye(4)]):
        assert (((points - projected) * (corner - projected)).sum(axis=1) <= 1e-9).all()


def test_equation_16_agrees_with_scipys_densities():
    alpha, target, overlap = np.array([[0.3, 0.8, 0.95], [0.2, 0.5, 0.95], [0.05, 0.6, 0.4]])
    bounds = -target / NOISY.sigma, (1 - target) / NOISY.sigma
    true = alpha * stats.truncnorm.pdf(overlap, *bounds, target, NOISY.sigma)
    false = (1 - alpha) * stats.truncexpon.pdf(overlap, NOISY.rate, scale=1 / NOISY.rate)
    mixture = Mixture(NOISY.sigma, NOISY.rate, alpha, target)
    np.testing.assert_allclose(mixture.true_positive(overlap), true / (true + false))
    np.testing.assert_allclose(mixture.log_density(overlap), np.log(true + false))


def test_equation_26_gives_copies_one_weight_between_them():
    weights = superpixel_weights(
        identifiable_partition([box(0, 9, 0, 9)] * 3 + [box(20, 60, 20, 90)], SHAPE)
    )
    np.testing.assert_allclose(weights, [2 / 3, 2 / 3, 2 / 3, 2])


def equation_28(theta, sizes, chosen):
    return sizes[chosen] @ theta[chosen] / (sizes @ theta + sizes[chosen] @ (1 - theta[chosen]))


@given(seeds, st.integers(1, 3))
def test_labelling_agrees_with_brute_force(seed, objects):
    random = np.random.default_rng(seed)
    theta = random.dirichlet([2] * (objects + 1), 6)[:, :objects]
    sizes = random.integers(1, 50, 6).astype(float)

    def total(owners):
        return sum(equation_28(theta[:, n], sizes, np.array(owners) == n) for n in range(objects))

    owners, reached = label(theta, sizes, np.zeros(objects, bool))
    best = max(map(total, product(range(-1, objects), repeat=6)))
    assert total(owners) == pytest.approx(best) == reached.sum()


@given(seeds)
def test_best_segment_inside_a_proposal_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    theta, sizes, members = (
        random.random(7),
        random.integers(1, 50, 7) * 1.0,
        random.random(7) < 0.6,
    )
    subsets = (members & np.array(chosen) for chosen in product([False, True], repeat=7))
    best = max(equation_28(theta, sizes, subset) for subset in subsets)
    assert best_overlaps_inside(theta[:, None], sizes, members[None])[0, 0] == pytest.approx(best)


@given(seeds)
def test_clusters_hold_each_observation_once(seed):
    scene = build_scene(random_evidence(seed), Constraints(), Settings(), ())
    rows = [row for cluster in scene.clusters for row in cluster.rows]
    assert sorted(rows) == list(range(len(scene.observations)))
