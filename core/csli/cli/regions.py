"""`csli regions` and `csli fit-regions`."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer

from csli.cli import options
from csli.cli.console import end_with_failures, progress_bar, say
from csli.sources.regions.settings import DEFAULT_LEVEL, RegionSettings
from csli.utils.errors import CsliError
from csli.utils.text import counted

_PAPER = "The paper's method"


def regions(
    pictures: Annotated[list[Path], typer.Argument(help="Picture files or folders.")],
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where to write a 16-bit PNG for each.")
    ],
    level: Annotated[
        float | None,
        typer.Option(
            metavar="L", help=f"From 0 (fine) to 1 (coarse). Without it: {DEFAULT_LEVEL}."
        ),
    ] = None,
    variant: Annotated[
        Literal["ris", "ris+h", "ris+l", "ris+hl"] | None,
        typer.Option(help="Take the connected parts of the CRF's labels.", rich_help_panel=_PAPER),
    ] = None,
    high: Annotated[
        float | None, typer.Option("--lambda", help="The weight of Ψ.", rich_help_panel=_PAPER)
    ] = None,
    low: Annotated[
        float | None, typer.Option("--mu", help="The weight of Θ.", rich_help_panel=_PAPER)
    ] = None,
    seed: Annotated[int, typer.Option(help="The sampler's seed.", rich_help_panel=_PAPER)] = 0,
    model: Annotated[
        Path | None, typer.Option(help="A region model, from csli fit-regions.")
    ] = None,
    weights: options.WeightsOption = None,
) -> None:
    """Cut pictures into regions, with no classes."""
    if variant and level is not None:
        raise CsliError("the paper's variants have no level; leave out --level or --variant")
    settings = RegionSettings(DEFAULT_LEVEL if level is None else level, variant, high, low, seed)
    from csli.sources.regions.segmenter import RegionFinder
    from csli.workflows.batch.to_regions import write_regions

    with progress_bar() as progress:
        report = write_regions(RegionFinder(model, weights), pictures, out, settings, progress)
    if report.pictures:
        found = f"{counted(report.objects, 'region')} in {counted(report.pictures, 'picture')}"
        say(f"Wrote {found} to {out}")
    end_with_failures(report.failures)


def fit_regions(
    datasets: Annotated[list[Path], typer.Argument(help="Data sets to draw the classes from.")],
    bsds: Annotated[
        Path, typer.Option(metavar="FOLDER", help="BSDS, whose train split teaches boundaries.")
    ],
    out: Annotated[Path, typer.Option(help="The region model to write.")],
    overwrite: options.OverwriteOption = False,
    limit: options.LimitOption = None,
    weights: options.WeightsOption = None,
) -> None:
    """Learn the model that csli regions uses."""
    from csli.engine.training import regions as training
    from csli.utils.outputs import require_output
    from csli.utils.serialization import record_output
    from csli.workflows.convert import read_dataset

    sets = [read_dataset(path) for path in datasets]
    inputs = chain(bsds.rglob("*"), *(dataset.inputs() for dataset in sets))
    require_output(out, record_output("the region model", "region model"), inputs, overwrite)
    with progress_bar() as progress:
        model = training.fit_regions(sets, bsds, limit, weights, progress)
    model.save(out)
    say(f"Wrote a region model of {len(model.classes.names)} classes to {out}")
