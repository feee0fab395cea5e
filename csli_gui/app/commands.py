"""The commands that every window has."""

from functools import partial

from csli_gui.app.help import KeySheet, show_about
from csli_gui.shell import Command, Context, switch
from csli_gui.widgets import open_once


# fmt: off
def install_common(c: Context) -> None:
    canvas, add = c.picture.canvas, c.commands.add

    def has_picture() -> bool:
        return c.current.picture is not None

    def run_again() -> None:
        c.current.catch_up()
        c.regions.resume()
        c.document.edited.emit()

    add("File", 30, Command("quit", "Quit", "Ctrl+Q", c.window.close))
    add("View", 15, switch("hide_masks", "Hide the masks", "V", c.view, "masks_hidden", has_picture))
    add("View", 20,
        Command("fit", "Fit the picture", "F", canvas.fit, has_picture, short="Fit"),
        Command("zoom_in", "Zoom in", "+; =", partial(canvas.zoom, 1.5), has_picture),
        Command("zoom_out", "Zoom out", "-", partial(canvas.zoom, 1 / 1.5), has_picture))
    add("View", 30, Command("next_panel", "Move to the next panel", "F6", c.docks.focus_next_panel))
    add("Run", 0,
        Command("rerun", "Run again", "F5", run_again, has_picture),
        Command("cancel", "Cancel", "Shift+F5", c.tasks.stopping.emit))
    add("Help", 0, Command("keys", "Keys", "F1", lambda: open_once(KeySheet(c.window, c.commands))))
    add("Help", 10, Command("about", "About CSLI", "", partial(show_about, c.window)))
