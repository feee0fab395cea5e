"""Versioned `.npz` files: arrays and a JSON header, and never a pickle."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from csli.errors import CsliError
from csli.files import atomic_write
from csli.outputs import OutputKind

_DAMAGE = (
    ValueError,
    ArithmeticError,
    LookupError,
    TypeError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        yield json.loads(arrays["header"].tobytes()), arrays


@dataclass(frozen=True)
class Archive:
    """One kind of file."""

    kind: str
    version: int
    error: type[CsliError]
    compress: bool = True

    def write(self, path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        text = json.dumps({"kind": self.kind, "version": self.version, **header})
        save = np.savez_compressed if self.compress else np.savez
        with atomic_write(path) as file:
            save(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)

    def holds(self, path: Path) -> bool:
        """Whether the file says that it is of this kind. It may still be damaged or too new."""
        try:
            with _opened(path) as (header, _):
                return bool(header["kind"] == self.kind)
        except (OSError, *_DAMAGE):
            return False

    @contextmanager
    def read(self, path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
        """The header and arrays. A failure to make sense of them is reported as damage."""
        try:
            with _opened(path) as (header, arrays):
                if header["kind"] != self.kind:
                    other = " ".join(str(header["kind"]).split())[:30]
                    raise self.error(f"{path}: is a CSLI {other}, not a CSLI {self.kind}")
                if header["version"] > self.version:
                    raise self.error(f"{path}: was saved by a newer CSLI; upgrade to open it")
                yield header, arrays
        except OSError as error:
            raise self.error(f"{path}: cannot open the {self.kind} ({error.strerror})") from error
        except _DAMAGE as error:
            raise self.error(f"{path}: is damaged, or is not a CSLI {self.kind}") from error


def archive_output(title: str, *kinds: str) -> OutputKind:
    """What replaces earlier archives of these kinds. Nobody edits those, so they hold no work."""
    archives = [Archive(kind, 0, CsliError) for kind in kinds]
    return OutputKind(title, lambda path: any(archive.holds(path) for archive in archives))


MODEL_OUTPUT = archive_output("the model", "model", "paper model")
