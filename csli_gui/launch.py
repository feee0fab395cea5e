"""Starting the window, from the command line or from Python."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from csli.cli import options
from csli.errors import CsliError
from csli.sources import SourceChoice
from csli_gui.qt_check import require_qt

if TYPE_CHECKING:
    from csli.inference.terms import Term


def show(
    path: Path | str | None = None,
    demo: bool = False,
    source: SourceChoice | None = None,
    terms: Sequence[Term] = (),
) -> None:
    """Open the window and return when it is closed. `terms` join the likelihood."""
    require_qt()
    if sys.platform == "win32":
        # Its DLLs can fail to load after Qt's.
        import csli.networks.runtime  # noqa: F401
    from PySide6.QtWidgets import QApplication

    from csli_gui.window import Window

    application = QApplication.instance() or QApplication(sys.argv[:1])
    window = Window(source or SourceChoice(), terms)
    window.show()
    if path:
        window.session.library.open(Path(path))
    elif demo:
        window.session.library.open_demo()
    application.exec()


def _command(
    path: Annotated[
        Path | None, typer.Argument(help="A picture, a folder, a project, or a data set.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open some sample pictures.")] = False,
    model: options.ModelOption = None,
    weights: options.WeightsOption = None,
    proposals: options.ProposalsOption = None,
    scores: options.ScoresOption = None,
    noise: options.NoiseOption = None,
    names: options.NamesOption = None,
) -> None:
    """Find named objects in pictures, and see why."""
    show(path, demo, SourceChoice(model, weights, proposals, scores, noise, names))


def main() -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(_command)
    try:
        app(prog_name="csli-gui")
    except CsliError as error:
        sys.exit(f"csli-gui: {error}")
