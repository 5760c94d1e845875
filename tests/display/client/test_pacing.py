"""Lag and judder of the frame loop, on a simulated clock."""

import numpy as np
import pytest

from support.simulated_display import SimulatedDisplay, errors, judder


@pytest.mark.parametrize("refresh", [60, 59.94, 75, 120, 144, None])
def test_an_image_is_shown_soon_and_motion_is_even_at_any_refresh(refresh):
    display = SimulatedDisplay(refresh)
    frames = display.run(2)
    assert len(frames) == pytest.approx(2 * (refresh or 60), abs=1)
    median, worst = np.percentile(display.delays(frames), [50, 99])
    assert median < 25
    assert worst < 40
    assert judder(frames, "free").max() < 1  # a repeated or skipped tick is 8.3 mm
    for thing in ("outline", "held"):
        assert np.percentile(errors(display, frames, thing), 95) < 5


@pytest.mark.parametrize("seed", range(3))
def test_the_ticks_fall_into_step_with_a_refresh_near_their_rate(seed):
    display = SimulatedDisplay(59.94, seed=seed)
    frames = display.run(1)
    ticks = np.array(display.ticks)
    ages = [frame.visible - ticks[ticks < frame.submitted][-1] for frame in frames]
    assert max(ages) < 0.011


def test_the_ticks_keep_their_rate_at_a_refresh_that_they_cannot_match():
    display = SimulatedDisplay(75)
    display.run(0)
    offsets = np.array(display.ticks) - np.arange(len(display.ticks)) / 60
    assert np.ptp(offsets) == pytest.approx(0.5 / 60)  # early for an image, by half a tick at most


@pytest.mark.parametrize("refresh", [75, 120, 144, None])
def test_a_refresh_that_is_faster_than_the_ticks_shows_an_image_within_one_tick(refresh):
    display = SimulatedDisplay(refresh)
    assert np.median(display.delays(display.run(2))) < 1000 / 60


def test_motion_stays_even_while_a_server_that_will_not_shift_drifts_past_the_refresh():
    display = SimulatedDisplay(59.6)  # they pass each other every 2.5 s
    display.shift_ticks = lambda seconds, early: None
    assert judder(display.run(3), "free").max() < 1


def test_frames_are_drawn_earlier_for_a_compositor_that_takes_them_early():
    display = SimulatedDisplay(75, latch=0.004)
    assert len(display.run(2)) >= 149


@pytest.mark.parametrize(("before", "after"), [(60, 144), (120, 60), (1, 60), (60, None)])
def test_a_change_of_monitor_is_noticed(before, after):
    display = SimulatedDisplay(before)
    display.run(0)
    display.refresh = after
    assert len(display.run(1)) == pytest.approx(after or 60, abs=1)
    assert display.loop.refresh.period == (after and pytest.approx(1 / after, rel=0.002))


@pytest.mark.parametrize("seed", range(5))
def test_a_slow_swap_is_not_taken_for_vertical_sync(seed):
    display = SimulatedDisplay(None, seed=seed)
    display.swap_time = 0.003
    assert len(display.run(1)) == pytest.approx(60, abs=1)
