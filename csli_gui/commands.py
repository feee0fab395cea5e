"""Every command of the window, in one table."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from csli.project import edits
from csli.workflows.convert import WRITERS
from csli_gui.actions import Command
from csli_gui.annotating import Annotating
from csli_gui.focus import Stage
from csli_gui.panels.help import KeySheet, show_about
from csli_gui.questions import open_once

if TYPE_CHECKING:
    from csli_gui.window import Window


# fmt: off
def commands(w: Window) -> list[Command]:
    session, editor, lab, playback = w.session, w.session.editor, w.laboratory, w.laboratory.playback
    focus, ask, canvas, toolbox, do = w.focus, w.dialogs, w.view.canvas, w.toolbox, Annotating(w)
    teaching = w.teaching
    parts = w.front_ends

    def has_picture() -> bool:
        return session.backdrop is not None

    def can_write() -> bool:
        return editor.project is not None and not editor.project.is_read_only

    def can_edit() -> bool:
        return editor.sheet is not None and can_write()

    def has_selection() -> bool:
        return can_edit() and bool(editor.selection) and w.view.shows_sheet

    def has_steps() -> bool:
        return playback.frame is not None

    def is_finished() -> bool:
        return playback.reel.run.is_finished

    def has_debugger() -> bool:
        return has_steps() and w.debugger.isVisible()

    def stage(shown: Stage, keys: str, enabled: Callable[[], bool] = has_picture) -> Command:
        return Command(shown.name.lower(), "View", shown.value, keys, partial(focus.set, stage=shown), enabled, lambda: focus.stage is shown)

    def tool(name: str, title: str, keys: str) -> Command:
        return Command(name, "Tools", title, keys, partial(toolbox.choose, name), can_edit, lambda: toolbox.tool is toolbox.tools[name], name.title())

    def mixed(name: str, title: str) -> Command:
        return Command(f"mix_{name}", "Model/Proposals and scorer", f"Proposals from {title}", "", partial(parts.toggle, name), lambda: parts.can_mix and parts.own_source != name, partial(parts.uses, name))

    def switch(owner: object, name: str) -> None:
        setattr(owner, name, not getattr(owner, name))

    return [
        Command("open", "File", "Open a picture…", "Ctrl+O", ask.open_picture),
        Command("open_folder", "File", "Open a folder…", "Ctrl+Shift+O", ask.open_folder),
        Command("open_annotations", "File", "Open an annotation file…", "", ask.open_annotations),
        Command("demo", "File", "Open the demo", "", session.library.open_demo),
        Command("restore", "File", "Restore a backup…", "", ask.restore_backup, lambda: session.library.path),
        Command("previous", "-File", "Previous picture", "A", partial(w.queue.step, -1), lambda: w.queue.neighbour(-1) is not None, short="Previous"),
        Command("next", "File", "Next picture", "D", partial(w.queue.step, 1), lambda: w.queue.neighbour(1) is not None, short="Next"),
        Command("done", "File", "Mark done and go on", "Ctrl+Return; Ctrl+Enter", do.mark_done, can_edit, short="✓ Done"),
        Command("flag", "File", "Flag this picture", "Shift+F", do.toggle_flag, can_edit, lambda: do.is_flagged, "Flag"),
        Command("search", "File", "Search the pictures", "Ctrl+F", w.pictures.search.setFocus),
        Command("import_file", "-File/Import", "An annotation file or a project…", "Ctrl+I", partial(w.transfer_dialogs.import_annotations, False), lambda: editor.project),
        Command("import_folder", "File/Import", "A folder of annotations…", "", partial(w.transfer_dialogs.import_annotations, True), lambda: editor.project),
        *(Command(f"export_{name}", "File/Export", f"{writer.title}…", "", partial(w.transfer_dialogs.export_annotations, name), lambda: editor.project) for name, writer in WRITERS.items()),
        Command("export_view", "File/Save a view", "This view as PNG…", "Ctrl+E", partial(ask.export_png, w.view), has_picture),
        Command("export_plot", "File/Save a view", "The plot as PNG…", "", partial(ask.export_png, w.plots), has_debugger),
        Command("export_table", "File/Save a view", "The proposal table as PNG…", "", partial(ask.export_png, w.proposals.table), has_debugger),
        Command("export_window", "File/Save a view", "The whole window as PNG…", "", partial(ask.export_png, w), has_picture),
        Command("export_gif", "File/Save a view", "The run as an animated GIF…", "", partial(ask.export_gif, w.workspace), lambda: is_finished() and focus.stage is not Stage.REGIONS),
        Command("export_run", "File/Save a view", "Evidence and steps as .npz…", "", ask.export_run, is_finished),
        Command("quit", "-File", "Quit", "Ctrl+Q", w.close),

        Command("undo", "Edit", "Undo", "Ctrl+Z", toolbox.undo, can_edit, detail=lambda: editor.undoable),
        Command("redo", "Edit", "Redo", "Ctrl+Shift+Z; Ctrl+Y", partial(editor.travel, undo=False), lambda: can_edit() and editor.redoable, detail=lambda: editor.redoable),
        Command("accept", "-Edit", "Accept the shape, or the selected objects", "Return; Enter", toolbox.accept, can_edit),
        Command("abandon", "Edit", "Abandon the shape, or select nothing", "Esc", toolbox.abandon),
        Command("take_back", "Edit", "Take back the last point", "Backspace", toolbox.take_back, can_edit),
        Command("new_object", "-Edit", "Start a new object", "N", toolbox.new_object, can_edit),
        Command("next_object", "Edit", "Next object", "Tab", partial(editor.select_next, 1), lambda: editor.sheet),
        Command("previous_object", "Edit", "Previous object", "Shift+Tab", partial(editor.select_next, -1), lambda: editor.sheet),
        Command("select_all", "Edit", "Select all objects", "Ctrl+A", do.select_all, lambda: editor.sheet),
        Command("delete", "-Edit", "Delete", "Del; Ctrl+Backspace", partial(editor.to_selection, "Delete", edits.delete), has_selection),
        Command("merge", "Edit", "Merge the selected objects", "M", partial(editor.to_selection, "Merge", edits.merge), lambda: has_selection() and len(editor.selection) > 1),
        Command("fill_holes", "Edit", "Fill holes", "J", do.fill_holes, has_selection),
        Command("remove_specks", "Edit", "Remove specks", "Shift+J", do.remove_specks, has_selection),
        Command("hide", "Edit", "Hide or show", "H", do.toggle_hidden, can_edit),
        Command("lock", "Edit", "Lock or unlock", "Ctrl+L", do.toggle_locked, has_selection),
        Command("find_again", "-Edit", "Find objects again, deleted ones too", "", do.find_again, can_edit),
        *(Command(f"class_{n}", "Edit/Class", "Class", str(n), partial(do.use_class_number, n), lambda n=n: can_edit() and n <= len(editor.classes), detail=partial(editor.class_name_at, n)) for n in range(1, 10)),  # type: ignore[misc]
        Command("type_class", "Edit", "Type a class, old or new", "Ctrl+K", do.type_class, can_edit),
        Command("adopt_classes", "Edit", "Add the model's classes", "", do.adopt_classes, lambda: can_edit() and session.source),
        Command("no_classes", "Edit", "Start from no classes…", "", lambda: w.classes.delete(*editor.classes), lambda: can_edit() and editor.classes),

        Command("select", "Tools", "Select", "S", partial(toolbox.choose, None), has_picture, lambda: toolbox.tool is None),
        tool("click", "Click or box to outline", "W"),
        tool("brush", "Brush", "B"),
        tool("eraser", "Eraser", "E"),
        tool("polygon", "Polygon", "P"),
        tool("lasso", "Lasso", "L"),
        tool("snap", "Brush that snaps to edges", "U"),
        tool("region", "Give a class to whole regions", "Q"),
        tool("scribble", "Scribble to steer the engine", "R"),
        tool("split", "Split along a line", "X"),
        Command("cycle", "-Tools", "Part or whole", "T", toolbox.click.cycle, lambda: toolbox.tool is toolbox.click),
        Command("smaller", "Tools", "Smaller brush", "[", lambda: toolbox.resize_brush(min(toolbox.size.diameter / 1.25, toolbox.size.diameter - 1))),
        Command("larger", "Tools", "Larger brush", "]", lambda: toolbox.resize_brush(max(toolbox.size.diameter * 1.25, toolbox.size.diameter + 1))),
        Command("finer", "Tools", "Finer regions", "{", partial(w.regions.step_level, -1), w.regions.takes_level),
        Command("coarser", "Tools", "Coarser regions", "}", partial(w.regions.step_level, 1), w.regions.takes_level),
        Command("protect", "-Tools", "Protect other objects from paint", "O", lambda: editor.set(protect=not editor.protect), checked=lambda: editor.protect, short="Protect"),
        Command("ignore", "Tools", "Paint ignore regions, not objects", "I", lambda: editor.set(paint_ignored=not editor.paint_ignored), checked=lambda: editor.paint_ignored, short="Ignore region"),

        stage(Stage.PROPOSALS, "Ctrl+1"),
        stage(Stage.SUPERPIXELS, "Ctrl+2"),
        stage(Stage.THETA, "Ctrl+3"),
        stage(Stage.RESULT, "Ctrl+4"),
        stage(Stage.ERRORS, "Ctrl+5", lambda: session.truth is not None),
        stage(Stage.REGIONS, "Ctrl+6"),
        Command("side_by_side", "-View", "Side by side", "G", focus.toggle_side_by_side, lambda: focus.stage.has_panes, lambda: focus.stage in focus.side_by_side),
        Command("change", "View", "Change in θ since the step before", "C", lambda: focus.set(show_change=not focus.show_change), lambda: focus.stage is Stage.THETA, lambda: focus.show_change, "Δθ"),
        Command("hide_masks", "View", "Hide the masks", "V", lambda: focus.set(masks_hidden=not focus.masks_hidden), has_picture, lambda: focus.masks_hidden),
        Command("fit", "-View", "Fit the picture", "F", canvas.fit, has_picture, short="Fit"),
        Command("zoom_in", "View", "Zoom in", "+; =", partial(canvas.zoom, 1.5), has_picture),
        Command("zoom_out", "View", "Zoom out", "-", partial(canvas.zoom, 1 / 1.5), has_picture),
        Command("next_panel", "-View", "Move to the next panel", "F6", lambda: w.arrangement.focus_next_panel()),
        Command("timeline", "View", "Timeline", "F8", lambda: w.timeline.setVisible(w.timeline.isHidden()), checked=lambda: not w.timeline.isHidden()),
        Command("debugger", "View", "Proposal table and plots", "F9", lambda: w.debugger.setVisible(w.debugger.isHidden()), checked=lambda: not w.debugger.isHidden(), short="Debugger"),

        Command("rerun", "Run", "Run again", "F5", w.resume, has_picture),
        Command("cancel", "Run", "Cancel", "Shift+F5", w.cancel),
        Command("restart", "-Run", "Start again, paused at the first step", "Home", w.transport.restart, has_picture),
        Command("back", "Run", "Step back", ",", lambda: w.transport.track.back(), lambda: w.transport.track.index > 0),
        Command("play", "Run", "Play or pause", "K", lambda: w.transport.track.play_or_pause(), lambda: w.transport.track.length),
        Command("forward", "Run", "Step forward", ".", lambda: w.transport.track.forward(), w.transport.has_more),
        Command("to_end", "Run", "Run to the end", "End", lambda: w.transport.track.run_to_end(), w.transport.has_more),
        Command("start_paused", "-Run", "Start every run paused", "", partial(switch, playback, "start_paused"), checked=lambda: playback.start_paused),
        Command("stop_at_pruning", "Run", "Stop when an object is pruned", "", partial(switch, playback, "stop_at_pruning"), checked=lambda: playback.stop_at_pruning),
        Command("pin", "-Run", "Pin this run, to compare the next with it", "Ctrl+P", lambda: lab.pin(lab.pinned is None), lambda: is_finished() or lab.pinned, lambda: lab.pinned is not None, "Pin run"),
        Command("apply", "Run", "Apply: accept the experiment's objects", "", lab.apply, lambda: can_edit() and lab.is_experiment and is_finished() and not playback.is_computing, short="Apply"),
        Command("reset", "Run", "End the experiment", "", lab.reset, lambda: lab.is_experiment, short="Reset"),
        Command("load_settings", "Run", "Load settings…", "", ask.load_settings, short="Load…"),
        Command("save_settings", "Run", "Save settings…", "", ask.save_settings, short="Save…"),

        Command("find_rest", "Model", "Find the rest like my examples", "Y", teaching.find_the_rest, can_edit, short="Find the rest"),
        Command("sweep", "Model", "Propose objects in all pictures", "", lambda: w.ahead.sweep(not w.ahead.sweeps), can_write, lambda: w.ahead.sweeps, "Propose in all pictures"),
        Command("least_certain", "Model", "List the least certain pictures first", "", lambda: w.pictures.order.setCurrentIndex(not w.queue.by_certainty), lambda: editor.project, lambda: w.queue.by_certainty),
        Command("contact_sheet", "Model", "Review confident pictures…", "Ctrl+R", teaching.review_confident, can_write, short="Review confident pictures…"),
        Command("bad_labels", "-Model", "Find bad labels…", "Ctrl+B", teaching.find_bad_labels, can_write, short="Find bad labels…"),
        Command("bad_labels_by", "Model", "Find bad labels with another model…", "", teaching.check_with_another_model, can_write),
        Command("learn", "-Model", "Learn from my work", "", lambda: teaching.teacher.set_learning(not session.engines.learns), checked=lambda: session.engines.learns),
        Command("refine", "Model", "Use idle time for the best quality", "", partial(switch, w.ahead, "refines"), checked=lambda: w.ahead.refines),
        Command("save_model", "-Model", "Save the model as a file…", "", teaching.save_model, lambda: session.engines.base, short="Save the model…"),
        Command("starter", "Model", "Use the starter model", "", ask.switch_model),
        Command("paper", "Model", "Use the paper's model (no download; much less accurate)", "", parts.use_paper),
        Command("model", "Model", "Use a model file…", "", ask.use_model),
        Command("weights", "Model", "Read the networks' weights from a folder…", "", ask.use_weights),
        mixed("sam", "SAM 2.1"),
        mixed("cpmc", "CPMC"),
        mixed("regions", "regions"),
        Command("own_proposer", "-Model/Proposals and scorer", "Add proposals of your own…", "", parts.add_proposer, lambda: parts.can_mix),
        Command("own_scorer", "Model/Proposals and scorer", "Use a scorer of your own…", "", parts.use_scorer, lambda: parts.can_mix),
        Command("no_plug_ins", "Model/Proposals and scorer", "Remove your own", "", parts.drop_plug_ins, lambda: parts.has_plug_ins),
        Command("confidences", "Model/Fuse another model's masks", "Scores are confidences…", "", partial(ask.use_proposals, "confidence")),
        Command("overlaps", "Model/Fuse another model's masks", "Scores are predicted overlaps…", "", partial(ask.use_proposals, "overlap")),

        Command("keys", "Help", "Keys", "F1", lambda: open_once(KeySheet(w, w.commands.commands))),
        Command("hints", "Help", "Hints for beginners", "", lambda: w.hints.set_shown(w.hints.isHidden()), checked=lambda: not w.hints.isHidden()),
        Command("about", "-Help", "About CSLI", "", partial(show_about, w)),
    ]
# fmt: on
