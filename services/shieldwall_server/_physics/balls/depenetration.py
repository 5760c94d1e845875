"""Balls under shields. One that a shield lands on is moved out; one that is squeezed slips under.

Only outer outlines count. A ball in a hole is treated like one under a palm, so that neither a mug
nor two hands that merge can trap it.
"""

import math

from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Record, Records
from shieldwall_server._input.rings import (
    box_around,
    crosses_ray,
    dot,
    length,
    meets_box,
    nearest_edge,
    offset_from_edge,
    rotation,
    unit,
)
from shieldwall_server._physics.balls.broad_phase import Rings, next_run
from shieldwall_server._physics.balls.contacts import bounce_off_shield, record_impact
from shieldwall_server._physics.balls.records import NOTHING
from shieldwall_server._physics.balls.time_of_impact import in_frame, is_under, time_to_colliders

_SLIP_GAP = 0.5  # in radii; a stuck ball whose centre is nearer to an outline slips under it
_MAX_STEP_OUT = 3.0  # in radii; how far a ball is moved when an outline changes shape over it
_CREEP_SPEED = 120.0  # mm/s, at which a ball that would come to rest under a shield rolls out
_CREEP_PERIOD = 16  # substeps between two searches for one ball
_MAX_SEARCHES = 4  # in a substep
_TRIES = 200
_GOLDEN_ANGLE = math.pi * (3 - 5**0.5)


@compiled()
def depenetrate(
    index: int, ball: Record, colliders: Records, rings: Rings, step: Record, impacts: Records
) -> None:
    """Note which shields the ball is under, and move it out of any that has come down on it."""
    count, covering = 0, NOTHING
    a = b = c = d = 0  # the ids of the shields that it is under
    for number in range(len(colliders) - 1, -1, -1):
        collider = colliders[number]
        if not collider.shield:
            break  # shields come last
        gap = _gap(collider, rings, ball.at, ball.radius)
        if gap >= ball.radius:
            continue
        if ball.meets_shields and not is_under(ball, collider.shield):
            if ball.stuck and gap < ball.radius * _SLIP_GAP:
                ball.velocity -= ball.next_normal * dot(ball.velocity, ball.next_normal)
                ball.changed = True
            elif gap < 0:
                covering = number
            else:
                continue
        a, b, c, d, count = collider.shield, a, b, c, count + 1
    ball.under[0], ball.under[1], ball.under[2], ball.under[3] = a, b, c, d
    if covering != NOTHING:
        place = _way_out(ball, colliders[covering], colliders, rings, step)
        if place != ball.at:
            normal = unit(place - ball.at)
            ball.at, ball.changed, ball.touched = place, True, True
            ball.under[0] = ball.under[1] = ball.under[2] = ball.under[3] = 0
            ball.next_collider, ball.next_ball = covering, NOTHING
            # A shield that is put down on a ball adds no speed.
            closing = bounce_off_shield(ball, normal, 0.0, step.top_speed)
            if closing > 0:
                record_impact(impacts, step, index, ball, normal, closing)
    elif count and ball.meets_shields and length(ball.velocity) < _CREEP_SPEED / 2:
        due = (index + step.number) % _CREEP_PERIOD == 0
        way = _search(ball, colliders, rings, step) - ball.at if due else 0j
        if way != 0:
            ball.velocity, ball.changed = unit(way) * _CREEP_SPEED, True


@compiled()
def _gap(collider: Record, rings: Rings, point: complex, limit: float) -> float:
    """Return a point's distance from a shield, up to `limit`; or -1 if it is inside."""
    low, high = box_around(point, point, limit)
    if not meets_box(collider.low, collider.high, low, high):
        return limit
    ring, local = rings[0][collider.ring[0] : collider.ring[1]], in_frame(collider, point, 0.0)
    low, high = box_around(local, local, limit)
    inside, far_right = False, complex(math.inf, high.imag)
    begin, end = next_run(collider, rings, 0, low, far_right)
    while begin < end:
        for index in range(begin, end):
            a, b = ring[index - 1], ring[index]
            inside ^= crosses_ray(a - local, b - local)
            if meets_box(a, b, low, high):
                limit = min(limit, length(offset_from_edge(local, a, b)))
        begin, end = next_run(collider, rings, end, low, far_right)
    return -1.0 if inside else limit


@compiled()
def _way_out(
    ball: Record, collider: Record, colliders: Records, rings: Rings, step: Record
) -> complex:
    """Return where to put a ball whose centre is inside a shield; its own place if nowhere."""
    at: complex = ball.at
    ring, local = rings[0][collider.ring[0] : collider.ring[1]], in_frame(collider, at, 0.0)
    depth, edge = nearest_edge(ring, local, math.inf)
    outwards = -unit(offset_from_edge(local, ring[edge - 1], ring[edge])) * rotation(collider.angle)
    place: complex = at + outwards * (depth + ball.radius)
    from_above = collider.landed or ball.placed
    may_move = from_above or depth + ball.radius < _MAX_STEP_OUT * ball.radius
    if may_move and _can_move(ball, place, colliders, rings, step):
        return place
    if not from_above or _is_cut_off(ball, place, colliders, rings, step):
        return at
    return _search(ball, colliders, rings, step)


@compiled()
def _search(ball: Record, colliders: Records, rings: Rings, step: Record) -> complex:
    """Return the nearest place on a spiral that the ball can move to; its own place if none."""
    at: complex = ball.at
    step.searches += 1
    for number in range(_TRIES if step.searches <= _MAX_SEARCHES else 0):
        distance = 4 * math.sqrt(number + 2) + number * number / 200
        place = at + rotation(number * _GOLDEN_ANGLE) * distance
        if _can_move(ball, place, colliders, rings, step):
            return place
    return at


@compiled()
def _can_move(ball: Record, place: complex, colliders: Records, rings: Rings, step: Record) -> bool:
    """Return whether a place is on the table and free, and no wall or other shield is between."""
    margin = ball.radius * (1 + _SLIP_GAP) / 2
    low, high = box_around(0j, step.size, -margin)
    if not meets_box(place, place, low, high):
        return False
    for collider in colliders:
        if collider.shield and _gap(collider, rings, place, margin) < margin:
            return False
    return not _is_cut_off(ball, place, colliders, rings, step)


@compiled()
def _is_cut_off(
    ball: Record, place: complex, colliders: Records, rings: Rings, step: Record
) -> bool:
    """Return whether the ball would meet a collider on its way to the place."""
    ball.path, ball.touched = (place - ball.at) * (1 / step.duration), True
    time_to_colliders(ball, colliders, rings, step.duration, False)
    return bool(ball.next_collider != NOTHING)
