"""How quickly the correction tools answer, in the real window.

xvfb-run -s "-screen 0 1400x900x24" python benchmarks/editing.py VOC_FOLDER
"""

import os
import resource
import shutil
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import csli
from csli.data.rasterize import capsule
from csli.project import edits
from driver import driven_window, peer_frame, report

LEFT = Qt.MouseButton.LeftButton
LARGE = (4000, 6000)


def at(window, row, column):
    canvas = window.context.picture.canvas
    return canvas.mapTo(window, canvas.position_of(row, column).toPoint())


def time_clicks_and_next(driver, folder, times, size):
    window, context = driver.window, driver.window.context
    click, random = driver.toolbox.tools["click"], np.random.default_rng(0)
    driver.time(partial(context.projects.open, folder), lambda: context.document.sheet)
    for index in range(1, len(context.projects.names)):
        driver.until(
            lambda: (
                context.current.analysis and context.prefetcher.is_idle and driver.segmenter.whole
            )
        )
        driver.rest()
        times[f"Go to a prepared next picture, {size}"].append(
            driver.time(
                partial(context.navigation.go_to, index),
                lambda: context.document.sheet and not context.document.sheet.stale,
            )
        )
        driver.toolbox.choose("click")
        driver.until(lambda: driver.segmenter.is_ready)
        # The pictures after this one are being prepared meanwhile, as they are in use.
        for row, column in random.random((4, 2)) * context.current.image.shape:
            press = partial(
                QTest.mouseClick, window.windowHandle(), LEFT, pos=at(window, row, column)
            )
            first = driver.time(press, lambda: click.is_drawing and click.mask)
            times[f"A click, to its outline, {size}"].append(first)
            times[f"A click, to its sharpened outline, {size}"].append(
                first + driver.time(lambda: None, lambda: click.is_final)
            )
            click.abandon()
        driver.toolbox.choose(None)


def time_brush(driver, folder, times):
    random, window = np.random.default_rng(0), driver.window
    with csli.Project(folder) as project:
        class_id = project.classes.add("thing")
        discs = [
            capsule(tuple(p), tuple(p), random.uniform(40, 140), LARGE)
            for p in random.random((300, 2)) * LARGE[::-1]
        ]
        project.edit(
            "0.jpg",
            "Fill",
            lambda s: edits.mark_done(s.with_items(csli.Item(class_id, d) for d in discs)),
        )
    driver.time(
        partial(window.context.projects.open, folder), lambda: window.context.document.sheet
    )
    driver.rest()
    driver.toolbox.choose("brush")
    handle = window.windowHandle()
    for zoom, diameter in ((1, 100), (8, 20)):
        driver.time(partial(window.context.picture.canvas.zoom, zoom))
        driver.options.resize(diameter)
        for stroke in range(5):
            path = [
                (
                    2000 + (300 * stroke - 600 + 99 * np.sin(n / 9)) / zoom,
                    3000 + (n - 50) * 40 / zoom,
                )
                for n in range(100)
            ]
            driver.time(partial(QTest.mousePress, handle, LEFT, pos=at(window, *path[0])))
            for point in path:
                times[f"A brush dab, 24 MP, 300 objects, zoom {zoom}"].append(
                    driver.time(partial(QTest.mouseMove, handle, at(window, *point)))
                )
            release = partial(QTest.mouseRelease, handle, LEFT, pos=at(window, *path[-1]))
            times["Saving a stroke there"].append(driver.time(release))
    driver.toolbox.choose(None)


def main(voc):
    times, samples = defaultdict(list), csli.read_dataset(voc).split("val").samples
    with driven_window() as (driver, scratch):
        small, large, crowded, many = (
            scratch / name for name in ("small", "large", "crowded", "many")
        )
        for folder in (small, large, crowded, many):
            folder.mkdir()
        for number, sample in enumerate(samples[:5]):
            shutil.copyfile(sample.path, small / f"{number}.jpg")
        for number, sample in enumerate(samples[:3]):
            with Image.open(sample.path) as image:
                image.resize(LARGE[::-1]).save(large / f"{number}.jpg")
        shutil.copyfile(large / "0.jpg", crowded / "0.jpg")
        for number in range(100_000):
            if number % 1000 == 0:
                original = shutil.copyfile(small / "0.jpg", many / f"frame_{number}.jpg")
            else:
                os.link(original, many / f"frame_{number}.jpg")
        context = driver.window.context
        driver.longest_stall()
        times["A folder of 100,000, to its first picture"].append(
            driver.time(partial(context.projects.open, many), lambda: context.document.sheet)
        )
        time_clicks_and_next(driver, small, times, "500 px")
        stall = driver.longest_stall()
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        time_clicks_and_next(driver, large, times, "24 MP")
        time_brush(driver, crowded, times)
        peer = peer_frame()
    report(times, peer)
    print(f"On 500 px pictures: longest stall {1e3 * stall:.0f} ms, peak memory {memory:.0f} MiB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
