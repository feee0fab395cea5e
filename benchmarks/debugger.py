"""How quickly the debugger answers, in the real window with the table and a plot open.

xvfb-run -s "-screen 0 1400x900x24" python benchmarks/debugger.py VOC_FOLDER [PICTURES]
"""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from csli_gui.annotate.count_panel import CountPanel
from csli_gui.debugger.experiment_panel import ExperimentPanel
from csli_gui.state import View
from driver import driven_window, peer_frame, report


def main(folder, pictures="10"):
    times = defaultdict(list)
    with driven_window() as (driver, _):
        window, context = driver.window, driver.window.context
        playback = driver.playback
        editors, counts = window.findChild(ExperimentPanel).editors, window.findChild(CountPanel)
        driver.time(
            partial(context.projects.open, Path(folder), as_truth=True), lambda: playback.is_at_end
        )
        stalls = {"while the engine starts": driver.longest_stall()}
        window.commands["debugger"].trigger()
        driver.until(lambda: driver.plots.plots)
        stalls["while the debugger first opens"] = driver.longest_stall()

        def edit(name, action):
            before, known = playback.trace, len(context.current.analysis.evidence.proposals)
            seconds = driver.time(
                action, lambda: playback.trace is not before and playback.is_at_end
            )
            sought = len(context.current.analysis.evidence.proposals) > known
            times[name + ", seeking proposals" * sought].append(seconds)

        truth = context.projects.opened.truth
        chosen = [n for n, name in enumerate(context.projects.names) if "val" in truth[name].splits]
        for number, index in enumerate(chosen[: int(pictures)]):
            times["Open a picture, to its result"].append(
                driver.time(partial(context.navigation.go_to, index), lambda: playback.is_at_end)
            )
            driver.until(lambda: playback.has_every_round)
            driver.plots.setCurrentIndex(number % driver.plots.count())
            for mode in (View.THETA, View.RESULT):
                driver.time(partial(setattr, context.view, "mode", mode))
                for step in range(len(playback.trace.frames)):
                    times[f"Scrub a step, {mode.value}"].append(
                        driver.time(partial(playback.seek, step))
                    )
            edit(
                "Edit a parameter",
                partial(editors["beta"].setValue, 2 - number % 2),
            )
            for row in list(counts.rows.values())[:1]:
                edit("Edit a count", row.count.stepUp)
        stalls["in use"] = driver.longest_stall()
        peer = peer_frame()
    report(times, peer)
    for name, seconds in stalls.items():
        print(f"Longest stall {name}: {1e3 * seconds:.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
