import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from csli import Category, CsliError, Item, Mask, Project
from csli.data.morphology import fill_holes, remove_specks, split_along
from csli.project import edits
from csli.project.constraints import with_proposals
from scenes import SHAPE, box, contents, draw, random_masks


def random_edit(random, sheet, classes):
    pixels, ids = random_masks(random, 1)[0], [o.id for o in sheet.objects if random.random() < 0.5]
    class_id, flag = int(random.choice(classes)), bool(random.random() < 0.5)
    target = sheet.get(ids[0]) if ids and flag else Item(class_id, Mask.empty(SHAPE), flag)
    line = [(random.uniform(0, 100), -1), (random.uniform(0, 100), 61)]
    edit, *arguments = [
        (edits.add_pixels, target, pixels, flag),
        (edits.add_outline, target, pixels, not flag),
        (edits.remove_pixels, ids, pixels),
        (edits.change_ignored, pixels, flag),
        (edits.reshape, ids, fill_holes if flag else remove_specks),
        (edits.merge, ids),
        (edits.split, ids, partial(split_along, line=line)),
        (edits.set_class, ids, class_id),
        (edits.delete, ids),
        (edits.accept, ids),
        (edits.set_locked, ids, flag),
        (edits.set_hidden, ids, flag),
        (edits.scribble, target, pixels, flag),
        (edits.set_count, class_id, 2 if flag else None),
        (edits.mark_done,),
        (edits.forget_deletions,),
    ][random.integers(16)]
    return lambda sheet: edit(sheet, *arguments)


def random_class_change(random, classes):
    first, second = (int(key) for key in random.choice([entry.id for entry in classes.all()], 2))
    change, *arguments = [
        (classes.add, f"class {random.integers(99)}"),
        (classes.rename, first, f"class {random.integers(99)}"),
        (classes.recolour, first, "#123456"),
        (classes.set_stuff, first, True),
        (classes.merge, first, second),
        (classes.delete, first) if len(classes.all()) > 1 else (classes.add, "another"),
    ][random.integers(6)]
    change(*arguments)


def act_at_random(random, project, name):
    classes = [entry.id for entry in project.classes.all()]
    with suppress(CsliError):
        if random.random() < 0.15:
            random_class_change(random, project.classes)
        else:
            project.edit(name, "Edit", random_edit(random, project.sheet(name), classes))
    is_new_edit = (step := project.next_undo(name)) and not step.of_classes
    if random.random() < 0.4 and is_new_edit and project.sheet(name).stale:
        found = [Item(project.classes.all()[0].id, mask, False) for mask in random_masks(random, 2)]
        project.update_from_engine(name, lambda sheet: with_proposals(sheet, found))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.integers(0, 10_000))
def test_any_edits_undone_and_redone_restore_every_pixel(folder, tmp_path_factory, seed):
    random, folder = (
        np.random.default_rng(seed),
        shutil.copytree(folder, tmp_path_factory.mktemp("p") / "f"),
    )

    def state(project):
        return contents(project.sheet("a.png")), project.classes.all()

    with Project(folder) as project:
        project.start_with([Category("cat"), Category("dog")])
        states = {None: state(project)}
        for _ in range(25):
            act_at_random(random, project, "a.png")
            states[project.next_undo("a.png") and project.next_undo("a.png").id] = state(project)
    expected = list(states.values())
    with Project(folder) as project:
        for earlier in expected[-2::-1]:
            assert project.undo("a.png") and state(project) == earlier
        assert project.undo("a.png") is None
        for later in expected[1:]:
            assert project.redo("a.png") and state(project) == later


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.integers(0, 10_000))
def test_undo_and_redo_across_pictures_touch_only_what_they_say(folder, tmp_path_factory, seed):
    random, folder = (
        np.random.default_rng(seed),
        shutil.copytree(folder, tmp_path_factory.mktemp("p") / "f"),
    )
    with Project(folder) as project:
        project.start_with([Category("cat"), Category("dog")])
        for _ in range(40):
            name, other = random.permutation(["a.png", "b.png"]).tolist()
            before, step = contents(project.sheet(other)), None
            if random.random() < 0.55:
                act_at_random(random, project, name)
            else:
                with suppress(CsliError):
                    step = project.undo(name) if random.random() < 0.6 else project.redo(name)
                assert (step and step.of_classes) or contents(project.sheet(other)) == before
            known = {entry.id for entry in project.classes.all()}
            assert all(o.class_id in known for n in (name, other) for o in project.sheet(n).items)


def test_undo_acts_on_one_picture_and_skips_the_engine(project):
    draw(project, "a.png", box(0, 9, 0, 9))
    draw(project, "b.png", box(0, 9, 0, 9))
    project.update_from_engine(
        "a.png", lambda s: with_proposals(s, [Item(2, box(20, 40, 20, 40), False)])
    )
    assert project.undo("a.png").title == "Paint"
    assert [len(project.sheet(name).objects) for name in ("a.png", "b.png")] == [0, 1]
    project.redo("a.png")
    assert len(project.sheet("a.png").objects) == 2


def test_a_change_to_many_pictures_is_one_named_step_that_waits_for_later_edits(project):
    for name in ("a.png", "b.png"):
        draw(project, name, box(0, 9, 0, 9))
    project.classes.merge(1, into=2)
    draw(project, "b.png", box(20, 29, 0, 9), class_id=2)
    with pytest.raises(CsliError, match=r"first undo “Paint” in b\.png"):
        project.undo("a.png")
    project.undo("b.png")
    assert str(project.undo("a.png")) == "Merge cat into dog (2 pictures)"
    assert [project.sheet(name).objects[0].class_id for name in ("a.png", "b.png")] == [1, 1]


def test_a_models_classes_follow_renaming_merging_and_deleting(project):
    model = [Category("cat"), Category("dog"), Category("cow")]
    project.classes.choose(model, [category.name for category in model])
    project.classes.rename(2, "'; DROP TABLE items; --")
    project.classes.merge(1, into=2)
    project.classes.delete(3)
    assert project.classes.of_model(model) == {"cat": 2, "dog": 2}
    assert [entry.name for entry in project.classes.all()] == ["'; DROP TABLE items; --"]


@settings(max_examples=20)
@given(order=st.permutations(range(4)))
def test_the_stacking_order_survives_undo_and_reopening(tmp_path_factory, order):
    Image.new("L", SHAPE[::-1]).save((folder := tmp_path_factory.mktemp("stack")) / "a.png")

    def stacked(project):
        return [item.mask.left for item in project.sheet("a.png").items]

    with Project(folder) as project:
        items = [Item(project.classes.add(str(n)), box(0, 9, n, 20)) for n in range(4)]
        for title, kept in (("Add", range(4)), ("Remove", order[:2]), ("Restack", order)):
            project.edit(
                "a.png", title, lambda s, kept=kept: replace(s, items=tuple(items[n] for n in kept))
            )
    with Project(folder) as project:
        assert stacked(project) == order
        project.undo("a.png"), project.undo("a.png")
        assert stacked(project) == [0, 1, 2, 3]
