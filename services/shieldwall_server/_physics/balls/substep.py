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
from shieldwall_server._compiled import compiled, inner_loop
from shieldwall_server._input.record_table import Record, Records
from shieldwall_server._input.rings import box_around, length, meets_box, nearest_edge, rotation
from shieldwall_server._physics.balls import records
from shieldwall_server._physics.balls.body_states import read_bodies, write_bodies
from shieldwall_server._physics.balls.broad_phase import (
    Bands,
    Rings,
    add_ball,
    box_runs,
    find_balls,
    new_bands,
    span_of,
)
from shieldwall_server._physics.balls.contacts import (
    MAX_PUSHES,
    bounce_off_shape,
    bounce_off_shield,
    collide_balls,
    constrain_path,
    record_impact,
    shield_speed,
)
from shieldwall_server._physics.balls.depenetration import depenetrate
from shieldwall_server._physics.balls.records import NOTHING
from shieldwall_server._physics.balls.time_of_impact import (
    filters_pass,
    in_frame,
    time_to_ball,
    time_to_colliders,
)
from shieldwall_server._physics.bodies import STATE, Indices, Numbers
from shieldwall_server._physics.chipmunk import Addresses, copy_fields

_MAX_BALL_HITS = 6  # of one ball in a substep; pymunk resolves the rest, as overlaps


@compiled(
    (
        *(records.BALLS, numba.uintp[::1], records.COLLIDERS, records.POINTS, records.POINTS),
        *(records.STEPS, records.IMPACTS, numba.boolean),
    )
)
def advance(
    balls: Records,
    bodies: Addresses,
    colliders: Records,
    points: Ring,
    flows: Ring,
    steps: Records,
    impacts: Records,
    first: bool,
) -> int:
    """Move the balls through a substep, and return the number of impacts that were recorded.

    `bodies` are the colliders', and `first` is true in a tick's first substep. Each ball's body is
    left where pymunk's own step then brings it to the right place.
    """
    step, rings = steps[0], (points, np.empty(len(points), np.complex128))
    step.number += 1
    step.impacts = step.searches = 0
    read_bodies(balls, step, first)
    states = np.empty((len(bodies), 6))
    copy_fields(bodies, STATE, states, False)
    for collider in colliders:
        _prepare_collider(collider, points, states, step.duration)
        box_runs(collider, rings)
    bands, nearby = new_bands(len(balls)), np.empty(len(balls), np.intp)
    for index in range(len(balls)):
        _prepare_ball(index, balls[index], colliders, rings, step, impacts)
        _note_path(bands, index, balls[index], step)
    # Each ball's first contact is predicted as after an event that has no partner.
    queue, begun = [(0.0, 0, 0) for _ in range(0)], 0  # numba needs the type of an empty list
    while begun < len(balls) or queue:
        time, index, version = (0.0, begun, 0) if begun < len(balls) else heapq.heappop(queue)
        begun += 1
        ball, partner = balls[index], NOTHING
        if version != ball.version:
            continue
        _fly(ball, time)
        if ball.next_collider != NOTHING:
            _meet_collider(index, ball, colliders, points, flows, step, impacts)
        elif ball.next_ball != NOTHING and balls[ball.next_ball].version == ball.next_version:
            partner = ball.next_ball
            _meet_ball(index, ball, balls[partner], step, impacts)
            _note_path(bands, partner, balls[partner], step)
        _note_path(bands, index, ball, step)
        for moved in (index, partner):
            if moved != NOTHING:
                time = _predict(moved, balls, bands, nearby, colliders, rings, step)
                if time < step.duration:
                    heapq.heappush(queue, (time, moved, balls[moved].version))
    stopped = np.zeros(len(bodies), np.uintp)
    for ball in balls:
        _fly(ball, step.duration)
        if ball.stuck:
            _stop_body(ball, colliders, states, bodies, stopped, step.duration)
    write_bodies(balls, step.duration)
    copy_fields(stopped, STATE, states, True)
    for collider in colliders:
        collider.centre += collider.rate * step.duration
        collider.angle += collider.turn_rate * step.duration
        collider.landed = False
    return int(step.impacts)


@inner_loop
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


@inner_loop
def _prepare_ball(
    index: int, ball: Record, colliders: Records, rings: Rings, step: Record, impacts: Records
) -> None:
    ball.time, ball.start = 0.0, ball.at
    depenetrate(index, ball, colliders, rings, step, impacts)
    ball.path, ball.stuck, ball.touched = ball.velocity, False, False
    ball.ball_hits = ball.contacts = ball.version = 0
    ball.next_collider = ball.next_ball = ball.last_collider = NOTHING


@compiled()
def _fly(ball: Record, time: float) -> None:
    ball.at += ball.path * (time - ball.time)
    ball.time = time


@inner_loop
def _note_path(bands: Bands, index: int, ball: Record, step: Record) -> None:
    end = ball.at + ball.path * (step.duration - ball.time)
    ball.low, ball.high = box_around(ball.at, end, ball.radius + 1e-6)
    add_ball(bands, index, span_of(ball.low, ball.high, step.size))


@inner_loop
def _predict(
    index: int,
    balls: Records,
    bands: Bands,
    nearby: Indices,
    colliders: Records,
    rings: Rings,
    step: Record,
) -> float:
    """Note a ball's next contact in it, and return its time. `nearby` is room to work in."""
    ball = balls[index]
    ball.next_ball = NOTHING
    if ball.stuck:
        return math.inf
    first = time_to_colliders(ball, colliders, rings, step.duration, ball.contacts < MAX_PUSHES)
    if not _meets_balls(ball):
        return first
    for number in range(find_balls(bands, span_of(ball.low, ball.high, step.size), nearby)):
        other = balls[nearby[number]]
        if (
            meets_box(other.low, other.high, ball.low, ball.high)
            and nearby[number] != index
            and _meets_balls(other)
            and filters_pass(ball, other)
        ):
            time = time_to_ball(ball, other)
            if time < first:
                first, ball.next_collider = time, NOTHING
                ball.next_ball, ball.next_version = nearby[number], other.version
    return first


@compiled()
def _meets_balls(ball: Record) -> bool:
    return bool(ball.ball_hits < _MAX_BALL_HITS and not ball.stuck and not ball.has_handler)


@inner_loop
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


@inner_loop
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


@inner_loop
def _stop_body(
    ball: Record,
    colliders: Records,
    states: Numbers,
    bodies: Addresses,
    stopped: Addresses,
    duration: float,
) -> None:
    """Undo this substep's motion of a body that `stops_at_balls`, if it squeezes this ball.

    Its row of `states` is changed, and its address is copied to `stopped`.
    """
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
        stopped[collider.body] = bodies[collider.body]
        if other != NOTHING and colliders[other].shield:
            ball.under[3] = colliders[other].shield  # a hand gives way to it
