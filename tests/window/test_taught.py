"""Teaching the model in the window, and what it is then used for."""

import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from skimage import data
from user import LEFT

import csli
from csli import Project
from csli.engine.config import SourceChoice
from csli.project import edits
from csli.project.sheet import State
from csli.workflows.review.label_errors import find_bad_labels
from csli_gui.teaching.contact_sheet import ContactSheet
from csli_gui.teaching.label_review import LabelReview
from scenes import SHAPE, box, draw, write_scored

LEFT_BOX, RIGHT_BOX = box(10, 50, 5, 45), box(10, 50, 55, 95)


def learned(user):
    user.wait(lambda: not user.window.teaching.teacher.is_busy)
    return user.settle()


def dialog_of(user, kind):
    [dialog] = [found for found in user.window.findChildren(kind) if found.isVisible()]
    user.wait(dialog.isActiveWindow)
    return dialog


def test_one_coin_finds_the_rest_and_teaches_the_next_picture_and_another_project(launch, tmp_path):
    folder = tmp_path / "coins"
    folder.mkdir()
    Image.fromarray(data.coins()).save(folder / "1.png")
    Image.fromarray(np.rot90(data.coins()[90:], 2)).save(folder / "2.png")
    user = launch(folder, learns=True).settle()
    user.editor.use_class_named("lacking")
    QTest.mouseClick(user.window.notice.buttons["Use only my classes"], LEFT)
    assert [entry.name for entry in user.editor.classes.values()] == ["lacking"]
    user.editor.use_class_named("coin")
    user.press("Y")
    assert "Outline or accept one object first" in user.notice
    user.press("L")
    turns = np.linspace(0, 2 * np.pi, 16)
    user.drag(*zip(125 + 20 * np.sin(turns), 45 + 21 * np.cos(turns), strict=True))
    user.press("Y")
    assert user.settle().found == ["coin"] * 24
    assert sum(item.confirmed for item in user.editor.sheet.objects) == 1
    user.press("Ctrl+Return")
    assert learned(user.settle()).found == ["coin"] * 18
    panel = user.window.learning
    assert "1 done picture" in panel.status.text() and "for: lacking" in panel.status.text()
    assert [bar[:2] for bar in panel.plot.bars] == [("1.png", 0)]
    user.choose_file("save_model", tmp_path / "coins.csli")
    assert "coin" in user.settle().notice
    user.window.close()

    shutil.rmtree(tmp_path / "cache")
    user = launch(folder, learns=True)
    user.wait(lambda: user.session.engine)
    assert user.session.engine.learned, "the starter model never runs over learned proposals"
    user.window.close()

    other = tmp_path / "other"
    other.mkdir()
    shutil.copy(folder / "2.png", other)
    user = launch(other, SourceChoice(tmp_path / "coins.csli")).settle()
    assert user.found == ["coin"] * 18
    user.window.close()
    user = launch(other).settle()
    assert "coin" in user.session.model_classes, "the project remembers its model"
    (tmp_path / "coins.csli").write_bytes(b"damaged")
    user.choose_file("model", tmp_path / "coins.csli")
    assert "coins.csli: is damaged" in user.settle().notice and user.found == ["coin"] * 18


@pytest.fixture
def scored(tmp_path):
    """Four pictures, and another model's masks, of which it is surest in the first."""
    folder, masks = tmp_path / "boxes", {}
    folder.mkdir()
    for number, score in enumerate((0.99, 0.96, 0.55, 0.7)):
        pixels = np.random.default_rng(number).integers(0, 255, (*SHAPE, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")
        masks[f"{number}.png"] = [("cat", LEFT_BOX, score), ("dog", RIGHT_BOX, score)]
    return folder, write_scored(tmp_path / "scored.json", masks)


def test_the_least_certain_come_first_and_the_contact_sheet_accepts_the_surest(launch, scored):
    user = launch(scored[0], SourceChoice(proposals=scored[1])).settle()
    user.window.pictures.order.setCurrentText("Least certain first")
    user.wait(lambda: list(user.window.queue.rows) == [0, 2, 3, 1] and user.window.ahead.is_idle)
    user.press("Ctrl+Return")
    assert user.settle().editor.name == "2.png"
    user.press("Ctrl+R")
    sheet = dialog_of(user, ContactSheet)
    user.wait(lambda: sheet.tiles[2].sheet and sheet.go_on.isEnabled())
    assert [tile.name for tile in sheet.tiles[:4]] == ["1.png", "3.png", "2.png", ""]
    sheet.threshold.setValue(round(100 * user.window.queue.certainty["1.png"]))
    QTest.mouseClick(sheet.tiles[2].canvas, LEFT)
    # The engine's second thoughts were never seen, and must not be what is accepted.
    user.editor.project.update_from_engine("1.png", lambda old: edits.replace_proposed(old, []))
    QTest.mouseClick(sheet.go_on, LEFT)
    done = [name for name, state in user.editor.project.states().items() if state is State.DONE]
    assert sorted(done) == ["0.png", "1.png", "2.png"]
    user.wait(lambda: "No untouched" in sheet.label.text())
    assert len(user.editor.project.sheet("1.png").objects) == 2
    sheet.close()


def test_bad_labels_are_kept_or_mended_with_one_key_and_not_asked_again(launch, scored):
    folder, judge = scored
    with Project(folder) as project:
        cat, _ = project.classes.add("cat"), project.classes.add("dog")
        draw(project, "0.png", LEFT_BOX, cat)
        draw(project, "0.png", RIGHT_BOX, cat)
        draw(project, "1.png", LEFT_BOX, cat)
        project.edit(["0.png", "1.png"], "Mark done", edits.mark_done)
    found = find_bad_labels(csli.read_dataset(folder), csli.ImportedProposals(judge))
    assert [(f.picture, f.fault) for f in found] == [("0.png", "wrong class"), ("1.png", "missed")]
    user = launch(folder, SourceChoice(proposals=judge)).settle()
    check = user.window.teaching.check
    user.press("Ctrl+B")
    review = dialog_of(user, LabelReview)
    for keys in ("K", "Ctrl+Z", "T", "K"):
        user.wait(lambda: review.shown and not check.is_searching)
        QTest.keySequence(review.windowHandle(), keys)
        user.wait(lambda: not any(button.isDown() for button in review.buttons.values()))
    assert not check.waiting and user.found == ["cat", "dog"]
    assert len(user.editor.project.sheet("1.png").objects) == 1
    review.close()
    user.choose_file("bad_labels_by", judge)
    user.wait(lambda: not check.is_searching)
    assert dialog_of(user, LabelReview).status.text() == "No label is in doubt."
