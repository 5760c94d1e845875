from dataclasses import replace

import numpy as np
import pytest

from shieldwall import Contact, Frame
from shieldwall._geometry.silhouettes import pointing_hand
from shieldwall._geometry.spans import with_spanning_shields
from shieldwall_server.testing import Table, Thing
from support.pieces import together
from support.rivers import at, bed_at, depths, places, raised, river

DRY = {"spring": 0}


def change_frames(monkeypatch, change):
    plain = Table._frame
    monkeypatch.setattr(Table, "_frame", lambda table, source: change(plain(table, source)))


def dig(table, y=60):
    finger = table.press(300, y)
    finger.move(500, y, 0.4)
    finger.lift()
    return -at(table, raised(table), 400, y)


def test_an_untouched_landscape_stays_as_it_is():
    assert river(6).app.status()["sand_moved_ml"] == 0


def test_water_follows_a_finger_out_of_the_river():
    table = river(5)
    y = bed_at(table, 250)
    end = y + (170 if y < 249 else -170)
    assert at(table, depths(table), 330, end) < 0.5
    table.press(250, y).move(330, end, 0.5)
    table.wait(2)
    assert at(table, depths(table), 330, end) > 5


def test_each_stroke_digs_deeper_and_throws_up_banks():
    table = river(rules=DRY)
    first = dig(table)
    assert raised(table).max() > 2
    assert dig(table) > first + 10 > 20


def test_a_stroke_that_arrives_within_one_tick_is_dug():
    table = river(rules=DRY)
    ends = [(Contact(1, 300 / 885, 60 / 498),), (Contact(1, 500 / 885, 60 / 498),), ()]
    table._simulation.step([Frame("late", 0, n, n, "person", end) for n, end in enumerate(ends)])
    assert at(table, raised(table), 400, 60) < -10


def test_a_larger_contact_digs_deeper(monkeypatch):
    size = 0.0

    def sized(frame):
        return replace(frame, contacts=tuple(replace(c, size=size / 885) for c in frame.contacts))

    change_frames(monkeypatch, sized)
    dug = []
    for size in (8, 13, 20):  # noqa: B007
        dug.append(dig(river(rules=DRY)))
    assert np.diff(dug).min() > 4


def test_a_finger_that_rests_sinks_in():
    table = river(rules=DRY)
    table.press(400, 60)
    first = raised(table).min()
    table.wait(1.5)
    assert raised(table).min() < first - 10


def test_a_pointing_hand_digs_and_does_not_sweep_its_channel_shut():
    table = river(rules=DRY)
    Thing(table, (300, 60), 0.0, pointing_hand(), "test").move(600, 60, 0.6)
    assert at(table, raised(table), 400, 60) < -15


@pytest.mark.parametrize("fingertips", [True, False])
def test_a_sweeping_hand_heaps_sand_ahead_of_itself_and_the_heap_slumps(fingertips):
    table = river(rules=DRY)
    hand = table.put_hand(200, 249, angle=0, fingertips=fingertips)
    table.wait(0.2)
    assert table.app.status()["sand_moved_ml"] == 0
    hand.move(500, 249, 0.6)
    hand.lift()
    table.wait(1.5)
    heap = raised(table)
    assert heap.max() > 15
    assert places(table).ravel()[heap.argmax()].real > 500
    assert abs(heap[1:-1, 1:-1].sum()) < 0.01 * np.abs(heap).sum()
    assert np.abs(np.diff(table.app._sand.heights[1:-1, 1:-1]))[heap[1:-1, 2:-1] > 1].max() < 1


def test_on_a_point_panel_fingers_held_together_heap_sand_and_dam_water(monkeypatch):
    def spanned(frame):
        contacts, spans = with_spanning_shields(frame.contacts, (885, 498))
        return replace(frame, contacts=contacts, shields=spans)

    change_frames(monkeypatch, spanned)
    table = river(4)
    y = bed_at(table, 300)
    fingers = [Thing(table, (200, y + dy), None, None, "test") for dy in (-60, -20, 20, 60)]
    together(table, 0.5, *((finger, 300, finger.y) for finger in fingers))
    assert raised(table).max() > 8
    assert raised(table).min() > -11  # none of them dug
    assert at(table, depths(table), 300, y) == 0


def test_the_current_washes_away_a_low_heap():
    table = river(6)
    bar = (np.abs(places(table).real - 250) < 15) & table.app._landscape.bed
    table.app._sand.heights[bar] += 1
    before = table.app.status()["sand_moved_ml"]
    table.wait(5)
    assert table.app.status()["sand_moved_ml"] < 0.8 * before


@pytest.mark.parametrize(("seconds", "heals"), [(1, True), (30, False), (0, False)])
def test_an_idle_landscape_slowly_heals(seconds, heals):
    table = river(rules=DRY | {"heal_seconds": seconds})
    dig(table)
    table.wait(1)
    before = table.app.status()["sand_moved_ml"]
    table.wait(3)
    left = table.app.status()["sand_moved_ml"] / before
    assert 0.7 < left < 0.95 if heals else left > 0.99


def test_a_finger_beyond_the_limit_digs_once_another_has_lifted():
    table = river(0, DRY)
    crowd = [table.press(40 + 45 * (n % 8), 40 + 55 * (n // 8)) for n in range(64)]
    table.press(700, 60)
    table.step(3)
    assert at(table, raised(table), 700, 60) == 0
    crowd[0].lift()
    table.step(3)
    assert at(table, raised(table), 700, 60) < -3


def test_a_finger_in_a_crowd_digs_as_it_does_alone():
    def channel(others):
        table = river(0, DRY)
        for n in range(others):
            table.press(40 + 45 * (n % 8), 40 + 55 * (n // 8))
        table.press(600, 60).move(760, 60, 0.5)
        table.wait(0.5)
        return [at(table, raised(table), x, 60) for x in range(620, 761, 10)]

    assert channel(63) == pytest.approx(channel(0), abs=0.3)
