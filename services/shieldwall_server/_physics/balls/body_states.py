"""Copies the balls' states between their records and pymunk's bodies."""

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Record, Records
from shieldwall_server._input.rings import length, offset_from_edge
from shieldwall_server._physics.balls import records
from shieldwall_server._physics.balls.contacts import clamp_speed
from shieldwall_server._physics.bodies import FORCES, STATE, Numbers
from shieldwall_server._physics.chipmunk import copy_fields


@compiled((records.BALLS, records.STEPS))
def settle(balls: Records, steps: Records) -> None:
    """Take the balls' states from their bodies after the last substep, and correct the bodies."""
    read_bodies(balls, steps[0], False)
    write_bodies(balls, 0.0)


@compiled((records.BALLS,))
def any_force(balls: Records) -> bool:
    """Return whether a force or a torque has been applied to any ball since pymunk's last step."""
    found = False
    for force in _fields_of(balls, FORCES, 3).flat:
        found |= force != 0
    return found


@compiled((records.BALLS, records.POINTS))
def distances_to_balls(balls: Records, points: Ring) -> Numbers:
    """Return how near to each point any ball would come in a tick, if it flew straight."""
    states, distances = _fields_of(balls, STATE, 6), np.empty(len(points))
    for index in range(len(points)):
        nearest = np.inf
        for row in range(len(balls)):
            at = complex(states[row, 0], states[row, 1])
            end = at + complex(states[row, 3], states[row, 4]) * (1 / TICK_RATE)
            distance = length(offset_from_edge(points[index], at, end)) - balls[row].radius
            nearest = min(nearest, distance)
        distances[index] = nearest
    return distances


@compiled()
def read_bodies(balls: Records, step: Record, first: bool) -> None:
    """Take the balls' states from their bodies, before the `first` substep or after any.

    A state that is not allowed is corrected, and the ball is marked as `changed`.
    """
    states = _fields_of(balls, STATE, 6)
    for index in range(len(balls)):
        ball, state = balls[index], states[index]
        read = at = complex(state[0], state[1])
        velocity = complex(state[3], state[4])
        moved = length(at - ball.at)
        ball.placed = moved > (1e-6 if first else ball.radius)
        if first:
            ball.bounced_off = 0
        if ball.placed:
            ball.stuck = False
        elif ball.touched and moved > 1e-6:
            at = ball.at  # pymunk has pushed it out of some body, perhaps into a collider
        if step.walled:
            at = complex(
                min(max(at.real, 0.0), step.size.real), min(max(at.imag, 0.0), step.size.imag)
            )
        ball.at, ball.velocity = at, clamp_speed(velocity, step.top_speed)
        ball.angle, ball.spin = state[2], state[5]
        ball.changed = at != read or ball.velocity != velocity


@compiled()
def write_bodies(balls: Records, lead: float) -> None:
    """Set the body of each `changed` ball, to reach the ball's place in `lead` seconds."""
    addresses, states = np.empty(len(balls), np.uintp), np.empty((len(balls), 6))
    for index in range(len(balls)):
        ball, state = balls[index], states[index]
        addresses[index] = ball.address if ball.changed else np.uintp(0)
        at = ball.at - ball.velocity * lead if lead else ball.at
        state[0], state[1], state[2] = at.real, at.imag, ball.angle
        state[3], state[4], state[5] = ball.velocity.real, ball.velocity.imag, ball.spin
    copy_fields(addresses, STATE, states, True)


@compiled()
def _fields_of(balls: Records, fields: int, width: int) -> Numbers:
    addresses, rows = np.empty(len(balls), np.uintp), np.empty((len(balls), width))
    for index in range(len(balls)):
        addresses[index] = balls[index].address
    copy_fields(addresses, fields, rows, False)
    return rows
