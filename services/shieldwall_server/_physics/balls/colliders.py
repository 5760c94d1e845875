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
    SHIELD_SETTINGS,
    Records,
)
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
        self.bodies: list[pymunk.Body] = []  # of the shapes; their states follow the balls'
        self.sources: list[pymunk.Shape | Shield] = []  # of each record
        self._shapes: list[pymunk.Shape] = []
        self._shape_records = np.zeros(0, COLLIDER)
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
        self._shape_records = np.zeros(len(rows), COLLIDER)
        self._shape_records[SHAPE_SETTINGS] = rows

    def pack(
        self, shields: Sequence[Shield], landed: set[int], balls: int
    ) -> tuple[Records, Ring, Ring]:
        """Return the records, their points, and the flow at each point."""
        self.sources = [*self._shapes]
        rings, rows, used, flowing = [self._shape_points], [], len(self._shape_points), []

        def store(ring: Ring) -> tuple[int, int]:
            nonlocal used
            rings.append(ring)
            used += len(ring)
            return used - len(ring), used

        for shield in shields:
            motion = internals(shield)
            contour, previous = motion.contour, motion.previous
            outline = store(contour.ring)
            if contour.flow is not None:
                flowing.append((outline, contour.flow))
            fields = (
                *(shield.id, shield.id in landed, motion.centre_before, motion.angle_before),
                (motion.centre - motion.centre_before) * TICK_RATE,
                (motion.angle - motion.angle_before) * TICK_RATE,
                *((motion.velocity, motion.spin) if motion.moving else (0, 0)),
                *(outline, store(previous.ring) if motion.moving else outline),
                *(contour.moments.centre - previous.moments.centre, motion.interval),
            )
            for ring in motion.solid_rings(moving=True):
                rows.append((outline if ring is contour.ring else store(ring), *fields))
                self.sources.append(shield)
        shapes = len(self._shapes)
        records = np.zeros(shapes + len(rows), COLLIDER)
        # As bytes, since numpy copies records one field at a time.
        records[:shapes].view(np.uint8)[:] = self._shape_records.view(np.uint8)
        records["body"] += balls
        records[shapes:][SHIELD_SETTINGS] = rows
        flows = np.zeros(used, complex)
        for (start, stop), flow in flowing:
            flows[start:stop] = flow
        return records, np.concatenate(rings), flows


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
