"""What the default technique does to a piece whose top is touched."""

import cmath
import math

import pytest

from shieldwall_server.testing import Thing
from support.pieces import add_piece, empty_table


def press(table, x, y, angle=None):
    finger = table.press(x, y, angle)
    table.step(3)
    return finger


@pytest.mark.parametrize("seconds", [0.2, 0.6, 3])
@pytest.mark.parametrize("mass", [0.01, 40])
def test_a_dragged_box_stops_under_the_finger(table, seconds, mass):
    box = add_piece(table, (200, 250), (80, 60), mass)
    press(table, 215, 240).move(515, 240, seconds)
    table.wait(0.4)
    assert box.body.local_to_world((15, -10)).get_distance((515, 240)) < 3
    assert box.gripped


def test_a_mouse_that_leaps_keeps_its_box():
    table = empty_table()
    box = add_piece(table, (100, 250), (40, 40))
    finger = table.press(100, 250, source="mouse")
    for x in (190, 400, 420, 300):
        finger.move(x, 250, 1 / 60)
    table.wait(0.4)
    assert box.position.get_distance((300, 250)) < 3


@pytest.mark.parametrize(("x", "turned"), [(208, 0), (250, 90)])
def test_a_box_stays_straight_held_by_its_middle_and_trails_held_by_its_end(table, x, turned):
    box = add_piece(table, (200, 100), (120, 50))
    press(table, x, 100).move(x, 400, 1.2)
    assert math.degrees(box.angle) == pytest.approx(turned, abs=12)


def test_a_press_and_a_move_within_one_tick_take_what_was_pressed():
    table = empty_table()
    box = add_piece(table, (100, 250), (40, 40))
    finger = Thing(table, (100, 250), None, None, "mouse")
    table._inputs.append(table._frame("mouse"))
    finger.x = 220
    table.wait(0.5)
    assert box.position.get_distance((220, 250)) < 3


def test_one_finger_pins_while_another_turns(table):
    box = add_piece(table, (400, 250), (160, 60))
    press(table, 340, 250)
    turner, drift = press(table, 460, 250), 0
    pinned = box.body.world_to_local((340, 250))
    for step in range(1, 31):
        to = 340 + 250j + cmath.rect(120, step * math.pi / 60)
        turner.move(to.real, to.imag, 1 / 30)
        drift = max(drift, box.body.local_to_world(pinned).get_distance((340, 250)))
    table.wait(0.2)
    assert drift < 2
    assert math.degrees(box.angle) == pytest.approx(90, abs=2)


def test_a_finger_that_turns_in_place_twists_the_box(table):
    box = add_piece(table, (400, 250), (80, 60))
    press(table, 400, 250, angle=3).move(400, 250, 1, angle=3 + math.pi / 2)
    table.wait(0.3)
    assert math.degrees(box.angle) == pytest.approx(90, abs=10)
    assert box.position.get_distance((400, 250)) < 2


@pytest.mark.parametrize("fingertips", [True, False])
def test_a_hand_that_turns_in_place_twists_the_box(table, fingertips):
    box = add_piece(table, (400, 250), (240, 240))
    hand = table.put_hand(400, 250, 0, fingertips)
    table.step(3)
    hand.move(400, 250, 1, angle=1)
    table.wait(0.3)
    assert box.angle == pytest.approx(1, abs=0.06)


def test_a_flat_hand_out_grips_a_finger(table):
    box = add_piece(table, (400, 250), (300, 120))
    hand, finger = table.put_hand(330, 250, fingertips=False), press(table, 480, 250)
    finger.move(530, 250, 0.5)
    assert box.position.get_distance((400, 250)) < 2
    hand.move(230, 250, 0.5)
    table.wait(0.2)
    assert box.position.get_distance((300, 250)) < 5


def test_fingers_that_pull_apart_slip_and_nothing_explodes(table):
    box = add_piece(table, (400, 250), (160, 80))
    left, right = press(table, 380, 250), press(table, 420, 255)
    left.glide(200, 250, 0.6)
    right.glide(600, 255, 0.6)
    for _ in range(60):
        table.step()
        assert box.body.velocity.length < 900
        assert abs(box.body.angular_velocity) < 10
    assert left.x - 90 < box.position.x < right.x + 90


def test_a_flick_throws(table):
    box = add_piece(table, (100, 250), (60, 60))
    finger = press(table, 100, 250)
    finger.move(250, 250, 0.1)
    finger.lift()
    table.wait(1)
    assert box.position.x > 450
    assert box.body.velocity.length == 0


def test_a_finger_that_stops_before_it_lifts_throws_nothing(table):
    box = add_piece(table, (100, 250), (60, 60))
    finger = press(table, 100, 250)
    finger.move(250, 250, 0.1)
    table.wait(0.2)
    finger.lift()
    table.wait(0.5)
    assert box.position.get_distance((250, 250)) < 3


def test_what_rests_on_or_beside_a_piece_moves_nothing(table):
    boxes = [add_piece(table, (x, 250), (80, 60)) for x in (100, 300, 600)]
    table.press(120, 260, angle=1)
    table.press(350, 250)
    table.put_hand(600, 250)
    table.wait(10)
    for box, x in zip(boxes, (100, 300, 600), strict=True):
        assert box.position.get_distance((x, 250)) < 1
        assert abs(math.degrees(box.angle)) < 1


def test_a_piece_can_be_removed_from_under_a_finger(table):
    box = add_piece(table, (400, 250), (80, 60))
    finger = press(table, 400, 250)
    table.world.remove(box)
    finger.move(500, 250)
    assert not box.gripped
    assert not table.world.space.bodies
    assert not table.world.space.constraints
