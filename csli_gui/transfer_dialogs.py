"""The questions on the way to an import or an export."""

from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QWidget

from csli.workflows.convert import WRITERS
from csli_gui.dialogs import ANNOTATIONS
from csli_gui.panels.conflicts import ConflictDialog
from csli_gui.questions import PathChooser, ask, confirm_replacing
from csli_gui.session import Session
from csli_gui.transfer import Transfer

_STEMS = {"csv": "objects", "counts": "counts"}


class TransferDialogs:
    def __init__(
        self, window: QWidget, session: Session, transfer: Transfer, ask_path: PathChooser
    ) -> None:
        self._window, self._library = window, session.library
        self._transfer, self._ask_path = transfer, ask_path
        transfer.would_replace.connect(self._confirm_replacing)
        transfer.conflicted.connect(lambda found: ConflictDialog(window, session, found).open())

    def import_annotations(self, from_folder: bool) -> None:
        self._ask_path("Import annotations", None if from_folder else ANNOTATIONS, self._choose_use)

    def _choose_use(self, path: Path) -> None:
        question = (
            f"Import {path.name} as your own work, to correct and export? "
            "Or as ground truth, only to compare the engine's objects with?"
        )
        uses = {"My own work": self._transfer.take_in, "Ground truth": self._transfer.compare_with}
        ask(self._window, question, {title: partial(use, path) for title, use in uses.items()})

    def export_annotations(self, format: str) -> None:
        writer, folder = WRITERS[format], self._library.folder or Path()
        # A COCO file finds its pictures from where it lies; a folder holds copies of them.
        if writer.suffix:
            place = folder / f"{_STEMS.get(format, 'annotations')}{writer.suffix}"
            if self._library.collection and place in self._library.collection.files:
                place = place.with_stem(f"{place.stem}-corrected")
        else:
            # A file dialog enters a folder that exists, and would export into the earlier export.
            endings = chain([""], (f"-{number}" for number in count(2)))
            places = (folder.parent / f"{folder.name}-{format}{ending}" for ending in endings)
            place = next(place for place in places if not place.exists())
        self._ask_path(
            f"Export as {writer.title}",
            f"{writer.title} (*{writer.suffix})",
            partial(self._transfer.export, format),
            str(place),
        )

    def _confirm_replacing(self, path: Path, format: str) -> None:
        confirm_replacing(self._window, path, partial(self._transfer.export, format, path, True))
