"""Help, hints, colours, and carrying on after a fault or the loss of a folder."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QColor, QPalette
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDockWidget, QWidget
from skimage.color import deltaE_ciede2000, rgb2lab
from user import LEFT

from csli import Project
from csli.engine.config import SourceChoice
from csli.utils.palette import PALETTE
from csli_gui.colours import rgb
from csli_gui.faults import FaultDialog, log_path
from csli_gui.panels.help import KeySheet
from scenes import SHAPE, box, write_scored

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
SIGHTS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("sight", SIGHTS)
def test_every_two_colours_can_be_told_apart(sight):
    encoded = rgb(PALETTE) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ np.transpose(SIGHTS[sight]), 0, 1)
    lab = rgb2lab(np.where(seen <= 0.0031308, 12.92 * seen, 1.055 * seen ** (1 / 2.4) - 0.055))
    first, second = np.triu_indices(len(lab), 1)
    assert deltaE_ciede2000(lab[first], lab[second]).min() > 10


@pytest.fixture
def user(launch, tmp_path):
    folder = tmp_path / "pictures"
    folder.mkdir()
    for number in range(2):
        Image.new("RGB", SHAPE[::-1], (number, 0, 0)).save(folder / f"{number}.png")
    masks = {f"{number}.png": [("cat", box(10, 50, 5, 45), 0.9)] for number in range(2)}
    return launch(folder, SourceChoice(proposals=write_scored(tmp_path / "m.json", masks))).settle()


def test_the_key_sheet_lists_every_key_and_hints_follow_the_work(user, launch):
    window = user.window
    assert "If all is right" in window.hints.label.text()
    user.press("Tab", "Return")
    assert "Y finds the rest" in window.hints.label.text()
    user.press("F1")
    text = window.findChild(KeySheet).text.toPlainText()
    assert all(c.title.rstrip("…") in text for c in window.commands.commands if "+" in c.keys)
    window.commands["hints"].trigger()
    window.close()
    assert launch().window.hints.isHidden()


def test_the_keyboard_reaches_every_panel_and_finds_its_way_back(user):
    window, stops = user.window, []
    for _ in range(3):
        QTest.keySequence(window.windowHandle(), "F6")
        stops.append(window.focusWidget())
    assert stops == [window.side.tabBar(), window.pictures.table, user.canvas]
    user.press("Ctrl+F")
    user.enter(window.focusWidget(), "1.")
    assert user.settle().editor.name == "1.png" and user.canvas.hasFocus()


def test_every_panel_follows_a_change_of_theme(user, qapp):
    before = qapp.palette()
    try:
        qapp.setPalette(QPalette(QColor("#353535")))
        qapp.processEvents()
        docks = user.window.findChildren(QDockWidget)
        parts = [part for dock in docks for part in dock.findChildren(QWidget)]
        assert {part.palette().window().color().name() for part in parts} == {"#353535"}
    finally:
        qapp.setPalette(before)


def test_an_object_that_has_gone_cannot_be_selected(user):
    [item] = user.editor.sheet.objects
    user.press("Tab", "Del")
    user.editor.select([item.id])
    user.press("Ctrl+Z", "Tab")
    assert [chosen.id for chosen in user.editor.selected] == [item.id]
    user.editor.select([item.id + 1])
    assert not user.editor.selection


def test_marking_done_goes_round_to_what_is_left(user):
    user.press("D")
    user.settle().press("Ctrl+Return")
    assert user.settle().editor.name == "0.png"
    user.press("Ctrl+Return")
    assert "2 done     Every picture is done" in user.settle().window.activity.label.text()


def test_a_fault_while_saving_is_shown_and_logged_and_the_edit_is_not_lost(
    user, qtbot, monkeypatch
):
    def fail_once(*_):
        monkeypatch.setattr(Project, "edit", edit)
        raise ZeroDivisionError("<b>unforeseen</b>")

    edit, caught = Project.edit, []
    monkeypatch.setattr(Project, "edit", fail_once)
    monkeypatch.setattr(sys, "excepthook", lambda *error: caught.append(error))
    faults = type(user.window.faults)(user.window, user.editor)
    user.press("Tab", "Del")
    user.wait(lambda: user.window.findChild(FaultDialog))
    faults.close()
    dialog = user.window.findChild(FaultDialog)
    QTest.mouseClick(dialog.copy, LEFT)
    details = QApplication.clipboard().text()
    assert "<b>unforeseen</b>" in details and details in log_path().read_text() and len(caught) == 1
    assert "Your work is saved" in dialog.label.text()
    assert user.found == [] == user.editor.project.sheet("0.png").objects


def test_a_folder_that_disappears_costs_no_edit(user):
    folder = user.session.library.folder
    user.wait(lambda: user.window.ahead.is_idle)
    folder.rename(away := folder.with_name("away"))
    user.press("Tab", "Del")
    assert "Not saved yet: 1 edit" in user.notice
    user.press("D")
    assert "cannot be reached" in user.settle().notice and not folder.exists()
    away.rename(folder)
    user.wait(lambda: not user.editor.unsaved and user.editor.sheet and not user.notice)
    assert user.editor.name == "1.png" and not user.editor.project.sheet("0.png").objects
    folder.rename(away)
    user.settle().press("Tab", "Del")
    user.session.library.open(away)
    assert not user.settle().editor.unsaved and not user.editor.project.sheet("1.png").objects


def test_a_short_run_of_the_monkey_is_clean(engine_ready):
    monkey = Path(__file__).parents[1] / "stress" / "monkey.py"
    ended = subprocess.run(
        [sys.executable, monkey, "120", "--fused"], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
