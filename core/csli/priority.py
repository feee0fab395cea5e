"""Work done ahead of the user takes only the time that the user's own work leaves."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def lower_thread_priority() -> None:
    """For good, and for the threads that this one starts. Only Linux has this for one thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)


def at_low_priority(function: Callable[[], T]) -> T:
    with ThreadPoolExecutor(1, initializer=lower_thread_priority) as thread:
        return thread.submit(function).result()
