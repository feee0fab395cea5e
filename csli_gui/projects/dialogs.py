"""The questions on the way to keeping, restoring, importing into or exporting a project."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path

from csli.project import paths
from csli.project.document import Document
from csli.utils.files import PROJECT_FILE
from csli.workflows.convert import WRITERS
from csli_gui.projects.import_export import ImportExport
from csli_gui.state import CurrentPicture, ProjectState
from csli_gui.widgets import PathChooser, ask, choose, confirm_replacing

ANNOTATIONS = "COCO, YOLO, labelme, SA-1B or a project (*.json *.yaml *.yml *.sqlite)"
_STEMS = {"csv": "objects", "counts": "counts"}


@dataclass(frozen=True)
class ProjectDialogs:
    projects: ProjectState
    document: Document
    current: CurrentPicture
    exchange: ImportExport
    ask_path: PathChooser

    def open_folder(self) -> None:
        self.ask_path("Open a folder of pictures", None, self.projects.open)

    def locate_project(self) -> None:
        name = f"{self.projects.folder.name if self.projects.folder else ''} {PROJECT_FILE}"
        self.ask_path("Keep the project in", "CSLI projects (*.sqlite)", self._keep_at, name)

    def _keep_at(self, location: Path) -> None:
        """Keep the project outside its read-only folder, with all that it holds so far."""
        if (project := self.document.project) is None:
            return
        if not location.exists() and not project.has_file:
            project.keep_at(location)
            self.document.retry()
            return
        if not location.exists():
            project.copy_to(location)
        self.projects.reopen(location)

    def restore_backup(self) -> None:
        if not ((folder := self.projects.folder) and (found := paths.backups(folder))):
            self.document.problem.emit("There is no backup of this folder's project yet.")
            return

        def restore(backup: Path) -> None:
            self.projects.reopen(first=lambda _: paths.restore(folder, backup))

        titles = {f"{n}.  {own.time:%Y-%m-%d %H:%M:%S}": own.path for n, own in enumerate(found, 1)}
        prompt = "The present project is kept among the backups. Go back to:"
        choose(self.ask_path.parent, "Restore a backup", prompt, titles, restore)

    def import_annotations(self, kinds: str | None) -> None:
        self.ask_path("Import annotations", kinds, self._choose_use)

    def _choose_use(self, path: Path) -> None:
        question = (
            f"Import {path.name} as your own work, to correct and export? "
            "Or as ground truth, only to compare the engine's objects with?"
        )
        uses = {"My own work": self.exchange.take_in, "Ground truth": self.exchange.compare_with}
        ask(
            self.ask_path.parent,
            question,
            {title: partial(use, path) for title, use in uses.items()},
        )

    def export_annotations(self, format: str) -> None:
        writer, folder = WRITERS[format], self.projects.folder or Path()
        self.current.finishing.emit()
        # A COCO file finds its pictures from where it lies; a folder holds copies of them.
        if writer.suffix:
            place = folder / f"{_STEMS.get(format, 'annotations')}{writer.suffix}"
            if self.projects.opened and place in self.projects.opened.files:
                place = place.with_stem(f"{place.stem}-corrected")
        else:
            # A file dialog enters a folder that exists, and would export into the earlier export.
            endings = chain([""], (f"-{number}" for number in count(2)))
            places = (folder.parent / f"{folder.name}-{format}{ending}" for ending in endings)
            place = next(place for place in places if not place.exists())
        kinds, export = f"{writer.title} (*{writer.suffix})", partial(self.exchange.export, format)
        self.ask_path(f"Export as {writer.title}", kinds, export, str(place))

    def confirm_export(self, path: Path, format: str) -> None:
        confirm_replacing(
            self.ask_path.parent, path, partial(self.exchange.export, format, path, True)
        )
