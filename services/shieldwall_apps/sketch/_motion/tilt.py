"""The tilt: closed shapes fall towards one edge, and other ink stays in place and carries them.

A limited number of drawings fall at a time. The strands near them get static shapes. A drawing that
rests has no body, so after any change to the canvas each gets a turn to fall again.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pymunk

from shieldwall_server.api import TICK_RATE, Shield
from .._model.canvas import Canvas
from .._model.drawing import Drawing
from .._model.history import UndoStep
from .._model.ink import Strand
from .._model.pacing import paced, spend
from .falling_shapes import ball_for, falls
from .rigid_bodies import Area, Hull, RigidBodies, segments

_GRAVITY = 1800.0  # mm/s²
_MAX_FALLING = 32  # bodies
_MAX_SUPPORT_SHAPES = 1200
_MAX_SUPPORTS_EACH = 40  # strands near one body
_TURNS_A_TICK = 12
_SETTLING = 4.0  # mm; a body that moves less than this makes no room for others
_LIVELY = 1.0  # mm a tick; a faster body sets others in motion
_Support = tuple[Strand, complex]  # a strand, and the origin of its drawing


class Tilt:
    """Gives bodies to the drawings that fall, and static shapes to the ink around them."""

    def __init__(self, canvas: Canvas, physics: RigidBodies) -> None:
        self.down: complex = 0  # a unit vector, or 0 while the table is level
        self._canvas, self._physics, self._space = canvas, physics, canvas.world.space
        self._step: UndoStep | None = None
        self._waiting: list[Drawing] = []  # for their turn; the lowest is the last
        self._changed = False  # whether the canvas has changed since that list was made
        self._revision = canvas.revision
        self._supports: dict[_Support, list[pymunk.Shape]] = {}
        self._shapes = 0

    def set(self, down: complex, step: UndoStep | None = None) -> None:
        """Tilt the table, or level it if `down` is 0. `step` records what falls."""
        self.down, self._step, self._waiting, self._changed = down, step, [], True
        self._space.gravity = down.real * _GRAVITY, down.imag * _GRAVITY
        self._physics.tilted = bool(down)
        self._physics.stop_motion(None)
        self._keep_supports({})

    def holds_in_place(self, drawings: Sequence[Drawing]) -> bool:
        return bool(self.down) and not falls(self._canvas, drawings)

    def tick(self, begin: Callable[[Shield], UndoStep]) -> None:
        """Run a tick of the rigid bodies, to which `begin` is passed, and then of the tilt."""
        self._changed |= self._canvas.revision != self._revision
        areas = self._physics.tick(begin)
        interrupted, self._physics.interrupted = self._physics.interrupted, {}
        if self.down:
            for drawing, motion in interrupted.items():
                if hull := self._wake(drawing):
                    hull.body.velocity, hull.body.angular_velocity = motion
                    hull.travel = motion[0].length / TICK_RATE
            self._wake_near(areas)
            self._take_turns()
            self._support()
        self._revision = self._canvas.revision

    def _wake_near(self, areas: Sequence[Area]) -> None:
        """Let the drawings that a hand or a fast body may hit move, and keep their bodies."""
        hulls = self._physics.hulls
        self._changed |= any(abs(hull.last[0] - hull.centre) > _SETTLING for hull in hulls)
        slow = {hull.ahead for hull in paced(hulls, 5) if hull.travel < _LIVELY}
        for box, _ in areas:
            for drawing in paced([] if box in slow else self._canvas.near(box), 1):
                if hull := self._physics.hull_of.get(drawing):
                    hull.still = 0
                elif self._has_room:
                    self._wake(drawing)

    def _take_turns(self) -> None:
        canvas = self._canvas
        if self._changed and not self._waiting:
            spend(20 + 0.2 * len(canvas.slots))
            order = np.argsort((canvas.origins / self.down).real, kind="stable")
            self._changed, self._waiting = False, canvas.in_slots(order.tolist())
        for _ in range(_TURNS_A_TICK):
            if self._waiting and self._has_room:
                self._wake(self._waiting.pop())

    @property
    def _has_room(self) -> bool:
        few = len(self._physics.hulls) < _MAX_FALLING and self._shapes < _MAX_SUPPORT_SHAPES / 2
        return few and self._physics.has_room

    def _wake(self, drawing: Drawing) -> Hull | None:
        canvas, physics = self._canvas, self._physics
        members = canvas.with_groups([drawing])
        busy = (d.holder or canvas.floating[d.slot] or d in physics.hull_of for d in members)
        if not members or any(busy) or not falls(canvas, members):
            return None
        return physics.create_hull(members, self._step, ball=ball_for(canvas, members))

    def _support(self) -> None:
        """Give shapes to the ink near each body. Stop a body for which there is too much."""
        needed: dict[_Support, int] = {}  # with the number of their shapes
        for hull in list(self._physics.hulls):
            if (near := self._supports_near(hull)) is not None:
                more = needed | {key: len(key[0].coarse) for key in near}
                spend(2 + 0.1 * len(more))
                if sum(more.values()) <= _MAX_SUPPORT_SHAPES:
                    needed = more
                    continue
            if not hull.joint:
                self._physics.release(hull.drawings)
        self._keep_supports(needed)

    def _supports_near(self, hull: Hull) -> list[_Support] | None:
        canvas, box, found = self._canvas, hull.ahead, []
        for drawing in paced(canvas.near(box), 2):
            if not (drawing in self._physics.hull_of or canvas.floating[drawing.slot]):
                found += [(strand, drawing.at) for strand in drawing.strands_in(box)]
        return found if len(found) <= _MAX_SUPPORTS_EACH else None

    def _keep_supports(self, needed: dict[_Support, int]) -> None:
        for key in [key for key in self._supports if key not in needed]:
            spend(8 * len(self._supports[key]))
            self._space.remove(*self._supports.pop(key))
        for strand, at in (key for key in needed if key not in self._supports):
            shapes = self._supports[strand, at] = segments(strand, self._space.static_body, at)
            spend(12 * len(shapes))
            self._space.add(*shapes)
        self._shapes = sum(needed.values())
