"""Where the cache lives, and writing that never leaves half a file."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from csli.errors import CsliError


def cache_folder() -> Path:
    return Path(os.environ.get("CSLI_CACHE") or platformdirs.user_cache_dir("csli", False))


def require_writable(path: Path) -> None:
    """Fail before the work starts if its result could not be saved at `path`."""
    if path.is_dir():
        raise CsliError(f"{path}: is a folder; name a file to write")
    if not path.parent.is_dir():
        raise CsliError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise CsliError(f"{path}: the folder {path.parent} is read-only")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is complete."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CsliError(f"{path}: cannot be written ({error.strerror})") from error
    finally:
        partial.unlink(missing_ok=True)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CsliError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise CsliError(f"{path}: {error.strerror}") from error
