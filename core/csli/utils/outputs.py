"""The one rule for what a result may replace.

Unasked, it replaces only an earlier result of its own kind that nobody has changed. Even when
asked, it never replaces a project, a picture or an input.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image

from csli.utils.errors import AlreadyExists, CsliError
from csli.utils.files import (
    EXPORT_MARK,
    PICTURE_SUFFIXES,
    PROJECT_FILE,
    atomic_write,
    file_digest,
    read_text,
)

LISTING = ".csli-files"
"""In a folder of results: a line for each file that was written, with its kind and digest."""
_SQLITE_HEADER = b"SQLite format 3\0"
_PROJECT_PART = re.compile(r".*\.sqlite(-journal|\.lock)?", re.IGNORECASE)
_LEARNED_FOLDER = re.compile(r"\..*-learned")
_OTHER_PICTURE_SUFFIXES = (".gif", ".heic", ".heif", ".avif", ".jxl", ".jp2", ".dng", ".dcm")
SEAL_KEY = "csli_seal"


@dataclass(frozen=True)
class OutputKind:
    """A kind of file that CSLI writes."""

    title: str
    recognises: Callable[[Path], bool] = lambda path: False
    """Whether an existing file is a result of this kind, with nobody's work in it."""
    is_picture: bool = False


def require_output(
    path: Path, kind: OutputKind, inputs: Iterable[Path | None] = (), overwrite: bool = False
) -> None:
    """Fail before the work starts if its result cannot, or may not, be saved at `path`."""
    try:
        _require_place(path, kind)
        if not path.exists():
            return
        require_no_input(path, inputs)
        if kind.recognises(path):
            return
        if is_project(path):
            raise _never(path, "a project")
        if is_picture(path):
            raise _never(path, "a picture")
        # Scripts often make the file first, as `mktemp` does.
        overwrite = overwrite or (path.is_file() and not path.stat().st_size)
    except OSError as error:
        raise CsliError(f"{path}: cannot be written ({error.strerror})") from error
    if not overwrite:
        raise AlreadyExists(path, f"and may hold work that {kind.title} would replace")


def _require_place(path: Path, kind: OutputKind) -> None:
    # `--out *.jpg` is an easy slip.
    if path.suffix.lower() in PICTURE_SUFFIXES and not kind.is_picture:
        raise CsliError(f"{path}: is a picture's name; choose another for the output")
    if _PROJECT_PART.fullmatch(path.name) or _LEARNED_FOLDER.fullmatch(path.resolve().parent.name):
        raise _never(path, "the name of a project's file")
    if path.is_dir():
        raise CsliError(f"{path}: is a folder; name a file to write")
    if not path.parent.is_dir():
        raise CsliError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise CsliError(f"{path}: the folder {path.parent} is read-only")


def require_no_input(path: Path, inputs: Iterable[Path | None]) -> None:
    """Files are compared, not names, since links and letter case give a file many."""
    own = path.stat()
    for source in filter(None, inputs):
        with suppress(OSError, ValueError):
            if os.path.samestat(own, source.stat()):
                raise _never(path, "also an input")


def _never(path: Path, what: str) -> CsliError:
    return CsliError(f"{path}: is {what}, which is never replaced; choose another name")


def is_project(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.name == PROJECT_FILE or file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def is_picture(path: Path) -> bool:
    if path.suffix.lower() in (*PICTURE_SUFFIXES, *_OTHER_PICTURE_SUFFIXES):
        return True
    with suppress(OSError, ValueError), Image.open(path, formats=("JPEG", "PNG", "TIFF", "WEBP")):
        return True
    return False


def seal(kind: str, digest: str) -> bytes:
    """The end of a JSON object that vouches for all the bytes before it, which have `digest`."""
    return f', "{SEAL_KEY}": "{kind} {digest}"}}\n'.encode()


def write_sealed(
    path: Path, document: Mapping[str, Any], kind: str, indent: int | None = None
) -> None:
    text = json.dumps(document, indent=indent)[:-1].rstrip().encode()
    with atomic_write(path) as file:
        file.write(text + seal(kind, hashlib.sha256(text).hexdigest()))


def is_sealed(path: Path, kind: str) -> bool:
    """Whether a JSON file was written as this kind, and has not changed since."""
    length = len(seal(kind, "0" * 64))
    with suppress(OSError), path.open("rb") as file:
        left, digest = path.stat().st_size - length, hashlib.sha256()
        while left > 0 and (chunk := file.read(min(left, 1 << 20))):
            digest.update(chunk)
            left -= len(chunk)
        return file.read() == seal(kind, digest.hexdigest())
    return False


def read_listing(folder: Path) -> dict[str, set[tuple[str, str]]]:
    """The kinds and digests of what was written under each name."""
    listed: dict[str, set[tuple[str, str]]] = {}
    with suppress(CsliError):
        for kind, digest, name in re.findall(r"(\w+) (\w+) (.+)", read_text(folder / LISTING)):
            listed.setdefault(name, set()).add((kind, digest))
    return listed


def add_to_listing(folder: Path, kind: str, digests: Iterable[tuple[str, str]]) -> None:
    with (folder / LISTING).open("a", encoding="utf-8") as file:
        file.writelines(f"{kind} {digest} {name}\n" for name, digest in digests)


class PictureResults:
    """A folder in which pictures of one kind are written, such as overlays, among any others."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder, self._kind, self._listed = folder, kind, read_listing(folder)
        self._output = OutputKind(f"the {kind}", self._is_unchanged, is_picture=True)

    def _is_unchanged(self, path: Path) -> bool:
        return (self._kind, file_digest(path)) in self._listed.get(path.name, ())

    def prepare(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        """Make the folder, and fail now if any of these names may not be written."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            # So that a later run on the folder above does not take the results for pictures.
            if not any(self.folder.iterdir()):
                (self.folder / EXPORT_MARK).touch()
        except OSError as error:
            raise CsliError(f"{self.folder}: cannot be written ({error.strerror})") from error
        sources = {path.name.casefold(): path for path in inputs}
        for name in names:
            require_output(self.folder / name, self._output, [sources.get(name.casefold())])

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        with atomic_write(self.folder / name) as file:
            yield file
            file.flush()
            add_to_listing(self.folder, self._kind, [(name, file_digest(Path(file.name)))])

    def remove_earlier(self) -> None:
        """Remove the unchanged results of this kind."""
        for path in self.folder.iterdir():
            with suppress(OSError, CsliError):
                if path.name in self._listed and self._is_unchanged(path):
                    path.unlink()
