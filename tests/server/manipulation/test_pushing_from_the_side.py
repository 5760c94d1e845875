"""Pushing, grasping and gathering with the default technique."""

import math
import random

import pytest

from support.pieces import RULER, UPRIGHT, add_piece, put_mug, together

HAND_EDGE = [(-15, -80), (5, -85), (18, -70), (8, 0), (18, 70), (5, 85), (-15, 80), (-22, 0)]


@pytest.mark.parametrize("speed", [100, 700, 1500])
@pytest.mark.parametrize("size", [(60, 120), (8, 120)])
@pytest.mark.parametrize("pusher", ["finger", "ruler"])
def test_a_push_never_climbs_on_top(table, pusher, speed, size):
    box = add_piece(table, (200, 250), size, friction=1)
    thing = table.press(120, 250) if pusher == "finger" else table.put(RULER, 120, 250, UPRIGHT)
    table.step(2)
    reach = 50 + speed / 5 if pusher == "finger" else 250
    thing.glide(120 + reach + 30, 250, (reach + 30) / speed)
    for _ in range(round(60 * reach / speed) + 30):
        table.step()
        assert not box.gripped
    assert box.position.get_distance((200, 250)) > 10
    assert pusher == "finger" or box.position.x > thing.x


@pytest.mark.parametrize("size", [(60, 50), 28])
def test_two_fingers_grasp_carry_and_let_go(table, size):
    piece = add_piece(table, (300, 150), size)
    left, right = table.press(240, 150), table.press(360, 152)
    together(table, 0.3, (left, 265, 150), (right, 335, 152))
    together(table, 0.5, (left, 265, 350), (right, 335, 352))
    together(table, 0.5, (left, 465, 350), (right, 535, 352))
    table.wait(0.2)
    assert piece.position.get_distance((500, 350)) < 14
    assert not piece.gripped
    together(table, 0.2, (left, 400, 350), (right, 600, 352))
    together(table, 0.2, (left, 400, 150), (right, 600, 152))
    assert piece.position.get_distance((500, 350)) < 25


def test_a_grasp_holds_against_gravity(table):
    table.world.space.gravity = 0, 9810
    brick = add_piece(table, (300, 473), (60, 50), friction=0)
    left, right = table.press(240, 470), table.press(360, 470)
    together(table, 0.3, (left, 265, 470), (right, 335, 470))
    together(table, 0.5, (left, 265, 200), (right, 335, 200))
    table.wait(1)
    assert brick.position.y == pytest.approx(203, abs=6)


def scatter(table, count, columns, corner):
    dice = random.Random(1)
    places = [(corner[0] + n // columns * 14, corner[1] + n % columns * 14) for n in range(count)]
    return [add_piece(table, at, dice.choice([5, (9, 9)]), 0.1) for at in places]


@pytest.mark.parametrize("seconds", [1.5, 0.27])
@pytest.mark.parametrize("outline", [[(y, x) for x, y in RULER], HAND_EDGE], ids=["ruler", "hand"])
def test_an_edge_gathers_200_pieces_and_none_leaks_through(table, outline, seconds):
    pieces = scatter(table, 200, 10, (150, 187))
    edge = table.put(outline, 100, 250)
    table.step(2)
    edge.glide(500, 250, seconds)
    went_round = set()
    for _ in range(round(seconds * 30) + 10):
        table.step(2)
        at = table.world.shields[0].position
        for piece in pieces:
            x, y = piece.position - at
            if abs(y) > max(y for _, y in outline) - 5:
                went_round.add(piece)
            assert not piece.gripped
            assert x > -5 or piece in went_round
    assert sum(piece.position.x > 500 for piece in pieces) > 100


def test_a_mugs_rim_keeps_pieces_in(table):
    pieces = scatter(table, 9, 3, (286, 236))
    mug = put_mug(table, 300, 250)
    table.step(2)
    for x, y in [(600, 250), (600, 100), (200, 400), (500, 300)]:
        mug.move(x, y, math.dist((mug.x, mug.y), (x, y)) / 1500)
    table.wait(0.3)
    assert all(piece.position.get_distance((500, 300)) < 29 for piece in pieces)
    assert not any(piece.gripped for piece in pieces)


def test_a_finger_that_pushes_a_box_into_the_wall_rides_over_it(table):
    box = add_piece(table, (800, 250), (100, 100))
    finger = table.press(700, 250)
    finger.move(830, 250, 0.6)
    table.wait(0.3)
    assert box.position.get_distance((835, 250)) < 3
    assert box.gripped
