"""Balls among pymunk's shapes and each other."""

import cmath
import math

import numpy as np
import pymunk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._geometry.motion import pair
from shieldwall._geometry.silhouettes import ruler
from shieldwall_server.api import Entity
from support.firing_range import MIDDLE, add_wall, open_range, play, shoot

STATIC, KINEMATIC, DYNAMIC = pymunk.Body.STATIC, pymunk.Body.KINEMATIC, pymunk.Body.DYNAMIC


@pytest.fixture
def simulation():
    return open_range()


@pytest.fixture
def world(simulation):
    return simulation.run.world


def bar(world, at, kind=STATIC, half=100j, radius=0.5):
    entity, body = Entity(at=pair(at)), pymunk.Body(1, 1e4, kind)
    entity.attach(body, pymunk.Segment(body, pair(-half), pair(half), radius))
    entity.shapes[0].elasticity, entity.reports_hits = 1.0, True
    return world.add(entity)


@given(st.floats(0, math.tau), st.floats(100, 1e5), st.floats(1, 20), st.integers(1, 4))
def test_a_ball_at_any_speed_stays_within_walls_of_no_thickness(angle, speed, radius, substeps):
    simulation = open_range()
    world, corners = simulation.run.world, [MIDDLE - 200, MIDDLE + 200, MIDDLE + 200 + 120j]
    world.top_speed, world.substeps = math.inf, substeps
    for index, corner in enumerate(corners):
        add_wall(world, corners[index - 1], corner)
    ball = shoot(simulation, MIDDLE + 140 + 40j, cmath.rect(speed, angle), radius, bounce=1)
    for _ in range(30):
        play(simulation, 1)
        x, y = ball.position - pair(MIDDLE)
        assert x < 200 and 0 < y < (x + 200) * 0.3
    assert ball.velocity.length <= speed * (1 + 1e-9)


def test_a_bounce_loses_no_time_and_is_reported_once_with_its_speed(simulation, world):
    wall, ball = bar(world, MIDDLE), shoot(simulation, MIDDLE - 107, 1200 + 300j, bounce=1)
    play(simulation, 10)
    assert ball.position == pytest.approx(pair(MIDDLE - 107 + 50j), abs=0.05)
    ((entity, other, at, speed, normal),) = simulation.run.app.hits
    assert (entity, other, speed) == (wall, ball, pytest.approx(1200))
    assert (*at, *normal) == pytest.approx((*pair(MIDDLE - 0.5 + 25j), 1, 0), abs=0.05)


@given(st.floats(-0.9, 0.9), st.floats(2, 12), st.floats(2, 12))
def test_small_fast_balls_collide_and_keep_momentum_and_energy(miss, radius, other_radius):
    simulation = open_range()
    simulation.run.world.substeps, simulation.run.world.top_speed = 1, math.inf
    aside = 1j * miss * (radius + other_radius)
    one = shoot(simulation, MIDDLE - 50, 2200, radius, bounce=1)
    other = shoot(simulation, MIDDLE + 50 + aside, -2200, other_radius, bounce=1)
    one.reports_hits = True

    def totals():
        momentum = one.velocity * one.body.mass + other.velocity * other.body.mass
        return *momentum, one.body.kinetic_energy + other.body.kinetic_energy

    before = totals()
    play(simulation, 3)
    assert totals() == pytest.approx(before, abs=1e-6)
    assert len(simulation.run.app.hits) == 1 and one.velocity.x < 2199


def test_a_fast_kinematic_bar_bats_a_ball(simulation, world):
    bar(world, MIDDLE, KINEMATIC).body.angular_velocity = 15
    ball = shoot(simulation, MIDDLE - 60, radius=3, bounce=1)
    play(simulation, 8)
    assert ball.velocity == pytest.approx((0, -1800), abs=150)


@pytest.mark.parametrize("stops", [False, True])
def test_a_kinematic_body_pushes_no_ball_through_a_wall(simulation, world, stops):
    add_wall(world, MIDDLE - 100j, MIDDLE + 100j)
    piston, ball = bar(world, MIDDLE + 60, KINEMATIC, radius=20), shoot(simulation, MIDDLE + 20)
    piston.body.velocity, piston.stops_at_balls, ball.bounce = (-300, 0), stops, 0
    for _ in range(30):
        play(simulation, 1)
        assert ball.position.x > MIDDLE.real + 5
    assert (piston.position.x > ball.position.x + 24) == stops


def test_gravity_damping_and_friction_act_on_a_ball(simulation, world):
    world.space.gravity, world.space.damping = (0, 2000), 0.5
    add_wall(world, 400j, 885 + 400j, bounce=0.5).friction = 1
    ball = shoot(simulation, 100 + 300j, 300)
    ball.shapes[0].friction = 1
    play(simulation, 120)
    assert ball.position.y == pytest.approx(393.5, abs=0.1)
    assert ball.velocity.x == pytest.approx(300 * 2 / 3 / 4, rel=0.02)  # a disc that rolls
    assert ball.body.angular_velocity * 6.5 == pytest.approx(ball.velocity.x, rel=0.01)


def test_a_ball_knocks_a_dynamic_body_and_carries_a_heavy_one(simulation, world):
    target, ball = bar(world, MIDDLE, DYNAMIC, radius=8), shoot(simulation, MIDDLE - 50, 600, 10)
    play(simulation, 10)
    assert target.body.velocity.x > 550 and len(simulation.run.app.hits) == 1
    assert simulation.run.app.hits[0][3] == pytest.approx(600)
    world.remove(target)
    world.space.gravity, ball.position, ball.velocity = (0, 1000), (100, 390), (0, 0)
    add_wall(world, 400j, 885 + 400j, bounce=0)
    load = bar(world, 100 + 372j, DYNAMIC, half=20, radius=8)
    load.body.mass, load.body.moment, load.shapes[0].elasticity = 5, math.inf, 0
    play(simulation, 120)
    assert (load.position.y, ball.position.y) == pytest.approx((372, 390), abs=1)


def set_filter(wall, ball):
    wall.shapes[0].filter = pymunk.ShapeFilter(mask=0)


def set_group(wall, ball):
    wall.shapes[0].filter = ball.shapes[0].filter = pymunk.ShapeFilter(group=3)


def set_sensor(wall, ball):
    wall.shapes[0].sensor = True


def shorten(wall, ball):
    wall.shapes[0].unsafe_set_endpoints((0, 50), (0, 100))


def take_out(wall, ball):
    wall.body.space.remove(*wall.shapes)


def make_light(wall, ball):
    wall.body.body_type = DYNAMIC
    wall.body.mass, wall.body.moment = 1e-4, 1


@pytest.mark.parametrize(
    "change", [set_filter, set_group, set_sensor, shorten, take_out, make_light]
)
def test_a_change_to_a_pymunk_shape_or_body_takes_effect(simulation, world, change):
    wall, ball = bar(world, MIDDLE), shoot(simulation, MIDDLE - 100, 600)
    play(simulation, 2)
    change(wall, ball)
    play(simulation, 18)
    assert ball.position.x > MIDDLE.real + 90
    assert bool(simulation.run.app.hits) == (change in (set_sensor, make_light))


@pytest.mark.parametrize("way", [-1, 1])
def test_an_apps_own_collision_handler_decides(simulation, world, way):
    calls, gate = [], add_wall(world, MIDDLE - 100j, MIDDLE + 100j)
    gate.collision_type = 7

    def from_the_left(arbiter, space, data):
        calls.append(arbiter.normal.x)
        return arbiter.normal.x < 0

    world.space.add_wildcard_collision_handler(7).begin = from_the_left
    ball = shoot(simulation, MIDDLE - way * 100, way * 2200, radius=3)
    play(simulation, 6)
    assert ball.position.x < MIDDLE.real - 80 and len(calls) == 1


def test_a_force_acts_for_one_of_the_apps_substeps(simulation, world):
    ball = shoot(simulation, MIDDLE, radius=10)
    play(simulation, 1)
    ball.body.force = 240, 0
    play(simulation, 2)
    assert ball.velocity.x == pytest.approx(1)


def test_a_ball_on_a_joint_swings(simulation, world):
    world.space.gravity = 0, 2000
    ball = shoot(simulation, MIDDLE + 100)
    world.space.add(pymunk.PinJoint(world.space.static_body, ball.body, pair(MIDDLE)))
    play(simulation, 50)
    assert ball.position == pytest.approx(pair(MIDDLE - 100), abs=12)


def test_a_jam_of_balls_that_a_ruler_compresses_stays_between_it_and_the_wall(simulation, world):
    world.add_walls(bounce=0.5)
    random = np.random.default_rng(0)
    places = random.uniform(10, 190, 200) + 1j * random.uniform(10, 488, 200)
    balls = [shoot(simulation, at, radius=9, bounce=0.5) for at in places]
    play(
        simulation, 40, lambda t: [ruler(600, 4).placed(max(220 - 500 * t, 60) + 249j, math.pi / 2)]
    )
    assert all(5 < ball.position.x < 58 for ball in balls)
