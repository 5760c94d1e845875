"""Fingers that span a shield are still fingers, in every app."""

import cmath
import math
from dataclasses import replace

import pytest

from shieldwall._geometry.spans import with_spanning_shields
from shieldwall_server.testing import Table
from support.pieces import add_piece, empty_table, together
from support.stacking import Builder


@pytest.fixture(autouse=True)
def point_panel(monkeypatch):
    bare, before = Table._frame, {}

    def spanned(table, source):
        frame = bare(table, source)
        before[source], spans = with_spanning_shields(
            frame.contacts, table.world.size, before.get(source, ())
        )
        return replace(frame, contacts=before[source], shields=frame.shields + spans)

    monkeypatch.setattr(Table, "_frame", spanned)


def spans(table):
    return [shield for shield in table.world.shields if not shield.is_finger]


def match():
    table = Table("defense")
    table.tap(440, 120)
    table.tap(440, 380)
    while table.app.phase != "playing":
        table.step(10)
    return table


def test_a_finger_fires_its_cannon_with_another_beside_it():
    table = match()
    finger, _ = table.press(45, 45), table.press(75, 70)
    table.wait(0.5)
    assert spans(table)
    finger.lift()
    table.wait(0.5)
    (shot,) = table.entities("projectile")
    assert shot.position.y > 100


def test_a_shot_that_would_pass_between_two_fingers_bounces():
    table = match()
    table.press(300, 190), table.press(300, 245)
    finger = table.press(45, 45)
    finger.move(45 + 255 / 4, 45 + 172 / 4)
    table.wait(1)
    finger.lift()
    (shot,) = table.entities("projectile")
    furthest = 0
    for _ in range(32):
        table.step()
        furthest = max(furthest, shot.position.x)
    assert 250 < furthest < 300
    assert shot.position.x < furthest - 20


def test_two_close_fingers_draw_two_lines():
    table = Table("sketch")
    table.step(2)
    one, other = table.press(300, 230), table.press(300, 260)
    together(table, 0.4, (one, 500, 230), (other, 500, 260))
    assert spans(table)
    one.lift(), other.lift()
    assert [round(d.length) for d in table.entities("drawing")] == [200, 200]


def test_two_close_fingers_hold_and_turn_a_brick():
    table = Builder()
    table.click("snap")
    table.press(400, 200)
    table.press(435, 200).move(400 + 35 * math.cos(1), 200 + 35 * math.sin(1))
    table.step(20)
    (brick,) = table.bricks
    assert spans(table)
    assert brick.angle % math.pi == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("gap", [56, 140])
def test_two_fingers_pinch_a_small_piece_and_carry_it(gap):
    table = empty_table()
    piece = add_piece(table, (400, 250), (20, 30))
    left, right = table.press(400 - gap / 2, 250), table.press(400 + gap / 2, 250)
    together(table, 0.4, (left, 383, 250), (right, 417, 250))
    together(table, 0.8, (left, 383, 400), (right, 417, 400))
    table.wait(0.2)
    assert piece.position.get_distance((400, 400)) < 10


def test_two_close_fingers_turn_a_box_from_above():
    table = empty_table()
    box = add_piece(table, (400, 250), (120, 70))
    one, other = table.press(378, 250), table.press(422, 250)
    for step in range(1, 21):
        arm = cmath.rect(22, step * math.pi / 40)
        together(
            table,
            0.05,
            (one, 400 - arm.real, 250 - arm.imag),
            (other, 400 + arm.real, 250 + arm.imag),
        )
    table.wait(0.2)
    assert math.degrees(box.angle) == pytest.approx(90, abs=5)


def test_a_row_of_fingers_sweeps_what_would_slip_between_them():
    table = empty_table()
    bead = add_piece(table, (400, 227), 5)
    fingers = [table.press(330, y) for y in (200, 254, 308)]
    together(table, 1, *((finger, 550, finger.y) for finger in fingers))
    assert bead.position.x > 550
