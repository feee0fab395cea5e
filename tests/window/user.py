"""Someone at the keyboard and mouse of a real window."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

LEFT = Qt.MouseButton.LeftButton
# A first run downloads the weights.
PATIENCE = 300_000


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.session, self.playback = window.session, window.session.playback
        self.canvas = window.view.canvas

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        """Wait until the engine has nothing left to do."""
        self.wait(lambda: not self.session.bridge.is_busy())
        QApplication.processEvents()
        return self

    def press(self, *keys):
        for key in keys:
            self.canvas.setFocus()
            QTest.keySequence(self.window.windowHandle(), QKeySequence(key))

    def _at(self, row, column, pane=0):
        return self.canvas.mapTo(self.window, self.canvas.position_of(row, column, pane).toPoint())

    def move(self, row, column, pane=0):
        QTest.mouseMove(self.window.windowHandle(), self._at(row, column, pane))

    def click(self, row, column, pane=0, button=LEFT, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.mouseClick(self.window.windowHandle(), button, modifier, self._at(row, column, pane))

    def double_click(self, row, column, pane=0):
        QTest.mouseDClick(self.window.windowHandle(), LEFT, pos=self._at(row, column, pane))

    def choose_file(self, command, path):
        self.window.commands[command].trigger()
        [dialog] = [d for d in self.window.findChildren(QFileDialog) if d.isVisible()]
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    @property
    def found(self):
        return sorted(item.category for item in self.playback.reel.result.values())

    @property
    def notice(self):
        return self.window.notice.label.text() if self.window.notice.isVisible() else ""

    @property
    def titles(self):
        return [pane.title for pane in self.canvas.panes]
