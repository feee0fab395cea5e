"""Looking into a run: its steps, views, table and plots, and experiments with its settings."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSplitter, QWidget

from csli.inference.settings import Settings
from csli.utils.outputs import OutputKind
from csli_gui.debugger.em_demo import EmDemo
from csli_gui.debugger.experiment import Experiment
from csli_gui.debugger.experiment_panel import ExperimentPanel
from csli_gui.debugger.playback import Playback
from csli_gui.debugger.plot_tabs import PlotTabs
from csli_gui.debugger.presenter import DebugPresenter
from csli_gui.debugger.proposal_panel import ProposalPanel
from csli_gui.debugger.region_view import RegionView
from csli_gui.debugger.snapshots import Snapshots
from csli_gui.debugger.why_panel import WhyPanel
from csli_gui.shell import Area, Command, Context, switch
from csli_gui.state import View, subscribe
from csli_gui.widgets import StepPlayer, StepSequence

_SETTINGS = "Settings (*.json)"
_PLAYER = ("restart", "back", "play", "forward", "to_end")


def install(c: Context) -> None:
    view, docks = c.view, c.docks
    experiment = Experiment(c.tasks, c.document, c.current, c.predictions, c.terms)
    playback, regions = experiment.playback, RegionView(c.regions, view)
    proposals, plots = (
        ProposalPanel(c.current, view, experiment),
        PlotTabs(c.tasks, c.current, view, playback),
    )
    c.picture.presenters.append(
        DebugPresenter(c.picture, view, experiment, proposals.model, regions)
    )
    below = QSplitter()
    below.addWidget(proposals)
    below.addWidget(plots)
    below.setSizes([3000, 2000])
    dock = docks.add("Debugger", below, Area.BottomDockWidgetArea, 220, proposals.table)
    dock.hide()

    demo = EmDemo(c.tasks, c.projects, c.model, view, c.notice)
    playback.finished.connect(demo.explain)
    c.commands.add("File", 2, Command("em_demo", "Open the demo of EM", "", demo.open))
    timeline = _install_timeline(c, playback, regions.steps)
    _install_views(c, timeline, dock)
    _install_experiments(c, experiment)
    _install_snapshots(c, playback, proposals.table, plots)
    subscribe(c.commands.refresh, experiment.changed, playback.changed, regions.steps.changed)

    actions = c.commands.of("apply", "reset", "load_settings", "save_settings")
    docks.side.addTab(ExperimentPanel(c.current, experiment, actions), "Experiment")
    docks.add_to_objects(WhyPanel(c.document, c.selection, view, playback), 4)
    bar, fit = docks.main_bar, c.commands["fit"]
    bar.insertActions(fit, c.commands.of(*(mode.name.lower() for mode in View)))
    bar.insertSeparator(fit)
    bar.insertActions(fit, c.commands.of("side_by_side", "change"))
    bar.addActions(c.commands.of("pin", "debugger"))
    bar.addSeparator()


# fmt: off
def _install_timeline(c: Context, playback: Playback, sampler: StepSequence) -> StepPlayer:
    def steps() -> StepSequence:
        return sampler if c.view.mode is View.REGIONS else playback

    def has_more() -> bool:
        return bool(steps().ticks) and not steps().is_at_end

    c.commands.add("Run", 10,
        Command("restart", "Start again, paused at the first step", "Home", lambda: steps().restart(), lambda: c.current.picture),
        Command("back", "Step back", ",", lambda: steps().back(), lambda: steps().index > 0),
        Command("play", "Play or pause", "K", lambda: steps().play_or_pause(), lambda: steps().ticks),
        Command("forward", "Step forward", ".", lambda: steps().forward(), has_more),
        Command("to_end", "Run to the end", "End", lambda: steps().run_to_end(), has_more))
    c.commands.add("Run", 20,
        switch("start_paused", "Start every run paused", "", playback, "start_paused"),
        switch("stop_at_pruning", "Stop when an object is pruned", "", playback, "stop_at_pruning"))
    player = StepPlayer(playback, {name: c.commands[name] for name in _PLAYER})
    subscribe(lambda: player.show_steps(steps()), playback.changed, sampler.changed, c.view.changed)
    c.docks.below_picture.addWidget(player)
    player.setHidden(c.preferences.keep("timeline folded", False, player.isHidden))
    return player


def _install_views(c: Context, timeline: QWidget, dock: QWidget) -> None:
    view, current = c.view, c.current

    def choice(number: int, mode: View) -> Command:
        return Command(mode.name.lower(), mode.value, f"Ctrl+{number}", partial(setattr, view, "mode", mode), lambda: current.truth if mode is View.ERRORS else current.picture, lambda: view.mode is mode)

    def showing(id: str, title: str, keys: str, widget: QWidget, short: str = "") -> Command:
        return Command(id, title, keys, lambda: widget.setVisible(widget.isHidden()), checked=lambda: not widget.isHidden(), short=short)

    def leave_errors() -> None:
        if view.mode is View.ERRORS and current.picture and not current.truth:
            view.mode = View.RESULT

    current.changed.connect(leave_errors)
    c.commands.add("View", 0, *(choice(number, mode) for number, mode in enumerate(View, 1)))
    c.commands.add("View", 10,
        Command("side_by_side", "Side by side", "G", view.toggle_side_by_side, lambda: view.mode.has_panes, lambda: view.mode in view.side_by_side),
        switch("change", "Change in θ since the step before", "C", view, "show_change", lambda: view.mode is View.THETA, "Δθ"))
    c.commands.add("View", 31, showing("timeline", "Timeline", "F8", timeline), showing("debugger", "Proposal table and plots", "F9", dock, "Debugger"))


def _install_experiments(c: Context, experiment: Experiment) -> None:
    playback = experiment.playback

    def load(path: Path) -> None:
        experiment.settings = Settings.load(path)

    c.commands.add("Run", 30,
        Command("pin", "Pin this run, to compare the next with it", "Ctrl+P", playback.toggle_pin, lambda: playback.is_complete or playback.pinned, lambda: playback.pinned is not None, "Pin run"),
        Command("apply", "Apply: accept the experiment's objects", "", experiment.apply, lambda: experiment.can_apply, short="Apply"),
        Command("reset", "End the experiment", "", experiment.reset, lambda: experiment.is_on, short="Reset"),
        Command("load_settings", "Load settings…", "", partial(c.ask_path, "Load settings", _SETTINGS, load), short="Load…"),
        Command("save_settings", "Save settings…", "", lambda: c.ask_path("Save settings", _SETTINGS, experiment.settings.save, "settings.json", OutputKind("the settings")), short="Save…"))


def _install_snapshots(c: Context, playback: Playback, table: QWidget, plots: QWidget) -> None:
    snapshots = Snapshots(c.tasks, c.current, playback, c.ask_path)

    def png(id: str, what: str, keys: str, widget: QWidget, is_of_run: bool = False) -> Command:
        return Command(id, f"{what} as PNG…", keys, partial(snapshots.save_png, widget), lambda: playback.frame and widget.isVisible() if is_of_run else c.current.picture)

    c.commands.add("File/Save a view", 22,
        png("export_view", "This view", "Ctrl+E", c.picture),
        png("export_plot", "The plot", "", plots, is_of_run=True),
        png("export_table", "The proposal table", "", table, is_of_run=True),
        png("export_window", "The whole window", "", c.window),
        Command("export_gif", "The run as an animated GIF…", "", partial(snapshots.save_gif, c.docks.workspace), lambda: playback.has_every_round and c.view.mode is not View.REGIONS),
        Command("export_run", "Evidence and steps as .npz…", "", snapshots.save_run, lambda: playback.has_every_round))
