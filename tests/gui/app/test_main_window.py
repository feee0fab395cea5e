"""Starting, help, the keyboard, and carrying on after a fault."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtGui import QColor, QPalette
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDockWidget, QWidget
from user import LEFT

from csli import CsliError, Project
from csli_gui.annotate.hints import Hints
from csli_gui.annotate.picture_list import PictureList
from csli_gui.app import qt_check
from csli_gui.app.crash_report import CrashDialog, CrashReporter, log_path
from csli_gui.app.help import KeySheet


def test_the_key_sheet_lists_every_key_and_hints_follow_the_work(fusing, launch):
    user = fusing
    window = user.window
    assert "If all is right" in user.part(Hints).label.text()
    user.press("Tab", "Return")
    assert "Y finds the rest" in user.part(Hints).label.text()
    user.press("F1")
    text = window.findChild(KeySheet).text.toPlainText()
    assert all(c.title.rstrip("…") in text for *_, c in window.commands.rows if "+" in c.keys)
    window.commands["hints"].trigger()
    window.close()
    assert launch().part(Hints).isHidden()


def test_the_keyboard_reaches_every_panel_and_finds_its_way_back(fusing):
    user = fusing
    window, stops = user.window, []
    for _ in range(3):
        QTest.keySequence(window.windowHandle(), "F6")
        stops.append(window.focusWidget())
    assert stops == [user.context.docks.side.tabBar(), user.part(PictureList).table, user.canvas]
    user.press("Ctrl+F")
    user.enter(window.focusWidget(), "1.")
    assert user.settle().document.name == "1.png" and user.canvas.hasFocus()


def test_every_panel_follows_a_change_of_theme(fusing, qapp):
    user = fusing
    before = qapp.palette()
    try:
        qapp.setPalette(QPalette(QColor("#353535")))
        qapp.processEvents()
        docks = user.window.findChildren(QDockWidget)
        parts = [part for dock in docks for part in dock.findChildren(QWidget)]
        assert {part.palette().window().color().name() for part in parts} == {"#353535"}
    finally:
        qapp.setPalette(before)


def test_a_fault_while_saving_is_shown_and_logged_and_the_edit_is_not_lost(
    fusing, qtbot, monkeypatch
):
    user = fusing

    def fail_once(*_):
        monkeypatch.setattr(Project, "edit", edit)
        raise ZeroDivisionError("<b>unforeseen</b>")

    edit, caught = Project.edit, []
    monkeypatch.setattr(Project, "edit", fail_once)
    monkeypatch.setattr(sys, "excepthook", lambda *error: caught.append(error))
    reporter = CrashReporter(user.window, user.document)
    user.press("Tab", "Del")
    user.wait(lambda: user.window.findChild(CrashDialog))
    reporter.close()
    dialog = user.window.findChild(CrashDialog)
    QTest.mouseClick(dialog.copy, LEFT)
    details = QApplication.clipboard().text()
    assert "<b>unforeseen</b>" in details and details in log_path().read_text() and len(caught) == 1
    assert "Your work is saved" in dialog.label.text()
    assert user.found == [] == user.document.project.sheet("0.png").objects


def test_a_short_run_of_the_monkey_is_clean(engine_ready):
    monkey = Path(__file__).parents[2] / "stress" / "monkey.py"
    ended = subprocess.run(
        [sys.executable, monkey, "120", "--fused"], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr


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
