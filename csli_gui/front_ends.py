"""Choosing the paper's model, further sources of proposals, and a scorer of one's own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog, QWidget

from csli.engine.config import PAPER, PAPER_OFFER, SourceChoice
from csli.utils.errors import CsliError, WeightsError
from csli_gui.dialogs import Dialogs
from csli_gui.panels.notice import Notice
from csli_gui.questions import open_once
from csli_gui.session import Session

_BUILT_IN = ("cpmc", "sam", "regions")


class FrontEnds(QObject):
    def __init__(self, window: QWidget, session: Session, notice: Notice, dialogs: Dialogs) -> None:
        super().__init__(session)
        self._window, self._session, self._notice, self._dialogs = window, session, notice, dialogs
        session.bridge.refused.connect(self._offer_paper)

    def _offer_paper(self, error: CsliError) -> None:
        session = self._session
        if isinstance(error, WeightsError) and not (
            session.source and session.choice.own_proposer == "cpmc"
        ):
            self._notice.say(
                f"{error}\nMeanwhile, {PAPER_OFFER}.",
                {
                    "Use the paper's model": self.use_paper,
                    "Weights from a folder…": self._dialogs.use_weights,
                },
            )

    def use_paper(self) -> None:
        self._notice.say("")
        self._session.use_source(SourceChoice(PAPER, self._session.choice.weights))

    @property
    def can_mix(self) -> bool:
        return self._session.choice.proposals is None

    @property
    def own_source(self) -> str:
        """The model's own proposals, which are always used."""
        return "cpmc" if self._session.choice.own_proposer == "cpmc" else "sam"

    @property
    def has_plug_ins(self) -> bool:
        choice = self._session.choice
        return bool(choice.scorer or set(choice.mix) - set(_BUILT_IN))

    def uses(self, name: str) -> bool:
        return self.can_mix and name in (self.own_source, *self._session.choice.mix)

    def toggle(self, name: str) -> None:
        mix = self._session.choice.mix
        self._change(mix=tuple(n for n in mix if n != name) if name in mix else (*mix, name))

    def add_proposer(self) -> None:
        mix = self._session.choice.mix
        self._ask("source of proposals", lambda name: self._change(mix=(*mix, name)))

    def use_scorer(self) -> None:
        self._ask("scorer", lambda name: self._change(True, scorer=name))

    def drop_plug_ins(self) -> None:
        mix = self._session.choice.mix
        self._change(mix=tuple(name for name in mix if name in _BUILT_IN), scorer=None)

    def _change(self, adopt_classes: bool = False, **changes: Any) -> None:
        self._session.use_source(replace(self._session.choice, **changes), adopt_classes)

    def _ask(self, what: str, then: Callable[[str], None]) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle(f"Your own {what}")
        dialog.setLabelText("Its place, as file.py:name or module:name. That code will be run.")
        dialog.textValueSelected.connect(lambda text: then(text.strip()) if text.strip() else None)
        open_once(dialog)
