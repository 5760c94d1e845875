"""The ground and its bricks. It decides when pymunk simulates a brick and when it is static."""

import math
from collections.abc import Iterable

import numpy as np
import pymunk
import pymunk.batch

from shieldwall_server.api import Event, World
from ._brick import CARRIED, Brick, box
from ._contacts import Graph, find_pairs
from ._impacts import predict_impacts, striking_distance
from ._rules import GRAVITY, MASS
from ._stability import StabilityChecker

WATERLINE = 24.0  # mm below the floor
_FLOOR_DEPTH = 120.0
_SPRAY = (120, 190, 255)
_IMPACT_PER_BRICK = 40.0  # an impact wakes as many bricks below as it could give this speed
_AUDIBLE, _LOUD = 200.0, 800.0
_TOP_SPEED = 2900.0  # half a brick's thickness in the longest substep
_CROWDED_SUBSTEPS, _CROWDED_TOP_SPEED = 6, 1450.0
# A woken structure starts with no contact forces, and sways while pymunk finds them.
_DAMPING_TICKS, _DAMPING_SPEED, _DAMPING = 30, 60.0, 0.8
_SOLVER_BUDGET = 32_000  # substeps × iterations × contacts in a tick; enough for a tower of fifty
_FEW_CONTACTS, _MANY_CONTACTS = 60, 100
_MAX_OVERLAP = 0.5  # mm, of a new brick that has room
_HELD_REACH = 40.0  # mm; the distance within which a held brick's neighbours are found
_Fields = pymunk.batch.BodyFields
_BUFFER = pymunk.batch.Buffer()  # shared by all runs, since pymunk 6.9 never frees one
_STATE = _Fields.BODY_ID | _Fields.POSITION | _Fields.ANGLE | _Fields.VELOCITY
_STATE |= _Fields.ANGULAR_VELOCITY


class Arena:
    """All bricks, their contact graph, and the solver settings that they need."""

    def __init__(self, world: World, left: float, right: float, floor: float) -> None:
        self.world, self.left, self.right, self.floor = world, left, right, floor
        self.bricks: list[Brick] = []
        self.stability = StabilityChecker(world)
        self._graph: Graph | None = None
        self.checked = True  # whether statics has seen every resting brick in its current pose
        self.crowded = False
        self._careful_until = 0
        self._ground = complex(left + right, 2 * floor + _FLOOR_DEPTH) / 2
        self._ground_half = complex(right - left, _FLOOR_DEPTH) / 2
        space = world.space
        space.gravity = 0, GRAVITY
        space.collision_slop, space.collision_bias = 0.03, math.exp(-40)
        space.add(box(space.static_body, self._ground_half, self._ground))

    @property
    def graph(self) -> Graph:
        """The contact graph, as of the start of the tick or the last change to the bricks."""
        if self._graph is None:
            bricks = [brick for brick in self.bricks if not brick.ghost]
            pairs = find_pairs(
                np.array([self._ground, *(brick.at for brick in bricks)]),
                np.array([1 + 0j, *(brick.turn for brick in bricks)]),
                np.array([self._ground_half, *(brick.half for brick in bricks)]),
                np.array(
                    [0.0, *(_HELD_REACH if b.carrier else striking_distance(b) for b in bricks)]
                ),
            )
            self._graph = Graph([None, *bricks], pairs)
        return self._graph

    @property
    def settled(self) -> bool:
        """Whether every brick is still, and statics has checked them in their current poses."""
        return self.checked and all(brick.still for brick in self.bricks)

    def brick_near(self, point: complex, reach: float) -> Brick | None:
        """Return the nearest brick that is within `reach` of a point."""
        near = [brick for brick in self.bricks if abs(brick.at - point) <= abs(brick.half) + reach]
        brick = min(near, key=lambda brick: brick.distance_to(point), default=None)
        return brick if brick and brick.distance_to(point) <= reach else None

    def add(self, brick: Brick, still: bool = False) -> Brick:
        self.bricks.append(self.world.add(brick))
        if still:
            brick.freeze(brick.at, brick.turn)
        self.changed()
        return brick

    def remove(self, bricks: Iterable[Brick]) -> None:
        """Remove bricks. Those that they supported fall after the next statics check."""
        for brick in bricks:
            self.world.remove(brick)
        self.bricks = [brick for brick in self.bricks if brick.alive]
        self.changed()

    def changed(self) -> None:
        self._graph, self.checked = None, False

    def disturb(self, bricks: list[Brick], below: int = 0) -> None:
        """Wake these bricks, all that depend on them, and `below` bricks under them."""
        if not (bricks and any(brick.still for brick in self.bricks)):
            return
        for brick in self.graph.dependants(bricks, below):
            if brick.still and brick.alive:
                brick.wake()
                self.damp(brick)
                self.checked = False

    def damp(self, brick: Brick) -> None:
        brick.damped_until = self._careful_until = self.world.tick + _DAMPING_TICKS

    def read_physics(self) -> None:
        """Read the results of the last tick's physics. Call it first in a tick."""
        tick, (width, height) = self.world.tick, self.world.size
        gone, knock, loudest = [], 0j, _AUDIBLE
        moving = [brick for brick in self.bricks if not brick.still]
        top_speed = _CROWDED_TOP_SPEED if self.world.substeps == _CROWDED_SUBSTEPS else _TOP_SPEED
        states = self._read_bodies() if moving else {}
        for brick in moving:
            if brick.carrier:
                if not brick.ghost:  # its grip places a ghost
                    brick.follow_carrier(states[brick.carrier.number], states[brick.number])
                continue
            before, above = brick.velocity, brick.at.imag < self.floor + WATERLINE
            brick.store_state(states[brick.number], ticks=1)
            at, speed = brick.at, abs(brick.velocity)
            if speed > top_speed:
                brick.body.velocity *= top_speed / speed
            elif speed < _DAMPING_SPEED and tick < brick.damped_until:
                brick.body.velocity *= _DAMPING
                brick.body.angular_velocity *= _DAMPING
            if (jolt := (abs(before) - speed) * brick.mass / MASS) > loudest:
                knock, loudest = at, jolt
            if above and at.imag >= self.floor + WATERLINE:
                where = at.real, self.floor + WATERLINE
                splash = Event(
                    "splash", where, effect="sparks", sound="thump", colour=_SPRAY, size=40
                )
                self.world.emit(splash)
            if not (at.imag < height + 40 and -80 < at.real < width + 80):
                gone.append(brick)
        if moving:
            self.changed()
        if loudest > _AUDIBLE:
            where = knock.real, knock.imag
            self.world.emit(Event("knock", where, sound="knock" if loudest > _LOUD else "click"))
        if gone:
            self.remove(gone)
        self.disturb([brick for brick in self.stability.collect_unsupported() if brick.still])

    def prepare(self, crowded: bool) -> None:
        """Wake what is about to be hit, and set the solver's effort. Call it last in a tick.

        On a `crowded` table, accuracy is given up for speed.
        """
        self.crowded = crowded
        if not self.checked:
            self._wake_struck()
            self.checked = self.stability.check(self.graph)
        moving = [bool(brick and not brick.still) for brick in self.graph.boxes]
        self.world.substeps = 1
        if any(moving):
            pairs, awake = self.graph.pairs, np.array(moving)
            busy = (awake[pairs.first] | awake[pairs.second]) & (pairs.gap < 2)
            contacts = max(int(busy.sum()), sum(moving))
            careful = self.world.tick < self._careful_until and contacts <= _FEW_CONTACTS
            substeps = 32 if careful and contacts > 12 else 16 if contacts <= _MANY_CONTACTS else 12
            budget = _SOLVER_BUDGET if careful else _SOLVER_BUDGET // 2
            if crowded:
                substeps, budget = _CROWDED_SUBSTEPS, _SOLVER_BUDGET // 6
            iterations = budget // substeps // contacts
            self.world.substeps, self.world.space.iterations = substeps, min(max(iterations, 5), 24)

    def has_room(self, bricks: list[Brick], shapes: list[pymunk.Poly]) -> bool:
        """Return whether new bricks fit. `shapes` are theirs, and are not in the space yet."""
        space = self.world.space
        # Most overlaps cross a brick's middle line, which is far quicker to test than its shape.
        if any(space.segment_query_first(*brick.spine, 0, CARRIED) for brick in bricks):
            return False
        return not any(
            point.distance < -_MAX_OVERLAP
            for shape in shapes
            for found in space.shape_query(shape)
            for point in found.contact_point_set.points
        )

    def _read_bodies(self) -> dict[int, list[float]]:
        _BUFFER.clear()
        pymunk.batch.get_space_bodies(self.world.space, _STATE, _BUFFER)
        ids = np.frombuffer(_BUFFER.int_buf(), np.uintp)
        states = np.frombuffer(_BUFFER.float_buf()).reshape(-1, 6)
        return dict(zip(ids.tolist(), states.tolist(), strict=True))

    def _wake_struck(self) -> None:
        """Wake bricks before they are hit, since a static body would absorb the impact."""
        if any(brick.still for brick in self.bricks):
            struck, hardest = predict_impacts(self.graph, self.world.tick)
            # Only a brick at rest passes an impact on to those under it.
            struck = [brick for brick in struck if brick.still or brick.rested]
            self.disturb(struck, below=round(hardest / _IMPACT_PER_BRICK))
