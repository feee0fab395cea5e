"""Writing the project's done pictures in another format."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from csli.project.as_dataset import as_dataset
from csli.project.project import Project
from csli.utils.errors import AlreadyExists, CsliError
from csli.utils.text import counted, listed
from csli.workflows.convert import WRITERS, for_export, write_dataset
from csli_gui.projects.importing import say_outcome
from csli_gui.state import CurrentPicture, LabelImport, ProjectState
from csli_gui.tasks import Lane, Task, TaskRunner
from csli_gui.widgets import Notice, PathChooser

_STEMS = {"csv": "objects", "counts": "counts"}


@dataclass(frozen=True)
class Exporter:
    tasks: TaskRunner
    projects: ProjectState
    labels: LabelImport
    current: CurrentPicture
    notice: Notice
    ask_path: PathChooser

    def ask(self, format: str) -> None:
        writer, folder = WRITERS[format], self.projects.folder or Path()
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
        kinds = f"{writer.title} (*{writer.suffix})"
        self.ask_path(f"Export as {writer.title}", kinds, partial(self.export, format), str(place))

    def export(self, format: str, path: Path, overwrite: bool = False) -> None:
        self.current.finishing.emit()
        project, again = self.projects.document.project, partial(self.export, format, path)
        with self.projects.document.reporting():
            if project is None or self.labels.delays_export(partial(again, overwrite)):
                return
            if not (planned := for_export(project)).samples:
                raise CsliError("There is nothing to export: no picture is marked done.")
            inputs = self.ask_path.inputs()

            def write(task: Task) -> None:
                try:
                    with Project(project.folder, project.path, read_only=True) as reader:
                        dataset = replace(as_dataset(reader), files=inputs)
                        report = write_dataset(dataset, path, format, overwrite, task.progress)
                except AlreadyExists:
                    task.post(self.ask_path.confirm_replacing, path, partial(again, True))
                    return
                text = f"Wrote {counted(report.objects, 'object')} in "
                text += f"{counted(report.pictures, 'picture')} to {path}."
                if report.split_files:
                    text += (
                        f" Its splits are also in {listed([p.name for p in report.split_files])}."
                    )
                if report.unfinished:
                    text += f" Left out {counted(report.unfinished, 'picture')} not marked done."
                notes = report.notes + planned.notes
                task.post(say_outcome, self.notice, text, notes, report.failures)

            self.tasks.submit(Lane.EXPORT, write)
