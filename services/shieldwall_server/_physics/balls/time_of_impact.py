"""Finds when a ball next meets a collider or another ball."""

import math

from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Record, Records
from shieldwall_server._input.rings import (
    box_around,
    contains,
    dot,
    length,
    meets_box,
    offset_from_edge,
    rotation,
    sweep_to_edge,
    sweep_to_point,
    unit,
)
from shieldwall_server._physics.balls.broad_phase import Rings, next_run
from shieldwall_server._physics.balls.records import NOTHING

# A ball touches a shape when they overlap by this many mm. pymunk then sees a resting contact, and
# adds its friction and the weight of other bodies.
_CONTACT_OVERLAP = 0.02
_ALLOWED_DEPTH = 0.03  # mm; a ball that is deeper than that is pushed out
_MAX_TURN = 0.03  # radians; in a collider's frame, a ball's path is taken as straight for so long
_MAX_PIECES = 32


@compiled()
def filters_pass(a: Record, b: Record) -> bool:
    """Apply pymunk's rule for shape filters."""
    same_group = a.group != 0 and a.group == b.group
    return not same_group and a.categories & b.mask != 0 and b.categories & a.mask != 0


@compiled()
def is_under(ball: Record, shield: int) -> bool:
    under = ball.under
    return shield in (under[0], under[1], under[2], under[3])


@compiled()
def in_frame(collider: Record, point: complex, time: float) -> complex:
    """Transform a point to the frame that the collider has at that time of the substep."""
    offset: complex = point - collider.centre - collider.rate * time
    return offset * rotation(-collider.angle - collider.turn_rate * time)


@compiled()
def rate_at(collider: Record, point: complex, time: float) -> complex:
    """Return how fast the collider's frame moves at a point."""
    arm = point - collider.centre - collider.rate * time
    rate: complex = collider.rate + 1j * collider.turn_rate * arm
    return rate


@compiled()
def push_speed(depth: float, ball: Record, duration: float) -> float:
    """Return the speed at which a ball is pushed out of an overlap."""
    return min(depth, float(ball.radius)) / duration if depth > _ALLOWED_DEPTH else 0.0


@compiled()
def time_to_ball(ball: Record, other: Record) -> float:
    """Return the time at which two balls collide, or infinity."""
    offset = ball.at - other.at - other.path * (ball.time - other.time)
    path = ball.path - other.path
    wait = sweep_to_point(offset, path, ball.radius + other.radius)
    if wait < 1 and dot(offset + path * wait, ball.velocity - other.velocity) < -1e-6:
        return float(ball.time + wait)
    return math.inf


@compiled()
def time_to_colliders(
    ball: Record, colliders: Records, rings: Rings, duration: float, pushes: bool
) -> float:
    """Return the time of the ball's next contact with a collider, and note that contact in it.

    With `pushes`, an overlap that the ball is not leaving fast enough counts as a contact.
    """
    first, end = duration, ball.at + ball.path * (duration - ball.time)
    low, high = box_around(ball.at, end, ball.radius)
    ball.next_collider = NOTHING
    for index in range(len(colliders)):
        collider = colliders[index]
        if not meets_box(collider.low, collider.high, low, high):
            continue
        if collider.shield:
            if not ball.meets_shields or is_under(ball, collider.shield):
                continue
        elif not filters_pass(ball, collider):
            continue
        time, normal, depth = _time_to_collider(ball, collider, rings, duration, pushes)
        if time >= first:
            continue
        local = in_frame(collider, ball.at, ball.time)
        if collider.shield or not contains(rings[0][collider.ring[0] : collider.ring[1]], local):
            first, ball.next_collider = time, index
            ball.next_normal, ball.next_depth = normal, depth
    return first


@compiled()
def _time_to_collider(
    ball: Record, collider: Record, rings: Rings, duration: float, pushes: bool
) -> tuple[float, complex, float]:
    """Sweep a ball in the collider's frame. Return the time, normal and depth of the contact."""
    reach = ball.radius + collider.radius - (0.0 if collider.shield else _CONTACT_OVERLAP)
    left_to_pymunk = not collider.shield and (ball.has_handler or collider.has_handler)
    pieces = 1 + int(min(abs(collider.turn_rate) * (duration - ball.time) / _MAX_TURN, _MAX_PIECES))
    ring, span = rings[0][collider.ring[0] : collider.ring[1]], (duration - ball.time) / pieces
    for piece in range(pieces):
        time = ball.time + span * piece
        at = ball.at + ball.path * (span * piece)
        turn = rotation(collider.angle + collider.turn_rate * time)
        start, rate = in_frame(collider, at, time), rate_at(collider, at, time)
        path = (ball.path - rate) * turn.conjugate()
        first, worst, found, found_depth = 1.0, 1e-6, 0j, 0.0
        low, high = box_around(start, start + path * span, reach)
        index, end = next_run(collider, rings, 0, low, high)
        while index < end:
            a, b, index = ring[index - 1], ring[index], index + 1
            if index == end:
                index, end = next_run(collider, rings, end, low, high)
            if not meets_box(a, b, low, high):
                continue
            offset = offset_from_edge(start, a, b)
            depth = reach - length(offset)
            if depth < -1e-9:
                share = sweep_to_edge(start, path * span, a, b, reach)
                if share < first:
                    first, found = share, unit(offset_from_edge(start + path * span * share, a, b))
                continue
            normal = unit(offset)
            if left_to_pymunk and not ball.touched and dot(path, normal) < -1:
                return math.inf, 0j, 0.0  # pymunk has seen this contact, and lets the ball pass
            depth = depth if pushes and not left_to_pymunk else 0.0
            shortfall = push_speed(depth, ball, duration) - dot(path, normal)
            if shortfall > worst:
                first, worst, found, found_depth = 0.0, shortfall, normal, depth
        if first < 1:
            time += span * first
            return time, found * rotation(collider.angle + collider.turn_rate * time), found_depth
    return math.inf, 0j, 0.0
