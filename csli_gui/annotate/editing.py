"""The commands that act on the selection."""

from dataclasses import dataclass

from csli.project import edits
from csli.project.document import Document
from csli_gui.annotate.painter import ToolOptions
from csli_gui.state import Selection


@dataclass(frozen=True)
class Editing:
    document: Document
    selection: Selection
    options: ToolOptions

    def toggle_hidden(self) -> None:
        """With nothing selected, show all that is hidden."""
        sheet, hide = self.document.sheet, any(not item.hidden for item in self.selection.items)
        ids = self.selection.ids or [item.id for item in (sheet.objects if sheet else ())]
        self.document.commit("Hide" if hide else "Show", lambda s: edits.set_hidden(s, ids, hide))

    def toggle_locked(self) -> None:
        lock = any(not item.locked for item in self.selection.items)
        self.selection.edit("Lock" if lock else "Unlock", edits.set_locked, lock)

    def fill_holes(self) -> None:
        from csli.data.morphology import fill_holes

        self.selection.edit("Fill holes", edits.reshape, fill_holes, self.options.protect)

    def remove_specks(self) -> None:
        from csli.data.morphology import remove_specks

        self.selection.edit("Remove specks", edits.reshape, remove_specks)
