"""One substep of all balls: an event-driven simulation, which takes contacts in the order of time.

Each ball flies straight until its next contact. After a contact, the next one is predicted for the
balls that took part. No ball moves along a path that has not been swept, so none passes anything.
The contacts of one ball are limited, so that a jam takes bounded time.
"""

import heapq
import math

import numba
import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled
from shieldwall_server._input.rings import box_around, length, nearest_edge, rotation
from shieldwall_server._physics.balls import records
from shieldwall_server._physics.balls.contacts import (
    MAX_PUSHES,
    bounce_off_shape,
    bounce_off_shield,
    clamp_speed,
    collide_balls,
    constrain_path,
    record_impact,
    shield_speed,
)
from shieldwall_server._physics.balls.depenetration import depenetrate
from shieldwall_server._physics.balls.records import NOTHING, Record, Records
from shieldwall_server._physics.balls.time_of_impact import (
    filters_pass,
    in_frame,
    time_to_ball,
    time_to_colliders,
)
from shieldwall_server._physics.bodies import Indices, Mask, Numbers

_MAX_BALL_HITS = 6  # of one ball in a substep; pymunk resolves the rest, as overlaps
# A ball's sweep: where it began the substep, and the bounding box of the rest of its path
_START, _LOW, _HIGH = range(3)


@compiled((records.BALLS, records.STATES, numba.boolean[::1], records.STEPS, numba.boolean))
def read_states(
    balls: Records, states: Numbers, changed: Mask, steps: Records, first: bool
) -> None:
    """Take the balls' states from their bodies, before the `first` substep or after any.

    A state that is not allowed is corrected, and marked in `changed`.
    """
    step = steps[0]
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
        ball.at, ball.velocity, ball.spin = at, clamp_speed(velocity, step.top_speed), state[5]
        ball.changed = changed[index] = at != read or ball.velocity != velocity
        _write_state(state, at, ball)


@compiled(
    (
        *(records.BALLS, numba.intp[::1], records.COLLIDERS, records.POINTS, records.POINTS),
        *(records.STATES, numba.boolean[::1], records.STEPS, records.IMPACTS),
    )
)
def advance(
    balls: Records,
    order: Indices,
    colliders: Records,
    points: Ring,
    flows: Ring,
    states: Numbers,
    changed: Mask,
    steps: Records,
    impacts: Records,
) -> int:
    """Move the balls through a substep, and return the number of impacts that were recorded.

    `order` sorts the balls by x. Each body that is marked in `changed` must be given its row of
    `states`; pymunk's own step then brings it to the right place.
    """
    step = steps[0]
    step.number += 1
    step.impacts = step.searches = 0
    step.reach = step.largest = 0.0
    for collider in colliders:
        _prepare_collider(collider, points, states[len(balls) :], step.duration)
    ranks, sweeps = np.empty(len(order), np.intp), np.empty((len(order), 3), np.complex128)
    for rank in range(len(order)):
        ball, ranks[order[rank]] = balls[order[rank]], rank
        sweeps[rank, _START] = ball.at
        _prepare_ball(order[rank], ball, colliders, points, step, impacts)
        _note_path(sweeps, rank, ball, step)
    # The first contacts are predicted as events too, which have no partner.
    queue = [(-1.0, index, 0) for index in range(len(balls))]
    while queue:
        time, index, version = heapq.heappop(queue)
        ball, partner = balls[index], NOTHING
        if version != ball.version:
            continue
        _fly(ball, max(time, 0.0))
        if ball.next_collider != NOTHING:
            _meet_collider(index, ball, colliders, points, flows, step, impacts)
        elif ball.next_ball != NOTHING and balls[ball.next_ball].version == ball.next_version:
            partner = ball.next_ball
            _meet_ball(index, ball, balls[partner], step, impacts)
            _note_path(sweeps, ranks[partner], balls[partner], step)
        _note_path(sweeps, ranks[index], ball, step)
        for moved in (index, partner):
            if moved != NOTHING:
                time = _predict(ranks[moved], balls, order, sweeps, colliders, points, step)
                if time < step.duration:
                    heapq.heappush(queue, (time, moved, balls[moved].version))
    for index in range(len(balls)):
        ball = balls[index]
        _fly(ball, step.duration)
        changed[index] = ball.changed
        _write_state(states[index], ball.at - ball.velocity * step.duration, ball)
        if ball.stuck:
            _stop_body(ball, colliders, states[len(balls) :], changed[len(balls) :], step.duration)
    for collider in colliders:
        collider.centre += collider.rate * step.duration
        collider.angle += collider.turn_rate * step.duration
        collider.landed = False
    return int(step.impacts)


@compiled()
def _write_state(state: Numbers, at: complex, ball: Record) -> None:
    state[0], state[1] = at.real, at.imag
    state[3], state[4], state[5] = ball.velocity.real, ball.velocity.imag, ball.spin


@compiled()
def _prepare_collider(collider: Record, points: Ring, states: Numbers, duration: float) -> None:
    """Take a shape's pose from its body, and find the bounding box."""
    if not collider.shield:
        state = states[collider.body]
        collider.centre, collider.angle = complex(state[0], state[1]), state[2]
        collider.velocity, collider.spin = complex(state[3], state[4]), state[5]
        if collider.kinematic:
            collider.rate, collider.turn_rate = collider.velocity, collider.spin
    turn = rotation(collider.angle)
    left = top = math.inf
    right = bottom = -math.inf
    for index in range(collider.ring[0], collider.ring[1]):
        point = points[index] * turn
        left, right = min(left, point.real), max(right, point.real)
        top, bottom = min(top, point.imag), max(bottom, point.imag)
    extent = max(right, -left) + max(bottom, -top)
    travel = (length(collider.rate) + abs(collider.turn_rate) * extent) * duration
    margin = (collider.radius + travel) * (1 + 1j)
    collider.low = collider.centre + complex(left, top) - margin
    collider.high = collider.centre + complex(right, bottom) + margin


@compiled()
def _prepare_ball(
    index: int, ball: Record, colliders: Records, points: Ring, step: Record, impacts: Records
) -> None:
    ball.time, ball.start = 0.0, ball.at
    depenetrate(index, ball, colliders, points, step, impacts)
    ball.path, ball.stuck, ball.touched = ball.velocity, False, False
    ball.ball_hits = ball.contacts = ball.version = 0
    ball.next_collider = ball.next_ball = ball.last_collider = NOTHING
    step.largest = max(step.largest, ball.radius)
    step.reach = max(step.reach, length(ball.path) * step.duration)


@compiled()
def _fly(ball: Record, time: float) -> None:
    ball.at += ball.path * (time - ball.time)
    ball.time = time


@compiled()
def _note_path(sweeps: Ring, rank: int, ball: Record, step: Record) -> None:
    end = ball.at + ball.path * (step.duration - ball.time)
    sweeps[rank, _LOW], sweeps[rank, _HIGH] = box_around(ball.at, end, ball.radius + 1e-6)


@compiled()
def _predict(
    rank: int,
    balls: Records,
    order: Indices,
    sweeps: Ring,
    colliders: Records,
    points: Ring,
    step: Record,
) -> float:
    """Note the next contact of the ball `order[rank]` in it, and return its time."""
    ball = balls[order[rank]]
    ball.next_ball = NOTHING
    if ball.stuck:
        return math.inf
    first = time_to_colliders(ball, colliders, points, step.duration, ball.contacts < MAX_PUSHES)
    if not _meets_balls(ball):
        return first
    step.reach = max(step.reach, length(ball.path) * step.duration)
    low, high, margin = sweeps[rank, _LOW], sweeps[rank, _HIGH], step.largest + step.reach
    # Sweep and prune: a ball that it can meet has started within the margin.
    begin = _first_from(sweeps, low.real - margin, 0, rank)
    end = _first_from(sweeps, high.real + margin, rank, len(order))
    for neighbour in range(np.uintp(begin), np.uintp(end)):  # an unsigned index is faster
        past, before = sweeps[neighbour, _LOW] - high, low - sweeps[neighbour, _HIGH]
        if max(max(past.real, past.imag), max(before.real, before.imag)) <= 0:
            other = balls[order[neighbour]]
            if (
                order[neighbour] != order[rank]
                and _meets_balls(other)
                and filters_pass(ball, other)
            ):
                time = time_to_ball(ball, other)
                if time < first:
                    first, ball.next_collider = time, NOTHING
                    ball.next_ball, ball.next_version = order[neighbour], other.version
    return first


@compiled()
def _first_from(sweeps: Ring, x: float, begin: int, end: int) -> int:
    """Return the first rank in a range whose ball began at `x` or beyond, by bisection."""
    while begin < end:
        middle = (begin + end) >> 1
        begin, end = (middle + 1, end) if sweeps[middle, _START].real < x else (begin, middle)
    return begin


@compiled()
def _meets_balls(ball: Record) -> bool:
    return bool(ball.ball_hits < _MAX_BALL_HITS and not ball.stuck and not ball.has_handler)


@compiled()
def _meet_ball(index: int, ball: Record, other: Record, step: Record, impacts: Records) -> None:
    _fly(other, ball.time)
    normal, closing = collide_balls(ball, other, step.top_speed)
    was_clear = length(ball.start - other.start) >= ball.radius + other.radius
    if (ball.reports_hits or other.reports_hits) and (was_clear or ball.placed or other.placed):
        record_impact(impacts, step, index, ball, normal, closing)
    for each in (ball, other):
        each.path, each.changed, each.contacts, each.last_collider = each.velocity, True, 0, NOTHING
        each.ball_hits += 1
        each.version += 1


@compiled()
def _meet_collider(
    index: int,
    ball: Record,
    colliders: Records,
    points: Ring,
    flows: Ring,
    step: Record,
    impacts: Records,
) -> None:
    collider, normal = colliders[ball.next_collider], ball.next_normal
    ball.changed = ball.touched = True
    ball.version += 1
    closing = 0.0
    if collider.shield:
        speed = shield_speed(ball, collider, points, flows)
        closing = bounce_off_shield(ball, normal, speed, step.top_speed)
        if ball.bounced_off == collider.shield:
            closing = 0.0  # an app hears of one bounce in a tick
        elif closing > 1e-6:
            ball.bounced_off = collider.shield
    elif not (ball.has_handler or collider.has_handler):  # else the ball waits here for pymunk
        closing = bounce_off_shape(ball, collider, step)
        if not ((ball.reports_hits or collider.reports_hits) and _is_new(ball, collider, points)):
            closing = 0.0
    if closing > 1e-6:
        record_impact(impacts, step, index, ball, normal, closing)
    if not constrain_path(ball, collider, step.duration):
        ball.path, ball.stuck = 0j, True


@compiled()
def _is_new(ball: Record, collider: Record, points: Ring) -> bool:
    """Return whether pymunk has not yet seen that the ball touches this shape."""
    ring, reach = points[collider.ring[0] : collider.ring[1]], ball.radius + collider.radius
    gap = nearest_edge(ring, in_frame(collider, ball.start, 0.0), reach)[0]
    return bool(ball.placed or gap >= reach)


@compiled()
def _stop_body(
    ball: Record, colliders: Records, states: Numbers, changed: Mask, duration: float
) -> None:
    """Undo this substep's motion of a body that `stops_at_balls`, if it squeezes this ball."""
    for index, other in (
        (ball.next_collider, ball.last_collider),
        (ball.last_collider, ball.next_collider),
    ):
        if index == NOTHING or not colliders[index].stops_at_balls:
            continue
        collider = colliders[index]
        state, before = states[collider.body], collider.centre - collider.rate * duration
        state[0], state[1] = before.real, before.imag
        state[2] = collider.angle - collider.turn_rate * duration
        changed[collider.body] = True
        if other != NOTHING and colliders[other].shield:
            ball.under[3] = colliders[other].shield  # a hand gives way to it
