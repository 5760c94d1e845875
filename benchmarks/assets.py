"""The CPU time of ticks and frames while a 4K background and 200 moving photo cards load.

A real server runs in a process of its own, and a real display's code in this one. Each card has a
photo of six megapixels and a Japanese caption. As in `display`, Mesa fills no pixels.
"""

import multiprocessing
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image
import psutil

from _report import report
from _screen import a_screen
from shieldwall._config.schema import Config
from shieldwall._net.address import Address, Port
from shieldwall._net.sockets import ask
from shieldwall_display._windows.keepalive import Keepalive
from shieldwall_server._loop import Server
from shieldwall_server._sim.catalogue import find_app
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.api import App, Entity, Image, Look, Polygon, Text, box
from support.processes import reserve_ports

CARDS, BUDGET_MS, FRAMES_AFTER = 200, round(1000 / 60, 1), 180


class Gallery(App):
    folder: Path

    def start(self):
        self.cards = []

    def on_tick(self):
        for card in self.cards:
            card.angle += 0.01

    def on_command(self, name, value):
        world = self.world
        background = Image(self.folder / "background.jpg", width=world.size.x)
        world.add(Entity(Look(background), world.size / 2, layer=-1))
        for n in range(CARDS):
            caption = "".join(chr(0x4E00 + world.random.randrange(600)) for _ in range(8))
            look = Look(
                Polygon(box(84, 70)),
                Image(self.folder / f"{n}.jpg", width=80, at=(0, -6)),
                Text(caption, 7, (0, 27), colour=(0, 0, 0)),
            )
            self.cards.append(world.add(Entity(look, (40 + n % 20 * 42, 40 + n // 20 * 46))))


def make_photos(folder: Path) -> None:
    noise = PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (400, 600, 3), np.uint8))
    noise.resize((3840, 2160)).save(folder / "background.jpg", quality=90)
    noise.resize((3000, 2000)).save(folder / "photo.jpg", quality=90)
    for n in range(CARDS):  # bytes after the end of the picture make each file another asset
        (folder / f"{n}.jpg").write_bytes((folder / "photo.jpg").read_bytes() + bytes(n))


def serve(folder: Path, port: int, stop, results) -> None:
    """Serve the gallery, and report the ms of each round of the loop: a tick and its requests."""

    def note_time() -> None:
        if not simulation.run.app.cards:
            times.clear()
        times.append(time.thread_time())

    Gallery.folder, times = folder, []
    start = first_start(Config(), "launcher", 1)
    simulation = Simulation(start, lambda name: Gallery if name == "launcher" else find_app(name))
    with closing(Server(simulation, port, None)) as server:
        server.serve(stop, note_time)
    results.put(1000 * np.diff(times))


def watch(port: int) -> tuple[np.ndarray, float]:
    """Return the ms of each frame, and the seconds until every picture was shown."""
    from shieldwall_display._windows.table_window import TableWindow

    address, costs = Address(port=port), []
    window = TableWindow(
        Config(), address, True, False, (3840, 2160), False, Keepalive(lambda: None)
    )
    ask(address, "status", seconds=60)
    for _ in range(30):
        window.on_draw()
        time.sleep(1 / 60)
    ask(address, "command", {"name": "show", "value": None}, Port.CONTROL)
    pictures, started, seconds, left = window._renderer.pictures, time.monotonic(), 0, FRAMES_AFTER
    while left:
        began = time.thread_time()
        window.on_draw()
        costs.append(time.thread_time() - began)
        window.flip()
        time.sleep(max(1 / 60 - costs[-1], 0))
        if len(pictures._entries) > CARDS and not pictures.is_loading:
            seconds, left = seconds or time.monotonic() - started, left - 1
    window.close()
    return 1000 * np.array(costs), seconds


def main(folder: Path) -> None:
    make_photos(folder)
    spawn, (port, _reservation) = multiprocessing.get_context("spawn"), reserve_ports()
    stop, results = spawn.Event(), spawn.Queue()
    server = spawn.Process(target=serve, args=(folder, port, stop, results))
    server.start()
    try:
        frames, seconds = watch(port)
        workers = psutil.Process(server.pid).children()
        worker_seconds = sum(sum(worker.cpu_times()[:2]) for worker in workers)
    finally:
        stop.set()
    ticks = results.get()
    report("the tick in which the app adds all the cards", ticks[0], "ms", most=BUDGET_MS)
    for name, costs in (("tick and requests", ticks[1:]), ("frame", frames)):
        report(f"{name}, median once loaded", np.median(costs[-FRAMES_AFTER:]), "ms")
        report(f"{name}, p99 while loading", np.percentile(costs, 99), "ms", most=BUDGET_MS)
        report(f"{name}, longest", costs.max(), "ms", most=BUDGET_MS)
    report("the worker's CPU time for all pictures", worker_seconds, "s")
    report("until every picture is shown, by the clock", seconds, "s")
    server.join()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, a_screen():
        os.environ.update(GALLIUM_NOOP="1", XDG_DATA_HOME=home)
        main(Path(home))
