"""A picture read and made ready for the screen and the project. This runs on a worker."""

from dataclasses import dataclass
from pathlib import Path

from csli.data.dataset import Annotation
from csli.data.pictures import read_picture, read_preview
from csli.project.identity import Content
from csli.utils.errors import PictureError
from csli_gui.state.image_pyramid import ImagePyramid
from csli_gui.state.open_path import OpenedPath


@dataclass(frozen=True, eq=False)
class LoadedPicture:
    name: str
    path: Path
    image: ImagePyramid
    content: Content
    truth: Annotation | None
    stamp: tuple[int, ...] | None

    @property
    def is_current(self) -> bool:
        return self.stamp == _stamp(self.path)


def load_picture(opened: OpenedPath, name: str) -> LoadedPicture:
    path = opened.project.folder / name
    if (stamp := _stamp(path)) is None:
        raise PictureError(
            f"{path}: is missing. Its annotations are kept, and come back with the picture, under "
            "any name in this folder."
        )
    pixels, sample = read_picture(path), opened.truth.get(name)
    truth = sample.annotation_of(pixels) if sample else None
    return LoadedPicture(name, path, ImagePyramid(pixels), Content.of(path, pixels), truth, stamp)


def load_preview(opened: OpenedPath, name: str) -> ImagePyramid | None:
    """A large picture at a reduced size. Whatever is wrong with it is reported on loading it."""
    try:
        found = read_preview(opened.project.folder / name)
    except PictureError:
        return None
    return ImagePyramid(*found) if found else None


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino
