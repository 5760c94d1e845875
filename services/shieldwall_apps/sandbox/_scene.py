"""The base class of the scenes, and the block that most of them use."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar, TypeVar

import pymunk

from shieldwall_server.api import Colour, Entity, Label, Look, Marble, Vec2d, World, box, mixed
from . import _art as art
from ._menu import button_zoom
from ._rules import Rules

E = TypeVar("E", bound=Entity)
_DENSITY = 1 / 1200  # mass per mm²; a marble's mass is about 1
FLOOR_LAYER = -120
_MAX_ZOOM = 2.0  # larger pieces would not fit a hand
_POURED_A_TICK, _CLEARED_A_TICK = 30, 220  # entities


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
    """A set of entities that are added together and removed together.

    It is laid out for a wide table. On a tall one, `spot` and `along` turn it by a quarter.
    """

    picture: ClassVar[Look]
    goal: ClassVar[str]  # what to do, in one line of English
    floor_tint: ClassVar[tuple[Colour, float]] = (art.BLUE, 0.07)  # mixed into the background
    substeps: ClassVar[int] = 4
    iterations: ClassVar[int] = 10  # of pymunk's solver

    def __init__(self, world: World, rules: Rules) -> None:
        self.world, self.rules = world, rules
        self.size = Vec2d(max(world.size), min(world.size))  # as it is laid out
        self.turn = math.pi / 2 if world.size.y > world.size.x else 0.0
        self.zoom = min(self.size.x / 885, self.size.y / 498, _MAX_ZOOM)  # of all lengths
        self.floor = mixed(world.theme.background, *self.floor_tint)
        self._entities: list[Entity] = []
        self._to_pour: Iterator[Entity] = iter(())
        world.substeps, world.space.iterations = self.substeps, self.iterations
        self.add(Entity(art.floor(*world.size, self.floor), layer=FLOOR_LAYER - 1))
        logo = world.theme.logo_within(240 * world.scale, 130 * world.scale, 0.2)
        self.add(Entity(logo, world.size / 2, layer=FLOOR_LAYER - 1))
        self.add(self._goal_line())
        self.lay_out()

    def _goal_line(self) -> Label:
        world, (width, height) = self.world, self.world.size
        at = width / 2, height - self._text_inset
        line = Label(
            world.translate(self.goal), at, self.text_size, side="both", width=width * 0.9, lines=1
        )
        line.colour, line.players_only = world.theme.shade(0.75), True
        return line

    @property
    def text_size(self) -> float:
        return 16 * min(max(self.size.y / 498, 0.85), 3)

    @property
    def _text_inset(self) -> float:
        """The distance of the goal's line from the edge, which leaves room for the menu."""
        return 46 * button_zoom(self.world) + 0.7 * self.text_size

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

    def clear(self) -> bool:
        """Remove as many entities as one tick allows, and return whether all are gone."""
        for _ in range(min(len(self._entities), _CLEARED_A_TICK)):
            self.world.remove(self._entities.pop())
        return not self._entities

    def add(self, entity: E) -> E:
        self._entities.append(entity)
        return self.world.add(entity)

    def spot(self, x: float, y: float) -> Vec2d:
        """Return the point at these shares of the table's long side and its short side."""
        return self.world.size / 2 + self.along((x - 0.5) * self.size.x, (y - 0.5) * self.size.y)

    def along(self, x: float, y: float) -> Vec2d:
        """Return the vector that goes `x` along the table's long side, and `y` across it."""
        return Vec2d(-y, x) if self.turn else Vec2d(x, y)

    def box(
        self, at: Vec2d, width: float, height: float, colour: Colour, angle: float = 0
    ) -> Block:
        outline = box(width * self.zoom, height * self.zoom)
        return self.add(Block(at, outline, colour, angle + self.turn))

    def ball(self, at: Vec2d, radius: float, colour: Colour) -> Marble:
        ball = Marble(at, radius * self.zoom, colour, mass=(radius * self.zoom / 19) ** 2, layer=1)
        ball.reports_hits = True
        return self.add(ball)
