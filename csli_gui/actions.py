"""Every command of the window in one table. Menus, buttons, tooltips and keys come from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from csli.inference.settings import Settings
from csli_gui.focus import Stage

if TYPE_CHECKING:
    from csli_gui.window import Window


@dataclass(frozen=True)
class Command:
    id: str
    menu: str
    """A submenu follows a slash. A leading dash puts a line above the command."""
    title: str
    keys: str
    run: Callable[[], object]
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    short: str = ""
    """The title on a button."""


# fmt: off
def commands(w: Window) -> list[Command]:
    session, playback, focus, ask, canvas = w.session, w.session.playback, w.focus, w.dialogs, w.view.canvas

    def has_picture() -> bool:
        return session.backdrop is not None

    def has_steps() -> bool:
        return playback.frame is not None

    def has_more() -> bool:
        return has_steps() and not playback.is_at_end

    def is_finished() -> bool:
        return playback.reel.run.is_finished

    def stage(shown: Stage, keys: str, enabled: Callable[[], bool] = has_picture) -> Command:
        return Command(shown.name.lower(), "View", shown.value, keys, partial(focus.set, stage=shown), enabled, lambda: focus.stage is shown)

    def switch(owner: object, name: str) -> None:
        setattr(owner, name, not getattr(owner, name))

    return [
        Command("open", "File", "Open a picture…", "Ctrl+O", ask.open_picture),
        Command("open_folder", "File", "Open a folder…", "Ctrl+Shift+O", ask.open_folder),
        Command("demo", "File", "Open the demo", "", session.open_demo),
        Command("previous", "-File", "Previous picture", "A", lambda: session.go_to(session.index - 1), lambda: session.index > 0, short="Previous"),
        Command("next", "File", "Next picture", "D", lambda: session.go_to(session.index + 1), lambda: session.index + 1 < len(session.entries), short="Next"),
        Command("export_view", "-File/Export", "This view as PNG…", "Ctrl+E", partial(ask.export_png, w.view), has_picture),
        Command("export_plot", "File/Export", "The plot as PNG…", "", partial(ask.export_png, w.plots), lambda: has_steps() and w.debugger.isVisible()),
        Command("export_table", "File/Export", "The proposal table as PNG…", "", partial(ask.export_png, w.proposals.table), lambda: has_steps() and w.debugger.isVisible()),
        Command("export_window", "File/Export", "The whole window as PNG…", "", partial(ask.export_png, w), has_picture),
        Command("export_gif", "File/Export", "The run as an animated GIF…", "", partial(ask.export_gif, w.workspace), is_finished),
        Command("export_run", "File/Export", "Evidence and steps as .npz…", "", ask.export_run, is_finished),
        Command("quit", "-File", "Quit", "Ctrl+Q", w.close),

        stage(Stage.PROPOSALS, "Ctrl+1"),
        stage(Stage.SUPERPIXELS, "Ctrl+2"),
        stage(Stage.THETA, "Ctrl+3"),
        stage(Stage.RESULT, "Ctrl+4"),
        stage(Stage.ERRORS, "Ctrl+5", lambda: session.truth is not None),
        Command("side_by_side", "-View", "Side by side", "G", focus.toggle_side_by_side, lambda: focus.stage in (Stage.THETA, Stage.PROPOSALS), lambda: focus.stage in focus.side_by_side),
        Command("change", "View", "Change in θ since the step before", "C", lambda: focus.set(show_change=not focus.show_change), lambda: focus.stage is Stage.THETA, lambda: focus.show_change, "Δθ"),
        Command("hide_masks", "View", "Hide the masks", "V", lambda: focus.set(masks_hidden=not focus.masks_hidden), has_picture, lambda: focus.masks_hidden),
        Command("deselect", "View", "Select nothing", "Esc", focus.clear),
        Command("fit", "-View", "Fit the picture", "F", canvas.fit, has_picture, short="Fit"),
        Command("zoom_in", "View", "Zoom in", "+; =", partial(canvas.zoom, 1.5), has_picture),
        Command("zoom_out", "View", "Zoom out", "-", partial(canvas.zoom, 1 / 1.5), has_picture),
        Command("debugger", "-View", "Proposal table and plots", "F9", w.toggle_debugger, checked=lambda: not w.debugger.isHidden(), short="Debugger"),

        Command("rerun", "Run", "Run again", "F5", session.rerun, has_picture),
        Command("cancel", "Run", "Cancel", "Shift+F5", session.cancel),
        Command("restart", "-Run", "Start again, paused at the first step", "Home", partial(session.rerun, paused=True), has_picture),
        Command("back", "Run", "Step back", ",", playback.back, lambda: playback.index > 0),
        Command("play", "Run", "Play or pause", "K", playback.play_or_pause, has_steps),
        Command("forward", "Run", "Step forward", ".", playback.forward, has_more),
        Command("to_end", "Run", "Run to the end", "End", playback.run_to_end, has_more),
        Command("start_paused", "-Run", "Start every run paused", "", partial(switch, playback, "start_paused"), checked=lambda: playback.start_paused),
        Command("stop_at_pruning", "Run", "Stop when an object is pruned", "", partial(switch, playback, "stop_at_pruning"), checked=lambda: playback.stop_at_pruning),
        Command("pin", "-Run", "Pin this run, to compare the next with it", "Ctrl+P", lambda: session.pin(session.pinned is None), lambda: is_finished() or session.pinned is not None, lambda: session.pinned is not None, "Pin run"),
        Command("reset_settings", "Run", "Reset the settings", "", lambda: session.set_settings(Settings()), lambda: session.settings != Settings(), short="Reset"),
        Command("load_settings", "Run", "Load settings…", "", ask.load_settings, short="Load…"),
        Command("save_settings", "Run", "Save settings…", "", ask.save_settings, short="Save…"),

        Command("starter", "Model", "Use the starter model", "", ask.switch_model),
        Command("model", "Model", "Use a model file…", "", ask.use_model),
        Command("weights", "Model", "Read the networks' weights from a folder…", "", ask.use_weights),
        Command("confidences", "-Model/Fuse another model's masks", "Scores are confidences…", "", partial(ask.use_proposals, "confidence")),
        Command("overlaps", "Model/Fuse another model's masks", "Scores are predicted overlaps…", "", partial(ask.use_proposals, "overlap")),
    ]
# fmt: on


class Actions(dict[str, QAction]):
    """The commands as Qt actions by id, placed in the window's menus."""

    def __init__(self, window: Window) -> None:
        self.commands = commands(window)
        self._window = window
        self._menus: dict[str, QMenu] = {}
        for command in self.commands:
            action = self[command.id] = QAction(command.title, window)
            action.setShortcuts(QKeySequence.listFromString(command.keys) if command.keys else [])
            action.setCheckable(command.checked is not None)
            action.setIconText(command.short or command.title)
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{command.title}  ({keys})" if keys else command.title)
            action.triggered.connect(partial(self._run, command))
            self._menu(command.menu).addAction(action)

    def _run(self, command: Command, _checked: bool = False) -> None:
        command.run()
        self.refresh()

    def _menu(self, place: str) -> QMenu:
        path = place.lstrip("-")
        top, _, inner = path.partition("/")
        if top not in self._menus:
            self._menus[top] = self._window.menuBar().addMenu(f"&{top}")
        if path != place:
            self._menus[top].addSeparator()
        if path not in self._menus:
            self._menus[path] = self._menus[top].addMenu(inner)
        return self._menus[path]

    def refresh(self) -> None:
        for command in self.commands:
            self[command.id].setEnabled(command.enabled())
            self[command.id].setChecked(command.checked is not None and command.checked())
