"""Turns pymunk's shapes and the shields into the solver's colliders."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, to_complex
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Records
from shieldwall_server._input.shield import Shield, by_table
from shieldwall_server._input.shield_table import SHIELDS
from shieldwall_server._internals import internals
from shieldwall_server._physics.balls.body_states import distances_to_balls
from shieldwall_server._physics.balls.records import COLLIDER, COLLIDERS, SHAPE_SETTINGS
from shieldwall_server._physics.bodies import Indices
from shieldwall_server._physics.chipmunk import address_of
from shieldwall_server._physics.entity import Entity
from shieldwall_server._physics.space import PROXY, REPORTS_HITS, WatchedSpace

_MAX_CUT = 12  # shields that are cut along their hollow regions in one tick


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

    def pack(
        self, shields: Sequence[Shield], landed: set[int], balls: Records
    ) -> tuple[Records, Ring, Ring]:
        """Return the records, their points, and the flow at each point if any has one."""
        solids: list[Shield] = []  # one that is partly hollow is listed once for each solid part
        parts: dict[int, Ring] = {}  # by the index of the record
        hollow = _solid_parts(shields, balls)
        for shield in shields:
            if (rings := hollow.get(shield)) is None:
                solids.append(shield)
            else:
                parts |= enumerate(rings, len(self._shapes) + len(solids))
                solids += [shield] * len(rings)
        self.sources = [*self._shapes, *solids]
        size = len(self.sources) * COLLIDER.itemsize
        records = np.frombuffer(bytearray(self._shape_records).ljust(size, b"\0"), COLLIDER)
        points, flowing = [self._shape_points], []
        first, used = len(self._shapes), len(self._shape_points)
        for table, rows in by_table(solids):
            earlier = used + len(table.points)
            _write_shields(records, first, table.rows, np.array(rows, np.intp), used, earlier)
            points += table.points, table.earlier_points
            if table.flows is not None:
                flowing.append((used, table.flows))
            first, used = first + len(rows), earlier + len(table.earlier_points)
        for index, ring in parts.items():
            records["ring"][index] = used, (used := used + len(ring))
            points.append(ring)
        if landed:
            records["landed"][len(self._shapes) :] = [shield.id in landed for shield in solids]
        flows = np.zeros(used if flowing else 0, complex)
        for start, flow in flowing:
            flows[start : start + len(flow)] = flow
        return records, np.concatenate(points), flows


def _solid_parts(shields: Sequence[Shield], balls: Records) -> dict[Shield, list[Ring]]:
    """Return the solid parts of each shield that is partly hollow.

    Cutting takes time. In a crowd, those furthest from any ball are wholly hollow for this tick.
    """
    candidates = [shield for shield in shields if internals(shield).hollow_regions]
    if len(candidates) > _MAX_CUT:
        motions = [*map(internals, candidates)]
        gaps = distances_to_balls(balls, np.array([motion.centre for motion in motions]))
        gaps -= [motion.radius for motion in motions]
        candidates = [candidates[index] for index in gaps.argsort(kind="stable")]
    found, cut = {}, 0
    for shield in candidates:
        if (parts := internals(shield).solid_parts(moving=True, cut=cut < _MAX_CUT)) is not None:
            found[shield], cut = parts, cut + bool(parts)
    return found


@compiled((COLLIDERS, numba.intp, SHIELDS, numba.intp[::1], numba.intp, numba.intp))
def _write_shields(
    colliders: Records, first: int, shields: Records, rows: Indices, start: int, earlier: int
) -> None:
    """Write some rows of a shield table to the colliders from `first` on.

    Among the colliders' points, the table's begin at `start`, and its earlier ones at `earlier`.
    """
    for index in range(len(rows)):
        collider, shield = colliders[first + index], shields[rows[index]]
        collider.shield, collider.interval = shield.id, shield.interval
        collider.centre, collider.angle = shield.centre_before, shield.angle_before
        collider.rate = (shield.centre - shield.centre_before) * TICK_RATE
        collider.turn_rate = (shield.angle - shield.angle_before) * TICK_RATE
        collider.previous_offset = shield.shift
        if shield.moving:
            collider.velocity, collider.spin = shield.velocity, shield.spin
        for end in range(2):
            collider.ring[end] = collider.outline[end] = start + shield.outline[end]
            before = earlier + shield.earlier_outline[end]
            collider.previous[end] = before if shield.moving else collider.outline[end]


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
