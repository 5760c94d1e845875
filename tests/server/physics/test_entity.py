"""An entity can be changed in any way after it has been added."""

import pymunk
import pytest

from shieldwall_server.api import Ball, Circle, Entity, Look
from shieldwall_server.testing import Table
from support.firing_range import Range


@pytest.fixture
def table():
    return Table(Range)


def give_bar(entity, kind=pymunk.Body.STATIC):
    body = pymunk.Body(1, 1e3, kind)
    entity.attach(body, pymunk.Segment(body, (0, -40), (0, 40), 5))
    entity.shapes[0].elasticity = 1
    return entity


def is_blocked(table, y):
    ball = table.world.add(Ball(None, (300, y), 8, velocity=(1200, 0)))
    table.step(10)
    table.world.remove(ball)
    return ball.position.x < 450


def shapes_at(table, *point):
    return [hit.shape for hit in table.world.space.point_query(point, 0, pymunk.ShapeFilter())]


@pytest.mark.parametrize("through_body", [False, True])
def test_a_static_entity_takes_its_shape_along(table, through_body):
    bar = table.world.add(give_bar(Entity(at=(400, 100))))
    assert is_blocked(table, 100)
    (bar.body if through_body else bar).position = 400, 300
    assert (shapes_at(table, 400, 100), shapes_at(table, 400, 300)) == ([], [*bar.shapes])
    assert is_blocked(table, 300) and not is_blocked(table, 100)
    (bar.body if through_body else bar).angle = 1.5708
    assert shapes_at(table, 435, 300) and not is_blocked(table, 330)


def test_a_static_entity_can_be_moved_from_a_pymunk_callback(table):
    bar = table.world.add(give_bar(Entity(at=(400, 100))))

    def move(*_):
        bar.position = 400, 300

    table.world.space.add_default_collision_handler().post_solve = move
    assert is_blocked(table, 100) and shapes_at(table, 400, 300)


@pytest.mark.parametrize("kind", [pymunk.Body.STATIC, pymunk.Body.DYNAMIC])
def test_reports_hits_can_be_switched_on_and_off(table, kind):
    bar = table.world.add(give_bar(Entity(), kind))
    for reports, total in ((False, 0), (True, 1), (False, 1)):
        bar.position, bar.body.velocity, bar.reports_hits = (400, 100), (0, 0), reports
        assert is_blocked(table, 100) and len(table.app.hits) == total


def test_a_body_can_be_attached_replaced_and_taken_away(table):
    world, entity = table.world, table.world.add(Entity(at=(400, 100)))
    for _ in range(2):
        give_bar(entity)
        assert world.space.shapes == [*entity.shapes] and is_blocked(table, 100)
    entity.body = None
    assert not is_blocked(table, 100)
    world.remove(give_bar(entity))
    assert not world.space.shapes and not is_blocked(table, 100)


def test_a_body_that_is_attached_late_is_drawn_and_can_be_pushed(table):
    entity = table.world.add(Entity(Look(Circle(5)), (400, 100)))
    entity.pushable = True
    table.step()
    give_bar(entity, pymunk.Body.DYNAMIC)
    table.press(350, 100).move(450, 100)
    drawn = table._snapshots.snapshot([]).entities
    assert drawn.poses[drawn.ids == entity.id, 0] == pytest.approx(entity.position.x)
    assert entity.position.x > 450


def test_an_entity_whose_body_the_app_took_out_of_the_space_can_be_removed(table):
    ball = table.world.add(Ball(None, (100, 100), 8))
    table.step()
    table.world.space.remove(ball.body, *ball.shapes)
    table.step()
    table.world.remove(ball)
    assert not table.entities("ball")


def test_a_balls_radius_and_bounce_can_be_changed(table):
    table.world.add_walls()
    ball = table.world.add(Ball(None, (100, 100), 8, velocity=(-600, 0)))
    table.step()
    ball.radius, ball.bounce = 30, 0
    table.step(20)
    assert (ball.position.x, ball.velocity.x) == pytest.approx((30, 0), abs=0.1)
