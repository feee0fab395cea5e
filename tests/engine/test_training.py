import json
from functools import partial
from importlib import resources

import numpy as np
import pytest
from skimage import data

import csli
from csli import Annotation, Category, CsliError, Mask, Model, Object
from csli.engine.training import fit
from csli.learning import patch_head
from csli.learning.class_head import fit_correction, fit_thorough_head
from csli.learning.lessons import Lesson, Patches
from csli.learning.noise_fit import fit_confidence_noise, fit_noise
from scenes import box, write_voc


def test_the_noise_model_is_recovered_from_its_own_samples():
    random = np.random.default_rng(0)
    scores = random.uniform(0.1, 1, 40_000)
    true = random.random(len(scores)) < 0.4 + 0.5 * scores
    noise = fit_noise(scores, true * random.normal(0.3 + 0.5 * scores, 0.06))
    at = np.array([0.3, 0.5, 0.8])
    np.testing.assert_allclose(noise.true_positive_chance(at), 0.4 + 0.5 * at, atol=0.02)
    np.testing.assert_allclose(noise.expected_overlap(at), 0.3 + 0.5 * at, atol=0.02)
    assert noise.sigma == pytest.approx(0.06, abs=0.005)
    assert fit_noise(scores, scores).is_exact
    assert set(fit_confidence_noise(scores, true * 0.8).g) == {1}


def test_the_starter_model_is_small_and_has_the_everyday_classes():
    assert len((resources.files("csli_assets") / "starter.csli").read_bytes()) < 5_000_000
    assert (len(Model.load().categories), Model.load("voc").names[0]) == (80, "aeroplane")


def test_damaged_and_newer_models_are_refused(tmp_path):
    path = tmp_path / "model.csli"
    Model.load().save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for content in (whole[:4000], b"", b"text", whole[:9000] + b"\0" * 50 + whole[9050:]):
        path.write_bytes(content)
        with pytest.raises(CsliError, match=r"model\.csli: is damaged"):
            Model.load(path)
    header = {**json.loads(arrays["header"].tobytes()), "version": 99}
    with path.open("wb") as file:
        np.savez(file, **{**arrays, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(CsliError, match="newer"):
        Model.load(path)


def patches_on_grass(seed):
    """Round patches of brick and of fur, apart from each other, on grass."""
    random = np.random.default_rng(seed)
    picture = np.roll(data.grass(), seed * 50, 0)[:240, :320, None].repeat(3, 2)
    textures = data.brick()[:240, :320, None].repeat(3, 2), data.chelsea()[:240, :320]
    classes, numbers = np.zeros((2, 240, 320), int)
    rows, columns = np.indices(classes.shape)
    for number, (kind, centre) in enumerate(zip(random.permutation(2), (80, 240), strict=True), 1):
        disc = np.hypot(rows - random.integers(70, 170), columns - centre) < random.integers(40, 65)
        picture[disc], classes[disc], numbers[disc] = textures[kind][disc], kind + 1, number
    return picture, classes, numbers


@pytest.fixture
def patches(tmp_path):
    stems = [str(number) for number in range(8)]
    pictures = {stem: patches_on_grass(int(stem)) for stem in stems}
    splits = {"train": stems[:6], "val": stems[6:]}
    return write_voc(tmp_path / "patches", pictures, ["brick", "猫 fur", "unused"], splits)


def test_train_then_evaluate_on_classes_of_ones_own(cli, patches, tmp_path):
    model = tmp_path / "own.csli"
    status, _, errors = cli("train", patches, "--out", model)
    assert status == 0
    assert "Left out 2 pictures" in errors and "not in the model: unused" in errors
    assert str(tmp_path).encode() not in np.load(model)["header"].tobytes()

    _, output, errors = cli("evaluate", patches, "--split", "val", "--model", model, "--json")
    result = json.loads(output)
    assert result["mIoU"] > 92 and result["PQ"] > 90 and "trained on" not in errors
    _, output, errors = cli("evaluate", patches, "--limit", 2, "--model", model)
    assert "猫 fur" in output and "trained on 1 picture" in errors


def test_with_many_pictures_a_perceptron_maps_the_classes(patches, monkeypatch):
    monkeypatch.setattr(fit, "LEAST_FOR_THOROUGH", 4)
    monkeypatch.setattr(fit, "_MOST_DETAILED_IF_THOROUGH", 3)
    monkeypatch.setattr(patch_head, "FOLDS", 2)
    monkeypatch.setattr(patch_head, "fit_thorough_head", partial(fit_thorough_head, steps=150))
    dataset = csli.read_dataset(patches)
    model = csli.train(dataset.split("train").limited(4))
    assert model.components[0].patch_head.perceptron
    assert csli.evaluate(dataset.split("val"), csli.Pipeline(model)).overall.summary()["PQ"] > 90


def test_a_model_of_the_first_format_opens_whole(tmp_path):
    random = np.random.default_rng(0)
    names = ("hidden_weights", "hidden_bias", "output_weights", "output_bias")
    shapes = {"class_head": [(768, 4), 4, (4, 2), 2], "regressor": [(46, 4), 4, (4, 11), 11]}
    arrays = {
        f"{network}.{name}": random.normal(size=shape).astype(np.float32)
        for network in shapes
        for name, shape in zip(names, shapes[network], strict=True)
    }
    noise = {"knots": [0, 1], "alpha": [0.5, 0.9], "g": [0, 1], "sigma": 0.1, "rate": 9}
    header = {"kind": "model", "version": 1, "categories": [{"name": "owl", "stuff": False}]}
    text = np.frombuffer(json.dumps(header | {"noise": noise}).encode(), np.uint8)
    np.savez(tmp_path / "old.npz", header=text, trained_on=np.array([7], np.uint64), **arrays)
    model = Model.load(tmp_path / "old.npz")
    [own] = model.components
    assert (model.names, model.trained_on, own.noise.rate) == (["owl"], {7}, 9)
    for network, layer in (("class_head", own.class_head.layer), ("regressor", own.regressor)):
        assert all(np.array_equal(getattr(layer, n), arrays[f"{network}.{n}"]) for n in names)


def lesson_of(pipeline, seed, **options):
    picture, classes, _ = patches_on_grass(seed)
    objects = [Object(n, Mask.from_array(classes == k)) for k, n in ((1, "brick"), (2, "fur"))]
    return pipeline.study(picture, Annotation(classes.shape, tuple(objects)), **options)


def test_a_head_that_sees_the_earlier_layer_can_be_taught_more():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(600, 3 * 384)).astype(np.float16)
    inputs[:, -384:] += 3 * (is_sky := np.arange(600) % 2 == 0)[:, None]
    scenes = Patches(inputs, np.eye(3, dtype=np.float16)[1 + is_sky])
    taught = fit_correction([scenes], fit_thorough_head([scenes], steps=60), np.eye(3))
    inputs[:, :-384] = 0
    assert np.array_equal(taught.predict(inputs).argmax(axis=1), 1 + is_sky)


def test_a_new_class_is_learned_without_forgetting_the_old(pipeline, tmp_path):
    categories = (*pipeline.categories, Category("brick"), Category("fur"))
    lesson_of(pipeline, 0).save(tmp_path / "lesson")
    model = csli.learn([Lesson.load(tmp_path / "lesson")], categories, pipeline.model)
    model.renamed({"cat": "animal", "dog": "animal"}).save(tmp_path / "taught.csli")
    taught = pipeline.with_model(Model.load(tmp_path / "taught.csli"))
    assert {o.category for o in taught.segment(patches_on_grass(1)[0])} == {"brick", "fur"}
    street = np.hstack([data.camera()[..., None].repeat(3, 2), data.astronaut()])
    assert [o.category for o in taught.segment(street)].count("person") == 2


def test_an_unfinished_picture_knows_no_background_but_what_was_rejected(pipeline):
    def background(**options):
        lesson = lesson_of(pipeline, 0, complete=False, detailed=False, **options)
        return (lesson.targets[:, 0] - lesson.targets[:, -1]).sum()

    assert background() == 0
    corner = Object("fur", box(0, 24, 0, 32, (240, 320)))
    assert background(rejected=[corner]) == pytest.approx(10, rel=0.2)


def test_objects_that_cannot_teach_are_named_as_the_cause(pipeline):
    picture, everything = data.chelsea(), Mask.from_array(np.ones((300, 451)))
    hidden = Annotation((300, 451), (Object("cat", box(9, 99, 9, 99, (300, 451))),), everything)
    with pytest.raises(CsliError, match="ignore regions"):
        csli.learn([pipeline.study(picture, hidden, detailed=False)], [Category("cat")])


def test_class_masks_alone_give_stuff_beside_counted_things(cli, tmp_path):
    pictures = {}
    for seed in range(3):
        picture, classes, _ = patches_on_grass(seed)
        classes[classes == 0], horizon = 3, 20 + 8 * seed
        picture[:horizon], classes[:horizon] = (120, 170, 250), 4
        pictures[str(seed)] = picture, np.maximum(classes - 1, 1)
    splits = {"train": ["0", "2"], "val": ["1"]}
    folder = write_voc(tmp_path / "field", pictures, ["patch", "grass", "sky"], splits)
    model = tmp_path / "field.csli"
    assert "Learned as stuff: grass, sky\n" in cli("train", folder, "--out", model)[2]
    found = csli.Pipeline(model).segment(pictures["1"][0])
    assert sorted(item.category for item in found) == ["grass", "patch", "patch", "sky"]
    assert sum(item.mask.area for item in found) > 0.998 * 240 * 320
    result = json.loads(cli("evaluate", folder, "--split", "val", "--model", model, "--json")[1])
    assert result["mIoU"] > 92 and result["F1"] == 100
    assert "no class 'sea'" in cli("train", folder, "--out", model, "--stuff", "sky,sea")[2]
