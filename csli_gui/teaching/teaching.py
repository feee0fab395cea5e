"""The parts of learning, assembled, and the commands that they offer."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from csli.project.sheet import State
from csli.utils.serialization import MODEL_OUTPUT
from csli_gui.dialogs import MODELS
from csli_gui.questions import confirm, open_once
from csli_gui.teaching import finder
from csli_gui.teaching.contact_sheet import ContactSheet
from csli_gui.teaching.finder import Finder
from csli_gui.teaching.label_check import LabelCheck
from csli_gui.teaching.label_review import LabelReview
from csli_gui.teaching.teacher import Teacher

if TYPE_CHECKING:
    from csli_gui.window import Window

_JUDGES = "A CSLI model, or scored COCO masks (*.csli *.json)"


class Teaching:
    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session
        self.teacher = Teacher(window.session, self._is_undisturbed)
        self.check, self._finder = LabelCheck(window.session), Finder(window.session)
        self.check.decided.connect(self.teacher.wake_later)
        self.teacher.reported.connect(window.notice.say)

    def _is_undisturbed(self) -> bool:
        """Proposals are never swapped under the hands of someone who is working on them."""
        window, editor = self._window, self._session.editor
        if editor.sheet is None:
            return True
        is_at_work = editor.selection or (window.toolbox.tool and window.toolbox.tool.is_drawing)
        is_open = editor.sheet.state in (State.EDITED, State.FLAGGED)
        is_debugging = not window.view.shows_sheet or window.laboratory.is_experiment
        return not (is_at_work or is_open or is_debugging)

    def stop(self) -> None:
        self.teacher.stop()
        self.check.stop()
        self._session.bridge.cancel(finder.LANE)

    def find_the_rest(self) -> None:
        self._window.toolbox.put_down()
        self._finder.find_the_rest()

    def review_confident(self) -> None:
        window = self._window
        window.toolbox.put_down()
        sheet = ContactSheet(window, self._session, window.queue, window.ahead)
        sheet.marked_done.connect(self.teacher.wake)
        open_once(sheet)

    def find_bad_labels(self) -> None:
        """A search that still has findings, or is still running, is taken up where it was left."""
        if self.check.waiting or self.check.is_searching:
            self._review()
        else:
            self._search(None)

    def check_with_another_model(self) -> None:
        self._window.dialogs.ask_path("Check the labels with", _JUDGES, self._search)

    def _search(self, judge: Path | None) -> None:
        library = self._session.library
        source = library.collection.source if library.collection else None
        if self._session.labels.is_pending:
            self._session.labels.finish(partial(self._begin, judge))
        elif source and State.DONE not in library.states.values():
            question = "To be checked and mended, these annotations must become your own work."
            confirm(
                self._window, question, "Import and check", partial(self._import, source, judge)
            )
        else:
            self._begin(judge)

    def _import(self, source: Path, judge: Path | None) -> None:
        self._window.transfer.take_in(source)
        if self._session.library.collection is None:
            self._session.library.once_open(partial(self._begin, judge))

    def _begin(self, judge: Path | None) -> None:
        self.teacher.stop()
        self.check.begin(judge)
        self.teacher.wake()
        self._review()

    def _review(self) -> None:
        self._window.toolbox.put_down()
        open_once(LabelReview(self._window, self._session, self.check))

    def save_model(self) -> None:
        folder = self._session.library.folder or Path("model")
        self._window.toolbox.put_down()
        self._window.dialogs.ask_path(
            "Save the model", MODELS, self.teacher.save_model, f"{folder.name}.csli", MODEL_OUTPUT
        )
