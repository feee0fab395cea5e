"""Which of the sampler's steps is on show. All are at hand, since it takes milliseconds."""

from PySide6.QtCore import QObject, QTimer, Signal

from csli.utils.text import counted
from csli_gui.regions.work import RegionWork
from csli_gui.track import Tick

_PLAY_INTERVAL = 400


class SamplerSteps(QObject):
    """The sampler's steps, and then one for the regions."""

    changed = Signal()
    is_complete = True

    def __init__(self, work: RegionWork) -> None:
        super().__init__(work)
        self._work = work
        self._held: int | None = None
        """None stays with the last step, whatever the settings make of it."""
        self._metronome = QTimer(self, interval=_PLAY_INTERVAL)
        self._metronome.timeout.connect(self._advance)
        work.changed.connect(self._follow)

    def _follow(self) -> None:
        """A change of settings keeps the step; another picture starts at its result."""
        if self._work.found is None:
            self.run_to_end()
        else:
            self.changed.emit()

    @property
    def length(self) -> int:
        return len(self._work.found.sweeps) + 1 if self._work.found else 0

    @property
    def index(self) -> int:
        last = max(self.length - 1, 0)
        return last if self._held is None else min(self._held, last)

    @property
    def is_at_end(self) -> bool:
        return self.index + 1 == self.length

    @property
    def is_paused(self) -> bool:
        return not self._metronome.isActive()

    def ticks(self) -> list[Tick]:
        if not self.length:
            return []
        cooling = Tick("#99ddff", ("sweep", "S"), ("sampling, ever colder", "sampling"))
        return [
            Tick("#c9ccd1", ("SVM",), ("start",)),
            *[cooling] * (self.length - 3),
            *[Tick("#eedd88", ("best", "B"), cooling.phase)] * (self.length > 2),
            Tick("#44bb99", ("regions", "R"), ("result",)),
        ]

    def title(self, index: int) -> str:
        if (found := self._work.found) is None:
            return ""
        if index == len(found.sweeps):
            how = "The labels are dropped" if found.levels is None else "Weak boundaries go"
            return f"{how}: {counted(self._work.parts.max() + 1, 'region')}"
        sweep = found.sweeps[index]
        what = "The best labelling met" if index else "Each superpixel takes its likeliest class"
        if sweep.temperature:
            what = f"Sampling at temperature {sweep.temperature:.2f}"
        return f"{what}: energy {sweep.energy:,.1f}"

    def seek(self, index: int) -> None:
        self._metronome.stop()
        self._go_to(index)

    def back(self) -> None:
        self.seek(self.index - 1)

    def forward(self) -> None:
        self.seek(self.index + 1)

    def run_to_end(self) -> None:
        self.seek(self.length)

    def play_or_pause(self) -> None:
        if self.is_paused:
            self._metronome.start()
            self._go_to(0 if self.is_at_end else self.index)
        else:
            self.seek(self.index)

    def _advance(self) -> None:
        self._go_to(self.index + 1)

    def _go_to(self, index: int) -> None:
        self._held = max(index, 0) if index < self.length - 1 else None
        if self._held is None:
            self._metronome.stop()
        self.changed.emit()
