"""The dialogs, and what is done with their answers."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from csli.errors import CsliError
from csli.exchange import WRITERS
from csli.files import PICTURE_SUFFIXES
from csli.inference.settings import Settings
from csli.project import places
from csli.sources import SourceChoice
from csli_gui import exports
from csli_gui.laboratory import Laboratory
from csli_gui.panels.conflicts import ConflictDialog
from csli_gui.session import Session
from csli_gui.transfer import Transfer

_PICTURES = f"Pictures ({' '.join(f'*{suffix}' for suffix in PICTURE_SUFFIXES)});;All files (*)"
_ANNOTATIONS = "COCO, YOLO, labelme, SA-1B or a project (*.json *.yaml *.yml *.sqlite)"
_SETTINGS = "Settings (*.json)"


class Dialogs:
    def __init__(
        self, window: QWidget, session: Session, laboratory: Laboratory, transfer: Transfer
    ) -> None:
        self._window, self._session, self._laboratory = window, session, laboratory
        self._transfer = transfer
        transfer.would_replace.connect(self._confirm_replacing)
        transfer.conflicted.connect(lambda found: ConflictDialog(window, session, found).open())

    def open_picture(self) -> None:
        self._ask("Open a picture", _PICTURES, self._session.library.open)

    def open_folder(self) -> None:
        self._ask("Open a folder of pictures", None, self._session.library.open)

    def open_annotations(self) -> None:
        self._ask("Open annotations", _ANNOTATIONS, self._session.library.open)

    def import_annotations(self, from_folder: bool) -> None:
        def choose_use(path: Path) -> None:
            question = (
                f"Import {path.name} as your own work, to correct and export? "
                "Or as ground truth, only to compare the engine's objects with?"
            )
            uses = {
                "My own work": self._transfer.take_in,
                "Ground truth": self._transfer.compare_with,
            }
            ask(self._window, question, {title: partial(use, path) for title, use in uses.items()})

        self._ask("Import annotations", None if from_folder else _ANNOTATIONS, choose_use)

    def export_annotations(self, format: str) -> None:
        writer, folder = WRITERS[format], self._session.library.folder or Path()
        # A COCO file finds its pictures from where it lies; a folder holds copies of them.
        place = (
            folder / f"annotations{writer.suffix}"
            if writer.suffix
            else folder.parent / f"{folder.name}-{format}"
        )
        kinds = f"{writer.title} (*{writer.suffix})"
        self._ask(
            f"Export as {writer.title}",
            kinds,
            partial(self._transfer.export, format),
            str(place),
            overwrites=False,
        )

    def _confirm_replacing(self, path: Path, format: str) -> None:
        confirm(
            self._window,
            f"{path} exists already. Replace it?",
            "Replace",
            partial(self._transfer.export, format, path, True),
        )

    def use_model(self) -> None:
        self._ask("Use a model", "CSLI models (*.csli);;All files (*)", self.switch_model)

    def switch_model(self, path: Path | None = None) -> None:
        self._session.use_source(SourceChoice(path, self._session.choice.weights))

    def use_weights(self) -> None:
        def use(folder: Path) -> None:
            self._session.use_source(replace(self._session.choice, weights=folder))

        self._ask("The folder with the networks' weights", None, use)

    def use_proposals(self, scores: str) -> None:
        def use(path: Path) -> None:
            weights = self._session.choice.weights
            self._session.use_source(SourceChoice(weights=weights, proposals=path, scores=scores))

        self._ask("Fuse another model's masks", "Scored COCO masks (*.json)", use)

    def locate_project(self) -> None:
        library = self._session.library

        def keep(path: Path) -> None:
            library.keep_at(path)
            self._session.editor.retry()

        name = f"{library.folder.name if library.folder else ''} {places.FILE_NAME}"
        self._ask("Keep the project in", "CSLI projects (*.sqlite)", keep, name, overwrites=False)

    def restore_backup(self) -> None:
        library = self._session.library
        found = places.backups(library.folder) if library.folder else []
        if not found:
            library.problem.emit(CsliError("There is no backup of this folder's project yet."))
            return
        titles = {
            f"{number}.  {backup.time:%Y-%m-%d %H:%M:%S}": backup
            for number, backup in enumerate(found, 1)
        }
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Restore a backup")
        dialog.setLabelText("The present project is kept among the backups. Go back to:")
        dialog.setComboBoxItems(list(titles))
        dialog.textValueSelected.connect(lambda title: library.restore(titles[title].path))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def load_settings(self) -> None:
        self._ask(
            "Load settings",
            _SETTINGS,
            lambda path: self._laboratory.set(settings=Settings.load(path)),
        )

    def save_settings(self) -> None:
        self._ask("Save settings", _SETTINGS, self._laboratory.settings.save, "settings.json")

    def export_png(self, view: QWidget) -> None:
        self._export("PNG picture", "png", partial(exports.export_png, self._session.bridge, view))

    def export_gif(self, view: QWidget) -> None:
        parts = (self._session.bridge, self._laboratory.playback)
        self._export("Animated GIF", "gif", partial(exports.GifExport, *parts, view))

    def export_run(self) -> None:
        parts = (self._session.bridge, self._laboratory.playback)
        self._export("Evidence and steps", "npz", partial(exports.export_run, *parts))

    def _export(self, kind: str, suffix: str, write: Callable[[Path], object]) -> None:
        stem = self._session.picture.path.stem if self._session.picture else "picture"
        self._ask("Export", f"{kind} (*.{suffix})", write, f"{stem}-csli.{suffix}")

    def _ask(
        self,
        title: str,
        kinds: str | None,
        then: Callable[[Path], object],
        save_as: str = "",
        overwrites: bool = True,
    ) -> None:
        """Without `kinds`, asks for a folder."""
        dialog = QFileDialog(self._window, title, filter=kinds or "")
        dialog.setFileMode(
            QFileDialog.FileMode.ExistingFile if kinds else QFileDialog.FileMode.Directory
        )
        if save_as:
            dialog.setFileMode(QFileDialog.FileMode.AnyFile)
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(Path(save_as).suffix)
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not overwrites)
            dialog.selectFile(save_as)

        def chosen(name: str) -> None:
            try:
                then(Path(name))
            except CsliError as error:
                self._session.bridge.failed.emit(str(error))

        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


def confirm(parent: QWidget, question: str, verb: str, then: Callable[[], object]) -> None:
    ask(parent, question, {verb: then})


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> None:
    box = QMessageBox(
        QMessageBox.Icon.Question, "CSLI", "", QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    for verb, then in answers.items():
        button = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, then=then: then())
    box.finished.connect(box.deleteLater)
    box.open()
