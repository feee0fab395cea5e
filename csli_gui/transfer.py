"""Importing annotations into the open project, and exporting it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from csli.data.dataset import Dataset, Sample
from csli.project.as_dataset import as_dataset
from csli.project.project import Project
from csli.utils.errors import AlreadyExists, Cancelled, CsliError
from csli.utils.text import counted, listed, remarks
from csli.workflows.convert import for_export, read_annotations, read_dataset, write_dataset
from csli.workflows.merge import ImportReport, import_annotations, match_samples
from csli_gui.bridge import Task
from csli_gui.session import Session


class Transfer(QObject):
    reported = Signal(str)
    conflicted = Signal(object)
    """A list of `Conflict`s."""
    would_replace = Signal(object, str)
    """An export's path and format."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library = session, session.library
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        self._session.bridge.cancel("export", "truth")

    def compare_with(self, path: Path) -> None:
        """Use annotations as the ground truth, until another folder is opened."""
        if (collection := self._library.collection) is None:
            return

        def read(task: Task) -> None:
            task.progress("Reading the ground truth", 0.3)
            is_own = path.resolve() == collection.project.folder.resolve()
            dataset = read_annotations(path) if is_own else read_dataset(path)
            task.post(
                attach, match_samples(dataset, collection.project.folder, collection.names), dataset
            )

        def attach(truth: Mapping[str, Sample], dataset: Dataset) -> None:
            if self._library.collection is collection:
                self._library.replace(replace(collection, truth=truth))
                self._report(
                    f"{counted(len(truth), 'picture')} now have a ground truth.",
                    dataset.notes,
                    dataset.failures,
                )

        self._session.bridge.submit("truth", read)

    def take_in(self, path: Path) -> None:
        """Import annotations as the user's own work. The project is the worker's meanwhile."""
        library, editor = self._library, self._session.editor
        if (collection := library.collection) is None or library.path is None:
            return
        project, self._cancelled = collection.project, False
        is_untouched = (
            all(state.is_untouched for state in library.states.values()) and not editor.undoable
        )
        with editor.reporting():
            editor.require_saved()
            project.require_file()

            def job(task: Task) -> None:
                def progress(doing: str, fraction: float) -> None:
                    if self._cancelled:
                        raise Cancelled
                    task.progress(doing, fraction)

                with suppress(Cancelled), Project(project.folder, project.path) as own:
                    report = import_annotations(own, path, collection.names, progress)
                    if is_untouched:
                        own.classes.delete_unless(report.classes)
                    task.post(self._imported, report)

            library.open(library.path, first=job)

    def _imported(self, report: ImportReport) -> None:
        def tell() -> None:
            self._report(
                f"Imported {counted(report.pictures, 'picture')}.", report.notes, report.failures
            )
            if report.conflicts:
                self.conflicted.emit(report.conflicts)

        self._library.once_open(tell)

    def export(self, format: str, path: Path, overwrite: bool = False) -> None:
        editor = self._session.editor
        if (project := editor.project) is None:
            return
        self._session.leaving.emit()
        with editor.reporting():
            editor.require_saved()
            if self._session.labels.is_pending:
                self._session.labels.finish(partial(self.export, format, path, overwrite))
                return
            if self._session.bridge.is_busy("export"):
                raise CsliError("An export is still being written; wait for it, or cancel it.")
            if not (planned := for_export(project)).samples:
                raise CsliError("There is nothing to export: no picture is marked done.")

            inputs = tuple(filter(None, self._session.inputs()))

            def write(task: Task) -> None:
                try:
                    with Project(project.folder, project.path, read_only=True) as reader:
                        dataset = replace(as_dataset(reader), files=inputs)
                        report = write_dataset(dataset, path, format, overwrite, task.progress)
                except AlreadyExists:
                    task.post(self.would_replace.emit, path, format)
                    return
                left_out = f" Left out {counted(report.unfinished, 'picture')} not marked done."
                splits = f" Its splits are also in {listed([p.name for p in report.split_files])}."
                written = (
                    f"{counted(report.objects, 'object')} in {counted(report.pictures, 'picture')}"
                )
                task.post(
                    self._report,
                    f"Wrote {written} to {path}."
                    + splits * bool(report.split_files)
                    + left_out * bool(report.unfinished),
                    report.notes + planned.notes,
                    report.failures,
                )

            self._session.bridge.submit("export", write)

    def _report(self, headline: str, notes: Mapping[str, int], failures: Sequence[str]) -> None:
        left_out = [f"Could not read {counted(len(failures), 'file')}: {listed(failures, 3)}."]
        noted = [f"Note: {remark}." for remark in remarks(notes)]
        self.reported.emit(" ".join([headline, *left_out * bool(failures), *noted]))
