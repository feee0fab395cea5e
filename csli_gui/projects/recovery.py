"""What the user is told when something is wrong with a project, and what they are offered."""

import os
from functools import partial

from PySide6.QtCore import QObject

from csli.project import paths
from csli.utils.errors import CsliError, NeedsLocation, ProjectDamaged, ProjectInUse
from csli.utils.text import counted, listed
from csli_gui.projects.dialogs import ProjectDialogs
from csli_gui.state import ProjectWarning
from csli_gui.tasks import timer
from csli_gui.widgets import Notice, Offers

_WATCH_INTERVAL = 1000


class Recovery(QObject):
    def __init__(self, notice: Notice, dialogs: ProjectDialogs) -> None:
        super().__init__(notice)
        self._notice, self._dialogs, self._had_unsaved = notice, dialogs, False
        self._projects, self._document, self._current = (
            dialogs.projects,
            dialogs.document,
            dialogs.current,
        )
        self._watch = timer(self, self._resume_if_back, _WATCH_INTERVAL, repeats=True)
        self._projects.closing.connect(self._watch.stop)
        self._projects.closing.connect(notice.dismiss)
        self._projects.changed.connect(self._offer_data_set)
        self._document.problem.connect(self._explain)
        self._document.edited.connect(self._clear_if_saved)
        self._current.changed.connect(self.check_picture)

    def _offer_data_set(self) -> None:
        opened = self._projects.opened
        if not (opened and opened.source) or opened.project.has_file:
            return
        if opened.has_pending_labels and (path := self._projects.path):
            compare = partial(self._projects.open, path, as_truth=True)
            self._notice.say(
                "These are the data set's own labels. Your corrections are kept in a project, and "
                "its files stay as they are.",
                {"Show the model's objects instead": compare},
                lasting=True,
            )
        else:
            self._notice.say(
                "This data set's annotations are shown as ground truth, in the Errors view.",
                {"Make them my own work": partial(self._dialogs.exchange.take_in, opened.source)},
                lasting=True,
            )

    def report_labels(self, failures: list[str]) -> None:
        self._notice.dismiss()
        if failures:
            left_out = f"Left out the labels of {counted(len(failures), 'picture')}"
            self._notice.say(f"{left_out}: {listed(failures, 3)}", lasting=True)

    @property
    def _folder_is_gone(self) -> bool:
        project = self._document.project
        return project is not None and not os.path.isdir(project.folder)  # noqa: PTH112 (never raises)

    def report_failure(self, error: CsliError) -> None:
        self._explain(error) if self._folder_is_gone else self._notice.say(str(error))

    def _resume_if_back(self) -> None:
        if not self._folder_is_gone:
            self._watch.stop()
            self._notice.dismiss()
            self._document.retry()
            if self._current.picture is None:
                self._current.load(self._current.name)

    def _explain(self, problem: object) -> None:
        projects, document = self._projects, self._document
        message, offers = str(problem), Offers()
        if self._folder_is_gone and document.project:
            self._watch.start()
            message = (
                f"{document.project.folder} cannot be reached. Work goes on when it is back; if it "
                "was moved, open it in its new place."
            )
            offers["Open a folder…"] = self._dialogs.open_folder
        elif isinstance(problem, NeedsLocation):
            offers["Choose where…"] = self._dialogs.locate_project
        elif isinstance(problem, ProjectInUse):
            message += ", so this one only shows it."
            offers["Try again"] = projects.reopen
        elif document.unsaved:
            offers |= {"Try again": document.retry, "Open again": projects.reopen}
        wants_backup = isinstance(problem, ProjectDamaged | ProjectWarning)
        if wants_backup and projects.folder and paths.backups(projects.folder):
            offers["Restore a backup…"] = self._dialogs.restore_backup
        if document.unsaved:
            self._had_unsaved = True
            message = f"Not saved yet: {counted(len(document.unsaved), 'edit')}. {message}"
        is_about_project = bool(offers) or isinstance(problem, ProjectWarning)
        self._notice.say(message, offers, lasting=is_about_project)

    def _clear_if_saved(self) -> None:
        if self._had_unsaved and not self._document.unsaved:
            self._had_unsaved = False
            self._notice.dismiss()

    def check_picture(self) -> None:
        self._notice.say("")
        picture, project = self._current.picture, self._document.project
        if picture is None or project is None:
            return
        with self._document.reporting():
            if shape := project.replaced_shape(picture.name, picture.content):
                fits = shape == picture.content.shape and not project.is_read_only
                self._notice.say(
                    f"{picture.name} has changed since it was annotated. The earlier annotations "
                    "are kept, and come back with the earlier file.",
                    {"Use them here": self._take_over} if fits else {},
                )

    def _take_over(self) -> None:
        picture, document = self._current.picture, self._document
        if picture and document.project:
            with document.reporting():
                document.project.take_over_displaced(picture.name, picture.content)
                self._notice.say("")
            document.refresh()
