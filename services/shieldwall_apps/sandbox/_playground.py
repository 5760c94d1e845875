"""The default scene, with blocks, balls, soft bodies and a spinner."""

import math
from functools import partial

import pymunk

from shieldwall_server.api import (
    Circle,
    Entity,
    Look,
    Polygon,
    SoftBody,
    Stroke,
    Vec2d,
    box,
    translatable,
)
from . import _art as art
from ._scene import Block, Scene

_WHITES = Look(*(Circle(8, (x, 0), colour=art.WHITE) for x in (-11, 11)))
_PUPILS = Look(*(Circle(4, (x, 0), colour=art.INK) for x in (-11, 11)))
_MAX_WATCHED = 64  # shields


class Playground(Scene):
    goal = translatable("Push, drag and throw anything")
    picture = Look(
        *art.rounded(box(46, 46, (-22, 18)), 5, art.BLUE, 5),
        Polygon(art.regular(3, 27, -4, -22), colour=art.GOLD, glow=5),
        Circle(21, (28, 20), colour=art.RED, glow=5),
        Circle(7, (22, 13), colour=art.WHITE),
    )

    def lay_out(self) -> None:
        zoom = self.zoom
        for n in range(6):  # a pyramid, to knock about
            row = (0, 1, 1, 2, 2, 2)[n]
            across = n - row * (row + 1) / 2 - row / 2
            at = self.spot(0.74, 0.33) + self.along(row * 44, across * 46) * zoom
            self.box(at, 42, 42, art.RAINBOW[n])
        self.box(self.spot(0.2, 0.8), 170, 30, art.ORANGE, -0.15)
        self.box(self.spot(0.19, 0.24), 110, 76, art.BLUE, 0.25)
        self.add(Block(self.spot(0.4, 0.2), art.regular(3, 40 * zoom), art.GOLD, 0.3))
        self.add(Block(self.spot(0.58, 0.19), art.regular(6, 31 * zoom), art.VIOLET))
        for n, radius in enumerate((26, 21, 18, 21, 16)):
            at = self.spot(0.13 + 0.06 * n, 0.53 + 0.05 * math.sin(n * 2))
            self.ball(at, radius, art.RAINBOW[(n * 3) % 8])
        self._faces = []
        for x, y, radius, colour in ((0.83, 0.74, 54, art.GREEN), (0.68, 0.79, 38, art.PINK)):
            jelly = self.add(SoftBody(self.spot(x, y), radius * zoom, colour, mass=radius / 14))
            whites, pupils = (self.add(Entity(look, layer=1)) for look in (_WHITES, _PUPILS))
            self._faces.append((jelly, whites, pupils))
        self._add_spinner(self.spot(0.52, 0.56), 66 * zoom)
        self.update()

    def update(self) -> None:
        """Turn the eyes of the soft bodies to the nearest hand, and make them blink."""
        watched = [thing.position for thing in self.world.shields[:_MAX_WATCHED]]
        for jelly, whites, pupils in self._faces:
            at, size = jelly.position, jelly.radius / 45
            gaze = min(watched, key=partial(math.dist, at), default=at) - at
            blinks = (self.world.tick + jelly.id * 37) % 230 < 7
            whites.position, pupils.position = at, at + gaze * (3.5 * size / max(gaze.length, 30))
            whites.angle = pupils.angle = jelly.angle
            whites.scale = pupils.scale = size, size * (0.15 if blinks else 1)

    def clear(self) -> bool:
        self.world.space.remove(self._axle)
        return super().clear()

    def _add_spinner(self, at: Vec2d, reach: float) -> None:
        tips = art.regular(3, reach)
        colours = art.TEAL, art.VIOLET, art.RED
        arms = [
            Stroke([(0, 0), tip], 20 * self.zoom, colour=colour, glow=5)
            for tip, colour in zip(tips, colours, strict=True)
        ]
        hub = Circle(15 * self.zoom, colour=art.WHITE), Circle(5 * self.zoom, colour=art.INK)
        spinner, body = Entity(Look(*arms, *hub), at), pymunk.Body()
        shapes = [pymunk.Segment(body, (0, 0), tip, 10 * self.zoom) for tip in tips]
        for shape in shapes:
            shape.mass, shape.elasticity, shape.friction = 2, 0.9, 0.5
        spinner.attach(body, *shapes)
        spinner.kind, spinner.table_friction = "spinner", 0.008
        spinner.pushable = spinner.draggable = True
        self.add(spinner)
        body.angular_velocity = 7
        self._axle = pymunk.PivotJoint(self.world.space.static_body, body, at)
        self.world.space.add(self._axle)
