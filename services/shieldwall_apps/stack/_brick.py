"""Bricks, and their three states: still (a static body), loose (a dynamic body) and held."""

import cmath
import math
from typing import Any, NamedTuple

import pymunk

from shieldwall_server.api import Colour, Entity, Look, Point
from ._rules import FRICTION, LENGTH, MASS, ROUNDING, THICKNESS

SURFACE = math.sqrt(FRICTION)  # pymunk multiplies the friction of two shapes
HANDS = 1 << 31  # the category of the shapes that the server gives to hands and objects
SOLID = pymunk.ShapeFilter()
CARRIED = pymunk.ShapeFilter(mask=HANDS - 1)
GHOST = pymunk.ShapeFilter(categories=0, mask=0)
_REST_MM = 0.1  # mm; a brick that has moved less than this is at rest
_DRIFT_MM = 0.005  # by which a held brick may be shown apart from its carrier
UPWARD = 0.5  # a contact supports a brick if its normal points up by more than this


class Link(NamedTuple):
    """A contact of a brick, along the patch from `start` to `end`."""

    other: "Brick | None"  # None for the ground, a hand or an object
    normal: complex  # the direction of the force on the brick
    start: complex
    end: complex

    @property
    def supports(self) -> bool:
        return self.normal.imag < -UPWARD

    @property
    def loads(self) -> bool:
        return self.normal.imag > UPWARD


class Carrier(NamedTuple):
    """The body that a held brick is part of, and the brick's pose on it."""

    body: pymunk.Body
    number: int  # the body's id
    at: complex
    angle: float

    def pose(self, x: float, y: float, angle: float) -> tuple[complex, float]:
        """Return the brick's place and angle on the table, given the body's."""
        return complex(x, y) + self.at * cmath.rect(1, angle), angle + self.angle


def box(body: pymunk.Body, half: complex, at: complex = 0j, angle: float = 0.0) -> pymunk.Poly:
    x, y = half.real - ROUNDING, half.imag - ROUNDING
    placed = pymunk.Transform.translation(at.real, at.imag).rotated(angle)
    shape = pymunk.Poly(body, [(-x, -y), (x, -y), (x, y), (-x, y)], placed, ROUNDING)
    shape.friction = SURFACE
    return shape


class Brick(Entity):
    """A brick. It is still while statics says that it stands."""

    kind = "brick"
    pushable = True
    half = complex(LENGTH, THICKNESS) / 2
    mass = MASS
    paint: Colour = (255, 255, 255)
    body: pymunk.Body

    def __init__(self, look: Look | None, at: Point, angle: float = 0.0) -> None:
        super().__init__(look, at, angle=angle)
        body = pymunk.Body()
        shape = box(body, self.half)
        shape.mass = self.mass
        self.attach(body, shape)
        self.number = body.id
        self.still = False
        self.carrier: Carrier | None = None
        self.ghost = False  # held where there is no room for it, so it does not collide
        # Its state at the start of the tick. Reading pymunk is slow, so it is done once.
        self.at, self.turn = complex(*at), cmath.rect(1, angle)
        self.velocity, self.spin = 0j, 0.0
        self.rested = 0  # ticks
        self.moves = 0  # increases whenever it moves
        self.woken = 0  # the number of times that it was woken
        self.damped_until = 0  # a tick
        self.gentle_until = 0  # until this tick, its landing does not count as an impact
        self.shield_links: list[Link] = []  # its contacts with hands and objects
        self._anchor = self.at, self.turn

    @property
    def loose(self) -> bool:
        return not self.still and self.carrier is None

    @property
    def spine(self) -> tuple[Point, Point]:
        """Its middle line, up to half its thickness from each end."""
        reach = (self.half.real - self.half.imag) * self.turn
        start, end = self.at - reach, self.at + reach
        return (start.real, start.imag), (end.real, end.imag)

    def details(self) -> dict[str, Any]:
        return {"state": "held" if self.carrier else "still" if self.still else "loose"}

    def distance_from(self, at: complex, turn: complex) -> float:
        """Return an upper bound on how far any of its points is from its place in that pose."""
        return abs(self.at - at) + abs(self.turn - turn) * abs(self.half)

    def distance_to(self, point: complex) -> float:
        local = (point - self.at) / self.turn
        x, y = abs(local.real) - self.half.real, abs(local.imag) - self.half.imag
        return math.hypot(max(x, 0), max(y, 0))

    def read(self) -> None:
        body = self.body
        if carrier := self.carrier:
            x, y = carrier.body.position
            at, angle = carrier.pose(x, y, carrier.body.angle)
            body.position, body.angle = (at.real, at.imag), angle
            self.store_state([at.real, at.imag, angle, 0, 0, 0], ticks=0)
        else:
            self.store_state([*body.position, body.angle, *body.velocity, body.angular_velocity], 0)

    def follow_carrier(self, carrier_state: list[float], own_state: list[float]) -> None:
        """Take its pose from its carrier's state. Its own body has usually moved there too."""
        assert self.carrier
        at, angle = self.carrier.pose(*carrier_state[:3])
        if abs(at - complex(*own_state[:2])) > _DRIFT_MM:
            self.body.position = at.real, at.imag
        if abs((angle - own_state[2]) * self.half) > _DRIFT_MM:
            self.body.angle = angle
        self.store_state([at.real, at.imag, angle, 0, 0, 0], ticks=0)

    def store_state(self, numbers: list[float], ticks: int) -> None:
        """Store its position, angle, velocity and spin, `ticks` after they were last stored."""
        x, y, angle, along, down, spin = numbers
        # Write to the dict directly: an entity's change tracking would double the cost.
        state = self.__dict__
        state["at"], state["turn"] = complex(x, y), cmath.rect(1, angle)
        state["velocity"], state["spin"] = complex(along, down), spin
        if self.distance_from(*self._anchor) > _REST_MM:
            self._mark_moved()
        else:
            state["rested"] += ticks

    def freeze(self, at: complex, turn: complex) -> None:
        self.position, self.angle = (at.real, at.imag), self.angle + cmath.phase(turn / self.turn)
        self.at, self.turn, self.velocity, self.spin = at, turn, 0j, 0.0
        self.shapes[0].cache_bb()  # pymunk does not update a static body's bounding box
        self.body.body_type, self.still = pymunk.Body.STATIC, True

    def wake(self) -> None:
        self.body.body_type, self.still = pymunk.Body.DYNAMIC, False
        self.woken += 1
        self._mark_moved()

    def attach_to(self, carrier: pymunk.Body) -> pymunk.Poly:
        """Return a shape on `carrier`, whose angle is 0. Its own body then only shows its pose."""
        self.body.body_type, self.shapes[0].filter = pymunk.Body.KINEMATIC, GHOST
        self.still, self.velocity, self.spin, self.shield_links = False, 0j, 0.0, []
        at, angle = self.at - complex(*carrier.position), self.angle
        self.carrier = Carrier(carrier, carrier.id, at, angle)
        shape = box(carrier, self.half, at, angle)
        shape.mass, shape.filter = self.mass, CARRIED
        return shape

    def move_with_carrier(self, centre: complex, velocity: complex, spin: float) -> None:
        """Move with its carrier, which is at `centre`."""
        velocity += 1j * spin * (self.at - centre)
        self.body.velocity, self.body.angular_velocity = (velocity.real, velocity.imag), spin

    def detach(self, velocity: complex) -> None:
        self.read()
        self.carrier, self.ghost, self.shapes[0].filter = None, False, SOLID
        self.wake()
        self.body.velocity, self.body.angular_velocity = (velocity.real, velocity.imag), 0
        self.velocity = velocity

    def _mark_moved(self) -> None:
        anchor = self.at, self.turn
        vars(self).update(_anchor=anchor, rested=0, shield_links=[], moves=self.moves + 1)


class Weight(Brick):
    """A heavy block, for use as a counterweight or to throw."""

    kind = "weight"
    half = 14 + 14j
    mass = 6 * MASS
