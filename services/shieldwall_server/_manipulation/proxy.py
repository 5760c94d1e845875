"""A proxy: the bodies that represent a finger or an outline in the physics while it is down.

The *target* body is kinematic and follows the trace; grips are attached to it. The other body
carries the shapes, and is tied to the target by joints of limited force. So a piece can stop it:
two proxies can grasp a piece between them, and none crushes anything.

Whether a piece is under it or beside it is decided when they meet, and kept until they part. With a
test in every tick, it would climb on to whatever it pushes fast.
"""

import numpy as np
import pymunk

from shieldwall._geometry.motion import pair
from shieldwall._protocol.looks import Part
from shieldwall_server._manipulation.filtered_input import Trace
from shieldwall_server._manipulation.grip import JOINT_ERROR_BIAS, Gear, Grip, Pivot
from shieldwall_server._manipulation.movables import Piece, Pieces
from shieldwall_server._physics.bodies import Indices
from shieldwall_server._physics.chipmunk import address_of, forget_contacts, handle_of
from shieldwall_server._physics.space import PROXY, Unwatched

FEEDBACK_COLOUR = (255, 84, 84)
_FILTER = pymunk.ShapeFilter(group=2**31 - 1, categories=1 << 31)
_DYNAMIC = pymunk.Body.DYNAMIC
_STRENGTH = 300_000.0  # mm/s², of its own mass
_CATCH_UP = 400.0  # mm/s
_STALLED_MM, _STALLED_TICKS = 25.0, 5  # if blocked this far for this long, it lands on the obstacle
_SLACK = 1.5  # mm that a grip stretches before it slips


class ProxyBody(Unwatched, pymunk.Body):
    pass


class Disc(Unwatched, pymunk.Circle):
    pass


class Capsule(Unwatched, pymunk.Segment):
    pass


def make_solid(shape: pymunk.Shape) -> None:
    shape.collision_type, shape.filter = PROXY, _FILTER
    shape.friction, shape.elasticity = 1.0, 0.06


class Proxy:
    def __init__(self, trace: Trace, pieces: Pieces) -> None:
        self.trace, self.pieces, self.space = trace, pieces, pieces.space
        self.target = ProxyBody(body_type=pymunk.Body.KINEMATIC)
        self.body = ProxyBody(1, 1)
        self.addresses = address_of(self.target), address_of(self.body)
        self.handle = handle_of(self.body)
        self._pivot = Pivot(self.target, self.body, (0, 0), (0, 0))
        self._gear = Gear(self.target, self.body, 0, 1)
        self._pivot.error_bias = self._gear.error_bias = JOINT_ERROR_BIAS
        self._pivot.max_bias, self._gear.max_bias = _CATCH_UP, _CATCH_UP / max(trace.radius, 10)
        self.space.add(self.target, self.body, self._pivot, self._gear)
        self.shapes: list[pymunk.Shape] = []
        self.under: dict[Piece, Grip | None] = {}
        self.at, self.angle = trace.at, 0.0  # of the body, as this tick begins
        self.target_at, self.target_angle = trace.at, 0.0
        self.velocity = 0j  # of the target, in the last tick
        self.near: Indices = np.empty(0, np.intp)  # the rows of the pieces around it
        self._version = -1  # of the pieces' rows
        self._landed = False
        self._mass = 0.0
        self._stalled = 0
        self._slack = _SLACK

    def meets(self, piece: Piece) -> bool:
        """Return whether its shapes collide with the piece's."""
        return piece not in self.under

    def update_contacts(self) -> bool:
        """Update which pieces are under it, before the step. Return whether it landed anew."""
        trace = self.trace
        if self._version != self.pieces.version:
            self._version = self.pieces.version
            self._renumber()
        # Fast motion adds slack, so that a piece that lags briefly does not count as slipping.
        self._slack = _SLACK + max((self._slack - _SLACK) * 0.85, trace.travel * 1.5)
        lag = abs(self.at - self.target_at) + abs(self.angle - self.target_angle) * trace.radius
        self._stalled = self._stalled + 1 if lag > _STALLED_MM else 0
        landed = not self._landed or trace.jumped or self._stalled > _STALLED_TICKS
        if landed:
            self._reset()
        else:
            self._slide()
        if self.under:
            self._release_frozen()
        return landed

    def _release_frozen(self) -> None:
        """A joint between two bodies that cannot move has no solution, and apps freeze pieces."""
        for piece in [p for p, grip in self.under.items() if grip and p.body.body_type != _DYNAMIC]:
            self.pieces.update_mass(piece)
            self.release_piece(piece)

    def _renumber(self) -> None:
        """Take note that pieces have come or gone, so that their rows have changed."""
        for piece in [piece for piece in self.under if piece.gone]:
            self.release_piece(piece)

    def _reset(self) -> None:
        self.at = self.target_at = self.trace.before
        self.angle = self.target_angle = self.trace.angle_before
        if self._landed:
            self.reset_contacts(self.shapes)
        self._landed, self._stalled, self.velocity = True, 0, 0j
        self._land()

    def lift(self, throws: bool) -> None:
        for piece, grip in list(self.under.items()):
            self.release_piece(piece)
            if throws and grip and not piece.gone and not piece.entity.gripped:
                velocity = complex(*piece.body.velocity_at_local_point(pair(grip.anchor)))
                if abs(velocity - self.velocity) < 100 + abs(self.velocity) / 2:  # it kept up
                    piece.body.velocity += pair(self.trace.mean_velocity - self.velocity)
        self.space.remove(self._pivot, self._gear, *self.shapes, self.target, self.body)

    def release_piece(self, piece: Piece) -> None:
        if grip := self.under.pop(piece):
            grip.release()

    def release_all(self) -> None:
        for piece in list(self.under):
            self.release_piece(piece)

    def reset_contacts(self, shapes: list[pymunk.Shape]) -> None:
        """Make pymunk call the collision filter again, which it does only as contact begins."""
        forget_contacts(self.space, shapes)

    def feedback(self) -> list[Part]:
        raise NotImplementedError

    def _land(self) -> None:
        raise NotImplementedError

    def _slide(self) -> None:
        raise NotImplementedError

    def update_mass(self, mass: float) -> None:
        """Set its mass, which follows the nearby pieces' because apps choose their own unit."""
        mass = mass or self._mass or 1.0
        if not 0.6 * self._mass <= mass <= 1.5 * self._mass:
            radius = max(self.trace.radius, 10)
            self._mass, self.body.mass, self.body.moment = mass, mass, mass * radius**2 / 2
            self._pivot.max_force = mass * _STRENGTH
            self._gear.max_force = mass * _STRENGTH * radius / 2
