"""Keeps the balls' records in step with pymunk's bodies, and runs the compiled substep on them."""

from collections.abc import Sequence

import numpy as np
import pymunk
from pymunk import Vec2d

from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.balls.colliders import Colliders, surface_of
from shieldwall_server._physics.balls.records import (
    BALL,
    BALL_SETTINGS,
    IMPACT,
    IMPACT_LAYOUT,
    NOTHING,
    STEP,
    STEP_SETTINGS,
)
from shieldwall_server._physics.balls.substep import advance, read_states
from shieldwall_server._physics.bodies import Bodies
from shieldwall_server._physics.chipmunk import address_of
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._physics.space import Part, WatchedSpace

_IMPACTS_PER_BALL = 8  # room for so many in a substep, on average


# The ball, what it met, the point, the normal towards the ball, and the closing speed
Impact = tuple[Ball, pymunk.Shape | Shield, Vec2d, Vec2d, float]


class BallSolver:
    """Call `begin_tick`, then `before_step` and `after_step` around each step, then `end_tick`."""

    def __init__(self, space: WatchedSpace, owners: dict[pymunk.Shape, Entity]) -> None:
        self._space = space
        self._colliders = Colliders(space, owners)
        self._known: dict[pymunk.Body, Ball] = {}
        self._changed_balls: dict[pymunk.Body, None] = {}
        # Only the balls whose bodies are dynamic and in the space have rows.
        self._rows: dict[pymunk.Body, int] = {}
        self._balls: list[Ball] = []
        self._bodies: list[pymunk.Body] = []
        self._addresses: list[int] = []
        self._records = np.zeros(0, BALL)
        self._make_room(0)
        self._step = np.zeros(1, STEP)
        self._settings: tuple[object, ...] = ()  # what the step's record holds
        self._selection, self._selection_stale = Bodies(space), True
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
        return not self._selection.any_force()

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
        self._scene = self._colliders.pack(shields, self._solid - before)
        resting_speed = 2 * self._space.gravity.length * duration
        if (settings := (duration, top_speed, resting_speed, size, walled)) != self._settings:
            self._step[STEP_SETTINGS] = self._settings = settings
        self._active = self._records[: len(self._balls)]
        self._read(first=True)
        return True

    def before_step(self) -> list[Impact]:
        """Move the balls through the next substep, and return their impacts in order."""
        balls, states = self._active, self._states
        order = states[: len(balls), 0].argsort(kind="stable")
        count = advance(
            balls, order, *self._scene, states, self._changed, self._step, self._impacts
        )
        self._write()
        known, sources, new = self._balls, self._colliders.sources, tuple.__new__
        rows = IMPACT_LAYOUT.iter_unpack(self._impact_bytes[: count * IMPACT.itemsize])
        return [
            (
                known[ball],
                known[other].shapes[0] if hit == NOTHING else sources[hit],
                new(Vec2d, (x, y)),  # twice as fast as `Vec2d(x, y)`
                new(Vec2d, (normal_x, normal_y)),
                speed,
            )
            for ball, hit, other, x, y, normal_x, normal_y, speed in rows
        ]

    def after_step(self) -> None:
        self._read(first=False)

    def end_tick(self) -> None:
        self._write()

    def _refresh(self) -> None:
        """Bring the records and the selection of bodies up to date."""
        for body in self._changed_balls:
            self._update_row(body)
        self._changed_balls.clear()
        colliders = self._colliders
        if colliders.stale and self._balls:
            colliders.read_shapes()
            self._selection_stale = True
        if self._selection_stale:
            addresses = self._addresses + colliders.addresses
            self._selection.select(self._bodies + colliders.bodies, addresses)
            self._selection_stale, self._changed = False, np.zeros(len(addresses), bool)

    def _read(self, first: bool) -> None:
        self._states = self._selection.read()
        read_states(self._active, self._states, self._changed, self._step, first)

    def _write(self) -> None:
        if np.count_nonzero(self._changed):
            self._selection.set_state(self._states, self._changed)
            self._changed.fill(False)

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
        settings = *surface, ball.bounce, *inverses, ball.meets_shields
        self._records[BALL_SETTINGS][self._rows[body]] = settings

    def _append_row(self, ball: Ball) -> None:
        row = self._rows[ball.body] = len(self._balls)
        if row == len(self._records):
            self._make_room(2 * row + 16)
        self._records[row] = _NEW_BALL
        self._balls.append(ball)
        self._bodies.append(ball.body)
        self._addresses.append(address_of(ball.body))
        self._selection_stale = True

    def _make_room(self, balls: int) -> None:
        records, self._records = self._records, np.zeros(balls, BALL)
        self._records[: len(records)] = records
        self._impact_bytes = memoryview(bytearray(balls * _IMPACTS_PER_BALL * IMPACT.itemsize))
        self._impacts = np.frombuffer(self._impact_bytes, IMPACT)

    def _drop_row(self, body: pymunk.Body) -> None:
        """Remove a ball's row, if it has one, by moving the last row there."""
        if (row := self._rows.pop(body, None)) is None:
            return
        last = self._balls.pop(), self._bodies.pop(), self._addresses.pop()
        if row < len(self._balls):
            self._balls[row], self._bodies[row], self._addresses[row] = last
            self._records[row], self._rows[last[1]] = self._records[len(self._balls)], row
        self._selection_stale = True


_NEW_BALL = np.zeros(1, BALL)[0]
