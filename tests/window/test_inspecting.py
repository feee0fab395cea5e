"""Opening pictures, looking at the stages and changing counts."""

import os
import random
import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from user import LEFT

from csli import CsliError
from csli.engine.config import SourceChoice
from csli_gui import qt_check
from csli_gui.panels.counts import set_count


def colour_at(user, row, column):
    place = user.canvas.position_of(row, column) * user.canvas.devicePixelRatioF()
    return user.canvas.grab().toImage().pixelColor(place.toPoint())


def test_from_opening_a_picture_to_a_changed_count(launch, photos):
    user = launch()
    user.choose_file("open", photos / "1 both.png")
    user.wait(lambda: user.canvas.backdrop)
    user.settle()
    assert user.found == ["cat", "person"]
    on_cat = colour_at(user, 60, 160)
    user.press("V")
    bare = colour_at(user, 60, 160)
    user.press("V")
    assert on_cat != bare

    rows = user.window.counts.rows
    QTest.keyClick(rows["cat"].count, Qt.Key.Key_Down)
    QTest.keyClick(rows["person"].count, Qt.Key.Key_Up)
    assert user.settle().found == ["person", "person"]
    assert colour_at(user, 60, 160) == bare and not rows["cat"].automatic.isChecked()

    QTest.mouseClick(rows["cat"].automatic, LEFT)
    assert user.settle().found == ["cat", "person", "person"]
    next(
        action for action in user.window.counts.menu.actions() if action.text() == "bottle"
    ).trigger()
    assert "bottle" in user.settle().found


def test_a_count_that_cannot_be_met_is_said(launch, photos):
    user = launch(photos / "2 cat.png").settle()
    user.window.counts.rows["cat"].count.setValue(500)
    assert "of the 500 cat" in user.settle().notice


def test_theta_maps_share_a_zoom_and_describe_the_superpixel_under_the_pointer(launch, photos):
    user = launch(photos).settle()
    user.press("Ctrl+3")
    assert user.titles == ["cat 1", "person 1"]
    user.move(150, 160, pane=1)
    assert (
        "θ   cat 1: " in user.canvas.note
        and "pixels" in user.canvas.note
        and "#" in user.canvas.note
    )
    user.double_click(150, 450, pane=1)
    assert user.titles == ["person 1"]
    user.press("+", "Ctrl+2")
    assert user.canvas.viewport.zoom == 1.5 and "superpixels" in user.window.view.legend.legend.text


def test_clicking_says_why(launch, photos):
    user = launch(photos).settle()
    user.click(150, 160)
    assert "This spot is in cat 1" in user.window.why.toPlainText()
    user.click(10, 610)
    assert "background" in user.window.why.toPlainText()


def test_bad_files_get_a_message_and_the_window_goes_on(launch, photos, tmp_path):
    (photos / "0 <b>bad.png").write_text("not a picture")
    user = launch(photos).settle()
    assert "0 <b>bad.png: not a picture" in user.notice
    user.press("D")
    assert user.settle().found == ["cat", "person"] and not user.notice
    user.window.close()
    user = launch(photos / "2 cat.png", SourceChoice(model=tmp_path / "absent.csli")).settle()
    assert "no such model file" in user.notice and user.canvas.backdrop


def test_the_engine_can_be_cancelled_and_started_again(launch, photos):
    user = launch(photos / "2 cat.png")
    user.wait(user.window.activity.cancel.isVisible)
    QTest.mouseClick(user.window.activity.cancel, LEFT)
    assert user.settle().playback.frame is None and "F5" in user.window.activity.label.text()
    user.press("F5")
    assert user.settle().found == ["cat"]


def test_recent_folders_are_remembered(launch, photos):
    launch(photos).settle().window.close()
    user = launch()
    user.window.recent.actions()[0].trigger()
    assert user.settle().found == ["cat", "person"]


def test_the_demo_opens(launch):
    user = launch()
    user.window.commands["demo"].trigger()
    assert user.settle().found == ["person"]


def test_switching_or_quitting_in_mid_run_leaves_nothing_stale(launch, photos):
    chance, user = random.Random(0), launch(photos).settle()

    def set_people(count):
        if class_id := user.session.model_classes.get("person"):
            set_count(user.editor, class_id, count)

    def check():
        if frame := user.playback.frame:
            assert frame.step.scene.evidence.shape == user.session.backdrop.shape

    user.playback.changed.connect(check)
    for _ in range(200):
        user.playback.start_paused = chance.random() < 0.2
        match chance.choices(["switch", "count", "key", "quit"], [8, 6, 5, 1])[0]:
            case "switch":
                user.session.go_to(chance.randrange(3))
            case "count":
                set_people(chance.choice([None, 0, 1, 2]))
            case "key":
                user.press(chance.choice(["Home", ".", ",", "K", "End", "F5", "Shift+F5"]))
            case "quit":
                user.window.close()
                user = launch(photos)
                user.playback.changed.connect(check)
        user.qtbot.wait(chance.choice([1, 5, 20, 60, 500]))
    user.playback.start_paused = False
    user.settle().session.go_to(1)
    user.settle().press("F5")
    set_people(None)
    assert user.settle().found == ["cat"]


def test_no_key_has_two_meanings(launch):
    actions = launch().window.commands.values()
    keys = Counter(key.toString() for action in actions for key in action.shortcuts())
    assert "" not in keys and max(keys.values()) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks Qt's libraries")
def test_a_missing_library_or_display_gets_one_message(monkeypatch):
    without = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    command = [sys.executable, "-c", "from csli_gui.launch import main; main()"]
    ended = subprocess.run(command, env=without, capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stderr.count("\n") == 1

    def absent(path):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(qt_check.ctypes, "CDLL", absent)
    with pytest.raises(CsliError, match=r"libxcb-cursor.so.0.*apt install.*libxcb-cursor0"):
        qt_check.require_qt()
