"""`csli segment`."""

from pathlib import Path
from typing import Annotated

import typer

from csli.cli import options
from csli.cli.console import progress_bar, say
from csli.errors import CsliError
from csli.files import require_writable
from csli.sources import SourceChoice
from csli.wording import counted


def segment(
    pictures: Annotated[list[Path], typer.Argument(help="Picture files or folders.")],
    out: Annotated[Path, typer.Option(help="The COCO instances file to write.")],
    model: options.ModelOption = None,
    count: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS=N", help="Each picture has N of this class. May be repeated."),
    ] = None,
    settings: options.SettingsOption = None,
    weights: options.WeightsOption = None,
    proposals: options.ProposalsOption = None,
    scores: options.ScoresOption = None,
    noise: options.NoiseOption = None,
    names: options.NamesOption = None,
) -> None:
    """Find the objects in pictures."""
    from csli.batch import segment_files
    from csli.inference.constraints import Constraints
    from csli.inference.settings import Settings

    constraints = Constraints(dict(_parse_count(text) for text in count or []))
    chosen = Settings.load(settings) if settings else None
    require_writable(out, [proposals, names, noise, settings, model])
    with progress_bar() as progress:
        source = SourceChoice(model, weights, proposals, scores, noise, names).open(progress)
        report = segment_files(source, pictures, out, constraints, chosen, progress)
    for message in report.failures + report.shortfalls:
        say(f"csli: {message}")
    found = f"{counted(report.objects, 'object')} in {counted(report.pictures, 'picture')}"
    say(f"Wrote {found} to {out}")
    if report.failures:
        raise typer.Exit(1)


def _parse_count(text: str) -> tuple[str, int]:
    name, _, number = text.rpartition("=")
    if not name or not number.strip().isdecimal():
        raise CsliError(f"--count {text}: write CLASS=N with a whole number, such as person=2")
    return name.strip(), int(number)
