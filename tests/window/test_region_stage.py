"""The Regions stage and the region tool."""

import numpy as np
import pytest
from PIL import Image
from skimage import data
from user import RIGHT

SKY, GROUND, LEFT_DISC, RIGHT_DISC = (30, 700), (560, 450), (300, 250), (300, 650)


def wait_for_regions(user):
    user.wait(lambda: not user.session.bridge.is_busy("regions", "region edges"))


def test_the_stage_shows_the_sampler_on_the_timeline_and_follows_its_controls(launch, tmp_path):
    Image.fromarray(data.astronaut()).save(tmp_path / "a.png")
    user = launch(tmp_path / "a.png").settle()
    window, work, bar = user.window, user.window.regions, user.window.view.region_bar
    em_title = window.timeline.title.text()
    assert work.found is None and not bar.isVisible()
    user.press("Ctrl+6")
    wait_for_regions(user)

    def regions():
        return int(user.titles[-1].split()[0])

    usual = regions()
    assert "superpixels" in user.titles[0] and f"{usual} regions" in window.timeline.title.text()
    user.move(120, 220, pane=3)
    assert "Labelled person" in user.canvas.note
    user.press("{", "{", "{", "{")
    assert regions() > usual and bar.level.slider.value() == 30

    user.press("Home")
    speckled = regions()
    assert "likeliest class" in window.timeline.title.text()
    user.press(".")
    assert "temperature" in window.timeline.title.text() and regions() < speckled
    user.press("End")
    bar.labels_alone.click()
    for dial in (bar.high, bar.low):
        dial.slider.setValue(0)
    wait_for_regions(user)
    assert regions() == speckled and not bar.level.isEnabled()
    bar.reset.click()
    wait_for_regions(user)
    assert regions() == usual

    user.double_click(100, 100, pane=2)
    assert user.titles == ["Provisional labels, smoothed by the CRF"]
    user.press("Ctrl+4")
    assert window.timeline.title.text() == em_title and user.playback.is_at_end


@pytest.fixture
def shapes(tmp_path):
    """Two discs between sky and ground, in a picture larger than the engine works on."""
    y, x = np.ogrid[:600, :900]
    truth = np.where(y + 0 * x < 330, 0, 1)
    for number, (row, column) in enumerate((LEFT_DISC, RIGHT_DISC), 2):
        truth[np.hypot(y - row, x - column) < 90] = number
    colours = np.array([(130, 180, 250), (40, 130, 40), (220, 30, 30), (240, 220, 40)], np.uint8)
    Image.fromarray(colours[truth]).save(tmp_path / "shapes.png")
    return truth


def test_the_tool_labels_stuff_and_things_one_undo_step_each(launch, tmp_path, shapes):
    user = launch(tmp_path / "shapes.png").settle()
    editor = user.editor
    user.press("Q")
    wait_for_regions(user)

    def labelled(name):
        """Which of the picture's parts each confirmed object of a class is, to a pixel."""
        masks = [
            item.mask.to_array()
            for item in editor.sheet.objects
            if item.confirmed and editor.classes[item.class_id].name == name
        ]
        parts = [[n for n in range(4) if mask[shapes == n].mean() > 0.5] for mask in masks]
        for mask, own in zip(masks, parts, strict=True):
            assert (mask != np.isin(shapes, own)).sum() < 0.02 * mask.sum()
        return sorted(parts)

    editor.use_class_named("ball", for_selection=True)
    user.click(*LEFT_DISC)
    user.click(*RIGHT_DISC)
    editor.change_classes(lambda classes: classes.add("outdoors", stuff=True))
    editor.use_class_named("outdoors", for_selection=True)
    user.click(*SKY)
    user.click(*GROUND)
    assert labelled("ball") == [[2], [3]] and labelled("outdoors") == [[0, 1]]
    user.click(*SKY, button=RIGHT)
    assert labelled("outdoors") == [[1]]
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert labelled("outdoors") == []

    # The pointer jumps over the left disc, which is protected.
    user.drag((100, 250), (500, 250))
    assert labelled("outdoors") == [[0, 1]] and labelled("ball") == [[2], [3]]
    user.press("Ctrl+Z")
    assert labelled("outdoors") == []
