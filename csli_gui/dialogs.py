"""The dialogs that open and save things, and what is done with their answers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from csli.engine.config import SourceChoice
from csli.inference.settings import Settings
from csli.project import paths
from csli.utils.errors import CsliError
from csli.utils.files import PICTURE_SUFFIXES, PROJECT_FILE
from csli.utils.outputs import OutputKind
from csli_gui import exports
from csli_gui.laboratory import Laboratory
from csli_gui.questions import PathChooser, choose
from csli_gui.session import Session

ANNOTATIONS = "COCO, YOLO, labelme, SA-1B or a project (*.json *.yaml *.yml *.sqlite)"
MODELS = "CSLI models (*.csli);;All files (*)"
_PICTURES = f"Pictures ({' '.join(f'*{suffix}' for suffix in PICTURE_SUFFIXES)});;All files (*)"
_SETTINGS = "Settings (*.json)"


class Dialogs:
    def __init__(self, window: QWidget, session: Session, laboratory: Laboratory) -> None:
        self._window, self._session, self._laboratory = window, session, laboratory
        self.ask_path = PathChooser(
            window, lambda: session.library.folder, session.inputs, session.bridge.failed.emit
        )

    def open_picture(self) -> None:
        self.ask_path("Open a picture", _PICTURES, self._session.library.open)

    def open_folder(self) -> None:
        self.ask_path("Open a folder of pictures", None, self._session.library.open)

    def open_annotations(self) -> None:
        self.ask_path("Open annotations", ANNOTATIONS, self._session.library.open)

    def use_model(self) -> None:
        self.ask_path("Use a model", MODELS, self.switch_model)

    def switch_model(self, path: Path | None = None) -> None:
        self._session.use_source(SourceChoice(path, self._session.choice.weights))

    def use_weights(self) -> None:
        def use(folder: Path) -> None:
            self._session.use_source(replace(self._session.choice, weights=folder))

        self.ask_path("The folder with the networks' weights", None, use)

    def use_proposals(self, scores: str) -> None:
        def use(path: Path) -> None:
            weights = self._session.choice.weights
            self._session.use_source(SourceChoice(weights=weights, proposals=path, scores=scores))

        self.ask_path("Fuse another model's masks", "Scored COCO masks (*.json)", use)

    def locate_project(self) -> None:
        library = self._session.library

        def keep(path: Path) -> None:
            library.keep_at(path)
            self._session.editor.retry()

        name = f"{library.folder.name if library.folder else ''} {PROJECT_FILE}"
        self.ask_path("Keep the project in", "CSLI projects (*.sqlite)", keep, name)

    def restore_backup(self) -> None:
        library = self._session.library
        found = paths.backups(library.folder) if library.folder else []
        if not found:
            library.problem.emit(CsliError("There is no backup of this folder's project yet."))
            return
        titles = {
            f"{number}.  {backup.time:%Y-%m-%d %H:%M:%S}": backup.path
            for number, backup in enumerate(found, 1)
        }
        prompt = "The present project is kept among the backups. Go back to:"
        choose(self._window, "Restore a backup", prompt, titles, library.restore)

    def load_settings(self) -> None:
        self.ask_path(
            "Load settings",
            _SETTINGS,
            lambda path: self._laboratory.set(settings=Settings.load(path)),
        )

    def save_settings(self) -> None:
        self.ask_path(
            "Save settings",
            _SETTINGS,
            self._laboratory.settings.save,
            "settings.json",
            OutputKind("the settings"),
        )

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
        self.ask_path(
            "Export",
            f"{kind} (*.{suffix})",
            write,
            f"{stem}-csli.{suffix}",
            exports.OUTPUTS[suffix],
        )
