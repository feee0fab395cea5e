"""CSV tables of objects, and of their counts."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from csli.io.formats.writing import Export
from csli.utils.files import atomic_write

Row = tuple[object, ...]

_HELD = ("ignore", "scores", "coco", "labelme")
_COLUMNS = (
    "picture",
    "object",
    "class",
    "area",
    "left",
    "top",
    "width",
    "height",
    "centroid_x",
    "centroid_y",
    "score",
)


def export_table(export: Export, path: Path) -> None:
    """In pixels; the top left pixel's centre is at 0.5, 0.5."""
    _write(path, _COLUMNS, _object_rows(export))


def export_counts(export: Export, path: Path) -> None:
    """A row for each picture, empty ones too, and a column for each class that can be counted."""
    names = [c.name for c in export.dataset.categories if not (c.stuff or c.extra.get("gone"))]

    def rows() -> Iterator[Row]:
        for entry in export.entries(*_HELD):
            counts = Counter(item.category for item in export.drawn(entry.annotation))
            yield entry.sample.name, *(counts[name] for name in names)

    _write(path, ("picture", *names), rows())


def _object_rows(export: Export) -> Iterator[Row]:
    for entry in export.entries(*_HELD):
        for number, item in enumerate(export.drawn(entry.annotation), 1):
            mask = item.mask
            x, y = (
                round(start + 0.5 + np.average(np.arange(len(counts)), weights=counts), 2)
                for start, counts in (
                    (mask.left, mask.crop.sum(axis=0)),
                    (mask.top, mask.crop.sum(axis=1)),
                )
            )
            measures = mask.area, mask.left, mask.top, *mask.crop.shape[::-1], x, y
            yield entry.sample.name, number, item.category, *measures, round(item.score, 4)


def _write(path: Path, header: Row, rows: Iterable[Row]) -> None:
    """The byte-order mark is for Excel."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "replace", newline="")
        csv.writer(text).writerows(
            [_as_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in chain([header], rows)
        )
        text.detach()


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return (
        f"'{name}"
        if name.lstrip().startswith(("=", "+", "-", "@")) or name.startswith(("\t", "\r"))
        else name
    )
