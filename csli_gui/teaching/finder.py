"""Find the rest: more objects like those that the user has outlined in this picture."""

from csli.data.dataset import Object
from csli.project import edits
from csli.project.constraints import as_items
from csli.project.sheet import ALIKE, Item
from csli.utils.errors import CsliError
from csli.utils.text import counted
from csli_gui.bridge import Task
from csli_gui.session import Session

LANE = "alike"


class Finder:
    def __init__(self, session: Session) -> None:
        self._session, self._editor = session, session.editor
        session.picture_changed.connect(lambda: session.bridge.cancel(LANE))

    def find_the_rest(self) -> None:
        """The examples are the confirmed objects of the class in hand, and the selected ones."""
        with self._editor.reporting():
            self._begin()

    def _begin(self) -> None:
        session, editor = self._session, self._editor
        editor.to_selection("Accept", edits.accept)
        sheet, picture, pipeline = editor.sheet, session.picture, session.engines.base
        if sheet is None or picture is None:
            return
        confirmed = [item for item in sheet.objects if item.confirmed]
        present = {item.class_id for item in confirmed}
        if not (wanted := present & {editor.class_id} or present):
            raise CsliError("Outline or accept one object first, as an example of what to find.")
        if pipeline is None:
            raise CsliError(
                "Find the rest needs a model that uses the networks; choose one in the Model menu."
                if not session.choice.trainable
                else "The engine is still starting; try again in a moment."
            )
        ids = {editor.classes[key].name: key for key in wanted}

        def objects(items: list[Item]) -> list[Object]:
            own = (item for item in items if item.class_id in wanted)
            return [Object(editor.classes[item.class_id].name, item.mask) for item in own]

        examples, deleted = objects(confirmed), objects([o for o in sheet.items if o.rejected])

        def job(task: Task) -> None:
            found = pipeline.find_more(picture.backdrop.pixels, examples, deleted, task.progress)
            task.post(self._propose, wanted, as_items(found, ids))

        session.bridge.submit(LANE, job)

    def _propose(self, class_ids: set[int], found: list[Item]) -> None:
        editor, before = self._editor, self._editor.sheet
        found = [item for item in found if item.class_id in editor.classes]
        editor.commit("Find the rest", lambda sheet: edits.propose_alike(sheet, class_ids, found))
        if editor.sheet is None or editor.sheet is before:
            editor.said.emit(
                "Nothing else looks like that. Outline another example, and try again."
            )
            return
        count = sum(ALIKE in o.extra and o.class_id in class_ids for o in editor.sheet.objects)
        editor.select([])
        editor.said.emit(
            f"Found {counted(count, 'more object')}. Add missed ones, delete wrong ones, "
            "and ask again."
        )
