"""The sheet on screen: its selection, and edits that are saved the moment they are made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from PySide6.QtCore import QObject, Signal

from csli.data.masks import Mask
from csli.project import edits
from csli.project.classes import Classes
from csli.project.history import HistoryStep
from csli.project.identity import Content
from csli.project.project import Change, Project
from csli.project.sheet import Item, ProjectClass, Sheet
from csli.utils.errors import CsliError
from csli_gui.library import Library


@dataclass(frozen=True)
class _Unsaved:
    project_id: str
    name: str
    title: str
    sheet: Sheet
    lasting: bool


class Editor(QObject):
    changed = Signal()
    """The sheet, the selection or a painting option changed."""
    edited = Signal()
    """The user changed something that the engine should hear of."""
    classes_changed = Signal()
    class_added = Signal()
    problem = Signal(object)
    said = Signal(str)

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._library = library
        self.name = ""
        self.sheet: Sheet | None = None
        self._content: Content | None = None
        self.classes: dict[int, ProjectClass] = {}
        self.class_id: int | None = None
        self._class_is_chosen = False
        self.selection: list[int] = []
        self.selection_is_new = False
        """Whether the selection is only what was last drawn or accepted, and was not picked."""
        self.undoable: HistoryStep | None = None
        self.redoable: HistoryStep | None = None
        self.protect = True
        self.paint_ignored = False
        self.unsaved: list[_Unsaved] = []
        """Edits that could not be written. They stay on screen, and are tried again."""
        library.changed.connect(self._project_changed)

    @property
    def project(self) -> Project | None:
        return self._library.collection.project if self._library.collection else None

    @property
    def selected(self) -> list[Item]:
        return [item for key in self.selection if self.sheet and (item := self.sheet.get(key))]

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except CsliError as error:
            self.problem.emit(error)

    def _project_changed(self) -> None:
        self.show("", None)
        self.read_classes()
        self.retry()

    def show(self, name: str, content: Content | None) -> None:
        self.name, self._content, self.selection = name, content, []
        self.reload()

    def reload(self) -> None:
        self.sheet = None
        if self.project and self._content:
            with self.reporting():
                waiting = [edit.sheet for edit in self._own_unsaved() if edit.name == self.name]
                self.sheet = (
                    waiting[-1] if waiting else self.project.sheet(self.name, self._content)
                )
                self._library.refresh_states(self.name, self.sheet.state)
        self.undoable = self.redoable = None
        if self.project and self.sheet:
            with self.reporting():
                self.undoable, self.redoable = (
                    self.project.next_undo(self.name),
                    self.project.next_redo(self.name),
                )
        self.selection = [item.id for item in self.selected]
        if self.sheet and self.sheet.objects and not self._class_is_chosen:
            self.class_id = self.sheet.objects[0].class_id
        self.changed.emit()

    def read_classes(self) -> None:
        self.classes = (
            {entry.id: entry for entry in self.project.classes.all()} if self.project else {}
        )
        if self.class_id not in self.classes:
            self.class_id = next(iter(self.classes), None)
        self.classes_changed.emit()

    def set(self, **values: object) -> None:
        self._class_is_chosen |= "class_id" in values
        vars(self).update(values)
        self.changed.emit()

    def select(self, ids: Sequence[int]) -> None:
        """The class of new objects follows the selection. Objects that have gone are left out."""
        self.selection = [key for key in ids if self.sheet and self.sheet.get(key)]
        if self.selected:
            self.class_id, self._class_is_chosen = self.selected[0].class_id, True
        self.set(selection_is_new=False)

    def select_next(self, step: int) -> None:
        ids = [item.id for item in self.sheet.objects] if self.sheet else []
        if ids:
            at = ids.index(self.selection[0]) if self.selection else min(-step, 0)
            self.select([ids[(at + step) % len(ids)]])

    def commit(self, title: str, change: Change, lasting: bool = True) -> None:
        if self.project is None or self.sheet is None:
            return
        with self.reporting():
            if (after := change(self.sheet)) is self.sheet:
                return
            self.put(self.name, title, after, lasting)

    def put(self, name: str, title: str, sheet: Sheet, lasting: bool = True) -> None:
        """Replace any picture's sheet."""
        if self.project:
            self.unsaved.append(_Unsaved(self.project.id, name, title, sheet, lasting))
            self.retry()

    def put_all(self, title: str, sheets: Mapping[str, Sheet]) -> bool:
        """Replace many pictures' sheets in one step, and say whether that was saved."""
        if self.project:
            with self.reporting():
                self.require_saved()
                self.project.edit_each({n: _becoming(s) for n, s in sheets.items()}, title)
                self.refresh_all()
                return True
        return False

    def _own_unsaved(self) -> list[_Unsaved]:
        if not self.unsaved or self.project is None:
            return []
        project_id = self.project.id
        return [edit for edit in self.unsaved if edit.project_id == project_id]

    def retry(self) -> None:
        if not (waiting := self._own_unsaved()) or self.project is None:
            return
        with self.reporting():
            for edit in waiting:
                self.project.edit(edit.name, edit.title, _becoming(edit.sheet), edit.lasting)
                self.unsaved.remove(edit)
                self._library.refresh_states(edit.name, edit.sheet.state)
        self.reload()
        self.edited.emit()

    def to_selection(self, title: str, edit: Callable[..., Sheet], *arguments: object) -> None:
        """Apply one of `edits` that takes a sheet and ids."""
        self.commit(title, lambda sheet: edit(sheet, self.selection, *arguments))

    def target(self, starts_new: bool) -> Item | None:
        """What paint goes to: the selected object, or else a new one of the present class."""
        if self.selected and not (starts_new and self.selection_is_new):
            return self.selected[0]
        if self.sheet is None or self.class_id is None:
            return None
        return Item(self.class_id, Mask.empty(self.sheet.shape))

    def require_target(self, starts_new: bool) -> Item | None:
        if (target := self.target(starts_new)) is None:
            self.problem.emit("Add a class first: type its name in the Class box and press Enter.")
        return target

    def erasable(self) -> list[Item]:
        """The selected objects, or with none selected every visible, unlocked one."""
        everything = self.sheet.objects if self.sheet else []
        return self.selected or [item for item in everything if not item.locked and not item.hidden]

    def paint(
        self,
        title: str,
        pixels: Mask,
        add: bool,
        starts_new: bool = False,
        grow: Callable[[Sheet, Item, Mask, bool], Sheet] = edits.add_pixels,
    ) -> None:
        if self.paint_ignored:
            self.commit(f"{title} an ignore region", lambda s: edits.change_ignored(s, pixels, add))
        elif not add:
            ids = [item.id for item in self.erasable()]
            self.commit("Erase", lambda sheet: edits.remove_pixels(sheet, ids, pixels))
        elif target := self.require_target(starts_new):
            with self.reporting():
                after = self.sheet and grow(self.sheet, target, pixels, self.protect)
                if after and after is not self.sheet:
                    self.put(self.name, title, after)
                    self.select_if_new(target)
                elif pixels.area and not pixels.intersection(target.mask):
                    self.say_protected()

    def say_protected(self) -> None:
        self.said.emit("Other objects are protected there. Switch Protect off to paint over them.")

    def select_if_new(self, target: Item) -> None:
        if not target.mask.area and self.sheet and self.sheet.get(target.id):
            self.set(selection=[target.id], selection_is_new=True)

    def accept_selection(self) -> None:
        """The objects are finished, so the class that is chosen next is for the next object."""
        self.to_selection("Accept", edits.accept)
        self.set(selection_is_new=bool(self.selection))

    def use_class(self, class_id: int) -> None:
        """For new objects. What was last drawn is finished, and takes no more paint."""
        self.set(class_id=class_id, selection=[] if self.selection_is_new else self.selection)

    def choose_class(self, class_id: int) -> None:
        """Use a class for new objects, and give it to those that were selected on purpose."""
        self.use_class(class_id)
        self.to_selection("Change class", edits.set_class, class_id)

    def use_class_named(self, name: str, for_selection: bool = False) -> None:
        """Add the class if the project lacks it."""
        if self.project and (name := name.strip()):
            if not self.project.classes.named(name):
                self.change_classes(lambda classes: classes.add(name))
                self.class_added.emit()
            if entry := self.project.classes.named(name):
                (self.choose_class if for_selection else self.use_class)(entry.id)

    def class_name_at(self, number: int) -> str:
        return next((entry.name for entry in islice(self.classes.values(), number - 1, None)), "")

    def change_classes(self, change: Callable[[Classes], object]) -> None:
        if self.project:
            with self.reporting():
                self.require_saved()
                change(self.project.classes)
            self.refresh_all()

    def travel(self, undo: bool) -> None:
        if self.project:
            with self.reporting():
                if undo and (waiting := self._own_unsaved()) and waiting[-1].name == self.name:
                    self.unsaved.remove(waiting[-1])
                    self.refresh_all()
                    return
                self.require_saved()
                step = self.project.undo(self.name) if undo else self.project.redo(self.name)
                self.refresh_all(everything=bool(step and (step.of_classes or step.pictures > 1)))
                self.said.emit(f"{'Undid' if undo else 'Redid'}: {step}" if step else "")

    def require_saved(self) -> None:
        self.retry()
        if self._own_unsaved():
            raise CsliError("an edit is not saved yet; free some space or open the folder again")

    def refresh_all(self, everything: bool = True) -> None:
        if everything:
            self._library.refresh_states()
        if self.project and self.project.classes.all() != list(self.classes.values()):
            # Views must never see an object whose class they do not know.
            self.sheet = None
            self.read_classes()
        self.reload()
        self.edited.emit()


def _becoming(sheet: Sheet) -> Change:
    return lambda _: sheet
