"""Taking a view or a run away as a file."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from csli.data.pictures import fingerprint
from csli.trace.run import Run
from csli.utils.files import atomic_write
from csli.utils.outputs import OutputKind
from csli.utils.serialization import record_output
from csli_gui.bridge import Bridge, Task
from csli_gui.playback import Playback

_FRAME_TIME, _LAST_FRAME_TIME = 700, 2500
_WIDEST_GIF = 1000


def _is_unchanged_view(path: Path) -> bool:
    """Each view carries the fingerprint of its first frame."""
    with suppress(OSError, ValueError), Image.open(path, formats=("PNG", "GIF")) as image:
        comment = image.info.get("comment", "")
        return (comment.decode() if isinstance(comment, bytes) else comment) == _comment(image)
    return False


def _comment(image: Image.Image) -> str:
    return f"CSLI view {fingerprint(np.asarray(image.convert('RGB'))):x}"


_VIEW = OutputKind("the view", _is_unchanged_view, is_picture=True)
OUTPUTS = {"png": _VIEW, "gif": _VIEW, "npz": record_output("the run", "run")}


def _to_pillow(image: QImage) -> Image.Image:
    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    size = (rgb.width(), rgb.height())
    return Image.frombytes("RGB", size, bytes(rgb.constBits()), "raw", "RGB", rgb.bytesPerLine())


def export_png(bridge: Bridge, view: QWidget, path: Path) -> None:
    image = view.grab().toImage()

    def write(task: Task) -> None:
        picture, text = _to_pillow(image), PngInfo()
        text.add_text("comment", _comment(picture))
        with atomic_write(path) as file:
            picture.save(file, "PNG", pnginfo=text)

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
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations,
            loop=0,
            comment=_comment(first),
        )
