"""What the user is told when something is wrong with a project, and what they are offered."""

import os
from functools import partial

from PySide6.QtCore import QObject, QTimer

from csli.project import paths
from csli.project.sheet import State
from csli.utils.errors import NeedsLocation, ProjectDamaged, ProjectInUse
from csli.utils.text import counted, listed
from csli_gui.dialogs import Dialogs
from csli_gui.library import ProjectWarning
from csli_gui.panels.notice import Notice, Offers
from csli_gui.session import Session
from csli_gui.transfer import Transfer

_WATCH_INTERVAL = 1000


class Troubles(QObject):
    def __init__(
        self, session: Session, notice: Notice, dialogs: Dialogs, transfer: Transfer
    ) -> None:
        super().__init__(session)
        self._session, self._notice, self._dialogs = session, notice, dialogs
        self._transfer = transfer
        transfer.reported.connect(lambda message: notice.say(message, lasting=True))
        session.library.changed.connect(self._offer_data_set)
        session.labels.finished.connect(self._report_labels)
        self._had_unsaved = False
        self._watch = QTimer(self, interval=_WATCH_INTERVAL)
        self._watch.timeout.connect(self._resume_if_back)
        session.library.closing.connect(self._watch.stop)
        session.bridge.failed.connect(self._report_failure)
        session.library.problem.connect(self._explain)
        session.library.closing.connect(notice.dismiss)
        session.editor.problem.connect(self._explain)
        session.editor.edited.connect(self._clear_if_saved)
        session.editor.class_added.connect(self._offer_own_classes)
        session.picture_changed.connect(self._check_picture)
        session.source_changed.connect(self._check_picture)

    def _offer_data_set(self) -> None:
        collection = self._session.library.collection
        if not (collection and collection.source) or collection.project.has_file:
            return
        if self._session.labels.is_pending and (path := self._session.library.path):
            compare = partial(self._session.library.open, path, as_truth=True)
            self._notice.say(
                "These are the data set's own labels. Your corrections are kept in a project, and "
                "its files stay as they are.",
                {"Show the model's objects instead": compare},
                lasting=True,
            )
        else:
            self._notice.say(
                "This data set's annotations are shown as ground truth, in the Errors view.",
                {"Make them my own work": partial(self._transfer.take_in, collection.source)},
                lasting=True,
            )

    def _report_labels(self, failures: list[str]) -> None:
        self._notice.dismiss()
        if failures:
            left_out = f"Left out the labels of {counted(len(failures), 'picture')}"
            self._notice.say(f"{left_out}: {listed(failures, 3)}", lasting=True)

    def _offer_own_classes(self) -> None:
        """The model's classes would crowd the number keys and the exports of a job of one's own."""
        session, editor = self._session, self._session.editor
        is_begun = State.DONE in session.library.states.values()
        if is_begun or editor.project is None or (source := session.engines.base) is None:
            return
        given = set(editor.project.classes.of_model(source.categories).values())
        if len(editor.classes) == len(given) + 1 and (unused := self._unused(given)):
            self._notice.say(
                f"This project also has {len(unused)} classes that came with the model, such as "
                f"{editor.classes[unused[0]].name}.",
                {"Use only my classes": partial(self._drop_classes, given)},
            )

    def _unused(self, class_ids: set[int]) -> list[int]:
        project = self._session.editor.project
        return [key for key in project.classes.unused() if key in class_ids] if project else []

    def _drop_classes(self, class_ids: set[int]) -> None:
        self._notice.say("")
        if unused := self._unused(class_ids):
            self._session.editor.change_classes(lambda classes: classes.delete(*unused))

    @property
    def _folder_is_gone(self) -> bool:
        project = self._session.editor.project
        return project is not None and not os.path.isdir(project.folder)  # noqa: PTH112 (never raises)

    def _report_failure(self, message: str) -> None:
        self._explain(message) if self._folder_is_gone else self._notice.say(message)

    def _resume_if_back(self) -> None:
        if not self._folder_is_gone:
            self._watch.stop()
            self._notice.dismiss()
            self._session.editor.retry()
            if self._session.picture is None:
                self._session.load()

    def _explain(self, problem: object) -> None:
        library, editor = self._session.library, self._session.editor
        message, offers = str(problem), Offers()
        if self._folder_is_gone and editor.project:
            self._watch.start()
            message = (
                f"{editor.project.folder} cannot be reached. Work goes on when it is back; if it "
                "was moved, open it in its new place."
            )
            offers["Open a folder…"] = self._dialogs.open_folder
        elif isinstance(problem, NeedsLocation):
            offers["Choose where…"] = self._dialogs.locate_project
        elif isinstance(problem, ProjectInUse):
            message += ", so this one only shows it."
            offers["Try again"] = library.reopen
        elif editor.unsaved:
            offers |= {"Try again": editor.retry, "Open again": library.reopen}
        wants_backup = isinstance(problem, ProjectDamaged | ProjectWarning)
        if wants_backup and library.folder and paths.backups(library.folder):
            offers["Restore a backup…"] = self._dialogs.restore_backup
        if editor.unsaved:
            self._had_unsaved = True
            message = f"Not saved yet: {counted(len(editor.unsaved), 'edit')}. {message}"
        is_about_project = bool(offers) or isinstance(problem, ProjectWarning)
        self._notice.say(message, offers, lasting=is_about_project)

    def _clear_if_saved(self) -> None:
        if self._had_unsaved and not self._session.editor.unsaved:
            self._had_unsaved = False
            self._notice.dismiss()

    def _check_picture(self) -> None:
        self._notice.say("")
        picture, project = self._session.picture, self._session.editor.project
        if picture is None or project is None:
            return
        with self._session.editor.reporting():
            if shape := project.replaced_shape(picture.name, picture.content):
                fits = shape == picture.content.shape and not project.is_read_only
                self._notice.say(
                    f"{picture.name} has changed since it was annotated. The earlier annotations "
                    "are kept, and come back with the earlier file.",
                    {"Use them here": self._take_over} if fits else {},
                )

    def _take_over(self) -> None:
        picture, editor = self._session.picture, self._session.editor
        if picture and editor.project:
            with editor.reporting():
                editor.project.take_over_displaced(picture.name, picture.content)
                self._notice.say("")
            editor.refresh_all()
