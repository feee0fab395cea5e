"""The commands that act on the selection or on the whole picture."""

from __future__ import annotations

from typing import TYPE_CHECKING

from csli.project import edits
from csli.project.sheet import State
from csli_gui.questions import confirm

if TYPE_CHECKING:
    from csli_gui.window import Window


class Annotating:
    def __init__(self, window: Window) -> None:
        self._window, self._session, self._editor = window, window.session, window.session.editor

    def mark_done(self) -> None:
        """Confirm what is on screen, asking first if that may not be everything."""
        self._window.toolbox.put_down()
        if doubt := self._doubt():
            confirm(
                self._window,
                f"{doubt} Mark the picture done all the same?",
                "Mark done",
                self._finish,
            )
        else:
            self._finish()

    def _doubt(self) -> str:
        sheet, window = self._editor.sheet, self._window
        if sheet is None:
            return ""
        if window.focus.masks_hidden or any(item.hidden for item in sheet.objects):
            return "Some objects are hidden, and would be confirmed too."
        if not window.view.shows_sheet:
            return "The view shows the run, not the objects that would be confirmed."
        if (
            sheet.stale
            and self._session.model_classes
            and self._session.bridge.is_busy("source", "analysis", "inference", "repair")
        ):
            return "Objects are still being computed."
        return ""

    def _finish(self) -> None:
        """Someone who is going over done pictures again is taken to the next, done or not."""
        session, queue = self._session, self._window.queue
        was_done = session.library.is_done(self._editor.name)
        self._editor.commit("Mark done", edits.mark_done)
        if self._editor.sheet is None or self._editor.sheet.state is not State.DONE:
            return
        if (index := queue.neighbour(1) if was_done else queue.next_unfinished()) is not None:
            session.go_to(index)
        elif all(map(session.library.is_done, session.names)):
            self._editor.said.emit("Every picture is done. File → Export writes them.")

    @property
    def is_flagged(self) -> bool:
        return self._editor.sheet is not None and self._editor.sheet.state is State.FLAGGED

    def toggle_flag(self) -> None:
        flagged = not self.is_flagged
        self._editor.commit(
            "Flag" if flagged else "Unflag", lambda sheet: edits.set_flag(sheet, flagged)
        )

    def toggle_hidden(self) -> None:
        """With nothing selected, show all that is hidden."""
        sheet, hide = self._editor.sheet, any(not item.hidden for item in self._editor.selected)
        ids = self._editor.selection or [item.id for item in (sheet.objects if sheet else ())]
        self._editor.commit(
            "Hide" if hide else "Show", lambda sheet: edits.set_hidden(sheet, ids, hide)
        )

    def toggle_locked(self) -> None:
        lock = any(not item.locked for item in self._editor.selected)
        self._editor.to_selection("Lock" if lock else "Unlock", edits.set_locked, lock)

    def fill_holes(self) -> None:
        from csli.data.morphology import fill_holes

        self._editor.to_selection("Fill holes", edits.reshape, fill_holes, self._editor.protect)

    def remove_specks(self) -> None:
        from csli.data.morphology import remove_specks

        self._editor.to_selection("Remove specks", edits.reshape, remove_specks)

    def find_again(self) -> None:
        """Forget deletions, so that the engine may propose those objects again."""
        self._editor.commit("Find objects again", edits.forget_deletions)

    def select_all(self) -> None:
        if sheet := self._editor.sheet:
            self._editor.select([item.id for item in sheet.objects if not item.hidden])

    def use_class_number(self, number: int) -> None:
        if number <= len(self._editor.classes):
            self._editor.choose_class(list(self._editor.classes)[number - 1])

    def type_class(self) -> None:
        self._window.options.category.setFocus()
        if line := self._window.options.category.lineEdit():
            line.selectAll()

    def adopt_classes(self) -> None:
        if source := self._session.engines.base or self._session.source:
            self._editor.change_classes(lambda classes: classes.adopt(source.categories))
