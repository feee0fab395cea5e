"""One annotation tool's real window, obeying lines on standard input. peers.py starts it.

This file runs in the tool's own environment: python hosts.py csli|labelme|napari
"""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QSocketNotifier, Qt
from PySide6.QtWidgets import QApplication

DIAMETER = 100


class Csli:
    def __init__(self):
        from csli.engine.config import SourceChoice
        from csli_gui.app.main_window import MainWindow

        self.window = MainWindow(SourceChoice())
        # The peers load no network either.
        self.window.context.current.analyse = lambda: None
        self.window.show()

    def open(self, path):
        self.window.context.projects.open(Path(path))

    def brush(self):
        from csli_gui.annotate.class_list import ClassList
        from csli_gui.annotate.mask_editor import ToolOptions

        self.window.findChild(ClassList).use_named("thing")
        self.window.commands["brush"].trigger()
        self.window.findChild(ToolOptions).resize(DIAMETER)
        self.is_pressed = False

    def dab(self, row, column):
        from PySide6.QtTest import QTest

        canvas, handle = self.window.context.picture.canvas, self.window.windowHandle()
        place = canvas.mapTo(self.window, canvas.position_of(int(row), int(column)).toPoint())
        if self.is_pressed:
            QTest.mouseMove(handle, place)
        else:
            QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=place)
        self.is_pressed = True


class Labelme:
    def __init__(self):
        from labelme._app import MainWindow

        self.window = MainWindow()
        self.window.show()

    def open(self, path):
        self.window._load_file(image_or_label_path=path)


class Napari:
    def __init__(self):
        import napari

        self.viewer = napari.Viewer()
        self.window = self.viewer.window

    def open(self, path):
        self.viewer.layers.clear()
        self.viewer.open(path, plugin="napari")

    def brush(self):
        import numpy as np

        self.labels = self.viewer.add_labels(np.zeros(self.viewer.layers[0].data.shape[:2], "u1"))
        self.labels.brush_size = DIAMETER

    def dab(self, row, column):
        self.labels.paint((int(row), int(column)), 1)


def main(tool):
    application = QApplication([])
    host = {"csli": Csli, "labelme": Labelme, "napari": Napari}[tool]()
    host.window.resize(1366, 768)

    def obey():
        name, *arguments = os.read(0, 4096).decode().split("\t")
        getattr(host, name)(*arguments)

    commands = QSocketNotifier(0, QSocketNotifier.Type.Read)
    commands.activated.connect(obey)
    application.exec()


if __name__ == "__main__":
    main(sys.argv[1])
