"""Scenes that both displays draw. Run as a program, it saves what arcade draws of each."""

import math
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from shieldwall._protocol import wire
from shieldwall._protocol.looks import read_look
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall_server.api import (
    App,
    Circle,
    Dots,
    Entity,
    Event,
    Field,
    Image,
    Look,
    Mesh,
    Polygon,
    Stroke,
    Text,
    installed_apps,
)
from shieldwall_server.testing import Table
from support.media import SERIF_FONT

PIXELS = 640, 360
SIZE = 880, 495  # mm
EFFECTS = "sparks", "flash", "ring", "fire", "fireworks"
_ZIGZAG = [(-90, 40), (-40, -50), (-30, 50), (-30, 50), (20, -40), (90, -30), (30, 20)]
_STAR = [(r * math.cos(n * 0.628), r * math.sin(n * 0.628)) for n, r in enumerate([90, 35] * 5)]
_ORANGE, _GLASS = (255, 150, 40), (90, 200, 255, 140)


class Case(NamedTuple):
    steps: list  # of a time and a snapshot; the picture is that of the last
    looks: dict
    assets: dict
    pixels: np.ndarray | None = None  # as arcade draws it


def _parts(folder):
    y, x = np.mgrid[:37, :50]
    hills = np.sin(x / 5) * np.cos(y / 4) * 0.5 + 0.5
    sand = (0, (40, 60, 120, 0)), (0.4, (200, 170, 90)), (1, (255, 250, 230))
    photo = np.dstack([x * 5, y * 6, hills * 255, 255 - x * 3]).astype(np.uint8)
    PIL.Image.fromarray(photo).resize((400, 296)).save(path := folder / "photo.png")
    mesh = _STAR, [(0, 3, 6), (1, 5, 8)]
    return {
        "Circle": [Circle(60, glow=25, colour=_ORANGE), Circle(50, (20, 9), 8, colour=_GLASS)],
        "Dots": [Dots(_STAR, 9, colour=_ORANGE, glow=9), Dots(_ZIGZAG, 3, colour=_GLASS)],
        "Stroke": [
            Stroke(_ZIGZAG, 14, colour=_GLASS, glow=16),
            Stroke(_STAR, 5, closed=True, glow=8),
            Stroke([(0, 0)], 40),
        ],
        "Polygon": [
            Polygon(_STAR, colour=_ORANGE, glow=14),
            Polygon(_STAR, stripes=9),
            Polygon(_STAR, colour=_GLASS),
        ],
        "Mesh": [Mesh(*mesh, [(255, 0, 0), (0, 255, 90)], np.linspace(0, 1, 10)), Mesh(*mesh)],
        "Text": [
            Text("Wag 8", 70, colour=_ORANGE, glow=5),
            Text("Lines that wrap, in a font", 30, font=SERIF_FONT, width=190),
            Text("small print", 13),
        ],
        "Image": [Image(path, 200), Image(path, 90, (30, 0), height=160, crop=True)],
        "Field": [
            Field(hills, 220, sand, relief=30, contours=0.2, grain=0.6),
            Field(hills, 200, sand, at=(20, 9), ripples=12, flow=(x * 2.0, y * -1.0)),
        ],
    }


def _empty_table():
    table = Table(App, size=SIZE)
    for menu_button in table.world.entities:
        menu_button.tint = 0, 0, 0, 0
    return table


def _with_parts(parts):
    """Return a table with each part plain, and below that turned, stretched and tinted."""
    table = _empty_table()
    for n, part in enumerate(parts):
        table.world.add(Entity(Look(part), (150 + 290 * n, 120)))
        changed = table.world.add(Entity(Look(part), (150 + 290 * n, 360)))
        changed.angle, changed.scale, changed.tint = 0.6, (1.2, 0.8), (255, 200, 160, 220)
    return table


def _with_shields():
    table = _with_parts([Circle(70, colour=_ORANGE)] * 3)
    table.world.entities[-2].layer = 20
    table.world.entities[-1].look = Look(Polygon(_ZIGZAG), upright=True)
    for x in 150, 440, 730:
        table.put_hand(x, 200)
    table.put(_STAR, 300, 400, holes=[[(-15, -15), (15, -15), (0, 15)]])
    hollow, partly = list(table.world.shields)[1:3]
    hollow.solid, partly.hollow_regions = False, [[(0, 0), (880, 0), (880, 170), (0, 170)]]
    table.step()
    return table


def _played(name):
    table = Table(name, size=SIZE)
    table.put_hand(600, 380)
    table.press(300, 200).move(400, 260)
    return table


def _case(table, times=(10.0,), events=(), between=lambda: None):
    builder, steps, looks = table._snapshots, [], {}
    for n, now in enumerate(times):
        snapshot = builder.snapshot([] if n else list(events))
        snapshot = decode_snapshot(encode_snapshot(replace(snapshot, tick=snapshot.tick + n)))
        looks |= {n: read_look(look) for n, look in builder.looks(snapshot.entities.looks.tolist())}
        steps.append((now, snapshot))
        between()
    return Case(steps, looks, {}), builder.assets


def _cases(folder):
    for name, parts in _parts(folder).items():
        yield name, _case(_with_parts(parts))
    hit = Event("hit", (150, 150), effect="flash", size=0, colour=(0, 0, 0))
    yield "shields", _case(_with_shields(), (10.0, 10.1), [hit])
    table = _empty_table()
    ball = table.world.add(Entity(Look(Circle(9, colour=_ORANGE), trail=30), (200, 200)))

    def move():
        ball.position = ball.position[0] + 100, ball.position[1] + 30

    yield "trail", _case(table, (10.0, 10.03, 10.06), between=move)
    for effect in EFFECTS:
        places = [(x, y) for x in range(110, 880, 220) for y in (125, 375)]
        events = [Event("", at, effect=effect, size=60, colour=_ORANGE, angle=1) for at in places]
        yield effect, _case(_empty_table(), (10.0, 10.15), events)
    for name in "launcher", *installed_apps():
        yield name, _case(_played(name))


def _draw_with_arcade(window, case, library):
    import arcade

    from shieldwall_display._render.mesh_renderer import MeshRenderer
    from shieldwall_display._render.table_renderer import TableRenderer
    from shieldwall_display._view import View

    def fetch(asset):
        data, total = b"", 1
        while len(data) < total:
            answer = wire.unpack(library.answer({"id": asset, "offset": len(data)}), None, 2**20)
            data, total = data + answer["data"], answer["total"]
        return case.assets.setdefault(asset, data)

    renderer = MeshRenderer(window.ctx, fetch)
    table, view = TableRenderer(renderer, upright=True), View.fit(PIXELS, SIZE)
    table._particles._random = np.random.default_rng(1)
    for n, (now, snapshot) in enumerate(case.steps):
        table.draw(view, snapshot, case.looks, [] if n else [e for *_, e in snapshot.events], now)
    while (n := n + 1) < 5 or renderer.pictures.is_loading or renderer.glyphs.pending:
        table.draw(view, snapshot, case.looks, [], now)
    return np.asarray(arcade.get_image().convert("RGB"))


def main(folder):
    import arcade

    window = arcade.Window(*PIXELS, antialiasing=False)
    drawn = {
        name: tuple(case._replace(pixels=_draw_with_arcade(window, case, library)))
        for name, (case, library) in _cases(folder)
    }
    (folder / "cases.pickle").write_bytes(pickle.dumps(drawn))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
