"""One tick of physics: pymunk's steps, the sweep against shields, and the hits of both."""

from dataclasses import dataclass

import pymunk
from pymunk import Vec2d

from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.ball_sweep import BallSweep, Bounce
from shieldwall_server._physics.bodies import Bodies
from shieldwall_server._physics.entity import Ball, Entity

_REPORTS_HITS = 1  # a collision type
_WALL_RADIUS = 500.0


@dataclass(frozen=True, slots=True)
class Hit:
    entity: Entity
    other: Entity
    at: Vec2d


class Physics:
    def __init__(self, size: Vec2d) -> None:
        self.space = pymunk.Space()
        self._size = size
        self._walled = False
        self._balls: dict[int, Ball] = {}
        self._flying, self._balls_changed = Bodies(self.space), False
        self._owners: dict[pymunk.Shape, Entity] = {}
        self._hits: list[Hit] = []
        self.space.add_wildcard_collision_handler(_REPORTS_HITS).begin = self._note_hit

    def add_walls(self, bounce: float, friction: float) -> None:
        r, (width, height) = _WALL_RADIUS, self._size
        corners = [(-r, -r), (width + r, -r), (width + r, height + r), (-r, height + r)]
        for index, corner in enumerate(corners):
            wall = pymunk.Segment(self.space.static_body, corners[index - 1], corner, r)
            wall.elasticity, wall.friction = bounce, friction
            self.space.add(wall)
        self._walled = True

    def add(self, entity: Entity) -> None:
        if entity.body is None:
            return
        for shape in entity.shapes:
            self._owners[shape] = entity
            if entity.reports_hits:
                shape.collision_type = _REPORTS_HITS
        self.space.add(entity.body, *entity.shapes)
        if isinstance(entity, Ball):
            self._balls[entity.body.id], self._balls_changed = entity, True

    def remove(self, entity: Entity) -> None:
        if entity.body is None:
            return
        self._balls_changed |= self._balls.pop(entity.body.id, None) is not None
        for shape in entity.shapes:
            del self._owners[shape]
        self.space.remove(*entity.shapes, entity.body)

    def step(
        self, shields: list[Shield], substeps: int, top_speed: float
    ) -> tuple[list[Hit], list[Bounce]]:
        """Nothing is added or removed meanwhile: pymunk would queue that in a set, in any order."""
        flight = None
        if self._balls:
            flight = BallSweep(
                list(self._balls.values()), complex(*self._size), top_speed, self._walled
            )
            if self._balls_changed:
                self._flying.choose((), list(self._balls))
                self._balls_changed = False
            flight.note(self._flying.read_courses())
        hits: list[tuple[float, Hit]] = []
        for substep in range(1, substeps + 1):
            self.space.step(1 / TICK_RATE / substeps)
            if self._hits:
                self._hits.sort(key=lambda hit: (hit.entity.id, hit.other.id))
                hits += [(substep / substeps, hit) for hit in self._hits]
                self._hits.clear()
            if flight:
                flight.note(self._flying.read_courses())
        if not (flight and shields):
            return [hit for _, hit in hits], []
        flight.meet(shields)
        # What a ball hit after a shield had turned it back, it never reached.
        flown = flight.turned_back
        reached = [
            h for when, h in hits if when <= min(flown.get(e.id, 1) for e in (h.entity, h.other))
        ]
        return reached, flight.bounces

    def state(self) -> bytes:
        """Every body's, to the last bit."""
        return self._flying.read_space().tobytes()

    def _note_hit(self, arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
        entity, other = (self._owners.get(shape) for shape in arbiter.shapes)
        if entity and other:
            points = arbiter.contact_point_set.points
            self._hits.append(Hit(entity, other, points[0].point_a if points else other.position))
        return True
