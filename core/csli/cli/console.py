"""Messages and progress, on standard error."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import typer
from rich import progress as bars
from rich.console import Console

from csli.utils.progress import Progress
from csli.utils.text import counted, remarks

_LOG_INTERVAL = 15


def say(message: str) -> None:
    print(message, file=sys.stderr)


def say_notes(notes: Counter[str]) -> None:
    for remark in remarks(notes):
        say(f"Note: {remark}")


def end_with_failures(failures: Sequence[str]) -> None:
    """The rest was written, and the status says that something was not."""
    for message in failures:
        say(f"csli: {message}")
    if failures:
        raise typer.Exit(1)


def say_unfinished(pictures: int) -> None:
    if pictures:
        say(f"Left out {counted(pictures, 'picture')} not marked done")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar for whatever is being done. A log gets a plain line now and then instead."""
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns,
        console=console,
        speed_estimate_period=300,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        job = bar.add_task("Starting", total=1)
        logged = time.monotonic()

        def report(task: str, fraction: float) -> None:
            nonlocal logged
            if task != bar.tasks[0].description:
                bar.reset(job, description=task)
            bar.update(job, completed=fraction)
            left = bar.tasks[0].time_remaining
            if not console.is_terminal and left and time.monotonic() > logged + _LOG_INTERVAL:
                logged = time.monotonic()
                say(f"{task}: {fraction:.0%}, {timedelta(seconds=round(left))} left")

        yield report
