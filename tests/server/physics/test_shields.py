import cmath
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall import Frame, Shield
from shieldwall._geometry.motion import to_complex, to_points
from shieldwall._geometry.silhouettes import Silhouette, disc, mug, open_hand, ruler
from support.firing_range import (
    MIDDLE,
    MOTIONS,
    Range,
    add_wall,
    fire_at_ruler,
    open_range,
    play,
    shoot,
)


class Walled(Range):
    def start(self):
        super().start()
        self.world.add_walls()


def is_inside(simulation, ball):
    outlines = [shield.outline for shield in simulation.run.world.shields]
    return any(shapely.contains_xy(shapely.Polygon(o), *ball.position) for o in outlines)


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("at_ends", [False, True])
def test_no_shot_passes_a_thin_ruler(motion, at_ends):
    result = fire_at_ruler(motion, 300, at_ends=at_ends)
    assert result.passed == 0
    assert result.bounced > 220


@pytest.mark.parametrize("motion", MOTIONS)
def test_no_shot_in_a_crowd_passes_the_ruler_or_a_wall(motion):
    result = fire_at_ruler(motion, 300, crowded=True)
    assert (result.passed, result.escaped) == (0, 0)
    assert result.bounced > 80 and result.collided > 150


def test_the_range_sees_shots_pass_a_hollow_ruler(monkeypatch):
    def hollow(app):
        for shield in app.world.shields:
            shield.solid = False

    monkeypatch.setattr(Range, "on_tick", hollow)
    result = fire_at_ruler("spinning", 100)
    assert result.passed > 75
    assert result.bounced == 0


def test_a_moving_hand_bats_a_resting_shot():
    simulation = open_range()
    ball = shoot(simulation, MIDDLE)
    play(simulation, 20, lambda t: [open_hand().placed(MIDDLE + 200 - 600 * t, 0)])
    assert ball.velocity.x == pytest.approx(-1200, rel=0.15)


def test_a_spinning_ruler_bats_with_its_tip():
    simulation = open_range()
    ball = shoot(simulation, MIDDLE + 100j)
    play(simulation, 24, lambda t: [ruler(300, 10).placed(MIDDLE, 5 * t)])
    assert ball.velocity.x == pytest.approx(-1000, rel=0.15)


@pytest.mark.parametrize("shape", [open_hand(), ruler(300, 4), mug()])
def test_a_resting_shield_adds_no_energy_though_it_jitters(shape):
    simulation, random = open_range(), np.random.default_rng(1)
    for angle in np.linspace(0, math.tau, 40):
        way = cmath.rect(1, angle)
        ball = shoot(simulation, MIDDLE + way * 180, -way * 900 + 40j)
        speed = ball.velocity.length
        play(simulation, 20, lambda t: [shape.placed(MIDDLE, 1)], random)
        assert ball.velocity.length <= speed + 1e-6
        simulation.run.world.remove(ball)
    assert len(simulation.run.app.bounces) > 25


def test_a_wrist_that_flickers_into_view_does_not_make_the_fingers_bat():
    longer = shapely.Polygon(to_points(open_hand().outline)).union(shapely.box(-100, -20, -50, 20))
    shapes = Silhouette(to_complex(shapely.get_coordinates(longer)[:-1])), open_hand()
    for delay in range(4):
        simulation = open_range()
        ball = shoot(simulation, MIDDLE + 200 + 10 * delay - 10j, -600)
        play(simulation, 24, lambda t: [shapes[round(t * 30) % 2].placed(MIDDLE, 0)])
        assert simulation.run.app.bounces
        assert ball.velocity.length <= 600


def test_a_shot_enters_the_gap_between_two_fingers_and_comes_out():
    hand = open_hand().placed(MIDDLE, 0)
    gap = (hand.tips[1][0] + hand.tips[2][0]) / 2
    way = cmath.rect(1, (hand.tips[1][1] + hand.tips[2][1]) / 2)
    simulation, hull = open_range(), shapely.MultiPoint(to_points(hand.outline)).convex_hull
    ball, depths = shoot(simulation, gap + way * 80, -way * 500), []
    for _ in range(60):
        play(simulation, 1, lambda t: [hand])
        point = shapely.Point(ball.position)
        depths.append(hull.contains(point) * hull.exterior.distance(point))
    assert max(depths) > 15
    assert depths[-1] == 0


@pytest.mark.parametrize("shape", [open_hand(), mug(), disc(120)])
def test_a_shield_that_lands_on_shots_lets_them_all_out_no_faster(shape):
    simulation, random = open_range(Walled), np.random.default_rng(2)
    for _ in range(25):
        play(simulation, 2, lambda t: [])
        at = MIDDLE + complex(*random.uniform(-40, 40, 2))
        ball = shoot(simulation, at, cmath.rect(500, random.uniform(0, 7)))
        play(simulation, 2, lambda t: [shape.placed(MIDDLE, 0.3)], random)
        assert not is_inside(simulation, ball)
        assert ball.velocity.length <= 500 + 1e-6
        simulation.run.world.remove(ball)


def test_hands_that_merge_round_shots_neither_trap_nor_fling_them():
    def hands(time):
        apart = max(220 - 700 * time, 45)
        pair = open_hand().placed(MIDDLE - apart, 0), open_hand().placed(MIDDLE + apart, math.pi)
        whole = shapely.union_all([shapely.Polygon(to_points(hand.outline)) for hand in pair])
        if whole.geom_type != "Polygon":
            return pair
        rings = [to_complex(ring.coords[:-1]) for ring in (whole.exterior, *whole.interiors)]
        return [Silhouette(rings[0], tuple(rings[1:]))]

    simulation = open_range(Walled)
    balls = [
        shoot(simulation, MIDDLE + x + 1j * y) for x in (-30, 0, 30) for y in range(-45, 60, 15)
    ]
    for _ in range(150):
        play(simulation, 1, hands)
        assert max(ball.velocity.length for ball in balls) <= simulation.run.world.top_speed + 1e-6
    assert len(simulation.run.world.shields) == 1
    simulation.run.world.space.damping = 0.01  # those that have come out stay out
    play(simulation, 150, hands)
    assert not any(is_inside(simulation, ball) for ball in balls)


@pytest.mark.parametrize("shape", [ruler(200, 60), ruler(300, 4), disc(15), open_hand()])
@pytest.mark.parametrize("speed", [100, 600, 2500])
@pytest.mark.parametrize("bounce", [0, 0.98])
def test_a_squeezed_shot_stays_on_its_side_of_a_wall_and_never_jumps(shape, speed, bounce):
    simulation, random = open_range(), np.random.default_rng(speed)
    add_wall(simulation.run.world, 300 - 5000j, 300 + 5000j)
    balls = [shoot(simulation, 315 + 250j + 14j * n, bounce=bounce) for n in (-1, 0, 1)]

    def shapes(time):
        return [shape.placed(max(410 - speed * time, 270) + 250j, math.pi / 2)]

    for _ in range(10 + 140 * 60 // speed):
        before = [ball.position for ball in balls]
        play(simulation, 1, shapes, random)
        for ball, start in zip(balls, before, strict=True):
            assert ball.position.x > 305
            assert ball.position.get_distance(start) < 1.3 * max(speed, 2200) / 60


@pytest.mark.parametrize("speed", [100, 600, 2500])
def test_a_shot_between_a_resting_ruler_and_a_moving_object_slips_under_the_object(speed):
    simulation, random = open_range(), np.random.default_rng(speed)
    ball = shoot(simulation, 320 + 250j, bounce=0.3)

    def shapes(time):
        block = ruler(200, 60).placed(max(400 - speed * time, 335) + 250j, math.pi / 2)
        return [ruler(375, 4).placed(300 + 250j, math.pi / 2), block]

    for _ in range(60):
        play(simulation, 1, shapes, random)
        assert ball.position.x > 302 or abs(ball.position.y - 250) > 180


def test_a_shield_that_lands_across_a_wall_leaves_a_shot_on_its_side():
    simulation = open_range()
    add_wall(simulation.run.world, 300 + 0j, 300 + 498j)
    ball = shoot(simulation, 308 + 250j)
    for _ in range(60):
        play(simulation, 1, lambda t: [disc(50).placed(345 + 250j, 0)])
        assert ball.position.x > 306
    assert not is_inside(simulation, ball)


def test_a_shot_that_has_slipped_under_a_resting_object_rolls_out():
    simulation, bar = open_range(Walled), ruler(200, 60)
    ball = shoot(simulation, 20 + 250j, bounce=0)
    play(simulation, 30, lambda t: [bar.placed(max(100 - 400 * t, 20) + 250j, math.pi / 2)])
    assert is_inside(simulation, ball)
    play(simulation, 90, lambda t: [bar.placed(20 + 250j, math.pi / 2)])
    assert not is_inside(simulation, ball)


def test_a_ball_that_meets_no_shields_rolls_under_one_and_on_until_it_is_clear():
    simulation = open_range()
    ball = shoot(simulation, MIDDLE - 100, 600)
    ball.meets_shields = False

    def shapes(time):
        return [disc(50).placed(MIDDLE, 0), disc(20).placed(MIDDLE + 150, 0)]

    play(simulation, 8, shapes)
    assert is_inside(simulation, ball)
    ball.meets_shields = True
    play(simulation, 12, shapes)
    assert ball.position.x == pytest.approx(MIDDLE.real + 100)
    play(simulation, 4, shapes)
    assert ball.velocity.x < 0 and simulation.run.world.hit_speed == pytest.approx(600, rel=0.05)


def test_flow_along_an_outline_bats_though_the_shield_stays_put():
    simulation = open_range()
    outline = disc(50).placed(MIDDLE, 0).shield(1, (885, 498)).outline
    swelling = Shield(1, outline, flow=(outline - 0.5) * 8)  # 400 mm/s outwards
    ball = shoot(simulation, MIDDLE + 100, -300)
    for tick in range(20):
        simulation.step([Frame("camera", 0, tick, tick / 60, shields=(swelling,))])
    assert ball.velocity.x == pytest.approx(1100, rel=0.1)


points = st.tuples(st.floats(-0.25, 1.25), st.floats(0, 1))


@given(st.lists(st.lists(points, min_size=3, max_size=9), min_size=2, max_size=4))
def test_any_outline_however_tangled_leaves_shots_on_the_table_at_a_lawful_speed(outlines):
    simulation = open_range(Walled)
    balls = [shoot(simulation, complex(x, 249), 900 + 700j) for x in (100, 442, 800)]
    for tick, outline in enumerate(outlines):
        shields = (Shield(1, np.array(outline, float)),)
        simulation.step([Frame("camera", 0, tick, tick / 60, shields=shields)])
    for ball in balls:
        assert 0 <= ball.position.x <= 885
        assert 0 <= ball.position.y <= 498
        assert ball.velocity.length <= simulation.run.world.top_speed + 1e-6
