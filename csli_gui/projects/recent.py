"""The menu of what was opened lately."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMenu, QWidget

from csli_gui.state import ProjectState

_KEPT = 8


class RecentMenu(QMenu):
    def __init__(self, projects: ProjectState, preferences: QSettings, parent: QWidget) -> None:
        super().__init__("Open recent", parent)
        self._projects, self._preferences = projects, preferences
        self.triggered.connect(lambda action: projects.open(Path(action.data())))
        projects.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        paths = json.loads(str(self._preferences.value("recent", "[]")))
        if self._projects.opened:
            paths = list(dict.fromkeys([str(self._projects.path), *paths]))[:_KEPT]
            self._preferences.setValue("recent", json.dumps(paths))
        # The action that opened the folder may still be delivering its signal.
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        for path in paths:
            self.addAction(path.replace("&", "&&")).setData(path)
        self.setEnabled(bool(paths))
