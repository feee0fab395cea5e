"""Any sources work together in the one pipeline, and every round can be seen."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import csli
from csli import Category, Evidence, NoiseModel, Proposal, Run
from csli.engine.merge import merge
from scenes import SHAPE, box, evidence_of, found, random_evidence, write_scored

PLUG_IN = """
import csli, numpy as np
class Corner(csli.EvidenceSource):
    categories = [csli.Category("corner")]
    def collect(self, features):
        pixels = np.zeros(features.shape, bool)
        pixels[-20:, :20] = True
        proposals = (csli.Proposal(csli.Mask.from_array(pixels), "corner"),)
        noise = csli.NoiseModel.of_confidences()
        return csli.Evidence(features.shape, self.categories, proposals, np.array([[0.9]]), noise)
"""


def test_a_model_imported_masks_and_a_plug_in_work_together(cli, tmp_path):
    Image.fromarray(data.astronaut()).save(tmp_path / "a.png")
    flag = box(0, 120, 0, 90, (512, 512))
    masks = write_scored(tmp_path / "m.json", {"a.png": [("flag", flag, 0.9)]}, flag.shape)
    (tmp_path / "own.py").write_text(PLUG_IN)
    Image.fromarray(data.chelsea()).save(tmp_path / "unlisted.png")
    others = ("--proposals", masks, "--source", f"{tmp_path / 'own.py'}:Corner", "--jobs", 2)
    assert cli("segment", tmp_path, "--out", tmp_path / "o.json", "--model", "voc", *others)[0] == 0
    written = json.loads((tmp_path / "o.json").read_text())
    names = {category["id"]: category["name"] for category in written["categories"]}
    areas = {names[entry["category_id"]]: entry["area"] for entry in written["annotations"]}
    assert min(areas.pop("person"), areas.pop("cat")) > 50_000 and areas == {
        "flag": flag.area,
        "corner": 400,
    }


def test_one_score_means_what_its_own_groups_noise_model_says():
    trusting = NoiseModel.of_confidences()
    doubting = replace(trusting, alpha=(0.0001, 0.1))
    parts = [
        evidence_of([(mask, {"cat": 0.9})], noise)
        for mask, noise in ((box(0, 30, 0, 30), trusting), (box(0, 30, 50, 90), doubting))
    ]
    for order in (parts, parts[::-1]):
        assert [item.mask.left for item in found(merge(order, [False, False]))] == [0]


@given(st.integers(0, 1000))
def test_a_source_far_from_another_changes_nothing_in_its_objects(seed):
    wide, own = (SHAPE[0], 3 * SHAPE[1]), random_evidence(seed)
    proposals = tuple(Proposal(replace(p.mask, shape=wide), "own") for p in own.proposals)
    own = replace(own, shape=wide, proposals=proposals, keep_outlines=True)
    far = (Proposal(box(0, 30, 250, 290, wide), "far"),)
    other = Evidence(wide, (Category("bird"),), far, np.ones((1, 1)), NoiseModel.exact())
    alone, together = found(own), found(merge([other, own], [False, False]))
    assert sorted((o.category, o.mask.area) for o in together) == sorted(
        [("bird", 1200), *((o.category, o.mask.area) for o in alone)]
    )


def test_every_round_is_in_the_run_and_only_the_last_is_the_result(pipeline, tmp_path):
    run = Run(pipeline.analyse(data.chelsea()).steps(csli.Constraints({"cat": 3})))
    run.save(tmp_path / "run.npz")
    for own in (run, Run.load(tmp_path / "run.npz")):
        assert [one.scene.evidence.title for one in (*own.earlier, own)] == [
            "Everyday classes",
            "After looking harder for cat",
        ]
        assert [step.is_result for step in own.all_steps if step.kind == "label"] == [0, 1]


def test_find_the_rest_is_a_run(pipeline):
    rows, columns = np.indices(data.coins().shape)
    coin = csli.Object("coin", csli.Mask.from_array(np.hypot(rows - 54, columns - 44) < 21))
    rest = pipeline.find_more(data.coins(), [coin], run=(run := Run()))
    assert (
        "Find the rest" in run.scene.evidence.title
        and len(run.steps[-1].labelled) == len(rest) > 20
    )


SETTINGS = """
import numpy, scipy.linalg, PIL.Image, threadpoolctl
def state():
    blas = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return PIL.Image.MAX_IMAGE_PIXELS, [own["num_threads"] for own in blas]
threadpoolctl.threadpool_limits(2)
before = state()
import csli
csli.Pipeline().segment(numpy.zeros((40, 40), "u1"))
assert state() == before, (state(), before)
"""


def test_the_processs_settings_are_left_as_they_were():
    subprocess.run([sys.executable, "-c", SETTINGS], check=True)
