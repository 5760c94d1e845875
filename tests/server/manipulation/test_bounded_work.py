"""What hands add to the physics is bounded, whatever their outlines are like."""

import numpy as np
import pymunk
import pytest

from shieldwall._geometry.motion import to_complex
from shieldwall._geometry.silhouettes import Silhouette
from shieldwall_server._internals import internals
from shieldwall_server._manipulation.filtered_input import OutlineTrace
from support.pieces import add_piece, empty_table


def ring(points, radii):
    turns = np.resize(radii, points) * np.exp(2j * np.pi * np.arange(points) / points)
    return np.column_stack([turns.real, turns.imag])


def capsules(table):
    shapes = [shape for shape in table.world.space.shapes if shape.filter.categories == 1 << 31]
    return sum(isinstance(shape, pymunk.Segment) for shape in shapes)


def test_a_jagged_outline_has_few_capsules_and_still_pushes():
    table = empty_table()
    box = add_piece(table, (300, 250), (40, 120))
    star = table.put(ring(52, [20, 14]), 200, 250, holes=[ring(3, [5])])
    assert 3 <= capsules(table) <= 20
    star.move(400, 250, seconds=0.5)
    assert box.position.x > 425 and not box.gripped


@pytest.mark.parametrize("half", [(0, 0), (0.2, 0.2), (0, 60), (0.4, 60)])
def test_an_outline_that_is_thinner_than_the_tolerance_still_pushes(half):
    table = empty_table()
    box = add_piece(table, (300, 250), (40, 160), friction=1)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half
    table.put(corners, 250, 250).move(330, 250, seconds=0.5)
    assert box.position.x > 340


def test_every_grip_of_a_crowd_of_pieces_follows_an_outline_that_opens_a_hole():
    table = empty_table()
    places = [(x, y) for x in range(300, 600, 30) for y in range(160, 340, 30)]
    pieces = [add_piece(table, place, (20, 20)) for place in places]
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    sheet = table.put(corners * (200, 140), 435, 235)
    table.step(3)
    assert all(piece.gripped for piece in pieces)
    outline, hole = (to_complex(corners * half) for half in ((200, 140), (60, 110)))
    internals(sheet).shape = Silhouette(outline, (hole,))
    table.step(4)
    assert [piece.gripped for piece in pieces] == [abs(x - 435) > 60 for x, _ in places]


def test_an_outline_that_lands_on_many_new_shapes_grips_them_all_and_moves_none():
    table = empty_table()
    places = [(x, y) for x in range(300, 600, 40) for y in range(160, 340, 40)]
    pieces = [add_piece(table, at, (20 + n / 7, 20)) for n, at in enumerate(places)]
    table.put(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (200, 140), 435, 235)
    assert 0 < sum(piece.gripped for piece in pieces) < len(pieces)
    table.step(4)
    assert all(piece.gripped for piece in pieces)
    assert np.allclose([piece.position for piece in pieces], places, atol=0.01)


def acting(table):
    """Return how many outlines and how many fingers act."""
    traces = internals(table.world).manipulator.traces.values()
    outlines = sum(isinstance(trace, OutlineTrace) for trace in traces)
    return outlines, len(traces) - outlines


def put_mugs(table, count):
    for n in range(count):
        table.put(ring(40, [20]), 30 + 45 * (n % 19), 30 + 45 * (n // 19), holes=[ring(24, [15])])


def press_fingers(table, count):
    return [table.press(30 + 35 * (n % 24), 470 - 35 * (n // 24)) for n in range(count)]


@pytest.mark.parametrize(
    ("mugs", "arms", "fingers"), [(0, 0, 80), (0, 10, 50), (20, 6, 30), (20, 0, 50)]
)
def test_all_of_a_real_crowd_acts(mugs, arms, fingers):
    table = empty_table()
    add_piece(table, (860, 250), (10, 10))
    put_mugs(table, mugs)
    for n in range(arms):
        table.put(ring(130, [30]), 50 + 80 * n, 250)
    press_fingers(table, fingers)
    table.step(6)
    assert acting(table) == (mugs + arms, fingers)


def test_outlines_leave_part_of_the_budget_to_fingers():
    table = empty_table()
    add_piece(table, (860, 250), (10, 10))
    put_mugs(table, 40)
    press_fingers(table, 40)
    table.step(6)
    assert acting(table) == (30, 27)  # this much input has lowered the budget a little


def test_an_outline_beyond_the_budget_acts_once_fingers_have_lifted():
    table = empty_table()
    add_piece(table, (860, 250), (10, 10))
    fingers = press_fingers(table, 75)
    put_mugs(table, 16)
    table.step(6)
    assert acting(table) == (15, 75)
    for finger in fingers[:3]:
        finger.lift()
    table.step(2)
    assert acting(table) == (16, 72)


def test_input_that_does_not_act_lowers_the_budget():
    table = empty_table()
    press_fingers(table, 232)  # each is a touch and a shield
    add_piece(table, (860, 250), (10, 10))
    table.step(30)
    assert acting(table) == (0, 60)
