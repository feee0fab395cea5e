"""The Berkeley segmentation data set: pictures, each segmented by several people."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from csli.data.pictures import find_pictures
from csli.utils.errors import DatasetError


def bsds_split(folder: Path, split: str) -> list[tuple[Path, Path]]:
    """Each picture of a split, with the file of its segmentations."""
    if not (pictures := folder / "images" / split).is_dir():
        raise DatasetError(f"{folder}: is not laid out as BSDS, since it has no images/{split}")
    return [(p, folder / "groundTruth" / split / f"{p.stem}.mat") for p in find_pictures(pictures)]


def read_segmentations(path: Path) -> list[np.ndarray]:
    try:
        with path.open("rb") as file:
            return [entry["Segmentation"][0, 0] for entry in loadmat(file)["groundTruth"][0]]
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror or 'is cut short'}") from error
    except (MatReadError, ValueError, LookupError) as error:
        raise DatasetError(f"{path}: does not hold BSDS segmentations") from error
