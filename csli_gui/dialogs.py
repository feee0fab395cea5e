"""The file dialogs, and what is done with their answers."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from csli.errors import CsliError
from csli.files import PICTURE_SUFFIXES
from csli.inference.settings import Settings
from csli.sources import SourceChoice
from csli_gui import exports
from csli_gui.session import Session

_PICTURES = f"Pictures ({' '.join(f'*{suffix}' for suffix in PICTURE_SUFFIXES)});;All files (*)"


class Dialogs:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session

    def open_picture(self) -> None:
        self._ask("Open a picture", _PICTURES, self._session.open)

    def open_folder(self) -> None:
        self._ask("Open a folder of pictures", None, self._session.open)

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

    def load_settings(self) -> None:
        session = self._session
        self._ask(
            "Load settings",
            "Settings (*.json)",
            lambda path: session.set_settings(Settings.load(path)),
        )

    def save_settings(self) -> None:
        self._ask(
            "Save settings", "Settings (*.json)", self._session.settings.save, "settings.json"
        )

    def export_png(self, view: QWidget) -> None:
        self._export(
            "PNG picture", "png", lambda path: exports.export_png(self._session, view, path)
        )

    def export_gif(self, view: QWidget) -> None:
        self._export(
            "Animated GIF", "gif", lambda path: exports.GifExport(self._session, view, path)
        )

    def export_run(self) -> None:
        self._export(
            "Evidence and steps", "npz", lambda path: exports.export_run(self._session, path)
        )

    def _export(self, kind: str, suffix: str, write: Callable[[Path], object]) -> None:
        stem = self._session.entry.path.stem if self._session.entry else "picture"
        self._ask("Export", f"{kind} (*.{suffix})", write, f"{stem}-csli.{suffix}")

    def _ask(
        self, title: str, kinds: str | None, then: Callable[[Path], object], save_as: str = ""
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
            dialog.selectFile(save_as)

        def chosen(name: str) -> None:
            try:
                then(Path(name))
            except CsliError as error:
                self._session.bridge.failed.emit(str(error))

        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
