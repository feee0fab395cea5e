"""Dialogs that ask one thing. None blocks: the answer goes to a function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from csli.utils.errors import AlreadyExists, CsliError
from csli.utils.outputs import OutputKind, require_output
from csli_gui.state import ModelState, ProjectState
from csli_gui.tasks import TaskRunner

MODELS = "CSLI models (*.csli);;All files (*)"


def open_once(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def confirm(parent: QWidget, question: str, verb: str, then: Callable[[], object]) -> None:
    ask(parent, question, {verb: then})


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> None:
    box = QMessageBox(QMessageBox.Icon.Question, "CSLI", question, parent=parent)
    box.setStandardButtons(QMessageBox.StandardButton.Cancel)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for verb, then in answers.items():
        button = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, then=then: then())
    open_once(box)


def ask_text(
    parent: QWidget, title: str, prompt: str, then: Callable[[str], object], *options: str
) -> None:
    """One of `options`, or without any whatever is typed."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    if options:
        dialog.setComboBoxItems(options)
    dialog.textValueSelected.connect(lambda text: then(text) if text.strip() else None)
    open_once(dialog)


@dataclass(frozen=True)
class PathChooser:
    """Asks for a file or a folder, and reports it if using that fails."""

    parent: QWidget
    tasks: TaskRunner
    projects: ProjectState
    model: ModelState

    def inputs(self) -> tuple[Path, ...]:
        """The files that are being read from, which no output may replace."""
        return (*filter(None, self.model.choice.files), *self.projects.files())

    def confirm_replacing(self, path: Path, then: Callable[[], object]) -> None:
        confirm(self.parent, f"{path} exists already. Replace it?", "Replace", then)

    def __call__(
        self,
        title: str,
        kinds: str | None,
        then: Callable[[Path], object],
        save_as: str = "",
        output: OutputKind | None = None,
    ) -> None:
        """Without `kinds`, asks for a folder. A file of the `output` kind obeys the usual rule."""
        dialog = QFileDialog(self.parent, title, str(self.projects.folder or ""), kinds or "")
        mode = QFileDialog.FileMode
        dialog.setFileMode(
            mode.AnyFile if save_as else mode.ExistingFile if kinds else mode.Directory
        )
        if save_as:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(Path(save_as).suffix)
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            dialog.selectFile(save_as)

        def chosen(path: Path, overwrite: bool = False) -> None:
            try:
                if output:
                    require_output(path, output, self.inputs(), overwrite)
                then(path)
            except AlreadyExists:
                self.confirm_replacing(path, partial(chosen, path, True))
            except CsliError as error:
                self.tasks.failed.emit(error)

        dialog.fileSelected.connect(lambda name: chosen(Path(name)))
        open_once(dialog)
