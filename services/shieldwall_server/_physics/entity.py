"""Entities: the things in a world."""

import math
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import pymunk
from pymunk import Vec2d

from shieldwall._protocol.looks import WHITE, Colour, Look, Point, pack_colour
from shieldwall_server._internals import HasInternals

Change = Literal["drawing", "tint", "layer", "manipulation", "physics"]
_CHANGES: dict[str, Change] = {
    **dict.fromkeys(("look", "live", "scale", "players_only", "_position", "_angle"), "drawing"),
    "tint": "tint",
    "layer": "layer",
    **dict.fromkeys(("pushable", "draggable", "table_friction"), "manipulation"),
    **dict.fromkeys(("body", "shapes", "reports_hits", "stops_at_balls"), "physics"),
    **dict.fromkeys(("_radius", "_bounce", "meets_shields"), "physics"),
}


def _check_look(look: object) -> None:
    if not (look is None or isinstance(look, Look)):
        raise TypeError(f"an entity's look must be a Look(...) or None, not {look!r:.60}")


def _check_scale(scale: Any) -> None:
    if not hasattr(scale, "__len__") or len(scale) != 2:
        raise TypeError(f"an entity's scale must be a pair (x, y), not {scale!r:.60}")


def _check_layer(layer: Any) -> None:
    if not isinstance(layer, int | Real) or not math.isfinite(layer):
        raise TypeError(f"an entity's layer must be a number, not {layer!r:.60}")


_CHECKS: dict[str, Callable[[Any], object]] = {
    "look": _check_look,
    "scale": _check_scale,
    "layer": _check_layer,
    "tint": pack_colour,
}
_set = object.__setattr__


class EntityState:
    """What the engine keeps for an entity, from the time that it is first added to a world."""

    on_change: "Callable[[Entity, Change], None] | None" = None
    grips = 0


NEVER_ADDED = EntityState()  # shared by all such entities, and never changed


class Entity(HasInternals[EntityState]):
    """Something to draw, to collide with, or both."""

    kind = "scenery"
    reports_hits = False  # whether `on_hit` is called when something touches it
    live = False  # set it if `look` changes often: the look is then sent in every snapshot
    players_only = False  # whether spectators see neither it nor its children
    pushable = False  # whether hands and objects push its body from the side, and grasp it
    draggable = False  # whether what lands on top of it drags its body by friction
    table_friction = 0.0  # friction coefficient: about 0.3 for wood, 0.02 for what rolls
    stops_at_balls = False  # whether its kinematic body waits while it would crush a `Ball`

    _internals = NEVER_ADDED

    def __init__(
        self, look: Look | None = None, at: Point = (0, 0), *, angle: float = 0.0, layer: int = 0
    ) -> None:
        self.id = 0  # given by the world
        self.alive = False  # whether it is in a world
        self.look = look
        self.layer = layer  # -128 to 127; shields lie between layers 9 and 10
        self.scale: Point = (1.0, 1.0)
        self.tint: Colour = WHITE
        self.body: pymunk.Body | None = None
        self.shapes: tuple[pymunk.Shape, ...] = ()
        self._position = Vec2d(*at)
        self._angle = angle

    if not TYPE_CHECKING:  # or mypy would let any misspelt attribute pass

        def __setattr__(self, name, value):
            """Report changes to the engine, so that it need not check every entity every tick."""
            if name not in _CHANGES:
                return _set(self, name, value)
            if name in _CHECKS:
                _CHECKS[name](value)
            if (on_change := self._internals.on_change) is None:
                return _set(self, name, value)
            old, change = getattr(self, name), _CHANGES[name]
            _set(self, name, value)
            same = old is value or (type(old) is type(value) is tuple and old == value)
            if change == "manipulation" or not same:
                on_change(self, change)

    @property
    def gripped(self) -> bool:
        """Whether a finger, a hand or an object grips its top."""
        return self._internals.grips > 0

    @property
    def position(self) -> Vec2d:
        return self._position if self.body is None else self.body.position

    @position.setter
    def position(self, at: Point) -> None:
        at = Vec2d(*at)
        if self.body is not None:
            self.body.position = at
        self._position = at

    @property
    def angle(self) -> float:
        return self._angle if self.body is None else self.body.angle

    @angle.setter
    def angle(self, angle: float) -> None:
        self._angle = angle
        if self.body is not None:
            self.body.angle = angle

    def attach(self, body: pymunk.Body, *shapes: pymunk.Shape) -> None:
        """Give the entity a body and shapes. The body is moved to the entity's pose."""
        body.position, body.angle = self.position, self.angle
        self.shapes = ()
        self.body, self.shapes = body, shapes

    def details(self) -> dict[str, Any]:
        """Return further keys for `simulate --json`."""
        return {}


class Ball(Entity):
    """A disc that passes no shield, wall or other ball, however fast it flies."""

    kind = "ball"
    meets_shields = True  # if False it rolls under them, and then on until it is clear of them
    body: pymunk.Body

    def __init__(
        self,
        look: Look | None,
        at: Point,
        radius: float,
        *,
        velocity: Point = (0, 0),
        bounce: float = 0.98,
        layer: int = 0,
    ) -> None:
        super().__init__(look, at, layer=layer)
        self.radius = radius
        self.bounce = bounce
        mass = radius**2 / 100
        body = pymunk.Body(mass, pymunk.moment_for_circle(mass, 0, radius))
        body.velocity = velocity
        shape = pymunk.Circle(body, radius)
        shape.elasticity = bounce
        self.attach(body, shape)

    @property
    def radius(self) -> float:
        return self._radius

    @radius.setter
    def radius(self, radius: float) -> None:
        if not 0 < radius < math.inf:
            raise ValueError(f"a ball's radius must be more than 0, not {radius}")
        self._radius = radius
        for shape in getattr(self, "shapes", ())[:1]:
            shape.unsafe_set_radius(radius)

    @property
    def bounce(self) -> float:
        """The share of its speed that a head-on bounce keeps."""
        return self._bounce

    @bounce.setter
    def bounce(self, bounce: float) -> None:
        self._bounce = bounce
        for shape in getattr(self, "shapes", ())[:1]:
            shape.elasticity = bounce

    @property
    def velocity(self) -> Vec2d:
        velocity: Vec2d = self.body.velocity
        return velocity

    @velocity.setter
    def velocity(self, velocity: Point) -> None:
        self.body.velocity = velocity
        if not math.isfinite(sum(velocity)) and (on_change := self._internals.on_change):
            on_change(self, "physics")  # so that `testing.Table` raises here
