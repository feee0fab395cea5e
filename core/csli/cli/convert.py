"""`csli convert`."""

from pathlib import Path
from typing import Annotated

import typer

from csli.cli import options
from csli.cli.console import end_with_failures, progress_bar, say, say_notes, say_unfinished
from csli.io.formats.registry import WRITERS
from csli.utils.text import counted

_FORMATS = f"{', '.join(WRITERS)}."


def convert(
    source: options.DatasetArgument,
    out: Annotated[
        Path, typer.Argument(help="A .json file for COCO, a .csv file, or else a folder.")
    ],
    to: Annotated[str, typer.Option(metavar="FORMAT", help=_FORMATS)],
    overwrite: options.OverwriteOption = False,
    format: options.FormatOption = None,
    pictures: options.PicturesOption = None,
    masks: options.MasksOption = None,
) -> None:
    """Write a project or a data set in another format."""
    from csli.workflows.convert import convert

    with progress_bar() as progress:
        report = convert(source, out, to, overwrite, progress, format, pictures, masks)
    say_unfinished(report.unfinished)
    say_notes(report.notes)
    written = f"{counted(report.objects, 'object')} in {counted(report.pictures, 'picture')}"
    say(f"Wrote {written} to {out}")
    if report.split_files:
        names = ", ".join(path.name for path in report.split_files)
        say(f"Each split is also in a file of its own: {names}")
    end_with_failures(report.failures)
