"""Small and crowded objects."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data, draw

import csli
from csli import Annotation, Category, Dataset, Mask, Model, Object
from csli.data.dataset import Sample
from csli.data.masks import overlaps
from csli.engine.training import fit
from csli.metrics.panoptic import Tally
from csli.sources.feature_cache import inner, tiles
from csli.sources.small_objects.watershed import cuts_of

COLOURS = {"pea": (70, 190, 60), "lentil": (220, 120, 50)}
CLASSES = tuple(map(Category, COLOURS))


def seeds(number, shape=(160, 200), radius=8):
    """Shaded discs on gravel, in rows along which some touch."""
    random = np.random.default_rng(number)
    ground = np.tile(data.gravel(), (3, 3))[number * 9 :, number * 9 :][: shape[0], : shape[1]]
    picture, objects = (ground // 4 + 20)[..., None].repeat(3, 2), []
    for row in range(2 * radius, shape[0] - radius, 4 * radius):
        column = 2 * radius
        while column < shape[1] - radius:
            y, x = draw.disk((row, column), radius)
            name = str(random.choice(list(COLOURS)))
            shade = 1 - 0.4 * (np.hypot(y - row, x - column) / radius) ** 2
            picture[y, x], pixels = shade[:, None] * COLOURS[name], np.zeros(shape, bool)
            pixels[y, x] = True
            objects.append(Object(name, Mask.from_array(pixels)))
            column += random.choice([2 * radius - 1, 4 * radius])
    return picture, Annotation(shape, tuple(objects))


def f1(found, truth):
    tally = Tally(CLASSES)
    tally.add(found, truth)
    return tally.summary()["F1"]


@pytest.fixture(scope="module")
def counter(pipeline):
    return pipeline.with_model(csli.learn([pipeline.study(*seeds(0))], CLASSES))


def test_one_picture_teaches_a_crowd_that_spans_tiles(counter, tmp_path):
    counter.model.save(tmp_path / "seeds.csli")
    shared = counter.with_model(Model.load(tmp_path / "seeds.csli"))
    assert shared.digest == counter.digest
    picture, truth = seeds(1, (130, 800))
    assert f1(shared.segment(picture), truth) > 97


def test_larger_objects_are_studied_and_found_on_a_reduced_copy(pipeline):
    model = csli.learn([pipeline.study(*seeds(0, (600, 800), 30))], CLASSES)
    picture, truth = seeds(1, (600, 800), 30)
    analysis = pipeline.with_model(model).analyse(picture)
    assert analysis.evidence.shape[1] < 400
    masks = [item.mask for item in analysis.segment()]
    assert len(masks) == len(truth.objects)
    assert overlaps(masks, [item.mask for item in truth.objects]).max(axis=0).mean() > 0.88


def test_a_crowd_is_found_beside_the_starters_classes(pipeline):
    categories = (*pipeline.categories, *CLASSES)
    model = csli.learn([pipeline.study(*seeds(0))], categories, pipeline.model)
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
    picture, truth = seeds(3)
    taught = counter.with_model(csli.learn([empty], CLASSES, counter.model))
    assert f1(taught.segment(picture), truth) > 95


def test_with_enough_pictures_a_crowd_gets_its_own_regressor(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "LEAST_FOR_CROWD_REGRESSOR", 2)
    monkeypatch.setattr(fit, "FOLDS", 2)
    samples = []
    for number in range(2):
        picture, truth = seeds(number)
        Image.fromarray(picture).save(path := tmp_path / f"{number}.png")
        samples.append(Sample(path.name, path, frozenset(), lambda truth=truth: truth))
    model = csli.train(Dataset(CLASSES, tuple(samples)))
    assert model.crowd.regressor and model.crowd.noise != csli.NoiseModel.of_confidences()
    picture, truth = seeds(5)
    assert f1(pipeline.with_model(model).segment(picture), truth) > 95


def test_the_rest_are_found_from_one_example(pipeline):
    picture, truth = seeds(4, (200, 240))
    example = truth.objects[3]
    found = pipeline.find_more(picture, [example])
    others = [o.mask for o in truth.objects if o.category == example.category and o is not example]
    assert (overlaps(others, [item.mask for item in found]).max(axis=1) > 0.5).mean() > 0.9
    assert not any(item.mask.intersection(example.mask) for item in found)


@given(st.integers(1, 300), st.integers(1, 300), st.integers(20, 100), st.integers(0, 9))
def test_tiles_cover_every_pixel_once(height, width, side, margin):
    numbers, joined = np.arange(height * width).reshape(height, width), np.zeros((height, width))
    for own, wider in tiles((height, width), side, margin):
        joined[own] += 1 + numbers[wider][inner(own, wider)]
    assert np.array_equal(joined, 1 + numbers)


@given(st.integers(0, 1000))
def test_cuts_form_a_tree(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 50)), 2.5)
    inside = np.clip(0.5 + 5 * noise, 0, 1).astype(np.float32)
    masks = [cut.basin.mask for cut in cuts_of(inside, inside)]
    for a in masks:
        assert all(a.intersection(b) in (0, a.area, b.area) for b in masks)
