"""A grip: the friction between a piece's top and what lies on it, as joints that can slip."""

import cmath

import pymunk

from shieldwall._geometry.motion import pair
from shieldwall_server._manipulation.movables import Piece

FINGER_GRIP = 400_000.0  # mm/s²: the most that one finger can speed a piece up before it slips
FIRM = 0.4**60  # the share of a joint's error that is left after a second


class Grip:
    def __init__(self, lead: pymunk.Body, piece: Piece) -> None:
        self.piece, self._lead = piece, lead
        self.anchor = self.hold = 0j  # the gripped point in the piece's frame, and in the lead's
        self.pivot = pymunk.PivotJoint(lead, piece.body, (0, 0), (0, 0))
        self.pivot.error_bias, self.pivot.max_bias = FIRM, 3500.0
        self._gear: pymunk.GearJoint | None = None
        space = piece.body.space
        assert space is not None
        self._space = space
        space.add(self.pivot)
        piece.entity._grip_count += 1

    def place(self, anchor: complex, hold: complex, fingers: float, lever: float) -> None:
        """As strong as so many fingers, and resisting a twist as they would `lever` mm out."""
        self.anchor, self.hold = anchor, hold
        self.pivot.anchor_a, self.pivot.anchor_b = pair(hold), pair(anchor)
        self.pivot.max_force = force = fingers * FINGER_GRIP * self.piece.mass
        if lever and self._gear is None and self.piece.can_turn:
            self._gear = pymunk.GearJoint(self._lead, self.piece.body, 0, 1)
            self._gear.max_bias = 0
            self._space.add(self._gear)
        if self._gear:
            self._gear.max_force = force * lever

    @property
    def point(self) -> complex:
        """Where on the table the gripped point is."""
        body = self.piece.body
        return complex(*body.position) + self.anchor * cmath.rect(1, body.angle)

    def release(self) -> None:
        self._space.remove(self.pivot, *([self._gear] if self._gear else []))
        self.piece.entity._grip_count -= 1
