"""What opening a path means: which pictures, in which project. This runs on a worker."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from csli.dataset import Sample
from csli.errors import CsliError, NeedsLocation, ProjectError, ProjectInUse
from csli.files import PICTURE_SUFFIXES, data_folder
from csli.formats import is_dataset, read_dataset
from csli.project import places
from csli.project.project import Project

_DEMO_FILES = ("astronaut.png", "camera.png", "chelsea.png", "coins.png", "motorcycle_left.png")


@dataclass(frozen=True, eq=False)
class Collection:
    project: Project
    names: Sequence[str]
    """Paths from the project's folder."""
    truth: Mapping[str, Sample] = field(default_factory=dict)
    problem: ProjectError | None = None
    """Why the project can only be looked at."""

    def label(self, index: int) -> str:
        name = self.names[index]
        return self.truth[name].name if name in self.truth else name


def project_folder(path: Path) -> Path:
    """A picture belongs to the nearest project above it, or else to its own folder."""
    if path.is_dir():
        return path
    return next((p for p in path.parents if (p / places.FILE_NAME).exists()), path.parent)


def open_collection(path: Path, location: Path | None = None) -> Collection:
    """A single picture or a data set is usually opened just to look, and gets no file until edited."""
    folder = project_folder(path)
    if path.is_file() and path.name != places.FILE_NAME:
        project, problem = _open_project(folder, location, lazily=True)
        return Collection(project, [path.relative_to(folder).as_posix()], problem=problem)
    if is_dataset(folder):
        truth = {s.path.relative_to(folder).as_posix(): s for s in read_dataset(folder).samples}
        project, problem = _open_project(folder, location, lazily=True)
        return Collection(project, list(truth), truth, problem)
    project, problem = _open_project(folder, location, lazily=True)
    try:
        if not (names := project.scan()):
            raise CsliError(f"{folder}: holds no pictures ({', '.join(PICTURE_SUFFIXES)})")
        if project.database.path is None and not places.backups(folder):
            project.keep_at(project.path)
    except NeedsLocation as error:
        problem = error
    except BaseException:
        project.close()
        raise
    return Collection(project, names, problem=problem)


def _open_project(
    folder: Path, location: Path | None, lazily: bool
) -> tuple[Project, ProjectError | None]:
    try:
        return Project(folder, location, lazily=lazily), None
    except (ProjectInUse, NeedsLocation) as error:
        return Project(folder, location, read_only=True), error


def demo_folder() -> Path:
    """A copy of photographs that come with scikit-image, where the user can annotate them."""
    package, folder = find_spec("skimage"), data_folder() / "Demo"
    originals = Path(package.origin if package and package.origin else "").parent / "data"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _DEMO_FILES:
            if (originals / name).exists() and not (folder / name).exists():
                shutil.copyfile(originals / name, folder / name)
    except OSError as error:
        raise CsliError(f"{folder}: the demo cannot be set up ({error.strerror})") from error
    return folder
