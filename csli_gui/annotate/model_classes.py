"""Adding the model's classes to a project, and offering to drop them again."""

from dataclasses import dataclass
from functools import partial

from csli.project.sheet import State
from csli_gui.state import ModelState, ProjectState
from csli_gui.widgets import Notice


@dataclass(frozen=True)
class ModelClassOffer:
    projects: ProjectState
    model: ModelState
    notice: Notice

    def adopt(self) -> None:
        if pipeline := self.model.untaught:
            self.projects.document.change_classes(
                lambda classes: classes.adopt(pipeline.categories)
            )

    def offer_to_drop(self) -> None:
        """The model's classes would crowd the number keys and the exports of a job of one's own."""
        document, base = self.projects.document, self.model.base
        project, classes = document.project, document.classes
        if project is None or base is None or State.DONE in self.projects.states.values():
            return
        given = set(project.classes.of_model(base.categories).values())
        if len(classes) == len(given) + 1 and (unused := self._unused(given)):
            self.notice.say(
                f"This project also has {len(unused)} classes that came with the model, such as "
                f"{classes[unused[0]].name}.",
                {"Use only my classes": partial(self._drop, given)},
            )

    def _unused(self, class_ids: set[int]) -> list[int]:
        project = self.projects.document.project
        return [key for key in project.classes.unused() if key in class_ids] if project else []

    def _drop(self, class_ids: set[int]) -> None:
        self.notice.say("")
        if unused := self._unused(class_ids):
            self.projects.document.change_classes(lambda classes: classes.delete(*unused))
