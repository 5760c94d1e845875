"""Turns pymunk's shapes and the shields into the solver's colliders."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, to_complex
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._internals import internals
from shieldwall_server._physics.balls.records import (
    COLLIDER,
    SHAPE_SETTINGS,
    SHIELD_LAYOUT,
    Records,
)
from shieldwall_server._physics.chipmunk import address_of
from shieldwall_server._physics.entity import Entity
from shieldwall_server._physics.space import PROXY, REPORTS_HITS, WatchedSpace


def surface_of(shape: Any, space: WatchedSpace) -> tuple[Any, ...]:
    """Return the fields that a ball's and a collider's records take from a shape."""
    group, categories, mask = shape.filter
    mask = 0 if shape.sensor or not shape.space else mask
    handlers = shape.collision_type == REPORTS_HITS, space.has_handler(shape)
    return shape.radius, shape.elasticity, shape.friction, group, categories, mask, *handlers


class Colliders:
    """The colliders of a tick: those of the static and kinematic shapes, then those of shields."""

    def __init__(self, space: WatchedSpace, owners: dict[pymunk.Shape, Entity]) -> None:
        self._space, self._owners = space, owners
        self.stale = True  # whether the shapes must be read again
        self.bodies: list[pymunk.Body] = []  # of the shapes; this keeps their addresses valid
        self.addresses = np.zeros(0, np.uintp)
        self.sources: list[pymunk.Shape | Shield] = []  # of each record
        self._shapes: list[pymunk.Shape] = []
        self._shape_records = b""
        self._shape_points: Ring = np.zeros(0, complex)

    def read_shapes(self) -> None:
        self.stale = False
        self._shapes = [shape for shape in self._space.shapes if _is_fixed(shape)]
        numbers: dict[pymunk.Body, int] = {}
        rows, corners = [], list[pymunk.Vec2d]()
        for shape in self._shapes:
            body, start = shape.body, len(corners)
            corners += _corners(shape)
            stops = shape in self._owners and self._owners[shape].stops_at_balls
            number = numbers.setdefault(body, len(numbers))
            fields = number, body.body_type == body.KINEMATIC, stops, (start, len(corners))
            rows.append((*surface_of(shape, self._space), *fields))
        self.bodies, self._shape_points = list(numbers), to_complex(corners)
        self.addresses = np.array([*map(address_of, self.bodies)], np.uintp)
        records = np.zeros(len(rows), COLLIDER)
        records[SHAPE_SETTINGS] = rows
        self._shape_records = records.tobytes()

    def pack(self, shields: Sequence[Shield], landed: set[int]) -> tuple[Records, Ring, Ring]:
        """Return the records, their points, and the flow at each point."""
        self.sources = [*self._shapes]
        rings, rows, flowing = [self._shape_points], [self._shape_records], []
        used = len(self._shape_points)
        for shield in shields:
            motion = internals(shield)
            contour, previous = motion.contour, motion.previous
            outline = earlier = used, (used := used + len(contour.ring))
            rings.append(contour.ring)
            if contour.flow is not None:
                flowing.append((outline, contour.flow))
            if motion.moving and previous.ring is not contour.ring:
                earlier = used, (used := used + len(previous.ring))
                rings.append(previous.ring)
            start, angle = motion.centre_before, motion.angle_before
            rate, turn_rate = (
                (motion.centre - start) * TICK_RATE,
                (motion.angle - angle) * TICK_RATE,
            )
            velocity, spin = (motion.velocity, motion.spin) if motion.moving else (0j, 0.0)
            offset = contour.moments.centre - previous.moments.centre
            for ring in motion.solid_rings(moving=True):
                solid = outline
                if ring is not contour.ring:
                    solid = used, (used := used + len(ring))
                    rings.append(ring)
                row = SHIELD_LAYOUT.pack(
                    solid[0], solid[1], shield.id, shield.id in landed,
                    start.real, start.imag, angle,
                    rate.real, rate.imag, turn_rate,
                    velocity.real, velocity.imag, spin,
                    outline[0], outline[1], earlier[0], earlier[1],
                    offset.real, offset.imag, motion.interval,
                )  # fmt: skip
                rows.append(row)
                self.sources.append(shield)
        flows = np.zeros(used, complex)
        for (first, stop), flow in flowing:
            flows[first:stop] = flow
        return np.frombuffer(bytearray().join(rows), COLLIDER), np.concatenate(rings), flows


def _is_fixed(shape: pymunk.Shape) -> bool:
    is_dynamic = shape.body.body_type == pymunk.Body.DYNAMIC
    return not (is_dynamic or shape.sensor or shape.collision_type == PROXY)


def _corners(shape: pymunk.Shape) -> list[pymunk.Vec2d]:
    if isinstance(shape, pymunk.Circle):
        return [shape.offset]
    if isinstance(shape, pymunk.Segment):
        return [shape.a, shape.b]
    assert isinstance(shape, pymunk.Poly)
    return shape.get_vertices()
