"""An empty table, things to put on it, and the outlines of a ruler and a mug."""

import math

import pymunk

from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import mug, ruler
from shieldwall_server.api import App, Entity
from shieldwall_server.testing import Table

SENSORS = {"exact": {}, "camera": {"rate": 30, "jitter": 0.5}}
RULER = to_points(ruler().outline).tolist()  # 220 by 22, along x
UPRIGHT = math.pi / 2


class Empty(App):
    def start(self):
        self.world.add_walls(0.5, 0.3)


def empty_table(technique="hybrid", **options):
    table = Table(Empty, **options)
    table.world.technique = technique
    return table


def add_piece(table, at, size, mass=1.0, friction=0.3, look=None, layer=0):
    """Add a box or, if `size` is one number, a disc of that radius."""
    piece, body = Entity(look, at, layer=layer), pymunk.Body()
    is_box = isinstance(size, tuple)
    shape = pymunk.Poly.create_box(body, size) if is_box else pymunk.Circle(body, size)
    shape.mass, shape.friction, shape.elasticity = mass, 0.7, 0.2
    piece.attach(body, shape)
    piece.pushable = piece.draggable = True
    piece.table_friction = friction
    return table.world.add(piece)


def put_mug(table, x, y):
    return table.put(to_points(mug().outline), x, y, holes=[to_points(mug().holes[0])])


def together(table, seconds, *moves):
    """Move several things at once. Each move is a thing and its destination."""
    for thing, x, y in moves:
        thing.glide(x, y, seconds)
    table.wait(seconds)
