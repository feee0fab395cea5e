"""Which tool is in hand, and the keys that all of them share."""

from PySide6.QtCore import QObject, QTimer, Signal

from csli_gui.focus import Focus, Stage
from csli_gui.outlining import Outlining
from csli_gui.regions.work import RegionWork
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView
from csli_gui.tools.brush import Brush, BrushSize, Eraser, Scribble
from csli_gui.tools.click import Click
from csli_gui.tools.paths import Lasso, Polygon, Split
from csli_gui.tools.region import RegionTool
from csli_gui.tools.snap import Snap
from csli_gui.tools.tool import Tool

LARGEST_BRUSH = 1000
_VIEW_SETTLES = 300


class Toolbox(QObject):
    changed = Signal()

    def __init__(
        self,
        session: Session,
        focus: Focus,
        view: SheetView,
        outlining: Outlining,
        regions: RegionWork,
    ) -> None:
        super().__init__(session)
        self._editor, self._focus, self._view = session.editor, focus, view
        self.size = BrushSize()
        self.click = Click(session, view, outlining)
        self.tools: dict[str, Tool] = {
            "click": self.click,
            "brush": Brush(session, view, self.size),
            "eraser": Eraser(session, view, self.size),
            "polygon": Polygon(session, view),
            "lasso": Lasso(session, view),
            "snap": Snap(session, view, self.size),
            "region": RegionTool(session, view, regions),
            "scribble": Scribble(session, view, self.size),
            "split": Split(session, view),
        }
        self.tool: Tool | None = None
        """None selects."""
        self._settled = QTimer(self, singleShot=True, interval=_VIEW_SETTLES)
        self._settled.timeout.connect(self._take_up)
        view.canvas.view_changed.connect(self._settled.start)
        session.leaving.connect(self.put_down)
        focus.changed.connect(self._follow_stage)

    def choose(self, name: str | None) -> None:
        self.put_down()
        self.tool = self._view.canvas.tool = self.tools[name] if name else None
        if self.tool:
            self._focus.set(stage=Stage.RESULT, masks_hidden=False, spot=None)
            self._view.canvas.setFocus()
        self._focus.hover()
        self._view.canvas.set_highlight([])
        self._focus.set(tool=name)
        self._view.canvas.show_cursor()
        self._take_up()
        self.changed.emit()

    def _follow_stage(self) -> None:
        if self.tool and self._focus.stage is not Stage.RESULT:
            self.choose(None)

    def _take_up(self) -> None:
        if self.tool:
            self.tool.take_up()

    def put_down(self) -> None:
        if self.tool:
            self.tool.put_down()

    def resize_brush(self, diameter: float) -> None:
        self.size.diameter = min(max(round(diameter), 1), LARGEST_BRUSH)
        self._view.canvas.update()
        self.changed.emit()

    def accept(self) -> None:
        """The shape in progress, or else the selected proposals."""
        if self.tool and self.tool.is_drawing:
            self.tool.accept()
        else:
            self._editor.accept_selection()

    def abandon(self) -> None:
        """The shape in progress, or else the selection."""
        if self.tool and self.tool.is_drawing:
            self.tool.abandon()
        else:
            self._editor.select([])
            self._focus.clear()

    def take_back(self) -> None:
        if self.tool:
            self.tool.take_back()

    def undo(self) -> None:
        if self.tool and self.tool.is_drawing:
            self.tool.take_back()
        else:
            self._editor.travel(undo=True)

    def new_object(self) -> None:
        self.put_down()
        self._editor.select([])
