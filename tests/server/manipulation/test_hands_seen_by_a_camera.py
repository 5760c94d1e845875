"""Outlines that have fingertips, change shape, and merge."""

import cmath
import math

import numpy as np
import pytest

from shieldwall._geometry.silhouettes import Silhouette, open_hand, pointing_hand, ruler
from shieldwall_server._internals import internals
from shieldwall_server.api import Cloth
from shieldwall_server.testing import Thing
from support.pieces import add_piece


def lay(table, shape, x, y, angle=0.0):
    thing = Thing(table, (x, y), angle, shape, "test")
    table.step(4)
    return thing


def test_two_pointing_hands_pin_and_turn_a_box_that_their_fists_hang_over(table):
    box = add_piece(table, (400, 250), (240, 140))
    lay(table, pointing_hand(), 340, 250)
    turner = lay(table, pointing_hand(), 460, 250, -math.pi / 2)
    pinned = box.body.world_to_local((340, 250))
    for step in range(1, 31):
        turn = step * math.pi / 60
        to = 340 + 250j + cmath.rect(120, turn)
        turner.move(to.real, to.imag, 1 / 30)
    table.wait(0.2)
    assert box.body.local_to_world(pinned).get_distance((340, 250)) < 2
    assert math.degrees(box.angle) == pytest.approx(90, abs=2)


def test_a_pointing_hand_drags_only_what_its_fingertip_is_on(table):
    tipped, beneath = add_piece(table, (400, 250), (40, 40)), add_piece(table, (290, 260), 10)
    lay(table, pointing_hand(), 400, 250).move(550, 250, 0.5)
    table.wait(0.3)
    assert tipped.position.get_distance((550, 250)) < 3
    assert beneath.position.get_distance((290, 260)) < 3


def test_a_hand_that_closes_crumples_cloth_and_one_that_opens_does_not_tear_it(table):
    cloth = table.world.add(Cloth((400, 250), (280, 280), (200, 50, 50)))
    flat, whole = cloth.points, open_hand()
    hand = lay(table, whole, 370, 250)
    for size in (*np.linspace(1, 0.45, 30), None, *np.linspace(0.45, 1.5, 30)):
        if size is None:
            assert np.hypot(*(cloth.points - flat).T).max() > 30
            continue
        tips = tuple((tip * size, way) for tip, way in whole.tips)
        internals(hand).shape = Silhouette(whole.outline * size, (), tips)
        table.step()
    assert not cloth.torn


def test_an_outline_that_suddenly_grows_an_arm_moves_nothing(table):
    held, reached = add_piece(table, (400, 250), (60, 60)), add_piece(table, (200, 250), 12)
    hand = lay(table, ruler(120, 90), 400, 250)
    internals(hand).shape = ruler(320, 90).placed(-100, 0)
    table.wait(0.5)
    assert held.position.get_distance((400, 250)) < 3
    assert reached.position.get_distance((200, 250)) < 3
    assert reached.gripped
