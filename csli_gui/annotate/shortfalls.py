"""Telling the user that a count they fixed could not be met."""

from csli_gui.widgets import Notice

_OPENING = "The proposals ran out"


def report_shortfalls(notice: Notice, messages: list[str]) -> None:
    if messages:
        notice.say(f"{_OPENING}: {'; '.join(messages)}.")
    elif notice.label.text().startswith(_OPENING):
        notice.say("")
