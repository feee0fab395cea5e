"""Accepting confident pictures a page at a time."""

import numpy as np
import pytest
from PIL import Image

import csli
from csli import Project
from csli.engine.config import SourceChoice
from csli.project import edits
from csli_gui.review.gallery import Gallery
from scenes import SHAPE, box, draw, write_scored

LEFT_BOX, RIGHT_BOX = box(10, 50, 5, 45), box(10, 50, 55, 95)


def noise_pictures(folder, count):
    folder.mkdir()
    for number in range(count):
        pixels = np.random.default_rng(number).integers(0, 255, (*SHAPE, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    return [f"{number}.png" for number in range(count)]


@pytest.mark.parametrize(
    ("corrected", "misses", "ticked"), [(2, 0, False), (9, 0, True), (9, 2, False)]
)
def test_the_contact_sheet_ticks_only_on_a_good_record(launch, tmp_path, corrected, misses, ticked):
    names = noise_pictures(tmp_path / "in", 11)
    scored = write_scored(tmp_path / "s.json", {name: [("cat", LEFT_BOX, 0.99)] for name in names})
    with Project(tmp_path / "in") as project:
        csli.prelabel(csli.ImportedProposals(scored), project)
        for place, name in enumerate(names[:corrected]):
            if place < misses:
                draw(project, name, RIGHT_BOX)
            project.edit(name, "Done", edits.mark_done)
    user = launch(tmp_path / "in", SourceChoice(proposals=scored)).settle()
    user.press("Ctrl+R")
    [sheet] = user.window.findChildren(Gallery)
    user.wait(lambda: sheet.tiles[1].sheet)
    assert [tile.tick.isChecked() for tile in sheet.tiles[:2]] == [ticked] * 2
    assert f"{corrected - misses} of its last {corrected} sure" in sheet.label.text()
    sheet.close()
