"""Which row of the project a picture file is: by its name, and by its content when that fails."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from csli.errors import CsliError, PictureError
from csli.files import file_digest
from csli.masks import Shape
from csli.pictures import fingerprint, read_picture
from csli.project.database import Database


@dataclass(frozen=True)
class Content:
    shape: Shape
    bytes: int
    digest: str
    """Of the file. It outlasts a change of decoder."""
    fingerprint: str
    """Of the pixels. It outlasts a change of tags."""

    @classmethod
    def of(cls, path: Path, pixels: np.ndarray | None = None) -> Self:
        pixels = read_picture(path) if pixels is None else pixels
        try:
            size = path.stat().st_size
        except OSError as error:
            raise PictureError(f"{path}: {error.strerror}") from error
        return cls(
            (pixels.shape[0], pixels.shape[1]), size, file_digest(path), f"{fingerprint(pixels):x}"
        )


def current_row(database: Database, name: str) -> int | None:
    return database.value("SELECT id FROM pictures WHERE name = ? AND NOT displaced", name)


def matching_row(database: Database, name: str, content: Content) -> int | None:
    sql = """SELECT id FROM pictures WHERE name = ? AND height = ? AND width = ?
        AND (digest = ? OR fingerprint = ?) ORDER BY displaced, id DESC"""
    return database.value(sql, name, *content.shape, content.digest, content.fingerprint)


def is_current(database: Database, name: str, content: Content) -> bool:
    sql = "SELECT 1 FROM pictures WHERE name = ? AND NOT displaced AND digest = ?"
    return bool(database.value(sql, name, content.digest))


def assign(database: Database, name: str, content: Content, row: int | None = None) -> None:
    """Make a row the picture's. One that had the name is displaced, never overwritten."""
    row = row or matching_row(database, name, content)
    database.execute("UPDATE pictures SET displaced = 1 WHERE name = ?", name)
    height, width = content.shape
    fields = {
        "name": name,
        "height": height,
        "width": width,
        "bytes": content.bytes,
        "displaced": 0,
    }
    fields |= {"digest": content.digest, "fingerprint": content.fingerprint}
    if row:
        database.update("pictures", row, fields)
    else:
        database.insert("pictures", fields)


def other_work(database: Database, name: str, own: int | None) -> tuple[int, Shape] | None:
    """The row and size of another picture of this name that the user had worked on."""
    sql = """SELECT id, height, width FROM pictures WHERE name = ? AND id IS NOT ?
        AND state NOT IN ('new', 'proposed') ORDER BY id DESC"""
    return next(((row[0], (row[1], row[2])) for row in database.rows(sql, name, own)), None)


def find_moved(database: Database, folder: Path, present: Collection[str]) -> dict[int, str]:
    """New names for rows whose file has gone or changed. Only files of the right size are read."""
    rows = database.rows("SELECT id, name, bytes, digest, displaced, state FROM pictures")
    worked = [row for row in rows if row["state"] not in ("new", "proposed")]
    lost = [
        r
        for r in worked
        if r["displaced"] or r["name"] not in present or _size(folder / r["name"]) != r["bytes"]
    ]
    if not lost:
        return {}
    wanted: dict[int, list] = defaultdict(list)
    for row in lost:
        wanted[row["bytes"]].append(row)
    taken = {row["name"] for row in worked} - {row["name"] for row in lost}
    moves: dict[int, str] = {}
    for name in present:
        if name not in taken and (options := wanted.get(_size(folder / name))):
            with suppress(CsliError):
                digest = file_digest(folder / name)
                if fitting := [
                    r for r in options if r["digest"] == digest and r["id"] not in moves
                ]:
                    moves[fitting[0]["id"]] = name
    return moves


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return -1
