"""What finds objects now: the chosen source, with all that the project has taught it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from csli.engine.config import SourceChoice
from csli.project.constraints import ModelClasses, basis_of
from csli_gui.editor import Editor
from csli_gui.library import Library

if TYPE_CHECKING:
    from csli.engine.pipeline import Pipeline
    from csli.learning.model import Model
    from csli.workflows.online_training import OnlineTrainer


@dataclass(frozen=True, eq=False)
class Engine:
    """A source, and what its classes are in the project."""

    source: Pipeline
    classes: ModelClasses = field(default_factory=dict)
    learned: Model | None = None
    is_best: bool = False

    @property
    def basis(self) -> str:
        return basis_of(self.source.digest, self.classes)


class Engines(QObject):
    changed = Signal()

    def __init__(self, editor: Editor, library: Library) -> None:
        super().__init__(editor)
        self._editor, self._library = editor, library
        self.opened: Pipeline | None = None
        self.base: Pipeline | None = None
        """What the project's model is learned on top of. Other sources cannot learn."""
        self.trainer: OnlineTrainer | None = None
        self.learned: Model | None = None
        self.learns = True
        self.fast: Engine | None = None
        self.best: Engine | None = None
        self._choice = SourceChoice()
        self._is_fresh_choice = False
        self._base_is_kept = True

    def use(self, choice: SourceChoice, source: Pipeline, is_chosen: bool) -> None:
        """A model that `is_chosen` takes the place of the one that the project started from."""
        self._choice, self.opened, self._is_fresh_choice = choice, source, is_chosen
        self.take_up_project()

    def leave_project(self) -> None:
        self.base = self.trainer = self.learned = self.fast = self.best = None

    def take_up_project(self) -> None:
        self.leave_project()
        project = self._editor.project
        if project and self.opened and self._choice.trainable:
            from csli.engine.pipeline import Pipeline
            from csli.workflows.online_training import OnlineTrainer

            assert isinstance(self.opened, Pipeline)
            self.base, self.trainer = self.opened, OnlineTrainer(project)
            if not self._is_fresh_choice:
                with self._editor.reporting():
                    self.base = self.trainer.base(self.opened)
            is_given = self.base is self.opened and self._choice.model is not None
            self._base_is_kept = not (self._is_fresh_choice or is_given)
            self._is_fresh_choice = False
            self.keep_base()
            self.learned = self.trainer.recall(self.base.model)
        self.renew()

    def keep_base(self) -> None:
        """Let the project remember its model file, as soon as the project has a file itself."""
        project, base = self._editor.project, self.base
        if self._base_is_kept or not (project and base and self.trainer):
            return
        if project.has_file and not project.is_read_only:
            self.trainer.start_from(base.model if self._choice.model else None)
            self._base_is_kept = True

    def teach(self, learned: Model | None) -> None:
        if (learned and learned.digest) != (self.learned and self.learned.digest):
            self.learned = learned
            self.renew()

    def renew(self) -> None:
        """The model or the project's classes have changed."""
        learned = self.learned if self.learns else None
        self.fast = self.build(learned, False)
        self.best = self.build(learned, True) if self.base else None
        self.changed.emit()

    def build(self, learned: Model | None, is_best: bool) -> Engine | None:
        project, source = self._editor.project, self.opened
        if project is None or source is None:
            return None
        if (pipeline := self.base) and self.trainer:
            if learned:
                pipeline = pipeline.with_model(self.trainer.named(learned))
            source = pipeline.with_quality("best" if is_best else self._choice.quality)
        return Engine(source, project.classes.of_model(source.categories), learned, is_best)

    def for_picture(self, name: str) -> Engine | None:
        """The slow engine only where it has already done its work."""
        project = self._editor.project
        if project and self.best and not self._library.is_done(name):
            with self._editor.reporting():
                if project.basis(name) == self.best.basis:
                    return self.best
        return self.fast
