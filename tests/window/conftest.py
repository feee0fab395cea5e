import threading

import pytest
from PySide6.QtCore import QSettings
from user import User, UserAtXServer

from csli.engine.config import SourceChoice
from csli.inference.warm_up import warm_up
from csli.networks.sam import Sam
from csli.utils.progress import silent
from csli_gui.window import Window


@pytest.fixture(scope="session")
def engine_ready(pipeline):
    """Downloading and compiling are done first, so that no wait in a test has to allow for them."""
    warm_up(silent)
    Sam(1024)


@pytest.fixture
def launch(qtbot, tmp_path, engine_ready):
    """Starts real windows that keep their layout in the test's folder, and leave no thread."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    windows = []

    def start(path=None, source=None, terms=(), real_input=False, learns=False, as_truth=False):
        window = Window(source or SourceChoice(), terms)
        window.session.cache.folder = tmp_path / "cache"
        window.session.engines.learns, window.ahead.refines = learns, False
        windows.append(window)
        window.resize(1300, 720)
        with qtbot.waitActive(window, timeout=10_000):
            window.show()
            window.activateWindow()
        if path:
            window.session.library.open(path, as_truth=as_truth)
        is_real = real_input and UserAtXServer.is_possible()
        return (UserAtXServer if is_real else User)(qtbot, window)

    yield start
    for window in windows:
        window.session.editor.unsaved.clear()
        window.close()
        window.deleteLater()
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("csli")]
