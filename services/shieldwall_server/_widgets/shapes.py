"""Outlines for the parts of a look."""

import math

from shieldwall._protocol.looks import WHITE, Colour, Point, Stroke

_SEGMENTS = 48  # in a whole circle


def arc(radius: float, start: float, end: float, at: Point = (0, 0)) -> tuple[Point, ...]:
    """Return the points of an arc around `at`. Angles are radians clockwise from +x."""
    steps = max(math.ceil(min(abs(end - start) / math.tau, 2) * _SEGMENTS), 1)
    angles = (start + (end - start) * step / steps for step in range(steps + 1))
    return tuple((at[0] + radius * math.cos(a), at[1] + radius * math.sin(a)) for a in angles)


def box(width: float, height: float, at: Point = (0, 0), radius: float = 0) -> tuple[Point, ...]:
    """Return a rectangle around `at`, clockwise from its top left, with corners of that radius."""
    radius = min(radius, 0.499 * width, 0.499 * height) if radius > 0 else 0
    x, y = width / 2 - radius, height / 2 - radius
    corners = tuple((at[0] + dx, at[1] + dy) for dx, dy in ((-x, -y), (x, -y), (x, y), (-x, y)))
    if not radius:
        return corners
    return tuple(
        point
        for quarter, corner in enumerate(corners, 2)
        for point in arc(radius, quarter * math.pi / 2, (quarter + 1) * math.pi / 2, corner)
    )


def ring(
    radius: float, share: float = 1.0, width: float = 3, *, colour: Colour = WHITE, glow: float = 0
) -> Stroke:
    """Return a progress ring: `share` of a circle, from 0 to 1, clockwise from its top."""
    top = -math.pi / 2
    points = arc(radius, top, top + math.tau * min(max(share, 0), 1))
    return Stroke(points, width, colour=colour, glow=glow)
