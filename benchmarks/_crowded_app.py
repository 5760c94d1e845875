"""An app of 200 boxes and discs that hands move by particles. It also runs on release 392dd83."""

import math

import pymunk

from shieldwall_server.api import App, Circle, Entity, Look

OBJECTS = 200


class Crowded(App):
    def start(self):
        self.world.add_walls(0.5, 0.3)
        self.world.technique = "particles"
        (width, height), look = self.world.size, Look(Circle(5))
        columns = round(math.sqrt(OBJECTS * width / height))
        gap, rows = width / columns, math.ceil(OBJECTS / columns)
        for n in range(OBJECTS):
            at = (n % columns + 0.5) * gap, (n // columns + 0.5) * height / rows
            piece, body = Entity(look, at), pymunk.Body()
            if n % 2:
                shape = pymunk.Poly.create_box(body, (gap * 0.55, gap * 0.55))
            else:
                shape = pymunk.Circle(body, gap * 0.3)
            shape.mass, shape.friction, shape.elasticity = 1.0, 0.7, 0.2
            piece.attach(body, shape)
            piece.pushable = piece.draggable = True
            piece.table_friction = 0.3
            self.world.add(piece)
