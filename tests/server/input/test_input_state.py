import gc
import math
import weakref
from collections import deque

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pymunk import Vec2d

from shieldwall import Contact, Frame, Shield
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_server._compiled import compile_pending
from shieldwall_server._input.input_state import InputState
from shieldwall_server._internals import internals

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 0.02


class Camera:
    """Sends frames to an input state whose table is 1,000 mm square."""

    def __init__(self):
        compile_pending()
        self.state, self._tick = InputState(Vec2d(1000, 1000)), 0

    def send(self, contacts=(), shields=(), ticks=1):
        frame = Frame("camera", 0, self._tick, self._tick / 60, "person", contacts, shields)
        active = self.state.take(decode_frame(encode_frame(frame)))
        self.state.advance()
        self._tick += ticks
        return active


def square(number, x, y=0.5):
    return Shield(number, SQUARE + (x, y), (SQUARE / 2 + (x, y),))


@given(st.lists(st.lists(st.integers(0, 5), unique=True), min_size=1, max_size=12))
def test_each_touch_and_shield_keeps_its_own_motion_as_others_come_go_and_change_places(frames):
    camera, last_seen = Camera(), {}
    for tick, numbers in enumerate(frames):
        x = 0.1 + 0.01 * tick
        camera.send(
            [Contact(n, x, 0.1 * n, hand=n if n % 2 else None) for n in numbers],
            [square(n, x, 0.1 * n) for n in numbers if n % 2],
        )
        things = [*camera.state.touches, *camera.state.shields]
        assert len(things) == 2 * len(numbers)
        for thing in things:
            speed, y = (600, last_seen[thing][1]) if thing in last_seen else (0, thing.position.y)
            assert thing.velocity == pytest.approx((speed, 0), abs=0.01)
            last_seen[thing] = 1000 * x, y
        for thing, place in last_seen.items():  # also those that have gone
            assert thing.position == pytest.approx(place, abs=0.001)
        for touch in camera.state.touches:
            assert touch.shield.position == pytest.approx(touch.position, abs=0.001)
            assert len(touch.shield.holes) == (not touch.shield.is_finger)


def test_the_move_of_a_slow_source_is_spread_over_its_interval():
    camera = Camera()
    camera.send([Contact(1, 0.5, 0.5)], [square(1, 0.5)], ticks=3)
    camera.send([Contact(1, 0.53, 0.5)], [square(1, 0.53)])
    for x in (510, 520, 530, 530):
        things = *camera.state.touches, *camera.state.shields
        assert [thing.position.x for thing in things] == pytest.approx([x] * 3, abs=0.001)
        camera.state.advance()


def test_jitter_is_no_action_and_a_real_move_is_one():
    camera = Camera()
    actions = [camera.send(shields=[square(1, x)]) for x in (0.5, 0.503, 0.497, 0.525, 0.526)]
    assert actions == [True, False, False, True, False]
    assert camera.state.shields[0].stirs == 1


@pytest.mark.parametrize("first_asked", [0, 7, 29])
def test_a_touch_keeps_its_last_twenty_known_directions_in_one_object(first_asked):
    camera = Camera()
    for tick in range(30):
        other = [Contact(100 + tick, 0.1, 0.1)] * (tick % 2)
        camera.send([*other, Contact(1, 0.5, 0.5, angle=None if tick == 25 else tick)])
        if tick == first_asked:
            angles = camera.state.touches[0].angles
    assert list(angles) == [*range(9, 25), *range(26, 30)]
    assert camera.state.touches[0].angles is angles


def test_what_an_app_sets_on_a_touch_lasts_until_the_next_frame():
    camera, contacts = Camera(), [Contact(1, 0.5, 0.5, size=0.01, angle=1.0)]
    camera.send(contacts)
    (touch,) = camera.state.touches
    touch.size, touch.angle, touch.angles = 3, None, deque([2.0], 2)
    assert (touch.size, touch.angle) == (3, None)
    camera.send(contacts)
    assert (touch.size, touch.angle, list(touch.angles)) == (10, 1, [2, 1])


def test_a_touch_that_an_app_keeps_holds_on_to_no_later_frames():
    camera = Camera()
    camera.send([Contact(0, 0.5, 0.5), Contact(1, 0.1, 0.1)])
    kept, survivor = camera.state.touches
    camera.send([Contact(1, 0.1, 0.1)])
    later = [weakref.ref(internals(thing).table) for thing in (survivor, survivor.shield)]
    del survivor
    camera.send([Contact(2, 0.1, 0.1)])
    gc.collect()
    assert [table() for table in later] == [None, None]
    assert kept.position == kept.shield.position == (500, 500)


@given(st.lists(st.sampled_from([3, 160, 161, 700]), min_size=1, max_size=5), st.booleans())
def test_fine_outlines_are_simplified_and_keep_their_holes_and_flow(counts, flowing):
    shields = []
    for number, count in enumerate(counts):
        turns = np.linspace(0, math.tau, count, endpoint=False)
        ring = 0.08 * np.column_stack([np.cos(turns), np.sin(turns)])
        at = (0.1 + 0.2 * number, 0.5)
        flow = ring if flowing and number % 2 == 0 else None
        shields.append(Shield(number, ring + at, (SQUARE + at,), flow=flow))
    camera = Camera()
    camera.send(shields=shields)
    for sent, shield in zip(shields, camera.state.shields, strict=True):
        outline, flow = shield.outline, internals(shield).contour.flow
        assert len(outline) == len(sent.outline) or len(outline) <= 160 < len(sent.outline)
        rings = shapely.LinearRing(outline), shapely.LinearRing(1000 * sent.outline)
        assert shapely.hausdorff_distance(*rings) <= 0.51
        assert shield.holes[0] == pytest.approx(1000 * sent.holes[0], abs=0.001)
        assert (flow is None) == (sent.flow is None)
        if flow is not None:
            centre = 1000 * sent.outline.mean(axis=0)
            assert flow == pytest.approx((outline - centre) @ (1, 1j), abs=0.001)


def test_the_largest_frame_lands_at_once_and_a_flood_of_new_ids_lands_in_turns():
    def send(first):
        numbers = range(first, first + 256)
        camera.send([Contact(n, 0.5, 0.5) for n in numbers], [square(n, 0.5) for n in numbers[::2]])
        return len(camera.state.touches), sum(not s.is_finger for s in camera.state.shields)

    camera = Camera()
    assert send(0) == (256, 128)
    assert [send(1000 * n) for n in (1, 2, 3)] == [(22, 10)] * 3
    assert [sum(send(3000)) for _ in range(12)] == [*range(64, 385, 32), 384]
    assert all(len(shield.holes) == 1 for shield in camera.state.shields[:128])


def test_a_flood_of_contacts_without_shields_lands_in_turns():
    camera = Camera()
    for first in (0, 1000, 2000):
        camera.send([Contact(first + n, 0.5, 0.5) for n in range(256)])
    assert len(camera.state.touches) == 32
