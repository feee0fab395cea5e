"""What all readers share: errors that name their place, and finding pictures from stored paths."""

import cmath
import math
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from csli.data.dataset import Category, Dataset, Object, Sample
from csli.data.masks import LazyMask, Shape
from csli.data.pictures import picture_names, require_size
from csli.data.rle import checked_polygons, decode_mask
from csli.utils.errors import DatasetError
from csli.utils.files import PICTURE_SUFFIXES

_UPLOAD_PREFIX = re.compile(r"(^|/)[0-9a-f]{8}-(?=[^/]+$)")
_SPLIT = re.compile(r"(?<![a-z])(train|valid|val|test)(?:ing|ation)?(?![a-z])")


@dataclass(frozen=True)
class ReadOptions:
    pictures: Path | None = None
    """Where to look for pictures that are not near their annotations."""
    masks: str | None = None
    """What plain masks hold, in place of a guess: indices, binary, colours or objects."""
    notes: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def dataset(
        self,
        categories: Iterable[Category],
        samples: Iterable[Sample],
        files: Iterable[Path],
        extra: Mapping[str, Any] | None = None,
    ) -> Dataset:
        """A data set that shares these notes and failures."""
        found = Dataset(
            tuple(categories), tuple(samples), 0, extra or {}, self.notes, self.failures, (*files,)
        )
        found.require_some(len(found.samples))
        return found


@contextmanager
def reading(path: Path, what: str = "the file") -> Iterator[None]:
    """Whatever goes wrong with the values inside is blamed on that part of that file."""
    try:
        yield
    except KeyError as error:
        raise DatasetError(f"{path}: {what} has no {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise DatasetError(f"{path}: {what} cannot be read: {error}") from error
    except OSError as error:
        raise DatasetError(f"{path}: a path in {what} cannot be used ({error.strerror})") from error
    except DatasetError as error:
        if str(error).startswith(str(path)):
            raise
        raise DatasetError(f"{path}: {what}: {error}") from error


def class_name(stored: Any) -> str:
    """Names that look the same are the same, however their accents and spaces were typed."""
    if stored is None or not (name := unicodedata.normalize("NFC", str(stored)).strip()):
        raise ValueError("a class has no name")
    if any(unicodedata.category(character) == "Cs" for character in name):
        raise ValueError(f"the class {name!a} is not valid Unicode")
    return name


def stated_shape(path: Path, height: Any, width: Any) -> Shape:
    shape = int(height), int(width)
    if min(shape) < 1:
        raise ValueError(f"its size is {width}×{height}")
    require_size(path, *shape)
    return shape


def stated_score(stored: Any) -> float:
    if math.isnan(score := float(1 if stored is None else stored)):
        raise ValueError("its score is not a number")
    return min(max(score, 0), 1)


def coco_object(
    name: str, segmentation: Any, shape: Shape, score: float, extra: dict[str, Any]
) -> Object | None:
    """None if there is no mask. Polygons are kept as they are, and drawn only if needed."""
    if isinstance(segmentation, dict):
        mask = decode_mask(segmentation, shape)
        return Object(name, mask, score, extra) if mask.area else None
    polygons = checked_polygons(segmentation or [], shape)
    return polygon_object(name, polygons, shape, score, extra) if polygons else None


def polygon_object(
    name: str, polygons: list[list[float]], shape: Shape, score: float, extra: dict[str, Any]
) -> Object:
    extra = extra | {"outline": extra.get("outline", {}) | {"polygons": polygons}}
    return Object(name, LazyMask(shape, partial(decode_mask, polygons, shape)), score, extra)


def box_polygon(
    left: float, top: float, width: float, height: float, degrees: float = 0
) -> list[float]:
    """A box's corners, turned clockwise about its centre."""
    centre, turn = complex(left + width / 2, top + height / 2), cmath.rect(1, math.radians(degrees))
    corners = (
        centre + turn * complex(x * width, y * height) / 2
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    )
    return [round(part, 6) for corner in corners for part in (corner.real, corner.imag)]


def splits_in(text: str) -> frozenset[str]:
    """The split that a file's or folder's name speaks of."""
    found = _SPLIT.findall(text.lower())
    return frozenset({"val" if found[-1] == "valid" else found[-1]} if found else ())


def tidy(stored: str) -> str:
    """A stored path with forward slashes, and with no drive or root."""
    parts = re.split(r"[/\\]", stored)
    is_absolute = len(parts) > 1 and (not parts[0] or parts[0].endswith(":"))
    return parts[-1] if is_absolute else "/".join(part for part in parts if part not in ("", "."))


def home_of(folder: Path) -> Path:
    """The folder of the data set whose annotation files lie in `folder`."""
    is_annex = folder.resolve().name.lower() in ("annotations", "labels", "output")
    return folder.resolve().parent if is_annex else folder


class NameIndex:
    """Finds, among many relative paths, the one that ends most like a given one."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_base: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self._by_base[self._parts(name)[0]].append(name)

    @staticmethod
    def _parts(name: str) -> list[str]:
        return re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())[::-1]

    def matches(self, name: str) -> list[str]:
        """More than one if they fit equally well."""
        wanted = self._parts(name)

        def fit(other: str) -> tuple[int, bool, bool]:
            parts = self._parts(other)
            common = len(os.path.commonprefix([wanted, parts]))  # noqa: RUF071
            return common, common == len(parts), name.endswith(other)

        options = self._by_base.get(wanted[0], [])
        best = max(map(fit, options)) if len(options) > 1 else None
        return [other for other in options if best is None or fit(other) == best]


class PictureFinder:
    """Tries the stored path, then the usual folders, then the same name anywhere close by."""

    def __init__(self, folder: Path, options: ReadOptions, avoid: Path | None = None) -> None:
        self._folder, self._options, self._avoid = folder, options, avoid
        self._parent = folder.resolve().parent

    def find(self, stored: str, splits: frozenset[str] = frozenset()) -> Path:
        """A path that does not exist if the picture is nowhere to be found."""
        relative = stored.replace("\\", "/")
        # Label Studio stores a URL, and puts a prefix before the name of what is uploaded.
        names = dict.fromkeys([relative, _UPLOAD_PREFIX.sub(r"\1", unquote(relative))])
        found = next(filter(None, (self._search(name, splits) for name in names)), None)
        return found or self._folder / ".missing" / tidy(stored).rpartition("/")[2]

    def _search(self, relative: str, splits: frozenset[str]) -> Path | None:
        if relative.lower().endswith(PICTURE_SUFFIXES):
            places = (
                self._options.pictures,
                self._folder,
                self._folder / "images",
                self._parent / "images",
            )
            for place in filter(None, places):
                if os.path.isfile(found := place / relative):  # noqa: PTH113
                    return found
            root, index = self._nearby
            matches = index.matches(relative)
            matches = (
                matches
                if len(matches) < 2
                else [name for name in matches if splits_in(name) == splits]
            )
            if len(matches) == 1:
                return root / matches[0]
        return None

    @cached_property
    def _nearby(self) -> tuple[Path, NameIndex]:
        root = self._options.pictures or home_of(self._folder)
        avoided = f"{self._avoid.name}/" if self._avoid else "\0"
        return root, NameIndex(name for name in picture_names(root) if avoided not in name)
