import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from csli import Annotation, Category, Object
from csli.data.rle import encode_mask
from csli.metrics.coco_ap import PrecisionTally
from csli.metrics.panoptic import Tally, has_touching_objects
from scenes import SHAPE, box, random_masks

CLASSES = [Category("cat"), Category("dog"), Category("absent")]


def test_figures_match_a_calculation_by_hand():
    true = (
        Object("cat", box(0, 10, 0, 10)),
        Object("cat", box(0, 10, 20, 30)),
        Object("dog", box(20, 30, 0, 10)),
    )
    truth = Annotation(SHAPE, true, ignore=box(50, 60, 0, 100))
    tally = Tally(CLASSES)
    tally.add(
        [
            Object("cat", box(0, 10, 0, 8)),
            Object("cat", box(30, 35, 50, 60)),
            Object("dog", box(20, 30, 0, 10)),
            Object(
                "dog", box(49, 60, 0, 10)
            ),  # Mostly on unlabelled pixels, so not a false object.
        ],
        truth,
    )
    cat, dog, background = 80 / 250, 100 / 110, (4700 - 60) / (4700 + 120)
    assert tally.summary() == pytest.approx(
        {
            "pictures": 1,
            "mIoU": 100 * (cat + dog + background) / 3,
            "PQ": 100 * (0.8 / 2 + 1) / 2,
            "F1": 75,
            "mean class accuracy": 100 * (80 / 200 + 1 + (4700 - 60) / 4700) / 3,
            "global accuracy": 100 * (80 + 100 + 4700 - 60) / 5000,
        }
    )


def test_an_overlap_of_exactly_a_half_is_no_match():
    tally = Tally(CLASSES)
    tally.add(
        [Object("cat", box(0, 10, 0, 5))], Annotation(SHAPE, (Object("cat", box(0, 10, 0, 10)),))
    )
    assert tally.summary()["PQ"] == 0


@pytest.mark.parametrize(("gap", "touching"), [(0, True), (6, True), (12, False)])
def test_objects_touch_across_vocs_unlabelled_band(gap, touching):
    pair = (Object("cat", box(0, 10, 0, 10)), Object("cat", box(0, 10, 10 + gap, 40)))
    assert has_touching_objects(Annotation(SHAPE, pair)) == touching


def test_five_hundred_perfect_masks_have_full_precision():
    objects = tuple(
        Object("a", box(n // 25 * 3, n // 25 * 3 + 2, n % 25 * 4, n % 25 * 4 + 3))
        for n in range(500)
    )
    tally = PrecisionTally([Category("a")])
    tally.add(objects, Annotation(SHAPE, objects))
    assert tally.by_class() == {"a": pytest.approx(100)}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Within pycocotools.
@given(st.integers(0, 1000))
def test_average_precision_is_that_of_pycocotools(seed):
    random, tally, true, found = (
        np.random.default_rng(seed),
        PrecisionTally([Category("a")]),
        [],
        [],
    )
    for image in (1, 2):
        crowd, *masks = random_masks(random, 6)
        guesses = [
            m | other if random.random() < 0.3 else m - other
            for m in (crowd, *masks)
            for other in random_masks(random, 2)
        ]
        predicted = [Object("a", mask, random.random()) for mask in guesses if mask.area]
        truth = Annotation(
            SHAPE, tuple(Object("a", m) for m in masks), crowd, (Object("a", crowd),)
        )
        tally.add(predicted, truth)
        for entries, objects in ((true, truth.asides + truth.objects), (found, predicted)):
            for item in objects:
                fields = {
                    "segmentation": encode_mask(item.mask),
                    "area": item.mask.area,
                    "score": item.score,
                }
                ids = {"id": len(entries) + 1, "image_id": image, "category_id": 1}
                entries.append(fields | ids | {"iscrowd": item in truth.asides})
    indexes = COCO(), COCO()
    for index, entries in zip(indexes, (true, found), strict=True):
        images = [{"id": number, "height": 60, "width": 100} for number in (1, 2)]
        index.dataset = {"images": images, "categories": [{"id": 1}], "annotations": entries}
        index.createIndex()
    scorer = COCOeval(*indexes, "segm")
    scorer.evaluate()
    scorer.accumulate()
    assert tally.by_class()["a"] == pytest.approx(100 * scorer.eval["precision"][..., 0, -1].mean())
