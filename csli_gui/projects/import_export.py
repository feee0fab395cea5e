"""Importing annotations into the open project, and exporting it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from csli.data.dataset import Dataset, Sample
from csli.project.as_dataset import as_dataset
from csli.project.document import Document
from csli.project.project import Project
from csli.utils.errors import AlreadyExists, Cancelled, CsliError
from csli.utils.text import counted, listed, remarks
from csli.workflows.convert import for_export, read_annotations, read_dataset, write_dataset
from csli.workflows.merge import ImportReport, import_annotations, match_samples
from csli_gui.state import LabelImport, ProjectState
from csli_gui.tasks import Lane, Task, TaskRunner


class ImportExport(QObject):
    reported = Signal(str)
    conflicted = Signal(object)
    """A list of `Conflict`s."""
    would_replace = Signal(object, str)
    """An export's path and format."""

    def __init__(
        self,
        tasks: TaskRunner,
        projects: ProjectState,
        document: Document,
        labels: LabelImport,
        inputs: Callable[[], Iterable[Path | None]],
    ) -> None:
        super().__init__(tasks)
        self._tasks, self._projects, self._document = tasks, projects, document
        self._labels, self._inputs, self._cancelled = labels, inputs, False
        tasks.stopping.connect(self._cancel)
        projects.import_requested.connect(self.take_in)

    def _cancel(self) -> None:
        self._cancelled = True
        self._tasks.cancel(Lane.EXPORT, Lane.TRUTH)

    def compare_with(self, path: Path) -> None:
        """Use annotations as the ground truth, until another folder is opened."""
        if (opened := self._projects.opened) is None:
            return

        def read(task: Task) -> None:
            task.progress("Reading the ground truth", 0.3)
            is_own = path.resolve() == opened.project.folder.resolve()
            dataset = read_annotations(path) if is_own else read_dataset(path)
            task.post(attach, match_samples(dataset, opened.project.folder, opened.names), dataset)

        def attach(truth: Mapping[str, Sample], dataset: Dataset) -> None:
            if self._projects.opened is opened:
                self._projects.use_truth(truth)
                headline = f"{counted(len(truth), 'picture')} now have a ground truth."
                self._report(headline, dataset.notes, dataset.failures)

        self._tasks.submit(Lane.TRUTH, read)

    def take_in(self, path: Path) -> None:
        """Import annotations as the user's own work. The project is the worker's meanwhile."""
        projects, document = self._projects, self._document
        if (opened := projects.opened) is None:
            return
        project, self._cancelled = opened.project, False
        is_untouched = (
            all(state.is_untouched for state in projects.states.values()) and not document.undoable
        )
        with document.reporting():
            document.require_saved()
            project.require_file()

            def job(task: Task) -> None:
                def progress(doing: str, fraction: float) -> None:
                    if self._cancelled:
                        raise Cancelled
                    task.progress(doing, fraction)

                with suppress(Cancelled), Project(project.folder, project.path) as own:
                    report = import_annotations(own, path, opened.names, progress)
                    if is_untouched:
                        own.classes.delete_unless(report.classes)
                    task.post(self._imported, report)

            projects.reopen(first=job)

    def _imported(self, report: ImportReport) -> None:
        def tell() -> None:
            self._report(
                f"Imported {counted(report.pictures, 'picture')}.", report.notes, report.failures
            )
            if report.conflicts:
                self.conflicted.emit(report.conflicts)

        self._projects.once_open(tell)

    def export(self, format: str, path: Path, overwrite: bool = False) -> None:
        document = self._document
        if (project := document.project) is None:
            return
        with document.reporting():
            document.require_saved()
            if self._labels.is_pending:
                self._labels.finish(partial(self.export, format, path, overwrite))
                return
            if self._tasks.is_busy(Lane.EXPORT):
                raise CsliError("An export is still being written; wait for it, or cancel it.")
            if not (planned := for_export(project)).samples:
                raise CsliError("There is nothing to export: no picture is marked done.")

            inputs = tuple(filter(None, self._inputs()))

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

            self._tasks.submit(Lane.EXPORT, write)

    def _report(self, headline: str, notes: Mapping[str, int], failures: Sequence[str]) -> None:
        left_out = [f"Could not read {counted(len(failures), 'file')}: {listed(failures, 3)}."]
        noted = [f"Note: {remark}." for remark in remarks(notes)]
        self.reported.emit(" ".join([headline, *left_out * bool(failures), *noted]))
