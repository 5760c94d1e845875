import math

import pytest

from shieldwall_server._replay.transcript import tick_json
from shieldwall_server._sim.simulation import Outcome
from shieldwall_server.api import App, Ball, Circle, Entity, Look, ease, faded
from shieldwall_server.testing import Table
from support.drawn import drawn

DOT = Look(Circle(5))


class Empty(App):
    pass


def test_timers_run_at_their_tick_in_the_order_of_creation_unless_cancelled():
    table, calls = Table(Empty), []
    world, began = table.world, table.world.tick
    timers = [
        world.after(delay, lambda name=name: calls.append((name, world.tick - began)))
        for name, delay in zip("abcde", (5, 2, 5, 3, 0), strict=True)
    ]
    timers[3].cancel()
    assert timers[0].active
    table.step(10)
    assert calls == [("e", 1), ("b", 2), ("a", 5), ("c", 5)]
    assert not timers[0].active


def test_seconds_in_place_of_ticks_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"ticks\(seconds\)"):
        Table(Empty).world.after(0.5, print)


@pytest.mark.parametrize("curve", ["linear", "in", "out", "smooth", "spring"])
def test_an_animation_follows_its_curve_and_ends_exactly_at_its_goal(curve):
    table = Table(Empty)
    dot, clear = table.world.add(Entity(DOT)), faded((0, 0, 0), 0)
    timer = table.world.animate(dot, 10, curve, position=(100, 50), angle=1, scale=3, tint=clear)
    table.step(4)
    assert dot.position.x == pytest.approx(100 * ease(0.4, curve))
    table.step(6)
    assert (dot.position, dot.angle, dot.scale, dot.tint) == ((100, 50), 1, (3, 3), clear)
    assert (timer.active, ease(-1, curve), ease(2, curve)) == (False, 0, 1)


def test_a_later_animation_takes_over_only_its_own_attribute():
    table = Table(Empty)
    dot = table.world.add(Entity(DOT))
    table.world.animate(dot, 20, position=(100, 0), angle=2)
    table.step(5)
    table.world.animate(dot, 5, position=(0, 70))
    table.step(20)
    assert (dot.position, dot.angle) == ((0, 70), 2)


def test_children_follow_a_moving_body_and_go_with_it():
    table = Table(Empty)
    world = table.world
    ball = world.add(Ball(DOT, (100, 100), 5, velocity=(600, 0), layer=7))
    ball.angle, ball.scale = math.pi / 2, (2, 2)
    child = world.add(Entity(None, (10, 0), angle=math.pi / 2), ball)
    grandchild = world.add(Entity(DOT, (5, 0)), child)
    for _ in range(3):
        table.step()
        row = drawn(table)[grandchild.id]
        assert row.pose == pytest.approx([ball.position.x - 10, 120, math.pi, 2, 2])
    assert row.layer == 7
    assert tick_json(table._simulation, Outcome())["entities"][-1]["y"] == round(120 / 498, 6)
    world.remove(ball)
    assert not (child.alive or grandchild.alive or grandchild.id in drawn(table))


def test_a_child_needs_a_living_parent_and_no_body():
    world = Table(Empty).world
    with pytest.raises(ValueError, match="before its children"):
        world.add(Entity(), Entity())
    with pytest.raises(ValueError, match="cannot have a body"):
        world.add(Ball(DOT, (0, 0), 5), world.add(Entity()))


@pytest.mark.parametrize(("size", "scale"), [(None, 1), ((1770, 2000), 2), ((885, 249), 0.5)])
def test_the_scale_follows_the_tighter_side(size, scale):
    assert Table(Empty, size=size).world.scale == scale
