"""Fusing another model's masks."""

import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from csli import CsliError, ImportedProposals, Mask, NoiseModel
from csli.data.masks import overlaps
from scenes import COW, CUTS, SHAPE, box, same, write_scored, write_voc


@pytest.fixture
def picture(tmp_path):
    Image.new("RGB", SHAPE[::-1]).save(tmp_path / "shot_0001.png")
    return tmp_path / "shot_0001.png"


def fused(picture, masks, **options):
    path = write_scored(picture.with_name("masks.json"), {picture.name: masks})
    return ImportedProposals(path, **options).analyse(picture).segment()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 1000), st.floats(0, 1))
def test_an_uncontested_mask_comes_out_whole_or_not_at_all(picture, seed, score):
    ragged = (np.random.default_rng(seed).random(SHAPE) < 0.6) & box(0, 60, 0, 50).to_array()
    mask, neighbours = (
        Mask.from_array(ragged),
        [("b", box(0, 60, 50, 90), 0.9), ("a", box(1, 60, 50, 91), 0.6)],
    )
    own = [
        item for item in fused(picture, [("a", mask, score), *neighbours]) if item.mask.left < 50
    ]
    assert len(own) == 1 or (not own and score < 0.3)
    assert all(
        same(item.mask, mask) and item.score == pytest.approx(score, abs=2e-4) for item in own
    )


def test_duplicates_and_rival_classes_give_one_object(picture):
    masks = [
        ("cow", COW, 0.9),
        ("cow", box(20, 41, 20, 80), 0.5),
        ("horse", box(20, 40, 21, 82), 0.7),
    ]
    [item] = fused(picture, masks)
    assert item.category == "cow" and same(item.mask, COW)


def test_a_small_object_on_a_large_one_is_kept(picture):
    tie = box(25, 35, 45, 55)
    objects = {
        item.category: item.mask
        for item in fused(picture, [("person", COW, 0.95), ("tie", tie, 0.7)])
    }
    assert same(objects["tie"], tie) and objects["person"].area == COW.area - tie.area


def test_exact_overlaps_of_wrong_masks_give_the_right_one(picture):
    masks = [
        ("cow", cut, score) for cut, score in zip(CUTS, overlaps(CUTS, [COW])[:, 0], strict=True)
    ]
    [item] = fused(picture, masks, scores="overlap")
    assert same(item.mask, COW)


def test_a_results_list_finds_its_names_or_goes_by_ids(picture):
    named = write_scored(picture.with_name("names.json"), {picture.name: [("cow", COW, 0.9)]})
    results = picture.with_name("results.json")
    results.write_text(
        json.dumps(json.loads(named.read_text())["annotations"]), encoding="utf-8-sig"
    )
    assert ImportedProposals(results).analyse(picture).segment()[0].category == "cow"
    other = write_scored(picture.with_name("other.json"), {picture.name: [("dog", COW, 0.9)]})
    with pytest.raises(CsliError, match="--names"):
        ImportedProposals(results)
    assert ImportedProposals(results, names=other).categories[0].name == "dog"
    named.unlink(), other.unlink()
    assert ImportedProposals(results).analyse(picture).segment()[0].category == "1"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"score": 87}, "from 0 to 1"),
        ({"score": None}, "mask 1"),
        ({"category_id": 9}, "category_id 9"),
        ({"segmentation": {"size": [5, 5], "counts": [25]}}, "5×5 but the picture is 100×60"),
        ({"segmentation": [[0, 0, 1e12, 0, 5, 5]]}, "far outside"),
    ],
)
def test_a_bad_mask_is_named(picture, change, cause):
    path = write_scored(picture.with_name("masks.json"), {picture.name: [("cow", COW, 0.9)]})
    document = json.loads(path.read_text())
    document["annotations"][0].update(change)
    path.write_text(json.dumps(document))
    with pytest.raises(CsliError, match=f"masks.json: .*{cause}"):
        ImportedProposals(path).analyse(picture)


def test_a_fitted_noise_model_learns_that_low_scores_are_right(cli, tmp_path):
    cow, stems = COW.to_array(), [f"{number}" for number in range(12)]
    dataset = write_voc(tmp_path / "voc", dict.fromkeys(stems, (cow, cow, cow)), ["cow"])
    path = write_scored(
        tmp_path / "masks.json", {f"{stem}.png": [("cow", COW, 0.2)] for stem in stems}
    )
    noise = tmp_path / "noise.json"
    assert cli("fit-noise", dataset, "--proposals", path, "--out", noise)[0] == 0
    assert NoiseModel.load(noise).true_positive_chance(0.2) > 0.8
    scores = [
        json.loads(cli("evaluate", dataset, "--proposals", path, "--json", *more)[1])["PQ"]
        for more in ([], ["--noise", noise])
    ]
    assert scores == [0, 100]


def test_the_masks_file_is_never_the_output(cli, picture):
    path = write_scored(picture.with_name("masks.json"), {picture.name: [("cow", COW, 0.9)]})
    assert "also an input" in cli("segment", picture, "--proposals", path, "--out", path)[2]


def test_detectron2_results_resolve_through_the_data_set_beside_them(cli, shared, tmp_path):
    folder, out = shared / "formats/samples/coco-results-detectron2", tmp_path / "out.json"
    assert (
        cli(
            "segment",
            folder / "test",
            "--proposals",
            folder / "output/coco_instances_results.json",
            "--out",
            out,
        )[0]
        == 0
    )
    assert {
        annotation["image_id"] for annotation in json.loads(out.read_text())["annotations"]
    } == {1, 2}


@pytest.mark.parametrize("change", [{"sigma": 10**400}, {"calibration": ["a"] * 5}])
def test_a_noise_model_with_impossible_numbers_is_refused(tmp_path, change):
    NoiseModel.exact().save(path := tmp_path / "noise.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(CsliError, match=r"noise\.json"):
        NoiseModel.load(path)
