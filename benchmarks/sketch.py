"""Sketch with 2,000 strokes: a tick with ten people dragging, a snapshot, and joining."""

import gc
import os
import tempfile
import time
from pathlib import Path

from _report import report

# isort: split
import numpy as np

from shieldwall._base.store import data_folder, write_atomically
from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Contact, Frame, decode_frame, encode_frame
from shieldwall._protocol.snapshot import encode_snapshot
from shieldwall_apps.sketch._model.ink import Mark
from shieldwall_apps.sketch._model.seat import INKS
from shieldwall_apps.sketch._storage.file_format import Document, Figure, encode
from shieldwall_display._client.table_client import TableClient
from shieldwall_display._render.glyphs import GlyphAtlas
from shieldwall_display._render.meshes import join, look_mesh
from shieldwall_server._jobs import serve
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from support.processes import Processes

BUDGET_MS = 1000 / 60
SIZE = 885.0, 498.0
PEOPLE = 10
SPEED = 300.0  # mm/s, of each drag


def loop(random: np.random.Generator, t: np.ndarray) -> np.ndarray:
    phase, other = random.uniform(0, 2 * np.pi, 2)
    return 0.6 * np.exp(1j * (5 * t + phase)) + 0.4 * np.exp(1j * (other - 13 * t))


def canvas(columns: int, rows: int, radius: float, points: int = 100) -> Document:
    """2,000 looping strokes, shared among a grid of drawings that fills the table."""
    random, t = np.random.default_rng(0), np.linspace(0, 1, points)
    figures = []
    for x in np.linspace(60 + radius, SIZE[0] - 60 - radius, columns):
        for y in np.linspace(45 + radius, SIZE[1] - 45 - radius, rows):
            marks = []
            for _ in range(2000 // (columns * rows)):
                curve = radius * loop(random, t)
                at = complex(x, y) + complex(*random.uniform(-0.5, 0.5, 2))
                marks.append(Mark(at + curve, 1.6, INKS[random.integers(len(INKS))]))
            figures.append(Figure(marks))
    return Document(SIZE, figures)


def scribble() -> Document:
    """2,000 strokes that cross, and so are one drawing."""
    random, t = np.random.default_rng(0), np.linspace(0, 1, 100)
    places = random.uniform(250, 630, 2000) + 1j * random.uniform(150, 350, 2000)
    marks = [Mark(at + 14 * loop(random, t), 1.6, INKS[0]) for at in places]
    return Document(SIZE, [Figure(marks)])


class Session:
    """The server's tick without its sockets, saving included, on a canvas that it loads."""

    def __init__(self, document: Document, physics: bool = False) -> None:
        write_atomically(data_folder("sketch") / "current.canvas", encode(document))
        config = Config(apps={"sketch": {"physics": physics}})
        self.simulation = Simulation(first_start(config, "sketch", 0))
        self.picture, self.app = SnapshotBuilder(self.simulation), self.simulation.run.app
        self._answers: list = []
        self.load_ms = max(self.tick([None] * PEOPLE)[0] for _ in range(300))
        assert sum(len(drawing.strands) for drawing in self.app.canvas) == sum(
            len(f.marks) for f in document.figures
        )

    def tick(self, fingers: list[complex | None]) -> tuple[float, int]:
        """Each person is at a display of their own. Returns milliseconds, and a snapshot's size."""
        tick, frames = self.simulation.tick, []
        for number, at in enumerate(fingers):
            contacts = () if at is None else (Contact(1, at.real / SIZE[0], at.imag / SIZE[1]),)
            header = f"mouse-remote-{number}", 0, tick, tick / 60
            frames.append(encode_frame(Frame(*header, "person", contacts)))
        began = time.thread_time()
        outcome = self.simulation.step([*map(decode_frame, frames), *self._answers])
        size = len(encode_snapshot(self.picture.snapshot(outcome.events)))
        cost = 1000 * (time.thread_time() - began)
        assert not outcome.failures, outcome.failures
        self._answers = [serve(request, data_folder("sketch")) for request in outcome.requests]
        return cost, size


def drag(session: Session, ticks: int) -> tuple[np.ndarray, float]:
    """Each person takes a drawing, ploughs an arc with it for a second, and takes another."""
    random, drawings = np.random.default_rng(1), list(session.app.canvas)
    for seat in session.app.seats:
        seat.tool = "move"
    fingers: list[complex | None] = [None] * PEOPLE
    ways, costs, moved, held = np.zeros(PEOPLE, complex), [], [], []
    gc.freeze()  # as the server does
    for tick in range(ticks):
        for number, at in enumerate(fingers):
            if at is None:
                clear = (d for d in drawings if 130 < d.position.y < 370)  # of the palettes
                free = [drawing for drawing in clear if not drawing.holder]
                fingers[number] = complex(free[random.integers(len(free))].placed[0].points[50])
                ways[number] = SPEED / 60 * np.exp(2j * np.pi * random.random())
            elif (tick + 6 * number) % 60 == 0:
                fingers[number] = None
            else:
                ways[number] *= np.exp(0.06j)
                at += ways[number]
                fingers[number] = complex(np.clip(at.real, 45, 840), np.clip(at.imag, 45, 455))
        before = session.app.canvas.origins.copy()
        costs.append(session.tick(fingers)[0])
        moved.append(np.count_nonzero(session.app.canvas.origins != before))
        held.append(len(session.app.canvas.held))
    assert np.mean(held) > 0.9 * PEOPLE, np.mean(held)
    return np.array(costs), float(np.mean(moved))


def rub(session: Session) -> tuple[list[float], float]:
    """One person erases across the middle for a second. Returns those ticks, and the lift's."""
    for seat in session.app.seats:
        seat.tool = "eraser"
    way = [complex(300 + tick * SPEED / 60, 250) for tick in range(60)]
    *costs, lift = (session.tick([at] + [None] * (PEOPLE - 1))[0] for at in (*way, None))
    return costs, lift


def join_seconds(document: Document) -> tuple[float, float]:
    """From a new display's first poll of a real server until it has meshes of all the ink.

    By the clock, and in its own CPU time.
    """
    write_atomically(data_folder("sketch") / "current.canvas", encode(document))
    with tempfile.TemporaryDirectory() as logs, Processes(Path(logs), quiet=True) as processes:
        processes.start("server", "--app", "sketch")
        processes.wait_for_status(lambda s: s["status"].get("drawings") and s["tick"] > 30)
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
    apart, together = canvas(50, 40, 3.2), canvas(20, 10, 12)
    for name, document in (("2,000 drawings", apart), ("200 drawings", together)):
        session = Session(document)
        costs, moved = drag(session, 600)
        report(f"{name}, ten drags: drawings that move in a tick", moved)
        report(f"{name}, ten drags: tick, median", np.median(costs), "ms")
        p99 = np.percentile(costs, 99)
        report(f"{name}, ten drags: tick, p99", p99, "ms", most=round(BUDGET_MS / 2, 2))
        report(f"{name}: the tick that loads them", session.load_ms, "ms")
    costs, _ = drag(Session(together, physics=True), 180)
    report("200 drawings, ten drags, full physics: tick, median", np.median(costs), "ms")
    report("200 drawings, ten drags, full physics: tick, p99", np.percentile(costs, 99), "ms")
    rubbing, lift = rub(Session(scribble()))
    report("one drawing of 2,000 strokes, erasing: tick, median", np.median(rubbing), "ms")
    report("one drawing of 2,000 strokes: the tick in which the eraser lifts", lift, "ms")
    few, many = (Session(canvas(50, 40, 3.2, n)).tick([None] * PEOPLE)[1] for n in (10, 100))
    report("a snapshot of 2,000 resting drawings", many / 1000, "kB")
    report("that snapshot with 100 points a stroke, over 10", many / few, "×", most=1.05)
    for name, document in (("2,000 drawings", apart), ("200 drawings", together)):
        seconds, cpu = join_seconds(document)
        report(f"{name}: a spectator has them all", seconds, "s", most=1)
        report(f"{name}: of which in its own CPU", cpu, "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = home
        if not data_folder("sketch").is_relative_to(home):
            raise SystemExit("this benchmark needs Linux, to keep away from your own canvas")
        main()
