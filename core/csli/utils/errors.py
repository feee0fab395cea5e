"""Failures that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def one_line(message: str) -> str:
    """A message may quote a file's name or content."""
    return " ".join(message.splitlines())


class CsliError(Exception):
    """A failure that a user can act on.

    Parameters
    ----------
    *args : str
        The message, which is shown as one line and names the file and the cause.

    Examples
    --------
    >>> try:
    ...     csli.read_picture("absent.png")
    ... except csli.CsliError as error:
    ...     print(error)
    absent.png: No such file or directory
    """

    def __str__(self) -> str:
        return one_line(super().__str__())


class PictureError(CsliError):
    """A file cannot be read as a picture."""


class ModelError(CsliError):
    """A model file is missing, damaged or too new."""


class WeightsError(CsliError):
    """A network's weights cannot be found or fetched."""


class DatasetError(CsliError):
    """Annotations cannot be read, or do not suit what was asked of them."""


class AlreadyExists(CsliError):
    """A result would replace something, and nobody has asked for that."""

    def __init__(self, path: Path, state: str) -> None:
        super().__init__(path, state)
        self.path = path

    def __str__(self) -> str:
        path, state = self.args
        return one_line(f"{path}: exists already, {state}; choose another name, or use --overwrite")


class ProjectError(CsliError):
    """A project cannot be opened or changed. Nothing that was saved has been harmed."""


class SaveFailed(ProjectError):
    """An edit could not be saved; it may succeed if tried again."""


class NeedsLocation(ProjectError):
    """The folder is read-only, so its project has to be kept elsewhere."""


class ProjectInUse(ProjectError):
    """Another window or program is editing the project."""


class ProjectDamaged(ProjectError):
    """The project file cannot be read."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""


@contextmanager
def skipping_failure(failures: list[str]) -> Iterator[None]:
    """One bad file does not stop the rest; its message is kept, to be reported at the end."""
    try:
        yield
    except (ProjectError, WeightsError):
        raise
    except CsliError as error:
        if str(error) not in failures:
            failures.append(str(error))
