"""The pictures that the window has open."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from csli.dataset import Sample
from csli.errors import CsliError
from csli.formats import is_dataset, read_dataset
from csli.pictures import find_pictures

_DEMO_FILES = ("astronaut.png", "motorcycle_left.png", "chelsea.png", "camera.png", "coins.png")


@dataclass(frozen=True)
class Entry:
    name: str
    path: Path
    truth: Sample | None = None


def entries_in(path: Path) -> Sequence[Entry]:
    """A picture, the pictures below a folder, or those of a data set with their truth."""
    if not path.exists():
        raise CsliError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [Entry(path.name, path)]
    if is_dataset(path):
        return [Entry(sample.name, sample.path, sample) for sample in read_dataset(path).samples]
    return [Entry(found.relative_to(path).as_posix(), found) for found in find_pictures(path)]


def demo_entries() -> Sequence[Entry]:
    """Photographs that come with scikit-image, found without the cost of importing it."""
    package = find_spec("skimage")
    folder = Path(package.origin if package and package.origin else "").parent / "data"
    entries = [Entry(name, folder / name) for name in _DEMO_FILES if (folder / name).exists()]
    if not entries:
        raise CsliError(f"{folder}: has no sample pictures; open a picture of your own")
    return entries
