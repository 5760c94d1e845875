"""One tick of physics: pymunk's steps, the sweep against shields, and the hits of both."""

from typing import NamedTuple

import pymunk
from pymunk import Vec2d

from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import ShieldMotion
from shieldwall_server._physics.ball_sweep import BallSweep, Bounce
from shieldwall_server._physics.bodies import Bodies
from shieldwall_server._physics.entity import Ball, Entity

_REPORTS_HITS = 1  # a collision type
_WALL_RADIUS = 500.0


class Hit(NamedTuple):
    entity: Entity
    other: Entity
    at: Vec2d


class Physics:
    def __init__(self, size: Vec2d) -> None:
        self.space = pymunk.Space()
        self._size = size
        self.walled = False
        self._balls: dict[int, Ball] = {}
        self._ball_bodies, self._balls_changed = Bodies(self.space), False
        self._owners: dict[pymunk.Shape, Entity] = {}
        self._hits: list[Hit] = []
        self.space.add_wildcard_collision_handler(_REPORTS_HITS).begin = self._record_hit

    def add_walls(self, bounce: float, friction: float) -> None:
        r, (width, height) = _WALL_RADIUS, self._size
        corners = [(-r, -r), (width + r, -r), (width + r, height + r), (-r, height + r)]
        for index, corner in enumerate(corners):
            wall = pymunk.Segment(self.space.static_body, corners[index - 1], corner, r)
            wall.elasticity, wall.friction = bounce, friction
            self.space.add(wall)
        self.walled = True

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
        self, shields: list[ShieldMotion], substeps: int, top_speed: float
    ) -> tuple[list[Hit], list[Bounce]]:
        """Run a tick's substeps. Add or remove nothing meanwhile: pymunk does it in any order."""
        sweep = None
        if self._balls:
            sweep = BallSweep(
                list(self._balls.values()), complex(*self._size), top_speed, self.walled
            )
            if self._balls_changed:
                self._ball_bodies.select((), list(self._balls))
                self._balls_changed = False
            sweep.record(self._ball_bodies.read_motion())
        hits: list[tuple[float, Hit]] = []
        for substep in range(1, substeps + 1):
            self.space.step(1 / TICK_RATE / substeps)
            if self._hits:
                self._hits.sort(key=lambda hit: (hit.entity.id, hit.other.id))
                hits += [(substep / substeps, hit) for hit in self._hits]
                self._hits.clear()
            if sweep:
                sweep.record(self._ball_bodies.read_motion())
        if not (sweep and shields):
            return [hit for _, hit in hits], []
        sweep.collide(shields)
        # Drop what a ball hit after the moment at which it bounced off a shield.
        times = sweep.bounce_times
        reached = [
            h for when, h in hits if when <= min(times.get(e.id, 1) for e in (h.entity, h.other))
        ]
        return reached, sweep.bounces

    def state(self) -> bytes:
        """Return the exact state of every body, for the state hash."""
        return self._ball_bodies.read_space().tobytes()

    def _record_hit(self, arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
        entity, other = (self._owners.get(shape) for shape in arbiter.shapes)
        if entity and other:
            points = arbiter.contact_point_set.points
            self._hits.append(Hit(entity, other, points[0].point_a if points else other.position))
        return True
