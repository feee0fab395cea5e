"""Classes that are learned from a user's pictures."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, sparse
from skimage import data

import csli
from csli import Annotation, Constraints, Model
from csli.data.masks import overlaps
from csli.learning.pixel_head import Maps
from csli.learning.ridge import fit_ridge
from csli.learning.sampling import class_by_class
from csli.learning.tile import Scale
from csli.metrics.panoptic import Tally, match
from csli.sources.taught.cuts import cuts
from csli.sources.taught.grouping import class_scores, leaders
from csli.sources.taught.pooling import shared_pixels
from csli.sources.taught.tiles import Tiling
from scenes import random_masks
from seeds import CLASSES, COLOURS, seeds


def f1(found, truth):
    tally = Tally(CLASSES)
    tally.add(found, truth)
    return tally.summary()["F1"]


@pytest.fixture(scope="module")
def lesson(pipeline):
    return pipeline.study(*seeds(0))


@pytest.fixture(scope="module")
def counter(pipeline, lesson):
    return pipeline.with_model(csli.learn([lesson], CLASSES))


def test_one_picture_teaches_objects_that_span_tiles(counter, tmp_path):
    counter.model.save(tmp_path / "seeds.csli")
    shared = counter.with_model(Model.load(tmp_path / "seeds.csli"))
    assert shared.digest == counter.digest
    picture, truth = seeds(1, (130, 1200))
    assert len(Tiling.of(truth.shape, shared.model.components[0].scale).windows) == 2
    assert f1(shared.segment(picture), truth) > 95


def test_a_larger_copy_of_a_picture_is_not_taken_for_more_objects(counter):
    picture, truth = seeds(1)
    larger = np.asarray(Image.fromarray(picture).resize((1600, 1280), Image.Resampling.BICUBIC))
    assert f1(counter.segment(larger), truth.resized((1280, 1600))) > 90


def test_nothing_is_claimed_in_a_picture_of_something_else(counter):
    assert counter.segment(data.chelsea()) == counter.segment(np.zeros((3, 2))) == []


def test_taught_classes_are_found_beside_the_starters(pipeline, lesson):
    model = csli.learn([lesson], (*pipeline.categories, *CLASSES), pipeline.model)
    picture, truth = seeds(1)
    found = pipeline.with_model(model).segment(
        np.hstack([picture, data.astronaut()[::3, ::3][:160]])
    )
    assert "person" in {item.category for item in found}
    left = [item for item in found if item.mask.right <= 200 and item.category in COLOURS]
    assert len(left) == pytest.approx(len(truth.objects), abs=2)


def test_teaching_a_shared_model_more_keeps_what_it_knew(counter):
    picture, _ = seeds(2)
    empty = counter.study(np.minimum(picture, 60), Annotation(picture.shape[:2], ()))
    assert csli.learn([empty], CLASSES, counter.model).digest == counter.model.digest


def test_a_known_name_is_learned_anew_where_the_base_does_not_see_it(pipeline, lesson):
    """The starter's cars are not these, and the user's must win."""
    renamed = lesson.renamed({"pea": "car", "lentil": "car"})
    model = csli.learn([renamed], pipeline.categories, pipeline.model)
    assert [own.names.count("car") for own in model.components] == [1, 1]
    picture, truth = seeds(1)
    found = pipeline.with_model(model).segment(picture)
    assert [item.category for item in found] == ["car"] * len(truth.objects)


def test_merged_classes_are_found_under_one_name_and_a_count_is_met(counter):
    picture, truth = seeds(1)
    merged = counter.with_model(counter.model.renamed({"pea": "seed", "lentil": "seed"}))
    analysis, count = merged.analyse(picture), len(truth.objects)
    assert [item.category for item in analysis.segment()] == ["seed"] * count
    for wanted in (count - 2, count + 1):
        assert len(analysis.segment(Constraints({"seed": wanted}))) == wanted


def test_the_rest_are_found_from_one_example(pipeline):
    picture, truth = seeds(4, (200, 240))
    example = truth.objects[3]
    found = pipeline.find_more(picture, [example])
    others = [o.mask for o in truth.objects if o.category == example.category and o is not example]
    assert (overlaps(others, [item.mask for item in found]).max(axis=1) > 0.5).mean() > 0.9
    assert not any(item.mask.intersection(example.mask) for item in found)


def test_an_example_that_fills_the_picture_leaves_nothing_to_find(pipeline):
    whole = csli.Object("cat", csli.Mask.from_array(np.ones((30, 45))))
    assert pipeline.find_more(data.chelsea()[::10, :450:10], [whole]) == []


def test_three_real_pictures_teach_the_next(pipeline, shared):
    dataset = csli.read_dataset(shared / "data/domains/crops/train.json")
    model = csli.train(replace(dataset, samples=dataset.samples[:3]))
    right = true = claimed = 0
    for picture, truth in (sample.load() for sample in dataset.samples[3:6]):
        found = pipeline.with_model(model).segment(picture)
        right += (match(found, truth) > 0).sum()
        true, claimed = true + len(truth.objects), claimed + len(found)
    assert 2 * right / (true + claimed) > 0.7


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(2, 300), st.floats(1, 8))
def test_tiles_own_every_pixel_once_and_never_enlarge(height, width, side, elongation):
    tiling = Tiling.of((height, width), Scale(side, side * elongation))
    owners = np.zeros(tiling.shape, np.uint8)
    for own, wider in tiling.windows:
        owners[own] += 1
        assert all(w.start <= o.start < o.stop <= w.stop for o, w in zip(own, wider, strict=True))
    assert (owners == 1).all() and tiling.shape[0] <= height and tiling.shape[1] <= width


@given(st.integers(0, 1000))
def test_cuts_cover_what_is_surely_inside_and_nothing_surely_outside(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 50)), 2.5)
    inside = np.clip(0.5 + 5 * noise, 0, 1).astype(np.float32)
    found = cuts(Maps(np.ones((4, 5, 1), np.float32), inside, inside), 1.0)
    assert np.array_equal(np.any([cut.mask.to_array() for cut in found], axis=0), inside > 0.25)


@given(st.integers(0, 1000))
def test_grouping_never_raises_a_score_and_keeps_each_leaders(seed):
    random = np.random.default_rng(seed)
    masks = random_masks(random, 1 + seed % 12, (20, 24))
    table = shared_pixels(masks)
    assert table.tolist() == [[a.intersection(b) for b in masks] for a in masks]
    scores, shared = random.random(len(masks)), sparse.csr_array(table)
    best = leaders(scores, shared)
    grouped = class_scores(scores, shared, random.random((len(masks), 3)), best).max(axis=1)
    assert (grouped <= scores).all() and np.array_equal(grouped[best], scores[best])


@given(st.integers(0, 1000))
def test_a_ridge_without_a_fold_is_the_fit_to_the_other_folds(seed):
    random = np.random.default_rng(seed)
    inputs, targets = random.random((2, 30, 3), np.float32)
    folds, weights = np.arange(30) % 3, random.uniform(0.5, 2, 30)
    _, without = fit_ridge(inputs, targets, weights, folds, inputs[:8], 0.2)
    rest = folds != 1
    direct, _ = fit_ridge(inputs[rest], targets[rest], weights[rest], folds[rest], inputs[:8], 0.2)
    np.testing.assert_allclose(without[1].predict(inputs), direct.predict(inputs), atol=2e-3)


@given(st.lists(st.sets(st.integers(0, 4)), max_size=30), st.integers(6, 12))
def test_pictures_chosen_class_by_class_hold_every_class(classes, most):
    chosen = class_by_class(classes, most)
    assert len(set(chosen)) == min(most, len(classes))
    assert set().union(*(classes[n] for n in chosen)) == set().union(*classes)
