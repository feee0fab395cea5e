"""The first paper's front end, mixing, and plug-ins."""

import itertools
import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.optimize import minimize
from skimage import data

import csli
from csli.data.crop import Crop, whole
from csli.data.masks import overlaps
from csli.inference.settings import ABOUT
from csli.sources.cpmc import svr
from csli.sources.cpmc.cuts import network_of, parametric_cuts
from csli.sources.cpmc.scoring import features_of
from csli.sources.interactive.graph_cuts import Cutter
from csli.sources.interactive.sam import Prompt
from scenes import box, write_voc

PLUG_IN = """
import numpy as np
import csli

class Halves:
    name = "halves"
    def propose(self, picture):
        left = np.indices(picture.shape[:2])[1] < picture.shape[1] // 2
        return [left, ~left]

class Brightness:
    categories = ["lamp"]
    noise = csli.NoiseModel.exact()
    def score(self, picture, masks):
        lit = csli.Mask.from_array(picture[..., 0] > 128)
        return [[m.intersection(lit) / (m | lit).area] for m in masks]
"""


@pytest.fixture(scope="module")
def paper():
    return csli.PaperPipeline()


def scene(top, left, colour=(220, 40, 30)):
    """A square on a noisy ground, and its mask."""
    random = np.random.default_rng(top)
    mask = box(top, top + 24, left, left + 24)
    picture = random.integers(90, 110, (*mask.shape, 3), np.uint8)
    picture[mask.window] = colour
    return picture, mask


@given(st.integers(0, 10**6))
def test_parametric_cuts_are_the_best_sets_and_nested(seed):
    random = np.random.default_rng(seed)
    edges = np.array(list(itertools.combinations(range(9), 2)))[random.random(36) < 0.4]
    costs, gains, sizes = random.random(len(edges)), random.normal(0, 2, 9), random.random(9)
    levels = np.sort(random.normal(0, 2, 4))
    found = parametric_cuts(network_of(edges, costs, 9), gains, sizes, levels)
    every = np.array(list(itertools.product([False, True], repeat=9)))
    for level, inside in zip(levels, found, strict=True):
        sets = np.vstack([inside, every])
        values = sets @ (gains + level * sizes) - np.diff(sets[:, edges])[..., 0] @ costs
        assert values[0] == pytest.approx(values.max(), abs=1e-7)
    assert (found[:-1] <= found[1:]).all()


def test_support_vector_regression_reaches_the_primal_optimum(monkeypatch):
    monkeypatch.setattr(svr, "_EPOCHS", 200)
    random = np.random.default_rng(0)
    features = random.normal(0, 0.4, (80, 6)).astype(np.float32)
    targets = (features[:, :1] + random.normal(0.3, 0.2, (80, 1))).astype(np.float32)

    def primal(line):
        errors = np.abs(features @ line[:-1] + svr._BIAS * line[-1] - targets[:, 0])
        return line @ line / 2 + svr._COST * np.square(np.maximum(errors - svr._MARGIN, 0)).sum()

    fitted = svr.fit_svr(features, targets, np.arange(80))
    assert fitted.weights[:, 0] == pytest.approx(minimize(primal, np.zeros(7)).x[:-1], abs=2e-3)


def test_features_ignore_a_mirror_and_tell_segments_apart(paper):
    picture, pooling = data.astronaut()[:224, 100:324], paper.model.scorer.pooling
    masks = [box(20, 120, 40, 160, (224, 224)), box(100, 220, 0, 80, (224, 224))]
    mirrored = [csli.Mask.from_array(mask.to_array()[:, ::-1]) for mask in masks]
    own = features_of(pooling, picture, masks)
    gap = np.linalg.norm(own - features_of(pooling, picture[:, ::-1], mirrored), axis=1)
    assert own.shape == (2, pooling.width)
    assert gap.max() < 0.2 * np.linalg.norm(own[0] - own[1])


def test_the_shipped_model_finds_a_cat_with_no_network_code(tmp_path):
    Image.fromarray(data.chelsea()).save(tmp_path / "cat.png")
    program = (
        "import sys, csli; analysis = csli.PaperPipeline().analyse(sys.argv[1]); "
        "print(len(analysis.evidence.proposals), *(o.category for o in analysis.segment()), "
        "*(name for name in sys.modules if name.startswith(('onnx', 'huggingface'))))"
    )
    command = [sys.executable, "-c", program, os.fspath(tmp_path / "cat.png")]
    count, *words = subprocess.run(command, capture_output=True, check=True).stdout.split()
    assert count == b"150"
    assert b"cat" in words and all(word.decode() in csli.Model.load("voc").names for word in words)


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (40, 33)])
def test_blank_and_thin_pictures_are_analysed(paper, shape):
    analysis = paper.analyse(np.zeros((*shape, 3), np.uint8))
    assert all(item.mask.shape == shape for item in analysis.segment())


def test_training_learns_things_and_stuff(tmp_path, cli):
    pictures = {}
    for number in range(7):
        is_red = number % 2
        picture, mask = scene(5 + 3 * number, 8 * number + 4, (220, 40, 30 if is_red else 240))
        labels = np.where(mask.to_array(), 2 if is_red else 3, 1)
        pictures[f"p{number}"] = (picture, labels, labels)
    splits = {"train": list(pictures)[:6], "val": ["p6"]}
    folder = write_voc(tmp_path / "set", pictures, ["ground", "red", "pink", "absent"], splits)
    model = tmp_path / "m.csli"
    status, _, said = cli("train", folder, "--features=o2p", "--stuff=ground", "--out", model)
    assert status == 0 and "not in the model: absent" in said and "as stuff: ground" in said
    status, printed, _ = cli("evaluate", folder, "--split=val", "--model", model, "--json")
    assert status == 0 and json.loads(printed)["mIoU"] > 85


def test_a_model_whose_parts_do_not_fit_is_refused(paper, tmp_path, cli):
    scorer = replace(paper.model.scorer, categories=paper.categories[1:])
    object.__setattr__(unfit := replace(paper.model), "scorer", scorer)
    unfit.save(tmp_path / "m.csli")
    status, _, said = cli("segment", tmp_path, "--model", tmp_path / "m.csli", "--out=o.json")
    assert (status, said) == (
        1,
        f"csli: {tmp_path / 'm.csli'}: is damaged, or is not a CSLI paper model\n",
    )


def test_missing_networks_offer_the_papers_model_and_never_switch(
    photos, tmp_path, cli, monkeypatch
):
    monkeypatch.setenv("CSLI_CACHE", str(tmp_path / "cache"))
    out = tmp_path / "out.json"
    status, _, said = cli("segment", photos, "--out", out, "--weights", tmp_path)
    assert status == 1 and not out.exists() and said.count("\n") == 1
    assert "--model paper" in said and "much less accurate" in said


def test_the_preset_has_none_of_our_additions_but_the_papers_g():
    preset = csli.Settings.preset("paper")
    ours = {name for name, about in ABOUT.items() if about.ours and getattr(preset, name)}
    assert ours == {"seed_score"}  # The baselines' threshold.
    assert preset.bias_correction and preset.superpixel_weights and preset.paper_regulariser
    with pytest.raises(csli.CsliError, match="default or paper"):
        csli.Settings.preset("other")


def test_plug_ins_mix_travel_to_workers_and_are_never_cached_unasked(paper, tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    parts = (
        [paper.model.cpmc, f"{tmp_path / 'mine.py'}:Halves"],
        f"{tmp_path / 'mine.py'}:Brightness",
    )
    source = csli.Combined(*parts)
    travelled = pickle.loads(pickle.dumps(source))
    assert travelled.digest == source.digest != csli.Combined(*parts).digest
    assert csli.PaperPipeline().digest == paper.digest
    picture, mask = scene(10, 30)
    analysis = travelled.analyse(picture)
    assert {proposal.source for proposal in analysis.evidence.proposals} == {"CPMC", "halves"}
    [lamp] = analysis.segment()
    assert lamp.category == "lamp" and overlaps([lamp.mask], [mask]) > 0.9


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("[left, ~left]", "[left[1:]]", "halves: ValueError: a mask is"),
        ("[left, ~left]", "1 / 0", "halves: ZeroDivisionError"),
        ("(m | lit).area", "0.5", "Brightness: ValueError: the scores must be"),
        ("def score", "def rate", "has no 'score'"),
        ("class Halves", "class Other", "does not define Halves"),
        ("import csli", "import", "SyntaxError"),
    ],
)
def test_a_faulty_plug_in_is_named_in_one_line(tmp_path, old, new, complaint):
    (tmp_path / "mine.py").write_text(PLUG_IN.replace(old, new))
    with pytest.raises(csli.CsliError, match=complaint) as caught:
        names = (f"{tmp_path / 'mine.py'}:{name}" for name in ("Halves", "Brightness"))
        csli.Combined([next(names)], next(names)).analyse(scene(10, 30)[0])
    assert "\n" not in str(caught.value)


def test_graph_cuts_obey_every_click_and_the_box(paper):
    picture = data.chelsea()[::2, ::2]
    shape, random = picture.shape[:2], np.random.default_rng(0)
    cutter = Cutter(paper.model.cpmc, Crop(picture, whole(shape), 500))
    grid = [(x, y) for x in range(20, 220, 45) for y in range(15, 150, 40)]
    for _ in range(10):
        points = [grid[index] for index in random.permutation(len(grid))[:4]]
        clicks = tuple(zip(points, (True, False, True, False), strict=True))
        for mask in cutter.outline(Prompt(clicks)).masks:
            assert [mask.covers(y, x) for x, y in points] == [True, False, True, False]
    picture, square = scene(10, 30)
    cutter = Cutter(paper.model.cpmc, Crop(picture, whole(square.shape), 500))
    choices = cutter.outline(Prompt(box=((28, 8), (56, 36))))
    assert overlaps([choices.masks[choices.best]], [square]) > 0.9
