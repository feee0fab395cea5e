"""Correcting masks with the mouse and keys. Events enter through the window, as the system's do."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from skimage import data
from user import LEFT, RIGHT

from csli import Mask, Project
from csli.data.masks import overlaps
from csli.project.sheet import State
from csli.utils.files import PROJECT_FILE
from csli_gui.outlining import Outlining
from scenes import contents

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def five(tmp_path, cat_and_person):
    folder = tmp_path / "five"
    folder.mkdir()
    pictures = [
        cat_and_person,
        data.astronaut(),
        data.camera(),
        data.chelsea(),
        data.stereo_motorcycle()[0],
    ]
    for number, pixels in enumerate(pictures, 1):
        Image.fromarray(pixels).save(folder / f"{number}.png")
    return folder


def type_class(user, name):
    box = user.window.options.category
    box.setFocus()
    box.lineEdit().selectAll()
    user.enter(box, name)


def mask_at(user, row, column):
    item = user.editor.sheet.object_at(row, column)
    return item and item.mask


def brush_and_erase(user):
    user.click(150, 160)
    user.press("B", "]")
    user.drag((280, 250), (280, 420))
    cat = mask_at(user, 150, 160)
    assert cat.covers(280, 322) and not cat.covers(280, 400), "the person is protected"
    user.press("E")
    user.drag((150, 160), (150, 170))
    assert mask_at(user, 150, 165) is None
    user.press("J")
    assert mask_at(user, 150, 165) and user.editor.selected[0].confirmed
    user.press("B")
    user.click(12, 600)
    user.press("Shift+J", "Ctrl+L")
    assert mask_at(user, 12, 600) is None and user.editor.selected[0].locked


def click_and_box(user):
    type_class(user, "helmet")
    user.press("W")
    click = user.window.toolbox.click
    user.move(430, 400)
    user.wait(lambda: click.mask)
    user.click(430, 400)
    user.wait(lambda: click.is_final)
    first = click.mask
    user.press("T")
    user.wait(lambda: click.is_final)
    assert not click.mask.equals(first)
    user.click(300, 150, button=RIGHT)
    user.press("Backspace")
    assert len(click.prompt.clicks) == 1
    user.press("Esc")
    user.drag((343, 277), (511, 505))
    user.press("Return")
    user.wait(lambda: not click.is_drawing)
    assert user.settle().found == ["helmet", "person"]
    assert 25_000 < mask_at(user, 430, 400).area < 36_000


def polygon_lasso_and_ignore(user):
    user.press("P", "2")
    for corner in ((10, 400), (10, 500), (90, 300), (60, 500), (60, 400)):
        user.click(*corner)
        if corner == (90, 300):
            user.press("Backspace")
    user.press("Return")
    assert mask_at(user, 30, 450).area == pytest.approx(5000, rel=0.04) and "bicycle" in user.found
    user.press("L")
    user.drag((20, 420), (20, 440), (40, 440), (40, 420), button=RIGHT)
    assert mask_at(user, 30, 430) is None
    user.press("I")
    user.drag((400, 420), (400, 500), (500, 500), (500, 420))
    user.press("I")
    assert user.editor.sheet.ignore.covers(450, 460)


def split_merge_and_snap(user):
    whole = mask_at(user, 150, 100)
    user.press("X")
    user.drag((-3, 200), (150, 210), (303, 200))
    assert user.settle().found == ["cat", "cat"]
    user.press("S")
    user.click(150, 100)
    user.click(150, 300, modifier=SHIFT)
    user.press("M")
    assert mask_at(user, 150, 100).equals(whole)
    user.press("U")
    user.wait(lambda: user.window.toolbox.tool.superpixels)
    user.drag((110, 170), (115, 175), button=RIGHT)
    assert 400 < whole.area - mask_at(user, 150, 100).area < 4000


def scribble_delete_and_hide(user):
    user.press("R")
    user.drag((260, 370), (150, 370), (60, 370))
    bike = user.settle().editor.sheet.object_at(260, 370)
    assert bike.mask.covers(70, 370) and not bike.confirmed
    user.press("S", "Del")
    assert user.settle().editor.sheet.object_at(260, 370) is None
    user.press("Ctrl+Z", "Tab", "H")
    assert any(item.hidden for item in user.settle().editor.sheet.objects)


@pytest.mark.real_input
def test_five_pictures_from_proposed_to_done_with_every_tool_survive_a_restart(launch, five):
    user, starts, ends = launch(five, real_input=True), [], []
    for work in (
        brush_and_erase,
        click_and_box,
        polygon_lasso_and_ignore,
        split_merge_and_snap,
        scribble_delete_and_hide,
    ):
        name = user.settle().editor.name
        assert user.editor.sheet.state is State.PROPOSED
        starts.append(contents(user.editor.sheet))
        work(user)
        user.settle().press("S", "Ctrl+Return")
        if work is scribble_delete_and_hide:
            assert "hidden" in user.answer("Mark done")
        ends.append(contents(user.editor.project.sheet(name)))
    user.window.close()

    user = launch(five, real_input=True).settle()
    assert list(user.session.library.states.values()) == [State.DONE] * 5
    for start, end in zip(starts, ends, strict=True):
        assert contents(user.settle().editor.sheet) == end
        steps = 0
        while user.editor.undoable and not user.editor.undoable.of_classes:
            user.press("Ctrl+Z")
            steps += 1
        assert steps > 1 and contents(user.settle().editor.sheet) == start
        user.press(*["Ctrl+Shift+Z"] * steps)
        assert contents(user.settle().editor.sheet) == end
        user.press("D")


def test_a_shape_in_progress_is_saved_on_leaving_or_quitting(launch, photos):
    user = launch(photos).settle()
    for leave in (lambda: user.press("D"), user.window.close):
        user.press("O" if user.editor.protect else "N", "P")
        for corner in ((10, 10), (10, 60), (60, 60)):
            user.click(*corner)
        leave()
        user.settle()
    with Project(photos) as project:
        assert all(
            project.sheet(name).object_at(20, 50).confirmed for name in ("1 both.png", "2 cat.png")
        )


def test_a_box_is_answered_and_kept_before_the_large_sam_is_ready(launch, five, monkeypatch):
    monkeypatch.setattr(Outlining, "_prepare", lambda self: None)
    user = launch(five / "2.png").settle()
    user.press("W")
    user.drag((343, 277), (511, 505))
    user.wait(lambda: user.window.toolbox.click.mask and not user.session.bridge.is_busy("click"))
    user.press("S")
    assert 22_000 < mask_at(user, 430, 400).area < 38_000


def test_a_stroke_on_screen_matches_what_is_saved(launch, photos):
    user = launch(photos).settle()
    user.window.display.controls["Names"].setChecked(False)
    user.click(150, 160)
    user.press("Return", "B")
    user.settle().canvas.grab()
    tool, saved = user.window.toolbox.tool, []
    tool.save = saved.append
    tool.accept = lambda: None
    user.drag((20, 250), (40, 560))
    user.move(-900, -900)
    tool.hover(None)
    during = user.canvas.grab().toImage()
    del tool.save, tool.accept
    tool.accept()
    assert user.canvas.grab().toImage() == during


def test_zoomed_in_on_a_large_picture_a_click_gives_a_sharp_small_object(launch, tmp_path):
    rows, columns = np.ogrid[:4000, :6000]
    seed = ((rows - 2000) / 22) ** 2 + ((columns - 3000) / 35) ** 2 < 1
    soil = np.asarray(Image.fromarray(data.gravel() // 3 + 60).resize((6000, 4000)).convert("RGB"))
    Image.fromarray(np.where(seed[..., None], np.uint8([90, 200, 70]), soil)).save(
        tmp_path / "field.jpg", quality=95
    )
    user = launch(tmp_path / "field.jpg").settle()
    assert not (tmp_path / PROJECT_FILE).exists()
    user.press(*"+" * 6, "W")
    user.click(2000, 3000)
    user.press("Return")
    user.wait(lambda: mask_at(user, 2000, 3000) and not user.window.toolbox.click.is_drawing)
    assert overlaps([mask_at(user, 2000, 3000)], [Mask.from_array(seed)])[0, 0] > 0.93
    assert (tmp_path / PROJECT_FILE).exists()


def test_classes_are_renamed_merged_and_deleted_and_the_engine_follows(launch, photos):
    user = launch(photos).settle()
    panel = user.window.classes
    user.window.side.setCurrentWidget(panel)
    user.click(150, 160)
    panel.list.currentItem().setText(0, "<b>pet</b> & co")
    user.wait(lambda: "<b>pet</b> & co" in user.found)
    QTest.mouseClick(panel.buttons["Merge into…"], LEFT)
    user.pick("dog")
    user.press("D")
    assert user.settle().found == ["dog"]
    assert "Merge <b>pet</b> && co into dog" in user.window.commands["undo"].text()
    user.window.commands["no_classes"].trigger()
    assert "all 19 classes" in user.answer("Delete")
    user.press("D")
    assert user.settle().found == [] and not user.editor.classes
    user.press("Ctrl+Z")
    assert user.settle().found == ["person"]


def test_the_next_pictures_are_prepared_and_the_list_searches(launch, photos):
    user = launch(photos)
    user.wait(lambda: len(user.window.ahead.prepared) == 2)
    pictures = user.window.pictures
    assert (
        pictures.model.index(2).data() == "10 man.png\n◌ proposed"
        and len(pictures.model.thumbnails) == 3
    )
    QTest.keyClicks(pictures.search, "MAN")
    user.press("D")
    assert user.settle().found == ["person"] and pictures.model.rowCount() == 1
    user.press("Shift+F")
    pictures.search.clear()
    pictures.state.setCurrentText("⚑ flagged")
    assert list(pictures.model.rows) == [2]


def test_an_edit_that_cannot_be_saved_stays_on_screen_until_it_can(launch, photos, tmp_path):
    user = launch(photos).settle()
    user.click(150, 160)
    (photos / PROJECT_FILE).rename(tmp_path / "away")
    user.press("Del")
    assert "Not saved yet: 1 edit" in user.notice and user.found == ["person"]
    assert not user.window.close() and "could not be saved" in user.answer("Cancel")
    (tmp_path / "away").rename(photos / PROJECT_FILE)
    QTest.mouseClick(user.window.notice.buttons["Try again"], LEFT)
    assert not user.notice and len(user.editor.project.sheet("1 both.png").objects) == 1


def test_a_second_window_only_looks(launch, photos):
    first = launch(photos).settle()
    second = launch(photos).settle()
    assert "another window" in second.notice and second.found == first.found
    assert not second.window.commands["brush"].isEnabled()


def test_missing_replaced_and_damaged_are_explained_and_mended(launch, photos):
    user = launch(photos).settle()
    user.press("Ctrl+Return")
    user.settle().press("Ctrl+Return")
    user.settle().window.close()
    (photos / "2 cat.png").unlink()
    with Image.open(photos / "1 both.png") as image:
        image.point(lambda value: value // 2).save(photos / "1 both.png")
    (photos / PROJECT_FILE).write_bytes(b"damaged")

    user = launch(photos).settle()
    assert "is damaged" in user.notice
    QTest.mouseClick(user.window.notice.buttons["Restore a backup…"], LEFT)
    user.pick()
    assert user.settle().editor.name == "10 man.png", "the first that is not done"
    user.press("A", "A")
    assert "has changed since it was annotated" in user.settle().notice
    QTest.mouseClick(user.window.notice.buttons["Use them here"], LEFT)
    assert user.editor.sheet.state is State.DONE and not user.notice
    user.press("D")
    assert "2 cat.png: is missing. Its annotations are kept" in user.settle().notice


def test_a_read_only_folder_asks_where_to_keep_the_project(launch, photos, tmp_path):
    photos.chmod(0o555)
    user = launch(photos).settle()
    assert "is read-only" in user.notice
    user.press("Tab", "Del")
    QTest.mouseClick(user.window.notice.buttons["Choose where…"], LEFT)
    user.choose_file(None, tmp_path / "kept.sqlite")
    assert not user.notice
    user.window.close()
    assert len(launch(photos).settle().found) == 1 and not (photos / PROJECT_FILE).exists()
    photos.chmod(0o755)
