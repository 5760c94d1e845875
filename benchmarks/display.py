"""The display's own CPU time for a frame: decoding, interpolating, building and submitting.

Mesa's software renderer would do the GPU's work on the same thread, so it is told to do none.
With `--software` it does, and the figures are whole frames by the clock, as with no GPU.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np

from _endless_defense import top_up
from _load import endless_match, hands_frame
from _report import report
from _screen import a_screen
from shieldwall._config.schema import Config
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall._protocol.looks import read_look
from shieldwall._protocol.snapshot import decode_snapshot
from shieldwall_server._sim.simulation import Outcome, Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from shieldwall_server.api import installed_apps
from sketch import Session, canvas

WARM_UP, FRAMES = 40, 90
SOFTWARE = "--software" in sys.argv


def measure(window, simulation: Simulation, step: Callable[[int], Outcome]) -> float:
    """Return the median ms of a draw that takes a new snapshot and interpolates between two."""
    from shieldwall_display._client.interpolation import Timeline
    from shieldwall_display._render.mesh_renderer import MeshRenderer
    from shieldwall_display._render.table_renderer import TableRenderer
    from shieldwall_display._view import View

    renderer, timeline = TableRenderer(MeshRenderer(window.ctx), upright=False), Timeline(delay=1.0)
    builder, looks, costs = SnapshotBuilder(simulation), {}, []
    view = View.fit(window.size, simulation.config.size)
    for tick in range(WARM_UP + FRAMES):
        snapshot = builder.snapshot(step(tick).events)
        wanted = set(snapshot.entities.looks.tolist()) - looks.keys()
        data, fetched = encode_snapshot(snapshot), builder.looks(wanted)
        began, then = time.thread_time(), time.perf_counter()
        looks.update((number, read_look(fields)) for number, fields in fetched)
        timeline.add(decode_snapshot(data), tick / 60)
        shown, events = timeline.at((tick + 0.5) / 60)
        renderer.draw(view, shown, looks, events, tick / 60)
        own = time.thread_time() - began
        window.flip()
        costs.append(1000 * (time.perf_counter() - then if SOFTWARE else own))
    return float(np.median(costs[WARM_UP:]))


def under_hands(window, simulation: Simulation, hands: int, shots: int = 0) -> float:
    random = np.random.default_rng(0)

    def step(tick: int) -> Outcome:
        if shots:
            top_up(simulation.run.app, shots, random)
        return simulation.advance([decode_frame(hands_frame(tick, hands, random))])

    return measure(window, simulation, step)


def main() -> None:
    import arcade

    window = arcade.Window(1280, 720, antialiasing=False, gc_mode="auto")
    half = None if SOFTWARE else round(1000 / 120, 2)
    report(
        "defense, 10 hands and 100 shots",
        under_hands(window, endless_match(), 10, 100),
        "ms",
        most=half,
    )
    for name, app in installed_apps().items():
        if name not in ("defense", "sketch"):
            costs = {
                scene: under_hands(
                    window, Simulation(first_start(Config(), f"{name}:{scene}", 1)), 4
                )
                for scene in app.scenes
            }
            busiest = max(costs, key=costs.get)
            report(f"{name}:{busiest}, 4 hands", costs[busiest], "ms", most=half)
    full = Session(canvas(50, 40, 3.2)).simulation
    report(
        "sketch, 2,000 drawings and ten fingers drawing",
        under_hands(window, full, 2),
        "ms",
        most=half,
    )
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, a_screen():
        os.environ.update(GALLIUM_NOOP=str(int(not SOFTWARE)), XDG_DATA_HOME=home)
        main()
