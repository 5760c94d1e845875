"""What sets the five techniques apart, and that they can be switched under a hand."""

import math
from dataclasses import replace

import numpy as np
import pytest

from shieldwall_server._internals import internals
from shieldwall_server._manipulation.manipulator import TECHNIQUES
from support.pieces import RULER, SENSORS, UPRIGHT, add_piece, empty_table, together


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("technique", TECHNIQUES)
def test_each_drags_from_above_and_pushes_from_the_side(technique, sensor):
    table = empty_table(technique, **SENSORS[sensor])
    dragged, pushed = (add_piece(table, (200, y), (70, 120)) for y in (120, 380))
    on, beside = table.press(200, 120), table.press(130, 380)
    table.step(2)
    together(table, 1, (on, 400, 120), (beside, 230, 380))
    assert dragged.position.x > 370
    assert pushed.position.x > 260


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_only_direct_force_overshoots(technique):
    table = empty_table(technique)
    box = add_piece(table, (200, 250), (70, 70))
    table.press(200, 250).move(500, 250, 0.4)
    table.wait(1)
    assert box.position.x > 540 if technique == "force" else abs(box.position.x - 500) < 6


def test_a_spring_keeps_its_anchor_until_it_breaks():
    table = empty_table("joints")
    box = add_piece(table, (785, 250), (200, 100))
    finger = table.press(700, 250)
    finger.move(750, 250)  # the wall holds the box
    finger.move(600, 250)
    table.wait(0.3)
    assert box.position.x == pytest.approx(685, abs=3)

    small = add_piece(table, (770, 60), (40, 40))
    left, right = table.press(760, 60), table.press(780, 60)
    together(table, 0.5, (left, 660, 60), (right, 880, 60))
    table.wait(0.5)
    assert (
        sum(
            proxy.top is small
            for proxy in internals(table.world).manipulator.proxies.by_trace.values()
        )
        < 2
    )


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_only_particles_and_the_hybrid_know_an_outline(technique):
    table = empty_table(technique)
    box = add_piece(table, (300, 330), (40, 40))
    table.put(RULER, 200, 250, UPRIGHT).move(400, 250, 0.6)
    assert (box.position.x > 400) == (technique in ("particles", "hybrid"))


def test_particles_twist_what_a_finger_turns_on():
    table = empty_table("particles")
    box = add_piece(table, (400, 250), (80, 60))
    table.press(400, 250, angle=0).move(400, 250, 1, angle=math.pi / 2)
    assert box.angle == pytest.approx(math.pi / 2, abs=0.2)


def test_particles_go_with_the_flow_where_an_outline_stands_still(monkeypatch):
    table = empty_table("particles")
    box, plain = add_piece(table, (400, 250), (300, 80)), table._frame

    def flowing(source):
        frame = plain(source)
        shields = [replace(s, flow=np.tile((0, 0.1), (4, 1))) for s in frame.shields]
        return replace(frame, shields=tuple(shields))

    monkeypatch.setattr(table, "_frame", flowing)
    table.put(RULER, 400, 250)
    table.wait(0.5)
    assert box.position.y == pytest.approx(250 + 0.1 * 498 * 0.5, abs=3)


def test_switching_under_a_hand_moves_nothing_and_leaves_nothing_behind():
    table = empty_table()
    table.world.feedback = True
    box = add_piece(table, (400, 250), (260, 260))
    space = table.world.space
    before = len(space.bodies), len(space.shapes)
    things = table.put_hand(400, 250), table.press(100, 100)
    for technique in TECHNIQUES * 2:
        table.world.technique = technique
        table.step(3)
        assert table.entities("feedback")[0].look.parts
    for thing in things:
        thing.lift()
    assert box.position.get_distance((400, 250)) < 0.01
    assert (len(space.bodies), len(space.shapes)) == before
    assert not (space.constraints or box.gripped or table.entities("feedback"))


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_a_piece_that_its_app_freezes_stays_and_one_that_cannot_turn_does_not(technique):
    table = empty_table(technique)
    frozen, straight = (add_piece(table, (300, y), (90, 90)) for y in (120, 380))
    table.world.remove(straight)
    straight.shapes[0].mass = 0
    straight.body.mass, straight.body.moment = 1, math.inf
    table.world.add(straight)
    first, second = table.press(300, 120, angle=0), table.press(320, 400, angle=0)
    frozen.body.body_type = frozen.body.STATIC
    first.glide(400, 120, 0.5)
    second.move(420, 400, 0.5, angle=1)
    assert frozen.position == (300, 120)
    assert straight.angle == 0
    assert straight.position.x > 380


def test_a_misspelt_technique_is_named_with_the_nearest():
    with pytest.raises(ValueError, match="did you mean particles"):
        empty_table("particle")


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_outlines_of_no_area_or_that_cross_themselves_do_no_harm(technique):
    table = empty_table(technique)
    box = add_piece(table, (300, 250), (60, 60))
    for outline in ([(0, 0)] * 3, [(0, 0), (50, 0), (99, 0)], [(0, 0), (60, 60), (60, 0), (0, 60)]):
        thing = table.put(outline, 200, 250, holes=[outline])
        thing.move(330, 250, 0.2, angle=1)
        thing.lift()
    assert 0 < box.position.x < 885


def test_a_finger_beyond_the_limit_acts_once_another_has_lifted():
    table = empty_table()
    box = add_piece(table, (700, 400), (70, 70))
    crowd = [table.press(20 + 40 * (n % 15), 20 + 40 * (n // 15)) for n in range(80)]
    table.step(15)
    table.press(700, 400)
    table.step(3)
    assert not box.gripped
    crowd[0].lift()
    table.step(3)
    assert box.gripped
