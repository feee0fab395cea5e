"""Annotation formats, one module each, over one in-memory data set."""

from pathlib import Path

from csli.dataset import Dataset
from csli.errors import DatasetError


def is_dataset(path: Path) -> bool:
    return (path / "SegmentationClass").is_dir()


def read_dataset(path: Path | str) -> Dataset:
    """Read annotated pictures, recognising the format from the files."""
    from csli.formats.voc import read_voc

    path = Path(path)
    if not path.exists():
        raise DatasetError(f"{path}: no such file or folder")
    if not is_dataset(path):
        raise DatasetError(
            f"{path}: not a data set; expected a VOC folder with JPEGImages and SegmentationClass"
        )
    return read_voc(path)
