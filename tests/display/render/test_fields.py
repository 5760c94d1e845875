"""Fields, as a real OpenGL window draws them."""

import os
import subprocess
import sys

import numpy as np

from shieldwall._protocol.field import Field
from shieldwall_server.api import App, Circle, Entity, Look
from shieldwall_server.testing import Table

RED, BLUE, GREY = (255, 0, 0), (0, 0, 255), (150, 150, 150)
RAMP = np.tile(np.linspace(0, 1, 20), (20, 1))
HILL = np.exp(-(np.hypot(*np.mgrid[-20:21, -20:21]) ** 2) / 90)


class Gallery(App):
    """Four squares of 100 mm in a row. A pixel of the window is a millimetre."""

    def start(self):
        colours, grey = ((0, RED), (1, BLUE)), ((0, GREY), (1, GREY))
        fields = [
            Field(RAMP, 100, colours),
            Field(RAMP, 100, colours, contours=0.5),
            Field(HILL, 100, grey, relief=20),
            Field(RAMP * 0 + 1, 100, grey, ripples=8, flow=(RAMP * 50, RAMP * 0)),
        ]
        self.world.add(Entity(Look(Circle(5, colour=(0, 255, 0))), (50, 20)))
        self.world.add(Entity(Look(Circle(5, colour=(0, 255, 0))), (50, 80), layer=-1))
        for n, field in enumerate(fields):
            self.world.add(Entity(Look(field), (50 + 100 * n, 50), angle=np.pi / 2 * (n == 1)))


def draw(path):
    import arcade

    from shieldwall_display._render.mesh_renderer import MeshRenderer
    from shieldwall_display._render.table_renderer import TableRenderer
    from shieldwall_display._view import View

    window = arcade.Window(400, 200, antialiasing=False)
    renderer = TableRenderer(MeshRenderer(window.ctx), upright=False)
    table = Table(Gallery, size=window.size)
    snapshot = table._snapshots.snapshot([])
    looks = table._simulation.run.engine.render_table.looks
    images = []
    for now in (0, 1):  # the second time, the still fields come from the static cache
        renderer.draw(View.fit(window.size, window.size), snapshot, looks, [], now)
        images.append(np.asarray(arcade.get_image().convert("RGB")))
    np.save(path, images)


def test_fields_are_drawn_posed_in_their_layers_with_palette_light_and_ripples(screen, tmp_path):
    """It draws in a subprocess, since arcade stays with the first X screen that it opens."""
    environment = {"LIBGL_ALWAYS_SOFTWARE": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    path = tmp_path / "images.npy"
    subprocess.run([sys.executable, __file__, path], env=os.environ | environment, check=True)
    image, later = np.load(path).astype(int)
    assert np.allclose([image[50, 1], image[50, 98]], [RED, BLUE], atol=4)
    assert np.allclose([image[1, 150], image[98, 150]], [RED, BLUE], atol=4)  # turned
    assert image[49:51, 150].sum(axis=1).min() < 0.9 * image[45, 150].sum()  # a contour line
    assert image[20, 50, 1] == 255  # over a field of its own layer
    assert image[80, 50, 1] == 0  # under a field of a higher layer
    assert image[40, 240].sum() > sum(GREY) + 30 > image[60, 260].sum() + 90  # lit from top left
    changed = np.abs(later - image).max(axis=(0, 2)) > 2
    assert not changed[:300].any()
    assert changed[300:].all()


if __name__ == "__main__":
    draw(sys.argv[1])
