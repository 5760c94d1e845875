"""Draws snapshots into images, as a spectator sees them, with no window on screen."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from PIL.Image import Image

from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Look
from shieldwall._protocol.snapshot import Snapshot
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_display._hardware import explain_screen_errors
from shieldwall_display._view import View

_MAX_REDRAWS = 600  # of one image, while its pictures and glyphs load


def render_images(
    scenes: Iterable[tuple[Snapshot, dict[int, Look], list[Event]]],
    fetch: Callable[[str], bytes | None],
    size: tuple[int, int],
) -> Iterator[Image]:
    """Yield an image for each snapshot. `fetch` returns an asset by its id."""
    if sys.platform == "linux":
        os.environ["ARCADE_HEADLESS"] = "1"  # it then uses EGL, which needs no X server
    with explain_screen_errors():
        import arcade

        from shieldwall_display._hud import overlays
        from shieldwall_display._render.mesh_renderer import Batch, MeshRenderer
        from shieldwall_display._render.meshes import look_mesh
        from shieldwall_display._render.table_renderer import TableRenderer

        window = arcade.Window(*size, visible=False, antialiasing=False)
    renderer, overlay = MeshRenderer(window.ctx, fetch), View.of_window(size)
    table, score = TableRenderer(renderer, upright=True), Batch(window.ctx)
    with closing(window):
        for snapshot, looks, events in scenes:
            view = View.fit(size, snapshot.size, overlays.SCORE_HEIGHT * overlay.zoom)
            for _ in range(_MAX_REDRAWS):
                table.draw(view, snapshot, looks, events, snapshot.tick / TICK_RATE)
                lacks_glyphs = bool(renderer.glyphs.pending)  # the score may load the last of them
                renderer.begin(overlay)
                look = overlays.score(overlay.table, snapshot.score, snapshot.records)
                renderer.draw(score.load(look_mesh(look, renderer.glyphs)))
                renderer.pictures.update(snapshot.tick / TICK_RATE)
                if not (lacks_glyphs or renderer.pictures.is_loading or renderer.glyphs.pending):
                    break
                events = []
            yield arcade.get_image().convert("RGB").resize(size)  # a 2x screen gives more pixels
