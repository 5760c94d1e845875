"""Keeps the balls' records in step with pymunk's bodies, and runs the compiled substep on them."""

from collections.abc import Sequence

import numpy as np
import pymunk
from pymunk import Vec2d

from shieldwall_server._input.shield import Shield
from shieldwall_server._input.vectors import pair_to_vector
from shieldwall_server._physics.balls.body_states import any_force, settle
from shieldwall_server._physics.balls.colliders import Colliders, surface_of
from shieldwall_server._physics.balls.records import (
    BALL,
    BALL_LAYOUT,
    IMPACT,
    IMPACT_LAYOUT,
    NOTHING,
    STEP,
    STEP_SETTINGS,
)
from shieldwall_server._physics.balls.substep import advance
from shieldwall_server._physics.chipmunk import address_of
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._physics.space import Part, WatchedSpace

_IMPACTS_PER_BALL = 8  # room for so many in a substep, on average


# The ball, what it met, the point, the normal towards the ball, and the closing speed
Impact = tuple[Ball, pymunk.Shape | Shield, Vec2d, Vec2d, float]


class BallSolver:
    """Call `begin_tick`, then `before_step` before each of pymunk's steps, then `end_tick`."""

    def __init__(self, space: WatchedSpace, owners: dict[pymunk.Shape, Entity]) -> None:
        self._space = space
        self._colliders = Colliders(space, owners)
        self._known: dict[pymunk.Body, Ball] = {}
        self._changed_balls: dict[pymunk.Body, None] = {}
        # Only the balls whose bodies are dynamic and in the space have rows.
        self._rows: dict[pymunk.Body, int] = {}
        self._balls: list[Ball] = []
        self._bodies: list[pymunk.Body] = []  # this keeps the addresses in the records valid
        self._record_bytes = bytearray()
        self._make_room(0)
        self._step = np.zeros(1, STEP)
        self._settings: tuple[object, ...] = ()  # what the step's record holds
        self._left_to_pymunk: set[Part] = set()  # what needs its short steps
        self._solid: set[int] = set()  # the ids of the last tick's shields

    def add(self, ball: Ball) -> None:
        self._known[ball.body] = ball
        self._changed_balls[ball.body] = None

    def remove(self, body: pymunk.Body) -> None:
        self._known.pop(body, None)
        self._changed_balls.pop(body, None)
        self._drop_row(body)

    def note_change(self, part: Part | None) -> None:
        """Take note that a body or shape has changed; or any of them, if `part` is None."""
        if part is None:
            self._changed_balls = dict.fromkeys(self._known)
            self._colliders.stale = True
            return
        body = part if isinstance(part, pymunk.Body) else part.body
        if body in self._known:
            self._changed_balls[body] = None
        if part.space and self._needs_pymunk(part):
            self._left_to_pymunk.add(part)
        else:
            self._left_to_pymunk.discard(part)
        if body.body_type != body.DYNAMIC or body in self._colliders.bodies:
            self._colliders.stale = True

    def works_alone(self) -> bool:
        """Return whether pymunk has nothing to add but damping, so that one substep is enough."""
        if self._left_to_pymunk or not self._known or self._space.acts_on_bodies:
            return False
        self._refresh()
        return not any_force(self._records[: len(self._balls)])

    def _needs_pymunk(self, part: Part) -> bool:
        if isinstance(part, pymunk.Shape):
            ball = self._known.get(part.body)
            return part.sensor or bool(ball and part not in ball.shapes[:1])
        has_own_motion = vars(part).get("_velocity_func") or vars(part).get("_position_func")
        return bool(has_own_motion) or (part.body_type == part.DYNAMIC and part not in self._known)

    def begin_tick(
        self,
        shields: Sequence[Shield],
        duration: float,
        top_speed: float,
        size: complex,
        walled: bool,
    ) -> bool:
        """Prepare for substeps of that duration. Return whether there is any ball to move."""
        before, self._solid = self._solid, {shield.id for shield in shields}
        self._refresh()
        if not self._balls:
            return False
        self._active, self._is_first = self._records[: len(self._balls)], True
        self._scene = self._colliders.pack(shields, self._solid - before, self._active)
        resting_speed = 2 * self._space.gravity.length * duration
        if (settings := (duration, top_speed, resting_speed, size, walled)) != self._settings:
            self._step[STEP_SETTINGS] = self._settings = settings
        return True

    def before_step(self) -> list[Impact]:
        """Move the balls through the next substep, and return their impacts in order."""
        first, self._is_first = self._is_first, False
        bodies, sources, balls = self._colliders.addresses, self._colliders.sources, self._balls
        count = advance(self._active, bodies, *self._scene, self._step, self._impacts, first)
        rows = IMPACT_LAYOUT.iter_unpack(self._impact_bytes[: count * IMPACT.itemsize])
        return [
            (
                balls[ball],
                balls[other].shapes[0] if hit == NOTHING else sources[hit],
                pair_to_vector((x, y)),
                pair_to_vector((normal_x, normal_y)),
                speed,
            )
            for ball, hit, other, x, y, normal_x, normal_y, speed in rows
        ]

    def end_tick(self) -> None:
        settle(self._active, self._step)

    def _refresh(self) -> None:
        """Bring the records of the balls and of the shapes up to date."""
        for body in self._changed_balls:
            self._update_row(body)
        self._changed_balls.clear()
        if self._colliders.stale and self._balls:
            self._colliders.read_shapes()

    def _update_row(self, body: pymunk.Body) -> None:
        ball = self._known[body]
        if body.body_type != body.DYNAMIC or not body.space:
            self._drop_row(body)
            return
        if body not in self._rows:
            self._append_row(ball)
        surface = ball.radius, 0, 0, 0, 0, 0, False, False  # it meets only shields
        if ball.shapes and isinstance(ball.shapes[0], pymunk.Circle):
            surface = surface_of(ball.shapes[0], self._space)
        inverses = (1 / value if value else 0.0 for value in (body.mass, body.moment))
        settings = *surface, ball.bounce, *inverses, ball.meets_shields, address_of(body)
        BALL_LAYOUT.pack_into(self._bytes_of(self._rows[body]), 0, *settings)

    def _append_row(self, ball: Ball) -> None:
        row = self._rows[ball.body] = len(self._balls)
        if row == len(self._records):
            self._make_room(2 * row + 16)
        self._bytes_of(row)[:] = bytes(BALL.itemsize)
        self._balls.append(ball)
        self._bodies.append(ball.body)

    def _make_room(self, balls: int) -> None:
        self._record_bytes = self._record_bytes.ljust(balls * BALL.itemsize, b"\0")
        self._records = np.frombuffer(self._record_bytes, BALL)
        self._impact_bytes = memoryview(bytearray(balls * _IMPACTS_PER_BALL * IMPACT.itemsize))
        self._impacts = np.frombuffer(self._impact_bytes, IMPACT)

    def _drop_row(self, body: pymunk.Body) -> None:
        """Remove a ball's row, if it has one, by moving the last row there."""
        if (row := self._rows.pop(body, None)) is None:
            return
        last = self._balls.pop(), self._bodies.pop()
        if row < len(self._balls):
            self._balls[row], self._bodies[row] = last
            self._rows[last[1]] = row
            self._bytes_of(row)[:] = self._bytes_of(len(self._balls))

    def _bytes_of(self, row: int) -> memoryview:
        """Return a ball's record. numpy would copy one field by field, ten times as slowly."""
        return memoryview(self._record_bytes)[row * BALL.itemsize : (row + 1) * BALL.itemsize]
