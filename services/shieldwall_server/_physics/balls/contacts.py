"""What a contact does to a ball: an impulse changes its velocity, and a constraint its path."""

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Record, Records
from shieldwall_server._input.rings import cross, dot, length, nearest_edge, rotation, unit
from shieldwall_server._input.shield_table import JITTER_SPEED
from shieldwall_server._physics.balls.records import NOTHING
from shieldwall_server._physics.balls.time_of_impact import in_frame, push_speed, rate_at

# Counts of a ball's contacts with colliders, in one substep
_FREE_BOUNCES = 4  # after these, its path follows the corner that it is in
MAX_PUSHES = 10  # after these, it is no longer pushed out of overlaps
_MAX_CONTACTS = 16  # after these, it is stuck

_MAX_WEDGE_GAIN = 4.0  # how much faster than a closing wedge a ball may be pressed out of it
_SAME_EDGE_MM = 2.5


@compiled()
def clamp_speed(velocity: complex, top_speed: float) -> complex:
    too_fast = length(velocity) > top_speed * (1 + 1e-12)  # so that a second call changes nothing
    return unit(velocity) * top_speed if too_fast else velocity


@compiled()
def record_impact(
    impacts: Records, step: Record, index: int, ball: Record, normal: complex, speed: float
) -> None:
    """Record the ball's contact with its `next_collider` or its `next_ball`."""
    if step.impacts < len(impacts):
        impact = impacts[step.impacts]
        impact.ball, impact.collider, impact.other_ball = index, ball.next_collider, ball.next_ball
        impact.at, impact.normal, impact.speed = ball.at - normal * ball.radius, normal, speed
        step.impacts += 1


@compiled()
def collide_balls(ball: Record, other: Record, top_speed: float) -> tuple[complex, float]:
    """Apply the impulse between two balls that touch. Return its normal and the closing speed."""
    normal, relative = unit(ball.at - other.at), ball.velocity - other.velocity
    closing, lightness = -dot(relative, normal), ball.inverse_mass + other.inverse_mass
    push = closing * (1 + ball.elasticity * other.elasticity) / (lightness + 1e-30)
    slip = cross(normal, relative) - ball.spin * ball.radius - other.spin * other.radius
    lightness += ball.inverse_moment * ball.radius**2 + other.inverse_moment * other.radius**2
    impulse = complex(push, _friction(slip, lightness, push * ball.friction * other.friction))
    _apply_impulse(ball, normal, impulse, top_speed)
    _apply_impulse(other, -normal, impulse, top_speed)
    return normal, closing


@compiled()
def bounce_off_shape(ball: Record, collider: Record, step: Record) -> float:
    """Apply the impulse of a shape. Return the closing speed; it is 0 or less if there was none."""
    normal = ball.next_normal
    arm = ball.at - normal * ball.radius - collider.centre - collider.rate * ball.time
    relative = ball.velocity - collider.velocity - 1j * collider.spin * arm
    closing = -dot(relative, normal)
    if closing > 0 and ball.inverse_mass:
        elasticity = ball.elasticity * collider.elasticity if closing > step.resting_speed else 0.0
        push = closing * (1 + elasticity) / ball.inverse_mass
        slip = cross(normal, relative) - ball.spin * ball.radius
        lightness = ball.inverse_mass + ball.inverse_moment * ball.radius**2
        rub = _friction(slip, lightness, push * ball.friction * collider.friction)
        _apply_impulse(ball, normal, complex(push, rub), step.top_speed)
    return closing


@compiled()
def bounce_off_shield(ball: Record, normal: complex, speed: float, top_speed: float) -> float:
    """Reflect a ball off a surface that moves at `speed`. Return the closing speed."""
    closing = speed - dot(ball.velocity, normal)
    if closing > 0:
        ball.velocity = clamp_speed(ball.velocity + normal * closing * (1 + ball.bounce), top_speed)
    return closing


@compiled()
def shield_speed(ball: Record, collider: Record, points: Ring, flows: Ring) -> float:
    """Return the speed, along the normal, of the shield's surface where the ball touches it."""
    normal = ball.next_normal * rotation(-collider.angle - collider.turn_rate * ball.time)
    point = in_frame(collider, ball.at, ball.time) - normal * (ball.radius - ball.next_depth)
    start, stop = collider.outline[0], collider.outline[1]
    distance, edge = nearest_edge(points[start:stop], point, ball.radius)
    if distance >= ball.radius:  # the border of a hollow part, which does not move
        return 0.0
    if len(flows):
        flow = flows[start:stop]
        speed = dot(flow[edge - 1] + flow[edge], normal) / 2
        if abs(speed) > JITTER_SPEED:
            return speed
    speed = dot(collider.velocity + 1j * collider.spin * point, normal)
    # A wrist that comes into view shifts the centre, although the fingers have not moved.
    if abs(speed) * collider.interval > 2 * _SAME_EDGE_MM:
        previous = points[collider.previous[0] : collider.previous[1]]
        before = point + collider.previous_offset
        if nearest_edge(previous, before, _SAME_EDGE_MM)[0] < _SAME_EDGE_MM:
            return 0.0
    return speed


@compiled()
def constrain_path(ball: Record, collider: Record, duration: float) -> bool:
    """Bend the ball's path so that it goes no deeper into the collider that it has just met.

    In a corner, the path must also respect the contact before. Return False if there is no way.
    """
    normal, other = ball.next_normal, ball.last_normal
    least = dot(rate_at(collider, ball.at, ball.time), normal)
    least += push_speed(ball.next_depth, ball, duration)
    ball.contacts += 1
    path = ball.velocity if ball.contacts <= _FREE_BOUNCES else ball.path
    path += normal * max(least - dot(path, normal), 0.0)
    in_corner = ball.last_collider != NOTHING and ball.time - ball.last_time < duration / 100
    if in_corner and ball.contacts > _FREE_BOUNCES and dot(path, other) < ball.last_least - 1e-6:
        sine = cross(normal, other)
        crease = 1j * (normal * ball.last_least - other * least)  # divided by sine, it meets both
        fastest = _MAX_WEDGE_GAIN * max(abs(least), abs(ball.last_least))
        if length(crease) <= abs(sine) * fastest and sine:
            path = crease * (1 / sine)
        elif ball.contacts < MAX_PUSHES:
            ball.contacts, ball.last_collider, ball.path = MAX_PUSHES, NOTHING, ball.velocity
            return True
        else:
            return False
    ball.path = path
    if ball.contacts >= _MAX_CONTACTS:
        return False
    ball.last_collider, ball.last_time = ball.next_collider, ball.time
    ball.last_normal, ball.last_least = normal, least
    return True


@compiled()
def _friction(slip: float, inverse_mass: float, most: float) -> float:
    """Return the impulse of Coulomb friction along the surface."""
    return min(max(-slip / inverse_mass, -most), most) if most > 0 else 0.0


@compiled()
def _apply_impulse(ball: Record, normal: complex, impulse: complex, top_speed: float) -> None:
    """Apply an impulse whose real part is along the normal, and whose imaginary part is across."""
    ball.velocity = clamp_speed(ball.velocity + normal * impulse * ball.inverse_mass, top_speed)
    ball.spin -= impulse.imag * ball.radius * ball.inverse_moment
