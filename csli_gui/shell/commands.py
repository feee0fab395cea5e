"""Qt actions, menus and key help, all made from the rows of commands that features add."""

from bisect import insort
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from csli_gui.widgets import plain_tip

MENUS = ("File", "Edit", "Tools", "View", "Run", "Model", "Help")
# Text boxes and lists need these keys themselves.
_LOCAL_KEYS = {"Return", "Esc", "Tab", "Shift+Tab", "Backspace", "Del"}


@dataclass(frozen=True)
class Command:
    id: str
    title: str
    keys: str
    run: Callable[[], object]
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    short: str = ""
    """The title on a button."""
    detail: Callable[[], object] | None = None
    """Follows the title, as in "Undo: Paint"."""


def switch(
    id: str,
    title: str,
    keys: str,
    owner: object,
    flag: str,
    enabled: Callable[[], object] = lambda: True,
    short: str = "",
) -> Command:
    """A command that turns an attribute on and off."""

    def flip() -> None:
        setattr(owner, flag, not getattr(owner, flag))

    return Command(id, title, keys, flip, enabled, partial(getattr, owner, flag), short)


class Commands(dict[str, QAction]):
    """The commands as Qt actions by id. Keys that text boxes need work only in `surfaces`."""

    def __init__(self, window: QMainWindow, surfaces: Sequence[QWidget]) -> None:
        self._window, self._surfaces = window, surfaces
        self.menus = {name: window.menuBar().addMenu(f"&{name}") for name in MENUS}
        self.rows: list[tuple[int, str, Command]] = []
        """Each command after its place and menu, in the order of their places."""

    def add(self, menu: str, place: int, *commands: Command) -> None:
        """A submenu follows a slash. Lines divide a menu between places of different tens."""
        top, _, inner = menu.partition("/")
        if menu not in self.menus:
            self.menus[menu] = QMenu(inner, self._window)
            self.insert(top, place, self.menus[menu].menuAction())
        for command in commands:
            action = self[command.id] = QAction(self._window)
            action.setShortcuts(QKeySequence.listFromString(command.keys) if command.keys else [])
            action.setCheckable(command.checked is not None)
            action.setIconText(command.short or command.title)
            action.triggered.connect(partial(self._run, command))
            _entitle(action, command.title)
            self.menus[menu].addAction(action) if inner else self.insert(top, place, action)
            insort(self.rows, (place, menu, command), key=itemgetter(0))
            if command.keys.partition(";")[0] in _LOCAL_KEYS:
                action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
                for surface in self._surfaces:
                    surface.addAction(action)

    def insert(self, top: str, place: int, action: QAction) -> None:
        menu, section = self.menus[top], place // 10 * 10
        if section and not any(other.data() // 10 * 10 == section for other in menu.actions()):
            line = QAction(menu)
            line.setSeparator(True)
            _put(menu, section, line)
        _put(menu, place, action)

    def of(self, *ids: str) -> list[QAction]:
        """Those of features that are not installed are left out."""
        return [self[name] for name in ids if name in self]

    def refresh(self) -> None:
        for *_, command in self.rows:
            action = self[command.id]
            action.setEnabled(bool(command.enabled()))
            action.setChecked(command.checked is not None and command.checked())
            if command.detail:
                detail = command.detail()
                _entitle(action, f"{command.title}: {detail}" if detail else command.title)

    def _run(self, command: Command, _checked: bool = False) -> None:
        command.run()
        self.refresh()


def native_keys(keys: str) -> str:
    """The first of a command's keys, as this system names it."""
    first = QKeySequence.listFromString(keys)[0]
    return first.toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def _put(menu: QMenu, place: int, action: QAction) -> None:
    action.setData(place)
    later = [other for other in menu.actions() if other.data() > place]
    menu.insertAction(later[0], action) if later else menu.addAction(action)


def _entitle(action: QAction, title: str) -> None:
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setText(title.replace("&", "&&"))
    action.setToolTip(plain_tip(f"{title}  ({keys})" if keys else title))
