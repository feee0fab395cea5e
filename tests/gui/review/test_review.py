"""The least confident pictures, and bad labels."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from user import LEFT

import csli
from csli import Project
from csli.engine.config import SourceChoice
from csli.project import edits
from csli.project.sheet import State
from csli.workflows.review.label_errors import find_bad_labels
from csli_gui.annotate.picture_list import PictureList
from csli_gui.review.gallery import Gallery
from csli_gui.review.label_check import LabelCheck
from csli_gui.review.label_review import LabelReview
from scenes import SHAPE, box, draw, write_scored

LEFT_BOX, RIGHT_BOX = box(10, 50, 5, 45), box(10, 50, 55, 95)


def dialog_of(user, kind):
    [dialog] = [found for found in user.window.findChildren(kind) if found.isVisible()]
    user.wait(dialog.isActiveWindow)
    return dialog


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
    user.part(PictureList).order.setCurrentText("Least certain first")
    user.wait(lambda: list(user.navigation.rows) == [0, 2, 3, 1] and user.prefetcher.is_idle)
    user.press("Ctrl+Return")
    assert user.settle().document.name == "2.png"
    user.press("Ctrl+R")
    sheet = dialog_of(user, Gallery)
    user.wait(lambda: sheet.tiles[2].sheet and sheet.go_on.isEnabled())
    assert [tile.name for tile in sheet.tiles[:4]] == ["1.png", "3.png", "2.png", ""]
    sheet.threshold.setValue(round(100 * user.navigation.confidence["1.png"]))
    QTest.mouseClick(sheet.tiles[2].canvas, LEFT)
    # The engine's second thoughts were never seen, and must not be what is accepted.
    user.document.project.update_from_engine("1.png", lambda old: edits.replace_proposed(old, []))
    QTest.mouseClick(sheet.go_on, LEFT)
    done = [name for name, state in user.document.project.states().items() if state is State.DONE]
    assert sorted(done) == ["0.png", "1.png", "2.png"]
    user.wait(lambda: "No untouched" in sheet.label.text())
    assert len(user.document.project.sheet("1.png").objects) == 2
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
    check = user.part(LabelCheck)
    user.press("Ctrl+B")
    review = dialog_of(user, LabelReview)
    for keys in ("K", "Ctrl+Z", "T", "K"):
        user.wait(lambda: review.shown and not check.is_searching)
        QTest.keySequence(review.windowHandle(), keys)
        user.wait(lambda: not any(button.isDown() for button in review.buttons.values()))
    assert not check.waiting and user.found == ["cat", "dog"]
    assert len(user.document.project.sheet("1.png").objects) == 1
    review.close()
    user.choose_file("bad_labels_by", judge)
    user.wait(lambda: not check.is_searching)
    assert dialog_of(user, LabelReview).status.text() == "No label is in doubt."
