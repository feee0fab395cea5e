"""What all writers share: names that never collide, copies of pictures, and what was lost."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from csli.data.dataset import Annotation, Dataset, Object, Sample
from csli.data.masks import paint
from csli.data.pictures import picture_shape
from csli.io.formats.picture_copies import copy_picture
from csli.utils.errors import DatasetError
from csli.utils.progress import Progress, silent, track

_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|^[.#\s]+|[.\s]+$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I
)
_LONGEST_STEM = 180


def unique_stems(names: Sequence[str]) -> list[str]:
    """File names with no suffix that are safe on any system, and differ even ignoring case."""

    def safe(text: str) -> str:
        return (
            _UNSAFE.sub("_", text).encode(errors="replace")[-_LONGEST_STEM:].decode(errors="ignore")
            or "_"
        )

    paths = [PurePosixPath(name) for name in names]
    plain = [safe(path.stem) for path in paths]
    repeats, taken, stems = Counter(stem.casefold() for stem in plain), set(), []
    for path, stem in zip(paths, plain, strict=True):
        if repeats[stem.casefold()] > 1:
            base = stem = safe("_".join((*path.parent.parts, path.stem)))
            number = 1
            while stem.casefold() in taken or repeats[stem.casefold()] == 1:
                stem = f"{base}_{(number := number + 1)}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems


@dataclass(frozen=True, eq=False)
class Entry:
    sample: Sample
    annotation: Annotation
    stem: str
    picture: str
    """The name of the picture's copy, if the format has copies."""


@dataclass(eq=False)
class Export:
    """A data set on its way out."""

    dataset: Dataset
    progress: Progress = silent
    pictures: int = 0
    objects: int = 0
    losses: Counter[str] = field(default_factory=Counter)
    """What the format could not hold, and how often."""

    def __post_init__(self) -> None:
        self.numbers = {
            category.name: number for number, category in enumerate(self.dataset.categories)
        }

    def entries(
        self, *held: str, copy_to: Callable[[Sample], Path] | None = None, jpeg: bool = False
    ) -> Iterator[Entry]:
        """The pictures that can be read, each copied to the folder that `copy_to` gives.

        `held` is what the format keeps: "ignore", "asides", "scores", or a format's fields.
        """
        samples = self.dataset.samples
        stems = unique_stems([sample.name for sample in samples])
        for sample, stem in zip(track(samples, "Writing", self.progress), stems, strict=True):
            entry = None
            with self.dataset.skipping_failure():
                annotation, name = sample.annotation(), stem + sample.path.suffix.lower()
                if not sample.path.is_file():
                    self.losses["pictures were not found, so only their labels were written"] += 1
                else:
                    _require_shape(sample.path, annotation)
                    if copy_to:
                        name = copy_picture(sample.path, copy_to(sample), stem, jpeg, self.losses)
                entry = Entry(sample, annotation, stem, name)
            if entry:
                self.pictures += 1
                self.objects += len(entry.annotation.objects)
                self._count_losses(entry.annotation, held)
                yield entry
        self.dataset.require_some(self.pictures)

    def leave_out_empty(self, count: int = 1) -> None:
        self.objects -= count
        self.losses["objects cover no pixel of their picture, and were left out"] += count

    def drawn(self, annotation: Annotation) -> list[Object]:
        """The objects that have pixels."""
        objects = [item for item in annotation.objects if item.mask.area]
        self.leave_out_empty(len(annotation.objects) - len(objects))
        return objects

    def _count_losses(self, annotation: Annotation, held: Sequence[str]) -> None:
        ignore = annotation.ignore
        if ignore and "asides" in held:
            ignore = ignore.less(item.mask for item in annotation.asides)
        if ignore and ignore.area and "ignore" not in held:
            self.losses["ignore regions were left out, and now count as background"] += 1
        if "asides" not in held:
            for item in annotation.asides:
                self.losses[
                    "crowds lost their class"
                    if item.mask.area
                    else "objects with no mask were left out"
                ] += 1
        for item in annotation.objects:
            if item.score != 1 and "scores" not in held:
                self.losses["objects lost their score"] += 1
            fields = (value for kind, value in item.extra.items() if kind not in (*held, "outline"))
            if any(
                value for entry in fields for key, value in entry.items() if key not in _ROUTINE
            ):
                self.losses["objects lost attributes, keypoints or other fields"] += 1

    def flattened(self, annotation: Annotation) -> tuple[np.ndarray, list[Object]]:
        """Each pixel's object, from 1, for formats with no overlaps. Later objects lie on top."""
        objects = self.drawn(annotation)
        numbers = paint(
            [item.mask for item in objects], range(1, len(objects) + 1), annotation.shape
        )
        kept = np.bincount(numbers.ravel(), minlength=len(objects) + 1)[1:]
        if covered := int((kept < [item.mask.area for item in objects]).sum()):
            self.losses["objects lost pixels to others that lie over them"] += covered
        return numbers, objects


def _require_shape(picture: Path, annotation: Annotation) -> None:
    height, width = annotation.shape
    if picture_shape(picture) != (height, width):
        raise DatasetError(
            f"{picture}: is not {width}×{height}, the size that its annotations are for"
        )


_ROUTINE = frozenset(
    {
        "id",
        "image_id",
        "category_id",
        "iscrowd",
        "score",
        "label",
        "group_id",
        "shape_type",
        "flags",
    }
)


def subfolders(folder: Path, *names: str) -> list[Path]:
    made = [folder / name for name in names]
    for path in made:
        path.mkdir(parents=True, exist_ok=True)
    return made
