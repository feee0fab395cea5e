"""All that features share. Only their `install` functions see it whole."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMainWindow

from csli.engine.config import SourceChoice
from csli.project.document import Document
from csli_gui.shell.commands import Commands
from csli_gui.shell.docks import Docks
from csli_gui.shell.picture_view import PictureView
from csli_gui.shell.preferences import Preferences
from csli_gui.state import (
    CurrentPicture,
    LabelImport,
    ModelState,
    Navigation,
    Predictions,
    Prefetcher,
    ProjectState,
    RegionState,
    Selection,
    ViewState,
    subscribe,
)
from csli_gui.tasks import TaskRunner
from csli_gui.widgets import Notice, PathChooser

if TYPE_CHECKING:
    from csli.inference.terms import Term


class Context:
    """The parts hear of a change in the order in which they are made here."""

    def __init__(self, window: QMainWindow, choice: SourceChoice, terms: Sequence[Term]) -> None:
        self.window, self.terms, self.preferences = window, terms, Preferences(window)
        tasks = self.tasks = TaskRunner(window)
        document = self.document = Document()
        self.selection, self.view = Selection(window, document), ViewState(window)
        projects = self.projects = ProjectState(tasks, document)
        self.labels = LabelImport(tasks, projects)
        model = self.model = ModelState(tasks, projects, document, choice)
        current = self.current = CurrentPicture(tasks, projects, document, self.labels, model)
        self.navigation = Navigation(projects, document, current)
        self.predictions = Predictions(tasks, projects, document, current)
        self.prefetcher = Prefetcher(
            tasks, projects, document, model, current, self.navigation, self.predictions
        )
        self.regions = RegionState(tasks, model, current, self.view)
        document.edited.connect(self.labels.resume)
        self.predictions.proposed.connect(self.navigation.note)

        self.picture, self.notice = PictureView(current, self.view), Notice()
        self.docks = Docks(window, self.picture, self.notice)
        self.commands = Commands(window, [self.picture.canvas, self.picture.objects])
        self.ask_path = PathChooser(
            window,
            lambda: projects.folder,
            lambda: chain(model.choice.files, projects.files()),
            tasks.failed.emit,
        )
        self.notice.answered.connect(self.picture.canvas.setFocus)
        changes = (document, self.selection, self.view, model, self.navigation, self.prefetcher)
        subscribe(self.commands.refresh, *(part.changed for part in changes))
