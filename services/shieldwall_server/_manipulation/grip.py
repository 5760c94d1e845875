"""A grip: friction between a piece and what lies on it, modelled by joints of limited force."""

import cmath

import pymunk

from shieldwall._geometry.motion import pair
from shieldwall_server._manipulation.movables import Piece
from shieldwall_server._physics.space import Unwatched

FINGER_GRIP = 400_000.0  # mm/s²: the most that one finger accelerates a piece before it slips
JOINT_ERROR_BIAS = 0.4**60  # the share of a joint's error that is left after a second


class Pivot(Unwatched, pymunk.PivotJoint):
    pass


class Gear(Unwatched, pymunk.GearJoint):
    pass


class Grip:
    def __init__(self, target: pymunk.Body, piece: Piece) -> None:
        self.piece, self._target = piece, target
        self.anchor = self.hold = 0j  # the gripped point in the piece's and the target's frame
        self.pivot = Pivot(target, piece.body, (0, 0), (0, 0))
        self.pivot.error_bias, self.pivot.max_bias = JOINT_ERROR_BIAS, 3500.0
        self._gear: Gear | None = None
        space = piece.body.space
        assert space is not None
        self._space = space
        space.add(self.pivot)
        piece.state.grips += 1

    def place(self, anchor: complex, hold: complex, fingers: float, lever: float) -> None:
        """Set the anchors, a force limit of that many fingers, and a torque arm in mm."""
        self.anchor, self.hold = anchor, hold
        self.pivot.anchor_a, self.pivot.anchor_b = pair(hold), pair(anchor)
        self.pivot.max_force = force = fingers * FINGER_GRIP * self.piece.mass
        if lever and self._gear is None and self.piece.can_turn:
            self._gear = Gear(self._target, self.piece.body, 0, 1)
            self._gear.max_bias = 0
            self._space.add(self._gear)
        if self._gear:
            self._gear.max_force = force * lever

    @property
    def point(self) -> complex:
        """The gripped point, in table coordinates."""
        body = self.piece.body
        return complex(*body.position) + self.anchor * cmath.rect(1, body.angle)

    def release(self) -> None:
        self._space.remove(self.pivot, *([self._gear] if self._gear else []))
        self.piece.state.grips -= 1
