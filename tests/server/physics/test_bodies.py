import numpy as np
import pymunk
import pytest
from pymunk._chipmunk_cffi import ffi

from shieldwall_server._compiled import compile_pending
from shieldwall_server._physics import chipmunk
from shieldwall_server._physics.balls.body_states import any_force
from shieldwall_server._physics.balls.records import BALL
from shieldwall_server._physics.bodies import Bodies


@pytest.fixture
def space():
    space = pymunk.Space()
    for n in range(4):
        body = pymunk.Body(1, 1)
        body.position, body.angle, body.velocity, body.angular_velocity = (n, 10), 0.5, (2, -n), 3
        space.add(body)
    return space


def selected(space, *numbers):
    bodies = Bodies(space)
    bodies.select([space.bodies[n] for n in numbers])
    return bodies


@pytest.mark.parametrize(
    ("record", "name"), [(chipmunk._FLOATS, "pmFloatArray"), (chipmunk._BATCH, "pmBatchedData")]
)
def test_our_records_have_the_layout_of_pymunks_structs(record, name):
    theirs = [(field.offset, ffi.sizeof(field.type)) for _, field in ffi.typeof(name).fields]
    assert [(offset, kind.itemsize) for kind, offset in record.fields.values()] == theirs


def test_bodies_are_read_in_the_order_of_the_selection(space):
    assert selected(space, 3, 1).read().tolist() == [[3, 10, 0.5, 2, -3, 3], [1, 10, 0.5, 2, -1, 3]]


def test_only_the_chosen_bodies_are_written(space):
    selected(space, 3, 1).set_state(np.arange(12.0).reshape(2, 6), np.array([False, True]))
    assert [body.position for body in space.bodies] == [(0, 10), (6, 7), (2, 10), (3, 10)]
    body = space.bodies[1]
    assert (body.angle, body.velocity, body.angular_velocity) == (8, (9, 10), 11)


def test_values_of_the_wrong_shape_are_refused(space):
    with pytest.raises(ValueError, match="2 bodies"):
        selected(space, 0, 1).set_state(np.zeros((1, 6)))


def test_forces_add_up_and_leave_a_sleeping_body_asleep(space):
    space.sleep_time_threshold = 1
    awake, asleep = space.bodies[:2]
    bodies = selected(space, 0, 1)
    awake.force = 1, 1
    asleep.sleep()
    bodies.add_forces(np.arange(2), np.array([[1.0, 2, 3], [4, 5, 6]]))
    assert (awake.force, awake.torque, asleep.force) == ((2, 3), 3, (0, 0))
    assert asleep.is_sleeping


@pytest.mark.parametrize(("name", "value"), [("force", (0, 1)), ("torque", 1)])
def test_a_force_or_a_torque_on_any_ball_is_found(space, name, value):
    compile_pending()
    balls = np.zeros(len(space.bodies), BALL)
    balls["address"] = [chipmunk.address_of(body) for body in space.bodies]
    assert not any_force(balls)
    setattr(space.bodies[-1], name, value)
    assert any_force(balls)


def test_a_body_that_has_left_the_space_is_reported(space):
    bodies = selected(space, 0, 2)
    space.remove(space.bodies[2])
    bodies.read()
    assert bodies.absent == [1]
