"""The options of `csli-gui`."""

from pathlib import Path
from typing import Annotated

import typer

from csli.cli import options
from csli.engine.config import SourceChoice
from csli_gui.app.main import show

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def _command(
    path: Annotated[
        Path | None, typer.Argument(help="A picture, a folder, a project, or a data set.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open some sample pictures.")] = False,
    model: options.ModelOption = None,
    classes: options.ClassesOption = None,
    mix: options.MixOption = None,
    scorer: options.ScorerOption = None,
    sources: options.SourceOption = None,
    weights: options.WeightsOption = None,
    proposals: options.ProposalsOption = None,
    scores: options.ScoresOption = None,
    noise: options.NoiseOption = None,
    names: options.NamesOption = None,
) -> None:
    """Find named objects in pictures, and see why."""
    parts = (tuple(mix or ()), scorer, tuple(sources or ()), options.names_in(classes))
    show(path, demo, SourceChoice(model, weights, proposals, scores, noise, names, "fast", *parts))
