"""Chromium draws what arcade draws."""

import io
import os
import pickle
import subprocess
import sys
from base64 import b64decode, b64encode
from typing import get_args

import numpy as np
import PIL.Image
from scipy.ndimage import maximum_filter, uniform_filter

from shieldwall._protocol.events import Effect
from shieldwall._protocol.looks import Part
from shieldwall_server.api import installed_apps
from shieldwall_web._stream.messages import drawable, pack_message, snapshot_message
from support.browser import chromium, open_page
from support.drawing_cases import EFFECTS, PIXELS, Case
from support.gateway import gateway

RANDOM = set(EFFECTS) - {"ring"}
DRAW = """async ({ size: [width, height], looks, steps, assets }) => {
  const { readMessage } = await import("/static/link/messages.js");
  const { Timeline } = await import("/static/link/timeline.js");
  const { Renderer } = await import("/static/render/renderer.js");
  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const download = async (path) =>
    path === "noise" ? (await fetch("/page/noise")).arrayBuffer() : bytes(assets[path]).buffer;
  window.canvas ??= Object.assign(document.createElement("canvas"), { width, height });
  const { shaders } = await (await fetch("/page/setup")).json();
  const [renderer, timeline] = [new Renderer(canvas, shaders, download), new Timeline()];
  const draw = (now) => renderer.draw(timeline.at(1e6, false), now, true);
  timeline.add(await readMessage(bytes(looks)), 0);
  for (const [now, snapshot] of steps) {
    timeline.add(await readMessage(bytes(snapshot)), 0);
    draw(now);
  }
  for (let tries = 0; renderer.isLoading && tries < 1000; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    draw(steps.at(-1)[0]);
  }
  draw(steps.at(-1)[0]);
  return canvas.toDataURL().split(",")[1];
}"""


def draw_in(page, case):
    looks = [(number, drawable(look)) for number, look in case.looks.items()]
    run = str(case.steps[0][1].run)
    arguments = {
        "size": PIXELS,
        "looks": b64encode(pack_message("looks", run=run, looks=looks)).decode(),
        "steps": [(now, b64encode(snapshot_message(s)).decode()) for now, s in case.steps],
        "assets": {f"assets/{name}": b64encode(a).decode() for name, a in case.assets.items()},
    }
    png = b64decode(page.evaluate(DRAW, arguments))
    return np.asarray(PIL.Image.open(io.BytesIO(png)).convert("RGB"))


def difference(name, ours, theirs):
    """Return how two pictures differ, or "". Rasterisers may put an edge a pixel apart."""
    ours, theirs = ours.astype(float), theirs.astype(float)
    if theirs.mean() < 0.1:
        return "arcade drew nothing"
    if name in RANDOM:  # compare the light of each colour, and the area that is lit
        ratios = [*(ours.sum((0, 1)) / theirs.sum((0, 1))), (ours > 20).sum() / (theirs > 20).sum()]
        return "" if np.allclose(ratios, 1, atol=0.15) else f"ratios of light are {ratios}"
    error = np.abs(ours - theirs).sum() / theirs.sum()
    # How far each pixel is from all that lie within one pixel of it in the other picture
    near = 3, 3, 1
    beyond = np.maximum(ours - maximum_filter(theirs, near), theirs - maximum_filter(ours, near))
    worst = uniform_filter(beyond.clip(0), near).max()
    return "" if error < 0.03 and worst < 32 else f"{error:.1%} of the light, {worst:.0f} locally"


def test_every_kind_of_part_every_effect_and_every_app_looks_as_in_arcade(screen, port, tmp_path):
    """Arcade draws in a subprocess, since it stays with the first X screen that it opens."""
    command = [sys.executable, "-m", "support.drawing_cases", tmp_path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with (
        subprocess.Popen(command, env=environment) as arcade,
        gateway(port) as web,
        chromium() as browser,
        open_page(browser, web.url + "static/base.css", {}) as page,
    ):
        assert arcade.wait() == 0
        cases, differences = pickle.loads((tmp_path / "cases.pickle").read_bytes()), {}
        for name, row in cases.items():
            ours = draw_in(page, case := Case(*row))
            PIL.Image.fromarray(np.hstack([ours, case.pixels])).save(tmp_path / f"{name}.png")
            differences[name] = difference(name, ours, case.pixels)
    parts = {kind.__name__ for kind in get_args(Part)} - {"Picture"}
    assert cases.keys() >= {*parts, *get_args(Effect)[1:], *installed_apps()}
    assert {name: text for name, text in differences.items() if text} == {}, f"see {tmp_path}"
