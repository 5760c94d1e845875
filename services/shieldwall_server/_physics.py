"""One tick of physics: pymunk's steps, the sweep against shields, and the hits of both."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymunk
import pymunk.batch
from pymunk import Vec2d

from shieldwall._motion import Ring
from shieldwall._wire import TICK_RATE
from shieldwall_server._bodies import buffer_for
from shieldwall_server._entity import Ball, Entity
from shieldwall_server._flight import Bounce, Flight
from shieldwall_server._shield import Shield

_REPORTS_HITS = 1  # a collision type
_WALL_RADIUS = 500.0
_Fields = pymunk.batch.BodyFields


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
        self._owners: dict[pymunk.Shape, Entity] = {}
        self._hits: list[Hit] = []
        self._buffer = buffer_for(self)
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
            self._balls[entity.body.id] = entity

    def remove(self, entity: Entity) -> None:
        if entity.body is None:
            return
        self._balls.pop(entity.body.id, None)
        for shape in entity.shapes:
            del self._owners[shape]
        self.space.remove(*entity.shapes, entity.body)

    def step(
        self, shields: list[Shield], substeps: int, top_speed: float
    ) -> tuple[list[Hit], list[Bounce]]:
        """Nothing is added or removed meanwhile: pymunk would queue that in a set, in any order."""
        flight = None
        if self._balls:
            flight = Flight(
                list(self._balls.values()), complex(*self._size), top_speed, self._walled
            )
            row_of = {body: row for row, body in enumerate(self.read(_Fields.BODY_ID)[0].tolist())}
            rows = np.array([row_of[body] for body in self._balls])
            flight.note(self._motions()[rows])
        hits: list[tuple[float, Hit]] = []
        for substep in range(1, substeps + 1):
            self.space.step(1 / TICK_RATE / substeps)
            self._hits.sort(key=lambda hit: (hit.entity.id, hit.other.id))
            hits += [(substep / substeps, hit) for hit in self._hits]
            self._hits.clear()
            if flight:
                flight.note(self._motions()[rows])
        if not (flight and shields):
            return [hit for _, hit in hits], []
        flight.meet(shields)
        # What a ball hit after a shield had turned it back, it never reached.
        flown = flight.turned_back
        reached = [
            h for when, h in hits if when <= min(flown.get(e.id, 1) for e in (h.entity, h.other))
        ]
        return reached, flight.bounces

    def _motions(self) -> Ring:
        """Every body's position and velocity."""
        return self.read(_Fields.POSITION | _Fields.VELOCITY)[1].view(complex).reshape(-1, 2)

    def read(self, fields: _Fields) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
        """Every body's whole numbers and floats, valid until the next call."""
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, fields, self._buffer)
        return np.frombuffer(self._buffer.int_buf(), np.uintp), np.frombuffer(
            self._buffer.float_buf()
        )

    def _note_hit(self, arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
        entity, other = (self._owners.get(shape) for shape in arbiter.shapes)
        if entity and other:
            points = arbiter.contact_point_set.points
            self._hits.append(Hit(entity, other, points[0].point_a if points else other.position))
        return True
