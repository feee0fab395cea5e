"""Taking a view or a run away as a file."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from csli.debugging.run import Run
from csli.files import atomic_write
from csli_gui.bridge import Bridge, Task
from csli_gui.playback import Playback

_FRAME_TIME, _LAST_FRAME_TIME = 700, 2500
_WIDEST_GIF = 1000


def _to_pillow(image: QImage) -> Image.Image:
    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    size = (rgb.width(), rgb.height())
    return Image.frombytes("RGB", size, bytes(rgb.constBits()), "raw", "RGB", rgb.bytesPerLine())


def export_png(bridge: Bridge, view: QWidget, path: Path) -> None:
    image = view.grab().toImage()

    def write(task: Task) -> None:
        with atomic_write(path) as file:
            _to_pillow(image).save(file, "PNG")

    bridge.save(write)


def export_run(bridge: Bridge, playback: Playback, path: Path) -> None:
    run = Run(playback.reel.run.steps)
    bridge.save(lambda task: run.save(path))


class GifExport(QObject):
    """Shows each step in turn, one for each pass of the event loop, and records `view`."""

    def __init__(self, bridge: Bridge, playback: Playback, view: QWidget, path: Path) -> None:
        super().__init__(view)
        self._bridge, self._playback, self._view, self._path = bridge, playback, view, path
        self._reel, self._resume_at = playback.reel, playback.index
        self._images: list[QImage] = []
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._record)
        self._timer.start()

    def _record(self) -> None:
        playback = self._playback
        if playback.reel is self._reel and len(self._images) < len(self._reel.frames):
            playback.seek(len(self._images))
            image = self._view.grab().toImage()
            self._images.append(image.convertToFormat(QImage.Format.Format_RGB888))
            return
        self._timer.stop()
        self.deleteLater()
        if playback.reel is not self._reel:
            self._bridge.failed.emit(f"{self._path}: not written, because the run changed")
            return
        playback.seek(self._resume_at)
        images, path = self._images, self._path
        self._bridge.save(lambda task: _write_gif(images, path))


def _write_gif(images: list[QImage], path: Path) -> None:
    scale = min(_WIDEST_GIF / images[0].width(), 1)
    size = (round(images[0].width() * scale), round(images[0].height() * scale))
    first, *rest = (_to_pillow(image).resize(size).quantize() for image in images)
    durations = [_FRAME_TIME] * len(rest) + [_LAST_FRAME_TIME]
    with atomic_write(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
