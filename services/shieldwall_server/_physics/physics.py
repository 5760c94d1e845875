"""One tick of physics: pymunk's steps, the ball solver's, and the hits of both."""

from collections.abc import Sequence

import pymunk
from pymunk import Vec2d

from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.balls.solver import BallSolver, Impact
from shieldwall_server._physics.bodies import state_of
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._physics.space import REPORTS_HITS, Part, WatchedSpace

_WALL_RADIUS = 500.0

# An entity that reports hits began to touch another, or a ball bounced off a shield: the entity,
# the other, the point, the normal towards the entity, and the speed at which they were closing.
Hit = tuple[Entity, Entity | Shield, Vec2d, Vec2d, float]


class Physics:
    def __init__(self, size: Vec2d) -> None:
        self.space = WatchedSpace(self._note_change)
        self._size = size
        self.walled = False
        self._added: dict[int, tuple[pymunk.Body, tuple[pymunk.Shape, ...]]] = {}  # by entity id
        self._owners: dict[pymunk.Shape, Entity] = {}
        self._solver = BallSolver(self.space, self._owners)
        self._hits: dict[tuple[object, object], Hit] = {}  # of this tick, by the pair that touched
        self._begun: list[tuple[tuple[object, object], Hit]] = []  # found by pymunk in this step
        self.space.add_wildcard_collision_handler(REPORTS_HITS).begin = self._begin_contact

    def add_walls(self, bounce: float, friction: float) -> None:
        r, (width, height) = _WALL_RADIUS, self._size
        corners = [(-r, -r), (width + r, -r), (width + r, height + r), (-r, height + r)]
        for index, corner in enumerate(corners):
            wall = pymunk.Segment(self.space.static_body, corners[index - 1], corner, r)
            wall.elasticity, wall.friction = bounce, friction
            self.space.add(wall)
        self.walled = True

    def sync(self, entity: Entity) -> None:
        """Make the space agree with an entity that was added, removed or changed."""
        old_body, old_shapes = self._added.pop(entity.id, (None, ()))
        body = entity.body if entity.alive else None
        # An app that sets `body` and then `shapes` has the old body's shapes in between.
        shapes = tuple(s for s in entity.shapes if body and (s.body is body or s not in old_shapes))
        for shape in old_shapes:
            del self._owners[shape]
        self.space.remove(*[s for s in old_shapes if s not in shapes and s.space])
        if old_body and old_body is not body:
            self._solver.remove(old_body)
            if old_body.space:
                self.space.remove(old_body)
        if body is None:
            return
        for shape in shapes:
            self._owners[shape] = entity
            if entity.reports_hits:
                shape.collision_type = REPORTS_HITS
            elif shape in old_shapes and shape.collision_type == REPORTS_HITS:
                shape.collision_type = 0
        self._added[entity.id] = body, shapes
        if isinstance(entity, Ball):
            self._solver.add(entity)
        self.space.add(
            *[body] * (body is not old_body), *[s for s in shapes if s not in old_shapes]
        )
        self._solver.note_change(body)

    def step(self, shields: Sequence[Shield], substeps: int, top_speed: float) -> list[Hit]:
        """Run a tick's substeps. Add or remove nothing meanwhile: pymunk does it in any order."""
        solver, duration = self._solver, 1 / TICK_RATE / substeps
        size = complex(*self._size)
        has_balls = solver.begin_tick(shields, duration, top_speed, size, self.walled)
        for _ in range(substeps):
            if has_balls:
                self._add_impacts(solver.before_step())
            self.space.step(duration)
            if self._begun:
                self._begun.sort(key=lambda item: (item[1][0].id, item[1][1].id))
                for key, hit in self._begun:
                    self._hits.setdefault(key, hit)
                self._begun.clear()
        if has_balls:
            solver.end_tick()
        hits, self._hits = self._hits, {}
        return list(hits.values())

    def substeps_needed(self, most: int) -> int:
        return 1 if self._solver.works_alone() else most

    def state(self) -> bytes:
        """Return the exact state of every body, for the state hash."""
        return state_of(self.space)

    def _note_change(self, part: Part | None) -> None:
        self._solver.note_change(part)

    def _add_impacts(self, impacts: list[Impact]) -> None:
        for ball, other, at, normal, speed in impacts:
            if isinstance(other, Shield):
                self._hits.setdefault((ball, other), (ball, other, at, normal, speed))
            elif owner := self._owners.get(other):
                own = ball.shapes[0]
                if ball.reports_hits:
                    self._hits.setdefault((own, other), (ball, owner, at, normal, speed))
                if owner.reports_hits:
                    self._hits.setdefault((other, own), (owner, ball, at, -normal, speed))

    def _begin_contact(self, arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
        own, theirs = shapes = arbiter.shapes
        if (entity := self._owners.get(own)) and (other := self._owners.get(theirs)):
            contact = arbiter.contact_point_set
            at = contact.points[0].point_a if contact.points else other.position
            velocity, their_velocity = (s.body.velocity_at_world_point(at) for s in shapes)
            speed = max((velocity - their_velocity).dot(contact.normal), 0.0)
            self._begun.append((shapes, (entity, other, at, -contact.normal, speed)))
        return True
