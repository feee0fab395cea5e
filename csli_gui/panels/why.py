"""Why the selected object, or the clicked spot, came out as it did."""

from PySide6.QtWidgets import QPlainTextEdit

from csli.debugging.explain import explain_object, explain_spot
from csli_gui.focus import Focus, Stage
from csli_gui.session import Session


class Why(QPlainTextEdit):
    def __init__(self, session: Session, focus: Focus) -> None:
        super().__init__(readOnly=True)
        self._session, self._focus = session, focus
        self._asked: tuple[object, ...] = ()
        self.setPlaceholderText("Why? Click an object, or any spot in the picture.")
        focus.changed.connect(self._refresh)
        session.playback.changed.connect(self._refresh)

    def _refresh(self) -> None:
        run, backdrop, focus = self._session.playback.reel.run, self._session.backdrop, self._focus
        asked = (run, len(run.steps), focus.object, focus.spot)
        if asked == self._asked:
            return
        self._asked, sentences = asked, []
        is_known = any(state.id == focus.object for step in run.steps for state in step.objects)
        about_spot = not is_known or (
            self._session.playback.is_at_end and focus.stage is not Stage.THETA
        )
        if run.steps and backdrop and focus.spot and about_spot:
            sentences = explain_spot(run, backdrop.shape, *focus.spot)
        elif is_known and focus.object is not None:
            sentences = explain_object(run, focus.object)
        self.setPlainText("\n".join(f"• {sentence}" for sentence in sentences))
