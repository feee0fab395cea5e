"""Outlines from clicks, on the real SAM."""

from dataclasses import replace

import pytest
from skimage import data

from csli.data.crop import Crop, whole
from csli.data.masks import overlaps
from csli.sources.interactive.sam import Outliner, Prompt
from scenes import same

ON_FACE, ON_HAIR, ON_SUIT, ON_ROCKET = (225.0, 130.0), (220.0, 40.0), (160.0, 400.0), (410.0, 150.0)


@pytest.fixture(scope="module")
def new_outliner(pipeline):
    crop = Crop(data.astronaut(), whole((512, 512)), 512)
    embedding = pipeline.networks.load()[1].embed(crop.small)
    return lambda: Outliner(pipeline.networks.load()[1], crop, embedding)


def test_an_outline_depends_on_its_clicks_and_not_on_what_was_asked_before(new_outliner):
    clicks = ((ON_FACE, True), (ON_SUIT, True), (ON_ROCKET, False), (ON_HAIR, True))
    used = new_outliner()
    for count in (1, 2, 3, 4, 3, 1, 4):
        prompt = Prompt(clicks[:count])
        assert same(used.outline(prompt).pick(0), new_outliner().outline(prompt).pick(0))


def test_a_second_click_corrects_the_part_or_whole_that_was_chosen(new_outliner):
    outliner, first = new_outliner(), Prompt(((ON_FACE, True),))
    choices = outliner.outline(first)
    for end in (0, -1):
        clicks = (*first.clicks, (ON_ROCKET, False))
        second = replace(first, clicks=clicks, first_cycle=end - choices.best)
        kept, other = choices.masks[end], choices.masks[-1 - end]
        [[to_kept, to_other]] = overlaps([outliner.outline(second).pick(0)], [kept, other])
        assert to_kept > 0.7 > to_other
