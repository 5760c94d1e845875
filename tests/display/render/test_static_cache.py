"""The cache of unchanged batches never changes what is drawn."""

import json
import os
import subprocess
import sys

import numpy as np

from shieldwall._geometry.silhouettes import open_hand
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server.testing import Table
from support.firing_range import MIDDLE, frame_of


def draw_both_ways():
    """Return, for each draw, how many batches were cached and the largest pixel difference."""
    import arcade

    from shieldwall_display._render.mesh_renderer import MeshRenderer
    from shieldwall_display._render.table_renderer import TableRenderer
    from shieldwall_display._view import View

    window = arcade.Window(320, 240, antialiasing=False)
    caching, plain = (TableRenderer(MeshRenderer(window.ctx), upright=False) for _ in range(2))
    plain._static_cache = None
    table = Table("defense")
    simulation, results = table._simulation, []
    builder, base = SnapshotBuilder(simulation), table.app.teams[0].bases[0]
    changes = {
        3: lambda: setattr(base, "position", (300, 100)),
        6: lambda: setattr(base, "hits_left", 3),
        9: lambda: table.world.remove(base),
        12: lambda: table.world.remove(table.world.entities[0]),  # the lowest of all
    }
    for number in range(24):
        changes.get(number, lambda: None)()
        hands = [open_hand().placed(MIDDLE + 9 * number, 0)] * (14 <= number < 17)
        simulation.step([frame_of(number, *hands)])
        snapshot, looks = builder.snapshot([]), table._simulation.run.engine.render_table.looks
        view = View.fit(window.size, simulation.config.size, headroom=40 * (number >= 20))
        images = []
        for renderer in (caching, plain):
            window.clear((255, 0, 255))
            renderer.draw(view, snapshot, looks, [], now=number / 5)
            images.append(np.asarray(arcade.get_image().convert("RGB")).astype(int))
        results.append((len(caching._static_cache._cached), np.abs(images[0] - images[1]).max()))
    return results


def test_the_cache_changes_no_pixel_whatever_moves_changes_or_goes(screen):
    """It draws in a subprocess, since arcade stays with the first X screen that it opens."""
    environment = {"LIBGL_ALWAYS_SOFTWARE": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    drawn = subprocess.check_output([sys.executable, __file__], env=os.environ | environment)
    cached, differences = np.transpose(json.loads(drawn))
    assert differences.max() <= 2
    assert len(set(cached)) > 2
    assert cached[-1] > 0


if __name__ == "__main__":
    print(json.dumps(draw_both_ways(), default=int))
