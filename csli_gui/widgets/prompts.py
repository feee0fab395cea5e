"""Dialogs that ask one thing. None blocks: the answer goes to a function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from csli.utils.errors import AlreadyExists, CsliError
from csli.utils.outputs import OutputKind, require_output

T = TypeVar("T")
MODELS = "CSLI models (*.csli);;All files (*)"


def open_once(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def confirm(parent: QWidget, question: str, verb: str, then: Callable[[], object]) -> None:
    ask(parent, question, {verb: then})


def confirm_replacing(parent: QWidget, path: Path, then: Callable[[], object]) -> None:
    confirm(parent, f"{path} exists already. Replace it?", "Replace", then)


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> None:
    box = QMessageBox(
        QMessageBox.Icon.Question, "CSLI", "", QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    for verb, then in answers.items():
        button = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, then=then: then())
    open_once(box)


def choose(
    parent: QWidget, title: str, prompt: str, options: Mapping[str, T], then: Callable[[T], object]
) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setComboBoxItems(list(options))
    dialog.textValueSelected.connect(lambda text: then(options[text]))
    open_once(dialog)


@dataclass(frozen=True)
class PathChooser:
    """Asks for a file or a folder, and reports it if using that fails."""

    parent: QWidget
    start: Callable[[], Path | None]
    inputs: Callable[[], Iterable[Path | None]]
    """The files that are being read from, which no output may replace."""
    report: Callable[[CsliError], object]

    def __call__(
        self,
        title: str,
        kinds: str | None,
        then: Callable[[Path], object],
        save_as: str = "",
        output: OutputKind | None = None,
    ) -> None:
        """Without `kinds`, asks for a folder. A file of the `output` kind obeys the usual rule."""
        dialog = QFileDialog(self.parent, title, str(self.start() or ""), kinds or "")
        dialog.setFileMode(
            QFileDialog.FileMode.ExistingFile if kinds else QFileDialog.FileMode.Directory
        )
        if save_as:
            dialog.setFileMode(QFileDialog.FileMode.AnyFile)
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
                confirm_replacing(self.parent, path, partial(chosen, path, True))
            except CsliError as error:
                self.report(error)

        dialog.fileSelected.connect(lambda name: chosen(Path(name)))
        open_once(dialog)
