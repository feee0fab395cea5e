"""Why the selected object, or the clicked spot, came out as it did."""

from PySide6.QtWidgets import QPlainTextEdit

from csli.trace.explain import explain_object, explain_spot
from csli_gui.focus import Focus, Stage
from csli_gui.playback import Playback
from csli_gui.session import Session
from csli_gui.stage_view import StageView


class Why(QPlainTextEdit):
    def __init__(self, session: Session, playback: Playback, focus: Focus, view: StageView) -> None:
        super().__init__(readOnly=True)
        self._editor, self._playback, self._focus, self._view = (
            session.editor,
            playback,
            focus,
            view,
        )
        self._asked: tuple[object, ...] = ()
        self.setPlaceholderText("Why? Click an object, or any spot in the picture.")
        view.redrawn.connect(self._refresh)
        playback.changed.connect(self._refresh)

    def _spot(self) -> tuple[int, int] | None:
        """The clicked spot, or one inside an object that was selected some other way."""
        spot = self._focus.spot
        for item in self._editor.selected[-1:] if self._view.shows_sheet else ():
            return spot if spot and item.mask.covers(*spot) else item.mask.middle
        return spot

    def _refresh(self) -> None:
        run, sheet, spot = self._playback.reel.run, self._editor.sheet, self._spot()
        chosen = None if self._view.shows_sheet else self._focus.object
        asked = (run, len(run.steps), chosen, spot)
        if asked == self._asked:
            return
        self._asked, sentences = asked, []
        is_known = any(state.id == chosen for step in run.steps for state in step.objects)
        about_spot = not is_known or (
            self._playback.is_at_end and self._focus.stage is not Stage.THETA
        )
        if run.steps and sheet and spot and about_spot:
            sentences = explain_spot(run, sheet.shape, *spot)
        elif is_known and chosen is not None:
            sentences = explain_object(run, chosen)
        self.setPlainText("\n".join(f"• {sentence}" for sentence in sentences))
