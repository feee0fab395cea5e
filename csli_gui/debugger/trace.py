"""A run as the timeline holds it: one round after another, each with its own evidence."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from csli.inference.steps import ObjectState, Step
from csli.trace.run import Run
from csli.utils.palette import numbered
from csli_gui.state import Objects
from csli_gui.widgets import Tick

if TYPE_CHECKING:
    from csli.trace.frames import Frame

_COLOURS = {
    "count": "#c9ccd1",
    "E": "#99ddff",
    "M": "#eedd88",
    "prune": "#ee8866",
    "label": "#44bb99",
}


@dataclass(eq=False)
class Round:
    title: str
    is_live: bool
    """Whether the user's edits and experiments enter it."""
    run: Run = field(default_factory=Run)
    frames: list[Frame] = field(default_factory=list)
    result: Objects | None = None
    """The labelled objects at the picture's size, if this round ended a live run."""

    def colour(self, state: ObjectState) -> str:
        """An object keeps its colour from its count hypothesis to the end of the round."""
        return numbered(self.run.places.get(state.id, self.run.ordinal(state) - 1))


class Trace:
    def __init__(self, frames: Iterable[Frame] = (), is_live: bool = False) -> None:
        self.rounds: list[Round] = []
        self.ticks: list[Tick] = []
        self.is_live, self.is_complete = is_live, False
        for frame in frames:
            self.append(frame)

    @property
    def frames(self) -> list[Frame]:
        return [frame for own in self.rounds for frame in own.frames]

    @property
    def result(self) -> Objects | None:
        return self.rounds[-1].result if self.rounds else None

    def append(self, frame: Frame) -> None:
        step = frame.step
        if not self.rounds or step.scene is not self.rounds[-1].run.scene:
            self.rounds.append(Round(step.scene.evidence.title or "Inference", self.is_live))
        self.rounds[-1].run.append(step)
        self.rounds[-1].frames.append(frame)
        self.ticks.append(_tick(step, self.rounds[-1].title))

    def prepend(self, earlier: Trace) -> None:
        self.rounds[:0], self.ticks[:0] = earlier.rounds, earlier.ticks

    def locate(self, index: int) -> tuple[Round, int]:
        """A step's round, and its place there."""
        for own in self.rounds:
            if index < len(own.frames):
                return own, index
            index -= len(own.frames)
        raise IndexError(index)

    def title(self, index: int) -> str:
        own, place = self.locate(index)
        number, count = self.rounds.index(own) + 1, len(self.rounds)
        name = f"Round {number} of {count}: {own.title}" if count > 1 else own.title
        so_far = "" if own.run.is_finished else " so far"
        return f"{name}.  Step {place + 1} of {len(own.frames)}{so_far}.  {own.run.title(place)}"


def _tick(step: Step, title: str) -> Tick:
    colour, words = _COLOURS[step.kind], title.split()
    section = (title, *(f"{' '.join(words[:n])}…" for n in range(len(words) - 1, 0, -1)))
    if test := step.test:
        return Tick(
            colour, (str(test.count),), (f"count of {test.category}", test.category), section
        )
    iteration = (f"iteration {step.iteration}", str(step.iteration))
    phase = ("result",) if step.kind == "label" else iteration
    return Tick(colour, (step.kind, step.kind[0].upper()), phase, section)
