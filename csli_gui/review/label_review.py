"""Each doubted label beside the model's prediction. One key keeps it, another takes the model's."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QListWidget, QPushButton, QWidget

from csli.data.dataset import Object
from csli.data.masks import Mask, Window, union
from csli.data.pictures import read_picture
from csli.project.project import Project
from csli.utils.errors import CsliError
from csli.utils.palette import numbered
from csli.utils.text import counted
from csli.workflows.review.findings import Fault, Finding
from csli.workflows.review.verdicts import label_in
from csli_gui.canvas import Canvas, Pane, outlined
from csli_gui.review.label_check import LabelCheck
from csli_gui.shell import native_keys
from csli_gui.state import ImagePyramid
from csli_gui.tasks import Lane, Task, TaskRunner
from csli_gui.widgets import column, digits_width, embolden, plain_label, push_button, row

_LISTED = 200
_LEAST_CONTEXT = 60
_QUESTIONS = {
    Fault.MISSED: ("Is a label missing?", "Leave it out", "Add it"),
    Fault.EXTRA: ("Is this label false?", "Keep the label", "Delete it"),
    Fault.WRONG_CLASS: ("Is the class wrong?", "Keep the class", "Take the model's"),
    Fault.POOR_OUTLINE: ("Is the outline poor?", "Keep the outline", "Take the model's"),
}


class LabelReview(QDialog):
    edit_requested = Signal(str, object)
    """A picture's name, and a spot in the object."""

    def __init__(
        self, parent: QWidget, tasks: TaskRunner, project: Project, check: LabelCheck
    ) -> None:
        super().__init__(parent)
        self._tasks, self._project, self._check = tasks, project, check
        self._asked: Finding | None = None
        self.shown: Finding | None = None
        self._remark = ""
        self.setWindowTitle("Find bad labels")
        self.list, self.canvas = QListWidget(), Canvas()
        self.list.setFixedWidth(digits_width(self, 32))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(lambda index: check.bring_forward(index.row()))
        self.question, self.status = plain_label(wrap=True), plain_label(wrap=True)
        embolden(self.question)
        self.buttons: dict[str, QPushButton] = {}
        for keys, title, run in (
            ("K", "Keep", partial(check.decide, False)),
            ("T", "Take", partial(check.decide, True)),
            ("E", "Edit by hand", self._edit),
            ("D", "Later", check.pass_over),
            ("Ctrl+Z", "Undo", check.take_back),
            ("Esc", "Close", self.reject),
        ):
            self.buttons[keys] = push_button("", partial(self._run, run))
            self.buttons[keys].setAutoDefault(False)
            self._entitle(keys, title)
        foot = row(None, *self.buttons.values())
        row(self, self.list, (column(None, self.question, (self.canvas, 1), self.status, foot), 1))
        self.resize(parent.size() * 0.94)
        self.finished.connect(self._end)
        check.changed.connect(self._refresh)
        self._tasks.activity_changed.connect(self._show_status)
        self._refresh()

    def _end(self) -> None:
        self._check.changed.disconnect(self._refresh)
        self._tasks.activity_changed.disconnect(self._show_status)
        self._tasks.cancel(Lane.LABEL_REVIEW)

    def _entitle(self, keys: str, title: str) -> None:
        self.buttons[keys].setText(f"{title}  ({native_keys(keys)})")
        self.buttons[keys].setShortcut(QKeySequence(keys))

    def _run(self, action: Callable[[], object]) -> None:
        self._remark = ""
        try:
            action()
        except CsliError as error:
            self._say(str(error))

    def _say(self, remark: str) -> None:
        self._remark = remark
        self._refresh()

    def _refresh(self) -> None:
        check = self._check
        head = next(iter(check.waiting), None)
        if head is not self._asked:
            check.drop_settled()
            head = self._asked = next(iter(check.waiting), None)
            self.shown = None
            self._tasks.cancel(Lane.LABEL_REVIEW)
            if head:
                self._tasks.submit(Lane.LABEL_REVIEW, partial(self._read, head))
            else:
                self.canvas.set_image(None)
        with QSignalBlocker(self.list):
            scrolled = self.list.verticalScrollBar().value()
            self.list.clear()
            for one in check.waiting[:_LISTED]:
                name = one.picture.rpartition("/")[2]
                self.list.addItem(f"{one.fault.capitalize()}: {one.subject.category}, {name}")
            self.list.setCurrentRow(0)
            self.list.verticalScrollBar().setValue(scrolled)
        question, keep, take = _QUESTIONS[head.fault] if head else ("", "Keep", "Take")
        self.question.setText(
            f"{question}   {head.suspicion:.0%} likely, in {head.picture}" if head else ""
        )
        self._entitle("K", keep)
        self._entitle("T", take)
        # Nothing is decided unseen, however fast the keys come.
        for keys in "KT":
            self.buttons[keys].setEnabled(self.shown is not None)
        self.buttons["E"].setEnabled(head is not None)
        self.buttons["D"].setEnabled(len(check.waiting) > 1)
        self.buttons["Ctrl+Z"].setEnabled(bool(check.decisions))
        self._show_status()

    def _show_status(self) -> None:
        check = self._check
        doing, fraction = self._tasks.activity.get(Lane.LABEL_CHECK, ("Starting", 0))
        left = f"{counted(len(check.waiting), 'label')} to look at, {len(check.decisions)} decided."
        sentences = [
            left if check.waiting or check.decisions else "",
            f"{doing}: {fraction:.0%}. You can close this meanwhile." if check.is_searching else "",
            f"Could not check {counted(len(check.skipped), 'picture')}: {check.skipped[0]}."
            if check.skipped
            else "",
            f"Stopped: {check.failure}." if check.failure else "",
            self._remark,
        ]
        self.status.setText(" ".join(filter(None, sentences)) or "No label is in doubt.")

    def _read(self, finding: Finding, task: Task) -> None:
        window = _surroundings(finding)
        try:
            pixels = read_picture(self._project.folder / finding.picture)
            if pixels.shape[:2] != finding.subject.mask.shape:
                raise CsliError(f"{finding.picture}: was replaced after it was checked")
        except CsliError as error:
            task.post(self.canvas.set_image, None)
            task.post(self._say, str(error))
            return
        task.post(self._draw, finding, window, ImagePyramid(np.ascontiguousarray(pixels[window])))

    def _draw(self, finding: Finding, window: Window, image: ImagePyramid) -> None:
        sheet = self._project.stored_sheet(finding.picture)
        own = label_in(finding, sheet)
        others = [o.mask for o in sheet.objects if o is not own and o.mask.near(window)]
        context = outlined([_cropped(m, window) for m in others], ["#ffffff"] * len(others), 0.0)

        def pane(side: str, item: Object | None, colour: str) -> Pane:
            layers = [outlined([_cropped(item.mask, window)], [colour], 0.3)] if item else []
            sure = f", {item.score:.0%} sure" if item and item is finding.prediction else ""
            title = f"{side}: {item.category if item else 'nothing'}{sure}"
            return Pane([context, *layers], title=title)

        self.canvas.set_image(image)
        sides = ("Label", finding.label), ("Model", finding.prediction)
        self.canvas.set_panes([pane(*side, numbered(n)) for n, side in enumerate(sides)])
        self.shown = finding
        self._refresh()

    def _edit(self) -> None:
        finding = self._check.waiting[0]
        self.accept()
        self.edit_requested.emit(finding.picture, finding.subject.mask.middle)


def _surroundings(finding: Finding) -> Window:
    shape = finding.subject.mask.shape
    box = union((item.mask for item in (finding.label, finding.prediction) if item), shape)
    margin = max(max(box.crop.shape) // 2, _LEAST_CONTEXT)
    return (
        slice(max(box.top - margin, 0), min(box.bottom + margin, shape[0])),
        slice(max(box.left - margin, 0), min(box.right + margin, shape[1])),
    )


def _cropped(mask: Mask, window: Window) -> Mask:
    return Mask.from_array(mask.within(window))
