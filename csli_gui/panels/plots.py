"""The debugger's plots. Importing pyqtgraph is slow, so this module loads when first shown."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from csli.utils.palette import numbered
from csli_gui import colours
from csli_gui.focus import Focus
from csli_gui.laboratory import Laboratory
from csli_gui.playback import Playback
from csli_gui.stages import object_colour

if TYPE_CHECKING:
    from csli.trace.frames import Frame

_MOST_CURVES = 12
_DASHED = Qt.PenStyle.DashLine


class Plot(pg.PlotWidget):
    """Subclasses draw what belongs to the run once, and what belongs to a step on each."""

    axes = ("", "")

    def __init__(self, parent: QWidget, laboratory: Laboratory, focus: Focus) -> None:
        super().__init__(parent, background=parent.palette().base().color(), enableMenu=False)
        self.playback: Playback = laboratory.playback
        self.laboratory, self.focus = laboratory, focus
        self.ink = parent.palette().text().color()
        self._drawn: tuple[object, ...] = ()
        item = self.getPlotItem()
        item.hideButtons()
        item.setMouseEnabled(False, False)
        for side, title in zip(("bottom", "left"), self.axes, strict=True):
            axis = item.getAxis(side)
            axis.setTextPen(self.ink)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title, color=self.ink.name())
            # Axes change with the run, not with the step.
            axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)
        self.key = pg.LegendItem(labelTextColor=self.ink)
        item.layout.addItem(self.key, 2, 3, Qt.AlignmentFlag.AlignTop)

    def refresh(self) -> None:
        reel, frame = self.playback.reel, self.playback.frame
        drawn = (reel, len(reel.frames), self.laboratory.pinned)
        if drawn != self._drawn:
            self._drawn = drawn
            self.getPlotItem().clear()
            self.key.clear()
            if frame:
                self.draw_run()
            for sample, label in self.key.items:
                self.key.layout.setAlignment(label, Qt.AlignmentFlag.AlignVCenter)
                label.setMaximumHeight(sample.height())
        if frame:
            self.draw_step(frame)

    def draw_run(self) -> None: ...

    def draw_step(self, frame: Frame) -> None: ...

    def curve(self, x: Any, y: Any, name: str, colour: str | QColor, dashed: bool = False) -> None:
        pen = pg.mkPen(colour, width=2, style=_DASHED if dashed else Qt.PenStyle.SolidLine)
        curve = pg.PlotCurveItem(np.array(x, float), np.array(y, float), pen=pen, antialias=True)
        self.addItem(curve)
        if name:
            self.key.addItem(curve, html.escape(name))

    def mark_whole_numbers(self, span: int) -> None:
        self.getAxis("bottom").setTickSpacing(levels=[(span // 12 + 1, 0)])

    def dots(self, x: Any, y: Any, **style: Any) -> pg.ScatterPlotItem:
        self.addItem(dots := pg.ScatterPlotItem(x=list(x), y=list(y), **style))
        return dots


class StepPlot(Plot):
    """Has the step along its base, and a line at the one on show. A click goes to a step."""

    def draw_run(self) -> None:
        self._cursor = pg.InfiniteLine(pen=pg.mkPen(self.ink, style=Qt.PenStyle.DotLine))
        self.addItem(self._cursor, ignoreBounds=True)

    def draw_step(self, frame: Frame) -> None:
        self._cursor.setValue(self.playback.index + 1)

    def mousePressEvent(self, event: Any) -> None:
        point = self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint()))
        self.playback.seek(round(point.x()) - 1)


class ObjectivePlot(StepPlot):
    axes = ("step", "objective")

    def draw_run(self) -> None:
        super().draw_run()
        joint = {n: s.energies for n, s in enumerate(self.playback.reel.run.steps, 1) if s.energies}
        if joint:
            self.mark_whole_numbers(len(joint))
            self.dots(joint, [sum(e.values()) for e in joint.values()], brush=self.ink, size=6)
            self.curve(list(joint), [sum(e.values()) for e in joint.values()], "total", self.ink)
            for number, name in enumerate(joint[min(joint)]):
                self.curve(list(joint), [e[name] for e in joint.values()], name, numbered(number))
        if joint and self.laboratory.pinned:
            level = sum(self.laboratory.pinned.run.steps[-1].energies.values())
            self.curve(
                [min(joint), max(joint)], [level, level], "pinned run's end", "#888888", True
            )


class TruthPlot(StepPlot):
    axes = ("step", "IoU with the truth")

    def draw_run(self) -> None:
        super().draw_run()
        reel = self.playback.reel
        self.setYRange(0, 1)
        self.mark_whole_numbers(len(reel.frames))
        for state in reel.run.contenders[:_MOST_CURVES]:
            overlaps = {
                number: frame.comparison.overlaps[place]
                for number, frame in enumerate(reel.frames, 1)
                for place, other in enumerate(frame.step.objects)
                if other.id == state.id and frame.comparison
            }
            self.curve(
                list(overlaps),
                list(overlaps.values()),
                reel.run.name(state),
                object_colour(reel, state),
            )


class OverlapPlot(Plot):
    axes = ("predicted overlap", "V(θ)")

    def draw_run(self) -> None:
        noise = self.playback.reel.run.scene.noise
        self.setRange(xRange=(0, 1), yRange=(0, 1))
        self.curve(noise.knots, noise.g, "expected", "#888888", dashed=True)
        self._brushes = [
            pg.mkBrush(*hue)
            for hue in colours.ramp(colours.SHARES, np.linspace(0, 1, 11)).astype(int)
        ]
        for level in (10, 5, 0):
            self.key.addItem(
                pg.ScatterPlotItem(brush=self._brushes[level], pen=None), f"E(z) = {level / 10:g}"
            )
        self._outline = pg.mkPen("#666666")
        self.points = self.dots([], [], size=8)
        self.points.sigClicked.connect(
            lambda _, points, event: self.focus.set(proposal=int(points[0].data()))
        )
        self._ring = self.dots([], [], size=16, brush=None, pen=pg.mkPen("#d55e00", width=2))
        self._ring.setZValue(-1)
        self._frame: Frame | None = None

    def draw_step(self, frame: Frame) -> None:
        table, known = frame.table, ~np.isnan(frame.table.overlap)
        if frame is not self._frame:
            self._frame = frame
            brushes = [self._brushes[round(10 * z)] for z in table.true_positive[known]]
            self.points.setData(
                table.score[known],
                table.overlap[known],
                data=table.proposal[known],
                brush=brushes,
                pen=self._outline,
            )
        chosen = [n for n in (self.focus.proposal, self.focus.hovered_proposal) if n is not None]
        marked = known & np.isin(table.proposal, chosen)
        self._ring.setData(table.score[marked], table.overlap[marked])


class CountPlot(Plot):
    axes = ("objects", "log posterior gain")

    def draw_run(self) -> None:
        curves = sorted(self.playback.reel.run.count_curves(), key=lambda curve: -max(curve.gains))
        self._curves = curves[:_MOST_CURVES]
        names = list(dict.fromkeys(curve.category for curve in self._curves))
        self.mark_whole_numbers(max((curve.counts[-1] for curve in curves), default=0))
        named = set()
        for curve in self._curves:
            colour = numbered(names.index(curve.category))
            self.curve(
                curve.counts, curve.gains, "" if curve.category in named else curve.category, colour
            )
            named.add(curve.category)
            if curve.chosen is not None:
                self.dots(
                    [curve.chosen],
                    [curve.gains[curve.counts.index(curve.chosen)]],
                    brush=colour,
                    pen=self.ink,
                )
        self.key.addItem(pg.ScatterPlotItem(brush="#888888", pen=self.ink), "chosen")
        self._ring = self.dots([], [], size=16, brush=None, pen=pg.mkPen(self.ink, width=2))

    def draw_step(self, frame: Frame) -> None:
        test = frame.step.test
        own = [c for c in self._curves if test and c.cluster == test.cluster]
        counts = [test.count for _ in own if test]
        self._ring.setData(
            counts, [c.gains[c.counts.index(n)] for c, n in zip(own, counts, strict=True)]
        )


class NoisePlot(Plot):
    axes = ("predicted overlap", "")

    def draw_run(self) -> None:
        noise = self.playback.reel.run.scene.noise
        self.setRange(xRange=(0, 1), yRange=(0, 1))
        self.curve(noise.knots, noise.alpha, "α: true positive", numbered(0))
        self.curve(noise.knots, noise.g, "g: its overlap", numbered(1))
        for offset in (noise.sigma, -noise.sigma):
            name = f"g ± σ, σ = {noise.sigma:.2f}" if offset > 0 else ""
            self.curve(noise.knots, np.clip(np.add(noise.g, offset), 0, 1), name, numbered(1), True)
        false_mean = min(1 / noise.rate, 0.5) if noise.rate else 0.5
        self.curve(
            [0, 1], [false_mean] * 2, f"false positive, λ = {noise.rate:.1f}", "#888888", True
        )
