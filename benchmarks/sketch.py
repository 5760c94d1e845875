"""Sketch with 2,000 strokes: the size of a snapshot, and joining. `stalls` has its ticks."""

import tempfile
import time
from pathlib import Path

from _report import report

# isort: split
from _full_canvas import grid, loaded
from _live_tick import empty_home
from shieldwall._base.store import data_folder, write_atomically
from shieldwall_apps.sketch._storage.file_format import Document, encode
from shieldwall_display._client.table_client import TableClient
from shieldwall_display._render.glyphs import GlyphAtlas
from shieldwall_display._render.meshes import join, look_mesh
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from support.processes import Processes


def snapshot_bytes(points: int) -> int:
    with loaded(grid(50, 40, 3.2, 2000, points)) as live:
        return len(encode_snapshot(SnapshotBuilder(live.simulation).snapshot([])))


def join_seconds(document: Document) -> tuple[float, float]:
    """From a new display's first poll of a real server until it has meshes of all the ink.

    By the clock, and in its own CPU time.
    """
    write_atomically(data_folder("sketch") / "current.canvas", encode(document))
    with tempfile.TemporaryDirectory() as logs, Processes(Path(logs), quiet=True) as processes:
        processes.start("server", "--app", "sketch")
        processes.wait_for_status(lambda s: s["status"].get("drawings") and s["status"]["saved"])
        glyphs, meshes, snapshot = GlyphAtlas(), {}, None
        began, cpu, link = time.monotonic(), time.thread_time(), TableClient(processes.address)
        while not (snapshot and link.has_every_look):
            frame = time.monotonic()
            snapshot = link.poll(frame, time.time()) or snapshot
            fresh = {
                n: look_mesh(look, glyphs) for n, look in link.looks.items() if n not in meshes
            }
            join(list(fresh.values()), numbered=True)
            meshes |= fresh
            time.sleep(max(frame + 1 / 60 - time.monotonic(), 0) * (not link.has_every_look))
        seconds = time.monotonic() - began, time.thread_time() - cpu
        assert sum(len(mesh.vertices) for mesh in meshes.values()) >= 2000 * 99 * 4
        link.close()
    return seconds


def main() -> None:
    apart, together = grid(50, 40, 3.2, 2000), grid(20, 10, 12, 2000)
    few, many = map(snapshot_bytes, (10, 100))
    report("a snapshot of 2,000 resting drawings", many / 1000, "kB")
    report("that snapshot with 100 points a stroke, over 10", many / few, "×", most=1.05)
    for name, document in (("2,000 drawings", apart), ("200 drawings", together)):
        with empty_home():
            seconds, cpu = join_seconds(document)
        report(f"{name}: a spectator has them all", seconds, "s", most=1)
        report(f"{name}: of which in its own CPU", cpu, "s")


if __name__ == "__main__":
    main()
