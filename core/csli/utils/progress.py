"""How long jobs report their progress, and how they are stopped."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, float], None]
"""Called with what is being done and the fraction finished. It may raise `Cancelled`."""


def silent(task: str, fraction: float) -> None:
    """Report nothing."""


def track(items: Sequence[T], task: str, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting the fraction finished around each."""
    for index, item in enumerate(items):
        progress(task, index / len(items))
        yield item
    progress(task, 1.0)
