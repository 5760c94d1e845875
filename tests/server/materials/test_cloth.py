import cmath

import numpy as np
import pytest
import shapely

from shieldwall_server.api import Cloth
from support.pieces import add_piece, put_mug, together


@pytest.fixture
def cloth(table):
    """From x = 260 to 540, and y = 152 to 348."""
    return table.world.add(Cloth((400, 250), (280, 196), (200, 50, 50)))


def press(table, x, y):
    finger = table.press(x, y)
    table.step(2)
    return finger


def spread(cloth):
    """The share of its area that it still covers."""
    points, triangles = cloth.points, cloth.look.parts[0].triangles
    return shapely.union_all(shapely.polygons(points[triangles])).area / (280 * 196)


def crumple(table):
    ways = [cmath.rect(1, k * cmath.tau / 5) for k in range(5)]
    fingers = [(press(table, 400 + 90 * w.real, 250 + 90 * w.imag), w) for w in ways]
    together(table, 0.5, *((f, 400 + 15 * w.real, 250 + 15 * w.imag) for f, w in fingers))
    for finger, _ in fingers:
        finger.lift()
    table.wait(0.5)


def test_no_plain_drag_tears_it(table, cloth):
    finger = press(table, 538, 154)
    for x, y in [(880, 5), (5, 490), (870, 490), (100, 100), (800, 250)]:
        finger.move(x, y, 0.15)
    table.wait(0.5)
    assert not cloth.torn
    assert cloth.position.x > 600
    assert np.hypot(*(cloth.points - (800, 250)).T).min() < 8


@pytest.mark.parametrize("fingertips", [True, False])
def test_a_flat_hand_drags_it_whole(table, cloth, fingertips):
    hand = table.put_hand(400, 250, fingertips=fingertips)
    table.step(2)
    hand.move(650, 250, 0.3)
    table.wait(0.5)
    assert not cloth.torn
    assert cloth.position.x == pytest.approx(650, abs=40)


def test_it_stays_crumpled_until_a_flat_hand_smooths_it(table, cloth):
    crumple(table)
    assert spread(cloth) < 0.6
    hand = table.put_hand(400, 250)
    for x in (450, 350) * 3:
        hand.move(x, 250, 0.35)
    hand.lift()
    assert spread(cloth) > 0.9
    assert not cloth.torn


def test_it_folds_and_the_top_layer_takes_the_next_touch(table, cloth):
    flat = cloth.points
    under = flat[:, 0] < 340
    top, bottom = press(table, 538, 154), press(table, 538, 346)
    together(table, 0.8, (top, 290, 154), (bottom, 290, 346))
    top.lift()
    bottom.lift()
    table.wait(0.5)
    assert 0.45 < spread(cloth) < 0.7
    assert np.abs(cloth.points - flat)[under].max() < 3
    press(table, 305, 165).move(480, 165, 0.6)
    assert np.abs(cloth.points - flat)[under].max() < 3
    assert cloth.points[:, 0].max() > 450


def test_a_mug_pins_it(table, cloth):
    flat = cloth.points
    put_mug(table, 310, 250)
    press(table, 530, 250).move(380, 410, 0.7)
    moved = np.hypot(*(cloth.points - flat).T)
    rim = np.abs(np.hypot(*(flat - (310, 250)).T) - 36) < 5
    assert moved[rim].max() < 1.5
    assert moved.max() > 180
    assert not cloth.torn


def test_pulling_two_ways_tears_it_in_two(table, cloth):
    left, right = press(table, 275, 250), press(table, 525, 240)
    together(table, 0.8, (left, 180, 250), (right, 620, 240))
    table.wait(0.3)
    assert cloth.details() == {"torn": True, "pieces": 2}
    assert any(event.kind == "tear" for event in table.events)


def test_a_resting_hand_leaves_it_lying(table, cloth):
    flat = cloth.points
    table.put_hand(400, 250)
    table.wait(3)
    assert np.abs(cloth.points - flat).max() < 1.5


def test_a_finger_on_a_box_leaves_the_cloth_under_the_box(table, cloth):
    flat = cloth.points
    add_piece(table, (400, 250), (60, 60))
    press(table, 400, 250).move(500, 300)
    assert (cloth.points == flat).all()
