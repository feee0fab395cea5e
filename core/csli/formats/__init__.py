"""Annotation formats, one module each, over one in-memory data set."""

import weakref
from pathlib import Path

from csli.dataset import Dataset
from csli.errors import DatasetError
from csli.project import places
from csli.project.project import Project


def is_dataset(path: Path) -> bool:
    return (path / "SegmentationClass").is_dir()


def read_dataset(path: Path | str) -> Dataset:
    """Read annotated pictures, recognising the format from the files."""
    from csli.formats.voc import read_voc

    path = Path(path)
    if not path.exists():
        raise DatasetError(f"{path}: no such file or folder")
    if is_dataset(path):
        return read_voc(path)
    folder, location = (path.parent, path) if path.name == places.FILE_NAME else (path, None)
    if not (location or places.project_file(folder)).is_file():
        raise DatasetError(
            f"{path}: not a data set; expected a project, or a VOC folder with JPEGImages and "
            "SegmentationClass"
        )
    project = Project(folder, location, read_only=True)
    dataset = project.dataset()
    weakref.finalize(project, project.database.close)
    return dataset
