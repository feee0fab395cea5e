"""A CSV table of objects."""

import csv
import io
from pathlib import Path

import numpy as np

from csli.files import atomic_write
from csli.formats.writing import Export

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
    """In pixels; the top left pixel's centre is at 0.5, 0.5. The byte-order mark is for Excel."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "replace", newline="")
        writer = csv.writer(text)
        writer.writerow(_COLUMNS)
        for entry in export.entries("ignore", "scores", "coco", "labelme"):
            for number, item in enumerate((o for o in entry.annotation.objects if o.mask.area), 1):
                mask = item.mask
                x, y = (
                    round(start + 0.5 + np.average(np.arange(len(counts)), weights=counts), 2)
                    for start, counts in (
                        (mask.left, mask.crop.sum(axis=0)),
                        (mask.top, mask.crop.sum(axis=1)),
                    )
                )
                box = (mask.left, mask.top, *mask.crop.shape[::-1])
                names = _as_text(entry.sample.name), number, _as_text(item.category)
                writer.writerow((*names, mask.area, *box, x, y, round(item.score, 4)))
        text.detach()


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return (
        f"'{name}"
        if name.lstrip().startswith(("=", "+", "-", "@")) or name.startswith(("\t", "\r"))
        else name
    )
