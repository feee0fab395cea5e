"""What whole runs find, on evidence whose right answer is known."""

from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csli import Category, Constraints, CsliError, Settings, infer
from csli.data.masks import overlaps
from csli.inference.labelling import label
from scenes import COW, CUTS, SHAPE, box, evidence_of, exact_evidence, found, random_evidence, same

LEFT, RIGHT, BOTH = box(10, 50, 10, 50), box(10, 50, 50, 90), box(10, 50, 10, 90)
SWITCHES = [entry.name for entry in fields(Settings) if entry.type is bool]


def test_true_overlaps_recover_an_object_that_no_proposal_covers():
    assert overlaps(CUTS, [COW]).max() <= 0.6
    [item] = found(exact_evidence(CUTS, [COW]))
    assert same(item.mask, COW)


def test_two_touching_objects_are_counted_though_one_proposal_merges_them():
    evidence = exact_evidence(
        [BOTH, LEFT, RIGHT, box(10, 30, 10, 50), box(10, 50, 70, 90)], [LEFT, RIGHT]
    )
    assert sorted(item.mask.area for item in found(evidence)) == [1600, 1600]


def test_a_fixed_count_splits_what_would_be_one_object():
    evidence = evidence_of([(BOTH, {"cow": 0.95}), (LEFT, {"cow": 0.5}), (RIGHT, {"cow": 0.5})])
    assert len(found(evidence)) == 1
    halves = sorted(found(evidence, Constraints({"cow": 2})), key=lambda item: item.mask.left)
    assert same(halves[0].mask, LEFT) and same(halves[1].mask, RIGHT)
    assert found(evidence, Constraints({"cow": 0})) == []


def test_a_fixed_count_goes_to_the_best_places():
    places = [box(10, 30, left, left + 20) for left in (0, 30, 60)]
    evidence = evidence_of(
        [(m, {"cow": s}) for m, s in zip(places, (0.8, 0.05, 0.95), strict=True)]
    )
    for count, lefts in ((1, {60}), (2, {0, 60}), (3, {0, 30, 60})):
        assert {item.mask.left for item in found(evidence, Constraints({"cow": count}))} == lefts
    last = list(infer(evidence, Constraints({"cow": 5})))[-1]
    assert last.shortfalls() == ["found only 3 of the 5 cow asked for"]


def confused():
    return evidence_of(
        [(LEFT, {"cat": 0.9, "dog": 0.8}), (box(10, 50, 10, 46), {"cat": 0.85, "dog": 0.75})]
    )


def test_the_weaker_of_two_classes_is_excluded_and_pruned():
    steps = list(infer(confused()))
    assert [(item.category, item.mask.area) for item in steps[-1].labelled.values()] == [
        ("cat", 1600)
    ]
    assert sum(len(step.pruned) for step in steps) == 1
    assert min(part.exclusion.min() for step in steps for part in step.support) < 0.9
    without = infer(confused(), None, Settings(mutual_exclusion=False))
    assert min(part.exclusion.min() for step in without for part in step.support) == 1


def test_the_class_that_the_user_asks_for_beats_a_stronger_one():
    assert [(o.category, o.mask.area) for o in found(confused(), Constraints({"dog": 1}))] == [
        ("dog", 1600)
    ]


def test_proposals_can_be_ignored_and_rescored():
    evidence = evidence_of([(LEFT, {"cow": 0.9}), (box(0, 20, 70, 100), {"cow": 0.05})])
    assert found(evidence, Constraints(ignored=frozenset({0}))) == []
    assert len(found(evidence, Constraints(scores={(1, "cow"): 0.9}))) == 2


def test_stuff_comes_out_as_one_region():
    patches = [box(0, 20, 0, 40), box(0, 20, 60, 100)]
    sky = sum(patch.to_array() for patch in patches).astype(float)
    evidence = evidence_of(
        [(patch, {"sky": 0.5}) for patch in patches], class_map=np.stack([1 - sky, sky])
    )
    evidence = replace(evidence, categories=(Category("sky", stuff=True),))
    assert [item.mask.area for item in found(evidence, None, Settings(least_confidence=0))] == [
        1600
    ]
    with pytest.raises(CsliError, match="stuff"):
        found(evidence, Constraints({"sky": 2}))


def test_a_crowd_is_counted():
    cells = [box(r, r + 10, c, c + 10) for r in range(0, 30, 10) for c in range(0, 100, 10)]
    pairs = [box(r, r + 20, c, c + 20) for r in (0, 10) for c in range(0, 90, 10)]
    evidence = evidence_of(
        [(m, {"cell": 0.9}) for m in cells] + [(m, {"cell": 0.25}) for m in pairs]
    )
    assert [item.mask.area for item in found(evidence)] == [100] * 30


@given(st.integers(0, 10_000), st.sets(st.sampled_from(SWITCHES)), st.none() | st.integers(0, 3))
def test_any_run_keeps_its_promises(seed, flipped, cats):
    settings = Settings(**{name: not getattr(Settings(), name) for name in flipped})
    constraints = Constraints({} if cats is None else {"cat": cats})
    *earlier, last = steps = list(infer(random_evidence(seed), constraints, settings))
    assert last.kind == "label" and last.ending and all(step.kind != "label" for step in earlier)
    for step in steps:
        if step.kind in ("M", "label") and step.objects:
            theta = np.stack([step.theta(state) for state in step.objects])
            assert theta.min() >= 0 and theta.sum(axis=0).max() <= 1 + 1e-9
    assert (
        sum((item.mask.to_array() for item in last.labelled.values()), np.zeros(SHAPE)).max() <= 1
    )
    number = sum(item.category == "cat" for item in last.labelled.values())
    assert cats is None or number == cats or (number < cats and last.shortfalls())


@given(st.integers(0, 10_000))
def test_the_result_is_the_labelling_of_the_last_theta_shown(seed):
    *earlier, last = infer(random_evidence(seed))
    if last.objects:
        assert earlier[-1].objects == last.objects
        partition = last.scene.partition
        theta = np.stack([last.theta(state) for state in last.objects], axis=1)
        _, reached = label(theta, partition.sizes, np.zeros(len(last.objects), bool))
        shares = [theta[:, n][partition.labels] for n in range(len(last.objects))]
        total = 0
        for state, share in zip(last.objects, shares, strict=True):
            if item := last.labelled.get(state.id):
                inside = item.mask.select(share)
                total += inside.sum() / (share.sum() + (1 - inside).sum())
        assert total == pytest.approx(reached.sum())


def test_baselines_keep_or_merge_the_best_proposal():
    wider = box(10, 50, 10, 60)
    evidence = evidence_of(
        [(LEFT, {"cow": 0.9}), (wider, {"cow": 0.8}), (box(10, 50, 12, 60), {"cow": 0.7})]
    )
    [kept], [merged] = (found(evidence, None, Settings(method=m)) for m in ("nms", "sequential"))
    assert same(kept.mask, LEFT) and same(merged.mask, wider)


def test_a_term_of_ones_own_moves_the_result():
    class NotOnTheRight:
        name = "not on the right"

        def energy(self, theta, layout):
            right = layout.partition.mean(RIGHT.to_array())[layout.superpixels]
            slope = (0.05 * right * layout.sizes)[:, None] * np.ones(theta.shape)
            return (slope * theta).sum(), slope

    evidence = evidence_of([(BOTH, {"cow": 0.9}), (LEFT, {"cow": 0.7})])
    one = Constraints({"cow": 1})
    assert same(found(evidence, one)[0].mask, BOTH)
    last = list(infer(evidence, one, terms=[NotOnTheRight()]))[-1]
    assert [item.mask.area for item in last.labelled.values()] == [1600]
    assert "not on the right" in last.energies


def test_settings_survive_a_file_and_bad_ones_are_named(tmp_path):
    path, settings = tmp_path / "settings.json", Settings(sigma=0.2, em=False, method="nms")
    settings.save(path)
    assert Settings.load(path) == settings
    for text, cause in [
        ('{"q": 2}', "q must be"),
        ('{"qq": 0}', "no setting 'qq'"),
        ("{", "line 1"),
        ('{"em": 1}', "true or false"),
        ("[]", "object"),
        ('{"beta": NaN}', "beta must be"),
    ]:
        path.write_text(text)
        with pytest.raises(CsliError, match=f"settings.json.*{cause}"):
            Settings.load(path)
