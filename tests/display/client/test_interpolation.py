"""Interpolation between snapshots, and the timing of their events."""

import math
from dataclasses import replace

import numpy as np
import pytest

from shieldwall._protocol.events import Event
from shieldwall._protocol.snapshot import Entities, Snapshot
from shieldwall_display._client.interpolation import LiveTimeline, Timeline


def snapshot(tick, run=1):
    one = np.ones(1, np.uint32)
    poses = np.array([(tick * 10.0, 0, (6 + tick / 10) % math.tau, 1, 1)])
    return Snapshot(
        run, tick, "test", (885, 498), Entities(one, one, one.astype(np.int8), one, poses)
    )


def test_motion_is_smooth_though_snapshots_come_unevenly_and_some_never():
    timeline, random, places = Timeline(delay=4), np.random.default_rng(0), []
    arrivals = [(t / 60 + random.uniform(0, 0.025), t) for t in range(400) if t % 7]
    for now in np.arange(0.1, 6, 1 / 75):
        while arrivals[0][0] <= now:
            timeline.add(snapshot(arrivals.pop(0)[1]), now)
        places.append(timeline.at(now)[0].entities.poses[0, 0])
    assert np.diff(places[75:]) == pytest.approx(8, rel=0.25)


def test_an_event_plays_once_and_only_when_its_tick_is_shown():
    timeline, played = Timeline(delay=4), {}
    for tick in range(1, 30):
        events = ((1, 10, Event("hit", (0, 0))),) if tick >= 10 else ()
        timeline.add(replace(snapshot(tick), events=events), tick / 60)
        shown, due = timeline.at(tick / 60)
        played[tick] = [shown.tick] * len(due)
    assert [tick for ticks in played.values() for tick in ticks] == [10]
    assert played[10] == []


def test_a_new_run_is_shown_at_once_though_its_ticks_start_again():
    timeline = Timeline(delay=4)
    timeline.add(snapshot(5000), 0)
    timeline.add(snapshot(3, run=2), 0.1)
    assert timeline.at(0.1)[0].tick == 3


def live_places(places, late):
    """Return where an entity is drawn at 60 Hz, and then `late` ticks after its last snapshot."""
    timeline = LiveTimeline(None)
    for tick, x in enumerate(places):
        shown = snapshot(tick)
        shown.entities.poses[0, 0] = x
        timeline.add(shown, tick / 60, 0)
        drawn = timeline.at(tick / 60)[0].entities.poses[0, 0]
    return drawn, timeline.at((tick + late) / 60)[0].entities.poses[0, 0]


def test_the_live_timeline_shows_the_newest_tick_and_goes_on_a_little_if_the_next_is_late():
    assert live_places([0, 10, 20], late=1) == pytest.approx((20, 30), abs=0.5)
    assert live_places([0, 10, 20], late=20) == pytest.approx((20, 35), abs=0.5)


@pytest.mark.parametrize("places", [[0, 0, 50], [40, 60, 50]])
def test_the_live_timeline_continues_neither_a_jump_nor_a_bounce(places):
    assert live_places(places, late=1) == pytest.approx((50, 50))
