import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat
from skimage import data
from skimage.measure import label

import csli
from csli.data.dataset import Sample
from csli.metrics.regions import shared_pixels
from csli.project.edits import clear_of_things
from csli.project.sheet import Item, Sheet
from csli.sources.regions.classes import Examples, fit_classes, generic_name
from csli.sources.regions.enlarging import enlarge_regions


@pytest.fixture(scope="module")
def finder(pipeline):
    return csli.RegionFinder(networks=pipeline.networks)


@pytest.fixture(scope="module")
def analysis(finder, cat_and_person):
    return finder.analyse(cat_and_person)


def is_partition(numbers):
    """Numbered from 1 with no gaps, and each region in one piece."""
    count = len(np.unique(numbers))
    return (numbers.min(), numbers.max(), label(numbers, connectivity=1).max()) == (1, count, count)


def test_levels_nest_from_superpixels_to_the_whole_picture(analysis):
    regions = analysis.solve()
    maps = [regions.map(level) for level in (0, 0.2, 0.5, 0.8, 1)]
    assert maps[0].max() == len(regions.superpixels.graph) and maps[-1].max() == 1
    for fine, coarse in itertools.pairwise(maps):
        assert is_partition(fine) and fine.max() > coarse.max()
        assert np.count_nonzero(shared_pixels(fine, coarse), axis=1).max() == 1
    assert np.array_equal(analysis.solve(csli.RegionSettings(level=0.2)).map(), maps[1])
    # The two photographs meet at column 320.
    left, right = (np.bincount(side.ravel(), minlength=999) for side in np.hsplit(maps[2], [320]))
    assert np.minimum(left, right).sum() < 0.02 * maps[2].size


def test_the_pairwise_terms_clean_up_the_labels(analysis):
    found = {
        name: analysis.solve(csli.RegionSettings(variant=name))
        for name in ("ris", "ris+h", "ris+l", "ris+hl")
    }
    plain, *smoothed = (regions.map() for regions in found.values())
    assert all(is_partition(numbers) and numbers.max() < plain.max() / 2 for numbers in smoothed)
    full = found["ris+hl"]
    assert full.sweeps[-1].energy <= min(sweep.energy for sweep in full.sweeps)
    under = full.sweeps[-1].labels[full.superpixels_at(np.array([[150, 150], [450, 70]]))]
    assert [full.class_names[number] for number in under] == ["cat", "person"]


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_enlarged_regions_stay_whole_on_any_picture(seed):
    random = np.random.default_rng(seed)
    small = label(random.integers(1, 4, (4, 5)).repeat(6, 0).repeat(6, 1), connectivity=1)
    picture = random.integers(0, 256, (72, 90, 3), np.uint8)
    numbers = enlarge_regions(small, picture)
    assert is_partition(numbers) and numbers.max() == small.max()
    assert (numbers[1::3, 1::3] == small).mean() > 0.85


def test_the_command_writes_16_bit_maps_and_carries_on_after_a_bad_picture(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    picture = np.full((500, 1300, 3), 230, np.uint8)
    y, x = np.ogrid[:500, :1300]
    picture[disc := np.hypot(y - 250, x - 400) < 150] = (200, 30, 30)
    Image.fromarray(picture).save(folder / "disc.png")
    Image.new("L", (1, 1)).save(folder / "dot.tif")
    (folder / "bad.jpg").write_text("not a picture")
    status, _, errors = cli("regions", folder, "--out", folder / "out")
    assert status == 1 and "bad.jpg" in errors and "3 regions in 2 pictures" in errors
    with Image.open(folder / "out/disc.png") as image:
        assert image.mode == "I;16" and ((np.asarray(image) == 2) != disc).sum() < 200

    assert cli("regions", folder / "disc.png", "--out", folder / "out", "--level", 1)[0] == 0
    assert np.asarray(Image.open(folder / "out/disc.png")).max() == 1
    status, _, errors = cli("regions", folder, "--out", folder)
    assert status == 1 and "disc.png: is also an input" in errors
    assert np.array_equal(csli.read_picture(folder / "disc.png"), picture)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--level", "nan"], "must be from 0 (fine) to 1 (coarse)"),
        (["--mu", "-1"], "μ is -1.0"),
        (["--seed", "-1"], "the seed is -1"),
        (["--variant", "ris", "--level", "0.5"], "have no level"),
        (["--model", __file__], "is not a CSLI region model"),
    ],
)
def test_bad_options_get_one_line(cli, tmp_path, options, message):
    status, _, errors = cli("regions", tmp_path, "--out", tmp_path / "out", *options)
    assert status == 1 and message in errors and errors.count("\n") == 1


def test_regions_serve_as_proposals_and_travel_to_workers(finder, pipeline):
    assert pickle.loads(pickle.dumps(finder)).digest == finder.digest
    both = csli.Pipeline(lazily=True, proposers=[finder])
    both.networks = pipeline.networks
    evidence = both.analyse(data.astronaut()[::2, ::2]).evidence
    ours = [n for n, proposal in enumerate(evidence.proposals) if proposal.source == "regions"]
    assert evidence.scores[ours].max() > 0.2


def test_class_probabilities_are_calibrated():
    random = np.random.default_rng(0)
    centres = {"sky": (1, 0), "tree": (-1, 0), "": (0, 9)}

    def picture():
        names = random.choice(list(centres), 300, p=[0.7, 0.1, 0.2])
        features = np.array([centres[name] for name in names]) + random.normal(size=(300, 2))
        return Examples(features, names, np.column_stack([np.arange(299), np.arange(1, 300)]))

    classes = fit_classes([picture() for _ in range(20)])
    assert classes.names == ("sky", "tree") and classes.meetings.argmax() == 0
    # Halfway between the two centres, only the classes' frequencies are left.
    assert np.exp(-classes.costs(np.zeros((1, 2))))[0, 0] == pytest.approx(7 / 8, abs=0.03)
    with pytest.raises(csli.CsliError, match="at least 3 labelled pictures"):
        fit_classes([picture()])
    assert [generic_name(name) for name in ("Face", "background")] == ["person", ""]


def test_a_model_is_fitted_saved_and_used(cli, tmp_path, monkeypatch, pipeline):
    monkeypatch.setattr("csli.engine.training.regions._STEPS", 300)
    picture = np.hstack([data.chelsea()[:120, :80], np.full((120, 80, 3), 200, np.uint8)])
    halves = np.repeat([[1] * 80 + [2] * 80], 120, axis=0).astype(np.uint8)
    for folder in ("images/train", "groundTruth/train"):
        (tmp_path / folder).mkdir(parents=True)
    Image.fromarray(picture).save(path := tmp_path / "images/train/a.png")
    objects = [
        csli.Object(name, csli.Mask.from_array(halves == n))
        for n, name in ((1, "fur"), (2, "wall"))
    ]
    sample = Sample(
        "a.png", path, frozenset({"train"}), lambda: csli.Annotation(halves.shape, tuple(objects))
    )
    dataset = csli.Dataset(
        (csli.Category("fur"), csli.Category("wall")),
        tuple(replace(sample, name=f"{n}.png") for n in "abc"),
    )
    csli.write_dataset(dataset, tmp_path / "set", "voc")
    people = np.array([[{"Segmentation": halves}]], object)
    savemat(tmp_path / "groundTruth/train/a.mat", {"groundTruth": people})
    out = tmp_path / "own.csli"
    status, _, errors = cli("fit-regions", tmp_path / "set", "--bsds", tmp_path, "--out", out)
    assert status == 0, errors
    finder = csli.RegionFinder(out, networks=pipeline.networks)
    assert finder.model.classes.names == ("fur", "wall")
    assert csli.score_regions(finder.find(picture), [halves]).covering > 0.9


def test_stuff_goes_around_things_unless_they_fill_the_region():
    def rows(first, last):
        return csli.Mask(np.ones((last - first, 10), bool), first, 0, (10, 10))

    sheet = Sheet((10, 10), (Item(1, rows(0, 3), confirmed=False), Item(2, rows(8, 10))))
    assert clear_of_things(rows(0, 10), sheet, {2}).equals(rows(3, 10))
    assert clear_of_things(rows(0, 4), sheet, {2}).equals(rows(0, 4))
