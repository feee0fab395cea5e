"""Which row of the project a picture file is: by its name, and by its content when that fails."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from csli.data.masks import Shape
from csli.data.pictures import fingerprint, picture_names, read_picture
from csli.project.database import Database
from csli.utils.errors import CsliError, PictureError
from csli.utils.files import file_digest

WORKED = "state NOT IN ('new', 'proposed')"
_MOST_READ = 500


@dataclass(frozen=True)
class Content:
    shape: Shape
    size: int
    digest: str
    """Of the file. It outlasts a change of decoder."""
    fingerprint: str
    """Of the pixels. It outlasts a change of tags."""

    @classmethod
    def of(cls, path: Path, pixels: np.ndarray | None = None) -> Self:
        try:
            content = path.read_bytes()
        except OSError as error:
            raise PictureError(f"{path}: {error.strerror}") from error
        return cls.of_bytes(content, read_picture(path, content) if pixels is None else pixels)

    @classmethod
    def of_bytes(cls, content: bytes, pixels: np.ndarray) -> Self:
        return cls(
            (pixels.shape[0], pixels.shape[1]),
            len(content),
            hashlib.sha256(content).hexdigest(),
            f"{fingerprint(pixels):x}",
        )


def current_row(database: Database, name: str) -> int | None:
    return database.value("SELECT id FROM pictures WHERE name = ? AND NOT displaced", name)


def matching_row(database: Database, name: str, content: Content) -> int | None:
    sql = """SELECT id FROM pictures WHERE name = ? AND height = ? AND width = ?
        AND (digest = ? OR fingerprint = ?) ORDER BY displaced, id DESC"""
    return database.value(sql, name, *content.shape, content.digest, content.fingerprint)


def is_current(database: Database, name: str, digest: str) -> bool:
    sql = "SELECT 1 FROM pictures WHERE name = ? AND NOT displaced AND digest = ?"
    return bool(database.value(sql, name, digest))


def assign(database: Database, name: str, content: Content, row: int | None) -> None:
    """Make a row, or a new one, the picture's. One that had the name is only displaced."""
    database.execute("UPDATE pictures SET displaced = 1 WHERE name = ?", name)
    height, width = content.shape
    fields = {
        "name": name,
        "height": height,
        "width": width,
        "bytes": content.size,
        "displaced": 0,
    }
    fields |= {"digest": content.digest, "fingerprint": content.fingerprint}
    if row:
        database.update("pictures", row, fields)
    else:
        database.insert("pictures", fields)


def other_work(database: Database, name: str, own: int | None) -> tuple[int, Shape] | None:
    """The row and size of another picture of this name that the user had worked on."""
    sql = f"""SELECT id, height, width FROM pictures WHERE name = ? AND id IS NOT ?
        AND {WORKED} ORDER BY id DESC"""
    return next(((row[0], (row[1], row[2])) for row in database.rows(sql, name, own)), None)


def strayed_row(database: Database, folder: Path, content: Content) -> int | None:
    """A row with this content whose own file has gone or changed."""
    for row in database.rows(
        f"SELECT * FROM pictures WHERE digest = ? AND {WORKED}", content.digest
    ):
        if row["displaced"] or _digest(folder / row["name"]) != content.digest:
            return row["id"]
    return None


def find_moved(
    database: Database, folder: Path, present: Collection[str] | None = None
) -> dict[int, str]:
    """New names for annotated pictures whose files have gone, or have another size.

    Only so many files, of the right size, are read. The rest are recognised when they are opened.
    """
    worked = database.rows(f"SELECT * FROM pictures WHERE NOT displaced AND {WORKED}")
    lost = [
        row
        for row in worked
        if _size(folder / row["name"]) != row["bytes"]
        or (present is not None and row["name"] not in present)
    ]
    if not lost:
        return {}
    present = set(picture_names(folder)) if present is None else present
    owners = {row["name"]: row for row in worked}
    by_size = defaultdict(list)
    for name in sorted(present, key=lambda name: name in owners):
        by_size[_size(folder / name)].append(name)
    digests: dict[str, str] = {}
    moves: dict[str, int] = {}
    for row in lost:
        for name in by_size[row["bytes"]]:
            if name not in digests and len(digests) < _MOST_READ + len(lost):
                digests[name] = _digest(folder / name)
            owner = owners.get(name)
            is_free = name not in moves and (owner is None or owner["digest"] != row["digest"])
            if is_free and digests.get(name) == row["digest"]:
                if name != row["name"] and row["name"] in present and _has_pixels(folder, row):
                    break
                moves[name] = row["id"]
                # The picture that had this name must have moved too.
                lost += [owner] if owner and owner not in lost else []
                break
    return {row: name for name, row in moves.items()}


def _has_pixels(folder: Path, row: sqlite3.Row) -> bool:
    """A picture whose tags were edited has not moved, though a copy of the old file may be near."""
    with suppress(CsliError):
        return bool(Content.of(folder / row["name"]).fingerprint == row["fingerprint"])
    return False


def _digest(path: Path) -> str:
    with suppress(CsliError):
        return file_digest(path)
    return ""


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return -1
