"""Going over many pictures at once: accepting confident ones, and finding bad labels."""

from functools import partial
from pathlib import Path

from csli.project.sheet import State
from csli_gui.review.gallery import Gallery
from csli_gui.review.label_check import LabelCheck
from csli_gui.review.label_review import LabelReview
from csli_gui.shell import Command, Context
from csli_gui.widgets import confirm, open_once

_JUDGES = "A CSLI model, or scored COCO masks (*.csli *.json)"


def install(c: Context) -> None:
    projects, check = c.projects, LabelCheck(c.tasks, c.document, c.model)
    projects.switching.connect(check.forget)

    def open_gallery() -> None:
        c.current.finishing.emit()
        gallery = Gallery(c.window, c.tasks, projects, c.navigation, c.prefetcher)
        gallery.marked_done.connect(lambda: c.model.labels_changed.emit(False))
        open_once(gallery)

    def open_review() -> None:
        c.current.finishing.emit()
        if project := c.document.project:
            review = LabelReview(c.window, c.tasks, project, check)
            review.edit_requested.connect(lambda name, _: c.navigation.go_to_name(name))
            review.edit_requested.connect(c.selection.select_when_shown)
            open_once(review)

    def begin(judge: Path | None) -> None:
        check.begin(judge)
        open_review()

    def import_first(source: Path, judge: Path | None) -> None:
        projects.import_requested.emit(source)
        if projects.opened is None:
            projects.once_open(partial(begin, judge))

    def search(judge: Path | None) -> None:
        source = projects.opened.source if projects.opened else None
        if c.labels.is_pending:
            c.labels.finish(partial(begin, judge))
        elif source and State.DONE not in projects.states.values():
            question = "To be checked and mended, these annotations must become your own work."
            confirm(c.window, question, "Import and check", partial(import_first, source, judge))
        else:
            begin(judge)

    def resume_or_search() -> None:
        open_review() if check.waiting or check.is_searching else search(None)

    # fmt: off
    c.commands.add("Model", 3, Command("contact_sheet", "Review confident pictures…", "Ctrl+R", open_gallery, c.document.is_writable))
    c.commands.add("Model", 10,
        Command("bad_labels", "Find bad labels…", "Ctrl+B", resume_or_search, c.document.is_writable),
        Command("bad_labels_by", "Find bad labels with another model…", "", partial(c.ask_path, "Check the labels with", _JUDGES, search), c.document.is_writable))
