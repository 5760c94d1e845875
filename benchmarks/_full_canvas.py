"""Canvases at Sketch's default limit of ink, and what people do to them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from _crowds import SIZE, arms, camera_frame, contact, scribbling
from _live_tick import LiveTick, live_tick
from shieldwall import Frame
from shieldwall._base.store import data_folder, write_atomically
from shieldwall._protocol.frame_codec import encode_frame
from shieldwall._recording.inputs import Command
from shieldwall_apps.sketch._model.ink import Mark
from shieldwall_apps.sketch._model.seat import INKS
from shieldwall_apps.sketch._storage.file_format import Document, Figure, encode

STROKES = 2400  # of 100 points, which leaves 4% of the ink
_DRAG_SPEED = 300.0  # mm/s


def _loop(random: np.random.Generator, points: int) -> np.ndarray:
    t, (phase, other) = np.linspace(0, 1, points), random.uniform(0, 2 * np.pi, 2)
    return 0.6 * np.exp(1j * (5 * t + phase)) + 0.4 * np.exp(1j * (other - 13 * t))


def grid(columns: int, rows: int, radius: float, strokes: int, points: int = 100) -> Document:
    """Looping strokes, shared among a grid of drawings that fills the table."""
    random, figures = np.random.default_rng(0), []
    for x in np.linspace(60 + radius, SIZE[0] - 60 - radius, columns):
        for y in np.linspace(45 + radius, SIZE[1] - 45 - radius, rows):
            marks = []
            for _ in range(strokes // (columns * rows)):
                at = complex(x, y) + complex(*random.uniform(-0.5, 0.5, 2))
                curve = at + radius * _loop(random, points)
                marks.append(Mark(curve, 1.6, INKS[random.integers(len(INKS))]))
            figures.append(Figure(marks))
    return Document(SIZE, figures)


def tangle() -> Document:
    """Strokes of about 300 mm that cross, and so are one drawing."""
    random = np.random.default_rng(0)
    places = random.uniform(130, 755, STROKES) + 1j * random.uniform(115, 383, STROKES)
    return Document(
        SIZE, [Figure([Mark(at + 50 * _loop(random, 100), 3.2, INKS[0]) for at in places])]
    )


CANVASES: dict[str, Callable[[], Document]] = {
    "one tangle": tangle,
    "200 drawings": lambda: grid(20, 10, 12, STROKES),
    "2,400 drawings": lambda: grid(60, 40, 3.2, STROKES),
}


@contextmanager
def loaded(document: Document | None) -> Iterator[LiveTick]:
    """Start Sketch on a canvas, and play until it has loaded that."""
    with live_tick("launcher") as live:
        if document:
            write_atomically(data_folder("sketch") / "current.canvas", encode(document))
        live.tick(commands=[Command("app", "sketch")])
        settle(live)
        strands = sum(len(drawing.strands) for drawing in live.app.canvas)
        assert strands == sum(
            len(figure.marks) for figure in (document.figures if document else ())
        )
        yield live


def play(live: LiveTick, frame_at: Callable[[int], Frame], ticks: int) -> None:
    for _ in range(ticks):
        live.tick([encode_frame(frame_at(live.simulation.tick))])


def settle(live: LiveTick) -> None:
    """Lift all fingers, and play until the canvas is saved, or for five seconds."""
    for tick in range(300):
        play(live, lambda tick: camera_frame(tick, ()), 1)
        if tick > 5 and live.app.status()["saved"]:
            return


def _choose(live: LiveTick, tool: str) -> None:
    for seat in live.app.seats:
        seat.tool = tool


def _tap(live: LiveTick, at: complex) -> None:
    play(live, lambda tick: camera_frame(tick, [contact(tick, at)]), 1)
    settle(live)


def _type(live: LiveTick, *keys: str) -> None:
    for key in keys:
        play(live, lambda tick, key=key: replace(camera_frame(tick, ()), keys=("lctrl", key)), 1)
        settle(live)


def _handle(live: LiveTick, name: str) -> complex:
    return next(complex(*e.position) for e in live.app.world.entities if e.kind == name)


def _stroke(live: LiveTick, start: complex, end: complex, ticks: int = 60) -> None:
    for at in np.linspace(start, end, ticks):
        play(live, lambda tick, at=at: camera_frame(tick, [contact(0, at)]), 1)
    settle(live)


def draw(live: LiveTick, ticks: int = 240) -> None:
    """Twenty children draw ten strokes a second."""
    play(live, lambda tick: camera_frame(tick, scribbling(tick, 20)), ticks)
    settle(live)


def rub_and_undo(live: LiveTick) -> None:
    _choose(live, "eraser")
    before = live.app.canvas.cost
    _stroke(live, 300 + 300j, 600 + 280j)
    assert live.app.canvas.cost != before
    _type(live, "z", "y", "z", "z")


def rub_together(live: LiveTick) -> None:
    _choose(live, "eraser")
    draw(live, 120)


def drag(live: LiveTick, ticks: int = 240, people: int = 10) -> None:
    """Each person takes a drawing, ploughs an arc with it for a second, and takes another."""
    random, fingers, ways = np.random.default_rng(1), {}, {}
    _choose(live, "move")
    for tick in range(ticks):
        for number in range(people):
            if number not in fingers:
                free = [d for d in live.app.canvas if 130 < d.position.y < 370 and not d.holder]
                if free:
                    drawing = free[random.integers(len(free))]
                    fingers[number] = drawing.at + drawing.strands[0].points[0]
                    ways[number] = _DRAG_SPEED / 60 * np.exp(2j * np.pi * random.random())
            elif (tick + 6 * number) % 60 == 0:
                del fingers[number]
            else:
                ways[number] *= np.exp(0.06j)
                at = fingers[number] + ways[number]
                fingers[number] = complex(np.clip(at.real, 45, 840), np.clip(at.imag, 45, 455))
        contacts = [contact(number, at) for number, at in fingers.items()]
        play(live, lambda tick, contacts=contacts: camera_frame(tick, contacts), 1)
    settle(live)


def edit_all(live: LiveTick) -> None:
    """Loop everything, flip it, turn it, drag it, and undo that."""
    _choose(live, "move")
    _stroke(live, 30 + 30j, 860 + 470j, 20)
    _type(live, "a")
    _tap(live, _handle(live, "flip"))
    _stroke(live, _handle(live, "rotate"), _handle(live, "rotate") + 20j, 30)
    _stroke(live, 440 + 250j, 460 + 255j, 30)
    _type(live, "z", "z")


def cut_and_paste(live: LiveTick) -> None:
    before = live.app.canvas.cost
    _type(live, "a", "x")
    assert not live.app.canvas.cost
    _type(live, "v")
    assert live.app.canvas.cost == before
    _type(live, "z", "z")


def sweep(live: LiveTick) -> None:
    live.app.editor.physics.switch(True)
    play(live, arms, 180)
    settle(live)


def drag_with_physics(live: LiveTick) -> None:
    live.app.editor.physics.switch(True)
    drag(live, 180)


def tilt(live: LiveTick) -> None:
    """Rub a gap for drawings to fall into, and tilt the page."""
    _choose(live, "eraser")
    _stroke(live, 100 + 400j, 780 + 400j)
    _tap(live, live.app.seats.views[0].palette.position_of("tilt"))
    assert live.app.status()["tilt"]
    play(live, lambda tick: camera_frame(tick, ()), 120)


def clear_and_open(live: LiveTick) -> None:
    for request in ({"do": "save"}, {"do": "clear"}, {"do": "open"}):
        ticket = request["do"]
        live.tick(commands=[Command("canvas", request | {"name": "kept", "ticket": ticket})])
        while ticket not in live.app.status()["replies"]:
            live.tick()
        settle(live)
    assert len(live.app.canvas)


def leave(live: LiveTick) -> None:
    live.tick(commands=[Command("app", "launcher")])
    play(live, lambda tick: camera_frame(tick, ()), 120)


ACTIONS: dict[str, Callable[[LiveTick], None]] = {
    "20 pens": draw,
    "rub and undo": rub_and_undo,
    "20 erasers": rub_together,
    "ten drags": drag,
    "edit all": edit_all,
    "cut and paste": cut_and_paste,
    "physics, ten drags": drag_with_physics,
    "physics, eight arms": sweep,
    "tilt": tilt,
    "save, clear, open": clear_and_open,
    "leave": leave,
}
