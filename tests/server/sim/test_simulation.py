"""How frames become touches, and who has the table: the demo or people."""

import numpy as np
import pytest

from shieldwall import Contact, Frame, Shield
from shieldwall._base.clock import TickClock
from shieldwall._config.schema import Config
from shieldwall_server._input.source_table import MAX_SOURCES
from shieldwall_server._sim.simulation import Simulation, first_start
from support.firing_range import Range, open_range

SQUARE = (Shield(1, np.array([(0.4, 0.6), (0.5, 0.6), (0.5, 0.7), (0.4, 0.7)])),)


class Listener(Range):
    def start(self):
        self.events = []

    def on_press(self, touch):
        self.events.append("press")

    def on_lift(self, touch):
        self.events.append("cancel" if touch.cancelled else "lift")


def frame(seq, *places, source="a", start=0, origin="person", shields=(), rate=60):
    contacts = tuple(Contact(n, x, y) for n, (x, y) in enumerate(places))
    return Frame(source, start, seq, seq / rate, origin, contacts, shields)


def test_a_tap_between_two_ticks_counts():
    simulation = open_range(Listener)
    simulation.advance([frame(0, (0.5, 0.5)), frame(1)])
    assert simulation.run.app.events == ["press", "lift"]


def test_a_source_silent_for_half_a_second_is_released():
    simulation = open_range(Listener)
    simulation.advance([frame(0, (0.5, 0.5), shields=SQUARE)])
    for _ in range(29):
        simulation.advance([])
    assert len(simulation.run.world.touches) == 1
    simulation.advance([])
    assert simulation.run.app.events == ["press", "cancel"]
    assert not simulation.run.world.shields


def test_a_restarted_source_begins_anew_and_leaves_the_others_alone():
    simulation = open_range(Listener)
    simulation.advance([frame(50, (0.5, 0.5)), frame(0, (0.2, 0.2), source="b")])
    simulation.advance([frame(0, (0.5, 0.5), start=1)])
    assert simulation.run.app.events == ["press", "press", "cancel", "press"]


def test_stale_frames_and_sources_past_the_limit_are_rejected():
    simulation = open_range(Listener)
    outcome = simulation.advance([frame(5), frame(4, (0.5, 0.5))])
    assert (len(outcome.accepted), len(outcome.rejected), simulation.run.app.events) == (1, 1, [])
    assert (
        len(simulation.advance([frame(0, source=str(n)) for n in range(MAX_SOURCES)]).rejected) == 1
    )


def test_a_slow_sources_motion_is_spread_evenly_and_lags_less_than_its_interval():
    simulation, places = open_range(Listener), []
    for tick in range(12):
        simulation.advance([] if tick % 3 else [frame(tick // 3, (0.1 + tick / 100, 0.5), rate=20)])
        places.append(simulation.run.world.touches[0].position.x / 885)
    assert places[2:] == pytest.approx([0.1 + tick / 100 for tick in range(10)])


def demo_table(seconds=2):
    """The demo has started a match; `play` goes on feeding it."""
    simulation = Simulation(first_start(Config(server={"demo_returns_seconds": seconds}), None, 0))

    def play(ticks, *places, shields=()):
        for _ in range(ticks):
            tick = simulation.tick
            taps = [(0.5, 0.3), (0.5, 0.7)] if tick % 20 < 10 else []
            demo = frame(tick, *taps, source="demo", origin="demo")
            simulation.advance([demo, frame(tick, *places, shields=shields)])
        return simulation.run.app.status()["phase"]

    assert play(5) == "playing"
    return simulation, play


def test_a_persons_first_touch_ends_the_demos_match_and_counts_in_a_fresh_one():
    simulation, play = demo_table()
    demos = simulation.run
    play(1, (0.5, 0.8))
    assert play(40) == "waiting"
    assert simulation.run is not demos
    assert play(2, (0.5, 0.2)) == "playing"


def test_the_demo_returns_when_people_have_left_though_their_mug_stays():
    simulation, play = demo_table()
    assert play(115, shields=SQUARE) == "waiting"
    assert not simulation.demo_is_playing
    assert play(40, shields=SQUARE) == "playing"
    assert simulation.demo_is_playing


def test_the_tick_clock_keeps_absolute_deadlines_and_caps_its_catch_up():
    clock = TickClock(100, catch_up=5, now=0.0)
    for beat in range(100):
        clock.beat(beat / 100 + 0.007)  # always late, which must not add up
    assert (clock.deadline, clock.skipped) == (pytest.approx(1.0), 0)
    hurried = 0
    clock.beat(3.005)
    while clock.deadline <= 3.005:
        hurried += 1
        clock.beat(3.005)
    assert hurried == 5
