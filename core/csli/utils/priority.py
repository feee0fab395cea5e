"""Work done ahead of the user takes only the time that the user's own work leaves.

Only calls that release the interpreter run at low priority: a thread that waited for a core
while holding it would stall the window. Only Linux sets the priority of one thread.
"""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

# Not the lowest, or a computer that is busy with other things would never finish the work.
_NICENESS = 10
_thread = threading.local()


def work_ahead() -> None:
    """Mark the calling thread as one that nobody is waiting for."""
    _thread.is_ahead = True


def is_ahead() -> bool:
    return getattr(_thread, "is_ahead", False)


def giving_way(function: Callable[[], T]) -> T:
    """Call at low priority if this thread works ahead."""
    return at_low_priority(function) if is_ahead() else function()


def at_low_priority(function: Callable[[], T]) -> T:
    """Threads that the function starts keep that priority."""
    with ThreadPoolExecutor(1, initializer=_lower_priority) as thread:
        return thread.submit(function).result()


def _lower_priority() -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
