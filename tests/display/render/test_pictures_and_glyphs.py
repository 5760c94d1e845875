"""What a real OpenGL context draws for pictures and for text."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from shieldwall._protocol.looks import read_look
from shieldwall_server.api import App, Circle, Entity, Image, Look, Text
from shieldwall_server.testing import Table
from support.processes import wait_for

SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2">
<path d="M0 0H1V1H0" fill="lime"/></svg>"""


def draw_scenes(folder):
    """Return what was seen, by name. A millimetre is a pixel."""
    import arcade

    from shieldwall._protocol import wire
    from shieldwall_display._render.mesh_renderer import MeshRenderer
    from shieldwall_display._render.table_renderer import TableRenderer
    from shieldwall_display._view import View

    def fetch(asset):
        return wire.unpack(builder.assets.answer({"id": asset, "offset": 0}), None, 2**20)["data"]

    def frame():
        snapshot = builder.snapshot([])
        new = set(snapshot.entities.looks.tolist()) - looks.keys()
        looks.update((number, read_look(look)) for number, look in builder.looks(new))
        table_renderer.draw(View.fit(window.size, snapshot.size), snapshot, looks, [], clock())
        return not (renderer.pictures.is_loading or renderer.glyphs.pending)

    def pixels():
        frame()
        wait_for(frame)
        return np.asarray(arcade.get_image().convert("RGB")).astype(int)

    def clock():
        return time.monotonic() * 100  # so that the static cache and the evictions take part

    window = arcade.Window(400, 300, antialiasing=False)
    table, renderer = Table(App, size=(400, 300)), MeshRenderer(window.ctx, fetch)
    builder, table_renderer, looks = table._snapshots, TableRenderer(renderer, False), {}
    (folder / "corner.svg").write_text(SVG)
    PIL.Image.new("RGBA", (8, 8), (255, 0, 0, 128)).save(folder / "glass.png")
    under, over = Circle(40, colour=(0, 0, 255)), Circle(5, colour=(255, 255, 0))
    entity = table.world.add(Entity(Look(under, Image(folder / "glass.png", 40), over), (200, 150)))
    seen = {"layers": pixels()[150, [200, 212, 230]]}
    entity.look = Look(Image(folder / "corner.svg", 20))
    pixels()
    entity.scale = 14, 14
    seen["zoomed edge"] = pixels()[80, 197:203, 1]
    entity.scale, entity.look = (1, 1), Look(Text("H", 100))
    first = pixels()
    seen["ink"] = [first[150, 200, 0], first[125, 200, 0], first[125, 175, 0]]
    atlas = renderer.glyphs
    atlas.is_full = True
    wait_for(lambda: frame() and renderer.glyphs is not atlas)
    seen["change with a new atlas"] = np.abs(pixels() - first).max()
    return seen


def test_pictures_blend_in_order_and_stay_sharp_and_text_outlives_a_full_atlas(screen, tmp_path):
    """It draws in a subprocess, since arcade stays with the first X screen that it opens."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    seen = json.loads(
        subprocess.check_output([sys.executable, __file__, tmp_path], env=environment)
    )
    expected = np.array([(255, 255, 0), (128, 0, 127), (0, 0, 255)])
    assert seen["layers"] == pytest.approx(expected, abs=2)
    assert seen["zoomed edge"] == pytest.approx([255, 255, 255, 0, 0, 0], abs=40)
    assert seen["ink"] == [255, 0, 255]
    assert seen["change with a new atlas"] <= 2


if __name__ == "__main__":
    print(json.dumps(draw_scenes(Path(sys.argv[1])), default=lambda value: value.tolist()))
