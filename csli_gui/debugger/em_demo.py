"""Opening the picture on which EM has most to show."""

from pathlib import Path

from PySide6.QtCore import QObject

from csli.engine.config import SourceChoice
from csli.utils.errors import CsliError
from csli.utils.files import data_folder
from csli_gui.state import ModelState, ProjectState, View, ViewState
from csli_gui.tasks import Lane, Task, TaskRunner
from csli_gui.widgets import Notice


class EmDemo(QObject):
    """It has a source of its own, so the usual one comes back with the next project."""

    def __init__(
        self,
        tasks: TaskRunner,
        projects: ProjectState,
        model: ModelState,
        view: ViewState,
        notice: Notice,
    ) -> None:
        super().__init__(tasks)
        self._tasks, self._projects, self._model = tasks, projects, model
        self._view, self._notice = view, notice
        self._usual: SourceChoice | None = None
        self._is_explained = True
        projects.changed.connect(self._leave)

    def open(self) -> None:
        folder = _folder()

        def write(_: Task) -> tuple[SourceChoice, Path]:
            from csli.workflows.em_demo import PICTURE, write_em_demo

            try:
                return write_em_demo(folder), folder / PICTURE
            except OSError as error:
                raise CsliError(
                    f"{folder}: the demo cannot be set up ({error.strerror})"
                ) from error

        def show(written: tuple[SourceChoice, Path]) -> None:
            choice, picture = written
            self._usual = self._usual or self._model.choice
            self._is_explained = False
            self._projects.open(picture)
            self._model.switch(choice)

        self._tasks.run(Lane.SOURCE, write, show)

    def explain(self) -> None:
        """Once the run has ended, since a new picture clears the notice."""
        if self._is_explained or not self._usual:
            return
        self._is_explained = True
        self._view.mode = View.GREEDY
        self._notice.say(
            "No proposal here is right: each is a piece, or two objects as one. "
            "Press Home and then K to watch EM put them together."
        )

    def _leave(self) -> None:
        if self._usual and self._projects.folder != _folder():
            usual, self._usual = self._usual, None
            self._model.switch(usual)


def _folder() -> Path:
    return data_folder().resolve() / "EM demo"
