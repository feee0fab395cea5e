"""Starting the window, from the command line or from Python."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from csli.engine.config import SourceChoice
from csli.utils.errors import CsliError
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
    # Imports make no garbage to speak of. The window schedules collections itself.
    gc.disable()
    require_qt()
    if sys.platform == "win32":
        # Its DLLs can fail to load after Qt's.
        from csli.networks.runtime import provider

        provider()
    from PySide6.QtWidgets import QApplication

    from csli_gui.window import Window

    application = QApplication.instance() or QApplication(sys.argv[:1])
    window = Window(source or SourceChoice(), terms)
    gc.freeze()
    # Reading starts now, so that the first frame can often have the picture.
    if path:
        window.session.library.open(Path(path))
    elif demo:
        window.session.library.open_demo()
    window.show()
    application.exec()


def main() -> None:
    arguments = sys.argv[1:]
    try:
        # Importing the parser takes a sixth of the launch, and a lone path needs none.
        if len(arguments) < 2 and not any(word.startswith("-") for word in arguments):
            show(arguments[0] if arguments else None)
        else:
            from csli_gui.arguments import app

            app(prog_name="csli-gui", windows_expand_args=False)
    except CsliError as error:
        sys.exit(f"csli-gui: {error}")
