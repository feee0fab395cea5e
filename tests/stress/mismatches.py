"""The ways in which what the window shows could differ from what the project holds."""

from csli.project.sheet import State
from csli.project.store import SheetStore


def _pixels(mask):
    return mask and (mask.top, mask.left, mask.crop.shape, mask.crop.tobytes())


def _contents(sheet):
    items = [
        (o.id, o.class_id, o.confirmed, o.hidden, o.locked, o.rejected, _pixels(o.mask))
        for o in sheet.items
    ]
    return items, _pixels(sheet.ignore), dict(sheet.counts), sheet.state


def settled_objects(window):
    """The picture's name and its confirmed objects, unless an edit is still on its way."""
    editor, tool = window.session.editor, window.toolbox.tool
    if editor.sheet is None or (tool and tool.is_drawing):
        return None
    objects = [(o.id, o.class_id, _pixels(o.mask)) for o in editor.sheet.objects if o.confirmed]
    return editor.name, objects


def mismatches(window, pixels_too):
    session, editor = window.session, window.session.editor
    if (project := editor.project) is None:
        return
    if editor.unsaved:
        yield "an edit is not saved"
    if list(editor.classes.values()) != project.classes.all():
        yield "the classes"
    states = project.states()
    if any(session.library.states.get(n, State.NEW) != state for n, state in states.items()):
        yield "the pictures' states"
    if editor.sheet is None:
        return
    # A store of its own remembers no masks, and so reads them all from the file.
    stored = SheetStore(project.database).load(project.row(editor.name))
    if editor.name != session.names[session.index] or _contents(stored) != _contents(editor.sheet):
        yield "the sheet"
    if stored.state is State.DONE and not all(item.confirmed for item in stored.objects):
        yield "a done picture has proposed objects"
    if window.view.shows_annotations:
        listed = window.objects.model()
        names = [listed.index(row, 0).data() for row in range(listed.rowCount())]
        if names != [editor.classes[item.class_id].name for item in stored.objects]:
            yield "the list of objects"
        if pixels_too and not _canvas_shows(window, stored):
            yield "the canvas"


def _canvas_shows(window, stored):
    canvas, tool = window.view.canvas, window.toolbox.tool
    if window.focus.masks_hidden or (tool and tool.is_drawing):
        return True
    shown, panes = canvas.grab().toImage(), canvas.panes
    canvas.set_panes([window.view.sheet.pane(stored)])
    expected = canvas.grab().toImage()
    canvas.set_panes(panes)
    return shown == expected
