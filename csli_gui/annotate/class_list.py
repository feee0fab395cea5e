"""The project's classes as the user chooses among them."""

from itertools import islice

from PySide6.QtCore import QObject, Signal

from csli.project import edits
from csli.project.document import Document
from csli_gui.state import Observable, Selection


class ClassList(QObject):
    changed = Signal()
    added = Signal()
    current = Observable[int | None](None)
    """The id of the class of new objects."""

    def __init__(self, document: Document, selection: Selection) -> None:
        super().__init__(selection)
        self._document, self._selection = document, selection
        self._is_chosen = False
        document.classes_changed.connect(self._follow_classes)
        document.changed.connect(self._follow_sheet)
        selection.picked.connect(self._follow_selection)

    def use(self, class_id: int) -> None:
        """For new objects. What was last drawn is finished, and takes no more paint."""
        self._is_chosen, self.current = True, class_id
        if self._selection.is_new:
            self._selection.select([])

    def choose(self, class_id: int) -> None:
        """Use a class for new objects, and give it to those that were selected on purpose."""
        self.use(class_id)
        self._selection.edit("Change class", edits.set_class, class_id)

    def use_named(self, name: str, for_selection: bool = False) -> None:
        """Add the class if the project lacks it."""
        if (project := self._document.project) and (name := name.strip()):
            if not project.classes.named(name):
                self._document.change_classes(lambda classes: classes.add(name))
                self.added.emit()
            elif name not in (entry.name for entry in self._document.classes.values()):
                self._document.refresh(everything=False)
            if entry := project.classes.named(name):
                (self.choose if for_selection else self.use)(entry.id)

    def name_at(self, place: int) -> str:
        return next((c.name for c in islice(self._document.classes.values(), place, None)), "")

    def _follow_classes(self) -> None:
        if self.current not in self._document.classes:
            self.current = next(iter(self._document.classes), None)

    def _follow_sheet(self) -> None:
        if (sheet := self._document.sheet) and sheet.objects and not self._is_chosen:
            self.current = sheet.objects[0].class_id

    def _follow_selection(self) -> None:
        for item in self._selection.items[:1]:
            self._is_chosen, self.current = True, item.class_id
