"""A picture read and made ready for the screen and the project. This runs on a worker."""

from dataclasses import dataclass
from pathlib import Path

from csli.data.dataset import Annotation
from csli.data.pictures import read_picture, read_preview
from csli.project.identity import Content
from csli.utils.errors import PictureError
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.collection import Collection


@dataclass(frozen=True, eq=False)
class Loaded:
    name: str
    path: Path
    backdrop: Backdrop
    content: Content
    truth: Annotation | None
    stamp: tuple[int, ...] | None

    @property
    def is_current(self) -> bool:
        return self.stamp == _stamp(self.path)


def load(collection: Collection, name: str) -> Loaded:
    path = collection.project.folder / name
    if (stamp := _stamp(path)) is None:
        raise PictureError(
            f"{path}: is missing. Its annotations are kept, and come back with the picture, under "
            "any name in this folder."
        )
    pixels, sample = read_picture(path), collection.truth.get(name)
    truth = sample.annotation_of(pixels) if sample else None
    return Loaded(name, path, Backdrop(pixels), Content.of(path, pixels), truth, stamp)


def preview(collection: Collection, name: str) -> Backdrop | None:
    """A large picture at a reduced size. Whatever is wrong with it is for `load` to report."""
    try:
        found = read_preview(collection.project.folder / name)
    except PictureError:
        return None
    return Backdrop(*found) if found else None


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino
