"""A proxy: what stands in the physics for a finger or an outline, for as long as it is down.

It is two bodies. The *lead* is kinematic and goes wherever the trace does; grips hang from it. The
other carries the shapes and is tied to the lead by joints of limited strength. So a piece can stop
it, which is what lets two of them press on one piece and grasp it, and why none crushes anything.

Whether a piece is under it or beside it is settled when they meet and kept until they part: a test
made every tick would climb on to whatever it pushes fast.
"""

import pymunk

from shieldwall._geometry.motion import pair
from shieldwall._protocol.looks import Part
from shieldwall_server._manipulation.filtered_input import Trace
from shieldwall_server._manipulation.grip import FIRM, Grip
from shieldwall_server._manipulation.movables import Piece, Pieces

PROXY = 2  # a collision type
FEEDBACK = (255, 84, 84)
_FILTER = pymunk.ShapeFilter(group=2**31 - 1, categories=1 << 31)
_DYNAMIC = pymunk.Body.DYNAMIC
_STRENGTH = 300_000.0  # mm/s², of its own mass
_CATCH_UP = 400.0  # mm/s
_STALLED_MM, _STALLED_TICKS = 25.0, 5  # held back so far for so long, it rides over the obstacle
_GIVE = 1.5  # mm that a grip stretches before it slips


def make_solid(shape: pymunk.Shape) -> None:
    shape.collision_type, shape.filter = PROXY, _FILTER
    shape.friction, shape.elasticity = 1.0, 0.06


class Proxy:
    def __init__(self, trace: Trace, pieces: Pieces) -> None:
        self.trace, self.pieces, self.space = trace, pieces, pieces.space
        self.lead = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.body = pymunk.Body(1, 1)
        self._pivot = pymunk.PivotJoint(self.lead, self.body, (0, 0), (0, 0))
        self._gear = pymunk.GearJoint(self.lead, self.body, 0, 1)
        self._pivot.error_bias = self._gear.error_bias = FIRM
        self._pivot.max_bias, self._gear.max_bias = _CATCH_UP, _CATCH_UP / max(trace.radius, 10)
        self.space.add(self.lead, self.body, self._pivot, self._gear)
        self.shapes: list[pymunk.Shape] = []
        self.under: dict[Piece, Grip | None] = {}
        self.at, self.angle = trace.at, 0.0  # of the body, as this tick begins
        self.lead_at, self.lead_angle = trace.at, 0.0
        self.velocity = 0j  # of the lead, in the last tick
        self.crowded = False  # whether any piece is near
        self._landed = False
        self._mass = 0.0
        self._stalled = 0
        self._give = _GIVE

    def meets(self, piece: Piece) -> bool:
        """Whether its shapes collide with the piece's."""
        return piece not in self.under

    def feel(self) -> bool:
        """Settle what is under it, before anything has moved. True if it has come down afresh."""
        trace = self.trace
        for piece in [piece for piece in self.under if piece.gone]:
            self.uncover(piece)
        # A jerk is not a slip: what was left behind by one may catch up.
        self._give = _GIVE + max((self._give - _GIVE) * 0.85, trace.travel * 1.5)
        lag = abs(self.at - self.lead_at) + abs(self.angle - self.lead_angle) * trace.radius
        self._stalled = self._stalled + 1 if lag > _STALLED_MM else 0
        afresh = not self._landed or trace.jumped or self._stalled > _STALLED_TICKS
        if afresh:
            self._come_down()
        else:
            self._slide()
        # A joint between two bodies that cannot move has no solution, and apps do freeze pieces.
        for piece in [p for p, grip in self.under.items() if grip and p.body.body_type != _DYNAMIC]:
            self.pieces.weigh(piece)
            self.uncover(piece)
        return afresh

    def _come_down(self) -> None:
        for piece in list(self.under):
            self.uncover(piece)
        self.at = self.lead_at = self.trace.before
        self.angle = self.lead_angle = self.trace.angle_before
        if self._landed:
            self.forget_contacts(self.shapes)
        self._landed, self._stalled, self.velocity = True, 0, 0j
        self._land()

    def lift(self, throws: bool) -> None:
        for piece, grip in list(self.under.items()):
            self.uncover(piece)
            if throws and grip and not piece.gone and not piece.entity.gripped:
                velocity = complex(*piece.body.velocity_at_local_point(pair(grip.anchor)))
                if abs(velocity - self.velocity) < 100 + abs(self.velocity) / 2:  # it kept up
                    piece.body.velocity += pair(self.trace.throw - self.velocity)
        self.space.remove(self._pivot, self._gear, *self.shapes, self.lead, self.body)

    def uncover(self, piece: Piece) -> None:
        if grip := self.under.pop(piece):
            grip.release()

    def forget_contacts(self, shapes: list[pymunk.Shape]) -> None:
        """Have pymunk ask again what collides: it asks only as two shapes begin to touch."""
        self.space.remove(*shapes)
        self.space.add(*shapes)

    def feedback(self) -> list[Part]:
        raise NotImplementedError

    def _land(self) -> None:
        raise NotImplementedError

    def _slide(self) -> None:
        raise NotImplementedError

    def weigh(self, mass: float) -> None:
        """Apps choose their own unit of mass, so its own is set by the pieces around it."""
        mass = mass or self._mass or 1.0
        if not 0.6 * self._mass <= mass <= 1.5 * self._mass:
            radius = max(self.trace.radius, 10)
            self._mass, self.body.mass, self.body.moment = mass, mass, mass * radius**2 / 2
            self._pivot.max_force = mass * _STRENGTH
            self._gear.max_force = mass * _STRENGTH * radius / 2
