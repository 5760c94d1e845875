"""The base class of the scenes, and the block that most of them use."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar, TypeVar

import pymunk

from shieldwall_server.api import Colour, Entity, Look, Marble, Vec2d, World, box, mixed
from . import _art as art
from ._rules import Rules

E = TypeVar("E", bound=Entity)
_DENSITY = 1 / 1200  # mass per mm²; a marble's mass is about 1
FLOOR_LAYER = -120
_POURED_A_TICK = 30  # entities


class Block(Entity):
    """A sliding body. `form` is a convex outline, or the radius of a disc."""

    pushable = draggable = True
    table_friction = 0.28
    body: pymunk.Body

    def __init__(
        self,
        at: Vec2d,
        form: art.Outline | float,
        colour: Colour,
        angle: float = 0,
        density: float = 1,
    ) -> None:
        body = pymunk.Body()
        shape: pymunk.Shape
        if isinstance(form, tuple):
            look, shape = art.block(form), pymunk.Poly(body, art.shrunk(form, 1), radius=1)
            self.kind = "box" if len(form) == 4 else "polygon"
        else:
            look, shape, self.kind = art.counter(form), pymunk.Circle(body, form), "disc"
        super().__init__(look, at, angle=angle)
        shape.density, shape.friction, shape.elasticity = _DENSITY * density, 0.6, 0.4
        self.tint = colour
        self.attach(body, shape)


class Scene:
    """A set of entities that are added together and removed together."""

    picture: ClassVar[Look]
    floor_tint: ClassVar[tuple[Colour, float]] = (art.BLUE, 0.07)  # mixed into the background
    substeps: ClassVar[int] = 4
    iterations: ClassVar[int] = 10  # of pymunk's solver

    def __init__(self, world: World, rules: Rules) -> None:
        self.world, self.rules = world, rules
        self.zoom = min(world.scale, 1.4)  # the scale of all lengths
        self.floor = mixed(world.theme.background, *self.floor_tint)
        self._entities: list[Entity] = []
        self._to_pour: Iterator[Entity] = iter(())
        world.substeps, world.space.iterations = self.substeps, self.iterations
        self.add(Entity(art.floor(*world.size, self.floor), layer=FLOOR_LAYER - 1))
        logo = world.theme.logo_within(240 * world.scale, 130 * world.scale, 0.2)
        self.add(Entity(logo, world.size / 2, layer=FLOOR_LAYER - 1))
        self.lay_out()

    def lay_out(self) -> None:
        raise NotImplementedError

    def update(self) -> None:
        """Apply the scene's rules. It is called once a tick."""
        for entity in islice(self._to_pour, _POURED_A_TICK):
            self.add(entity)

    def pour(self, entities: Iterator[Entity]) -> None:
        """Add many entities over the next ticks, as all at once would stop a running table."""
        self._to_pour = entities
        if self.world.is_first_run and not self.world.tick:
            for entity in entities:
                self.add(entity)

    def status(self) -> dict[str, Any]:
        return {}

    def clear(self) -> None:
        for entity in self._entities:
            self.world.remove(entity)

    def add(self, entity: E) -> E:
        self._entities.append(entity)
        return self.world.add(entity)

    def spot(self, x: float, y: float) -> Vec2d:
        """Return the point at these shares of the table's width and height."""
        return Vec2d(x * self.world.size.x, y * self.world.size.y)

    def box(
        self, at: Vec2d, width: float, height: float, colour: Colour, angle: float = 0
    ) -> Block:
        outline = box(width * self.zoom, height * self.zoom)
        return self.add(Block(at, outline, colour, angle))

    def ball(self, at: Vec2d, radius: float, colour: Colour) -> Marble:
        ball = Marble(at, radius * self.zoom, colour, mass=(radius * self.zoom / 19) ** 2, layer=1)
        ball.reports_hits = True
        return self.add(ball)
