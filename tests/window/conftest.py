import threading

import pytest
from PySide6.QtCore import QSettings
from user import User

from csli.sources import SourceChoice
from csli_gui.window import Window


@pytest.fixture
def launch(qtbot, tmp_path):
    """Starts real windows that keep their layout in the test's folder, and leave no thread."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    windows = []

    def start(path=None, source=None, terms=()):
        window = Window(source or SourceChoice(), terms)
        window.session.cache.folder = tmp_path / "cache"
        windows.append(window)
        window.resize(1300, 720)
        with qtbot.waitActive(window, timeout=10_000):
            window.show()
            window.activateWindow()
        if path:
            window.session.library.open(path)
        return User(qtbot, window)

    yield start
    for window in windows:
        window.session.editor.unsaved.clear()
        window.close()
        window.deleteLater()
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("csli")]
