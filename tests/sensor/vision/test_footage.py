import statistics

import pytest

from support.footage import VARIANTS, Footage, Variant


@pytest.fixture(scope="module")
def footage(real_data):
    return Footage(real_data / "camera")


def shortfalls(figures):
    return [text for text, met in figures if not met]


def test_labelled_footage_meets_every_target(footage):
    scores = footage.score(VARIANTS["plain"])
    assert {name: short for name, row in scores.items() if (short := shortfalls(row))} == {}


@pytest.mark.parametrize("name", list(VARIANTS)[1:])
def test_short_clips_lose_at_most_two_figures_however_they_are_altered(footage, name):
    clips = footage.labels["clips"][:2]
    lost = [text for clip in clips for text in shortfalls(footage.score_clip(clip, VARIANTS[name]))]
    assert len(lost) <= 2, lost


def test_a_shadow_on_a_bright_ground_has_fingertips_and_a_fist_has_none(footage):
    states = Variant().track(footage.film("fingers.mov"))

    def usual_count(first, last):
        return statistics.mode(len(contacts) for contacts, _ in states[first:last])

    assert [usual_count(*span) for span in ((60, 220), (240, 262), (500, 520))] == [5, 0, 1]
    assert not any(map(any, states[:25] + states[630:]))
    assert len({shields[0].id for _, shields in states[60:600]}) == 1
