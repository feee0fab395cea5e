"""The menu of what was opened lately."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMenu, QWidget

from csli_gui.library import Library

_KEPT = 8


class RecentMenu(QMenu):
    def __init__(self, library: Library, memory: QSettings, parent: QWidget) -> None:
        super().__init__("Open recent", parent)
        self._library, self._memory = library, memory
        self.triggered.connect(lambda action: library.open(Path(action.data())))
        library.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        paths = json.loads(str(self._memory.value("recent", "[]")))
        if self._library.collection:
            paths = list(dict.fromkeys([str(self._library.path), *paths]))[:_KEPT]
            self._memory.setValue("recent", json.dumps(paths))
        # The action that opened the folder may still be delivering its signal.
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        for path in paths:
            self.addAction(path.replace("&", "&&")).setData(path)
        self.setEnabled(bool(paths))
