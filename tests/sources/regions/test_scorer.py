import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from scipy.io import loadmat
from scipy.spatial.distance import pdist

from csli.metrics.regions import ScaleTally, score_regions
from csli.sources.regions.bsds import read_segmentations

maps = arrays(np.int64, (4, 5), elements=st.integers(0, 4))


def test_the_official_benchmark_is_reproduced(shared):
    folder, tally = shared / "data/bsds/scorer-check", ScaleTally()
    for path in sorted((folder / "ucm2").iterdir()):
        truths = read_segmentations(folder / "groundTruth" / path.name)
        strengths = loadmat(path)["ucm2"]
        cuts = [ndimage.label(strengths <= n / 6)[0][1::2, 1::2] for n in range(1, 6)]
        tally.add([score_regions(cut, truths) for cut in cuts], sum(t.size for t in truths))
    assert tally.ods() == pytest.approx((0.654023, 0.826926, 1.36877), abs=6e-6)
    assert tally.ois() == pytest.approx((0.725074, 0.898299, 1.11563), abs=6e-6)
    by_scale = [np.loadtxt(folder / f"expected/eval_{n}.txt") for n in ("cover_th", "RI_VOI_thr")]
    assert tally.by_scale() == pytest.approx(np.hstack([t[:, 1:] for t in by_scale]), abs=6e-6)


@given(maps, maps)
def test_scores_ignore_the_numbers_and_agree_with_counting_every_pair(first, second):
    scores = score_regions(first, [second])
    apart = [pdist(regions.reshape(-1, 1)) > 0 for regions in (first, second)]
    assert scores.pri == pytest.approx(np.mean(apart[0] == apart[1]))
    assert scores.voi == pytest.approx(score_regions(second, [first]).voi)
    assert scores == pytest.approx(score_regions(9 - first, [second]))
    assert score_regions(first, [9 - first]) == pytest.approx((1, 1, 0))


def test_covering_weighs_each_true_segment_by_its_size():
    truth, whole = np.array([[0, 0, 0, 1]]), np.zeros((1, 4), int)
    assert score_regions(whole, [truth]).covering == pytest.approx(0.75 * 0.75 + 0.25 * 0.25)
