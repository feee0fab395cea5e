"""Running `csli` within a check."""

import contextlib
import io

from csli.cli import main


def csli(*arguments):
    """The status, and all that it printed. A traceback is left to fail the check."""
    said = io.StringIO()
    with contextlib.redirect_stderr(said), contextlib.redirect_stdout(said):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as ending:
            return ending.code, said.getvalue()
    return 0, said.getvalue()


def succeeds(*arguments):
    status, said = csli(*arguments)
    assert status == 0, f"{arguments}: {said}"
    return said
