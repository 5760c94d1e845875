"""Ink stays on the table, and out from under the palettes and the menu's buttons."""

import random

import numpy as np
import pytest

from apps.sketch.sketching import (
    Person,
    arc,
    bounds,
    drawings,
    ink_of,
    is_in_reach,
    line,
    new_table,
    settle,
)
from shieldwall_apps.sketch._storage.file_format import Document, Figure, Mark, encode
from shieldwall_server.testing import Table


@pytest.fixture
def person(table):
    return Person(table, "test", "palette-1")


def opened(folder, *lines, size=None):
    figures = [Figure([Mark(np.array(points) @ (1, 1j), 3.2, (255, 255, 255))]) for points in lines]
    (folder / "current.canvas").write_bytes(encode(Document((885, 498), figures)))
    table = Table("sketch", folder=folder, size=size)
    settle(table)
    return table


def test_a_stroke_leaves_no_ink_under_a_palette_and_stays_where_it_was_drawn(table, person):
    person.trace(line(100, 478, 800, 478))
    person.trace(line(100, 200, 0, 100))
    settle(table)
    left, right, edge = sorted(drawings(table), key=lambda d: (-d.position.y, d.position.x))
    assert bounds(left, right) == pytest.approx([100, 478, 800, 478], abs=0.01)
    assert bounds(edge) == pytest.approx([1.6, 100, 100, 200], abs=0.5)
    assert is_in_reach(table)


@pytest.mark.parametrize("physics", [False, True])
@pytest.mark.parametrize("to", [(440, 490), (0, 250), (884, 497)])
def test_dragged_and_pushed_drawings_stop_at_palettes_and_edges(to, physics):
    table = new_table(physics=physics)
    person = Person(table, "test", "palette-1")
    person.draw(arc(440, 330, 20))
    person.draw(arc((440 + to[0]) / 2, (330 + to[1]) / 2, 20))
    person.drag((460, 330), to, 0.6)
    settle(table)
    assert len(drawings(table)) == 2 and is_in_reach(table)


def test_ink_moves_out_of_the_way_of_a_palette_that_is_moved_or_that_joins(table, person):
    person.draw(arc(62, 300, 20))
    person.draw(arc(780, 470, 20))
    length, grip = ink_of(table).length, person.palette.position_of("grip")
    person.trace(line(grip.real, grip.imag, 30, 250))
    Person(table, "mouse-remote-1")
    settle(table)
    assert is_in_reach(table) and ink_of(table).length == pytest.approx(length)


def test_a_saved_canvas_with_ink_out_of_reach_opens_whole_and_in_reach(tmp_path):
    hidden = arc(440, 480, 10), arc(20, 249, 12), arc(-200, 100, 30), line(700, 300, 1000, 300)
    table = opened(tmp_path, arc(440, 250, 50), *hidden)
    assert bounds(drawings(table)[0]) == pytest.approx([390, 200, 490, 300], abs=0.01)
    lengths = [drawing.length for drawing in drawings(table)]
    assert lengths == pytest.approx([313.8, 62.8, 75.3, 188.3, 300], abs=0.1)
    assert is_in_reach(table)


def test_a_drawing_that_is_too_large_for_the_page_is_shrunk_and_keeps_its_shape(tmp_path):
    table = opened(tmp_path, [(-50, 10), (935, 10), (935, 488), (-50, 488)])
    left, top, right, bottom = bounds(*drawings(table))
    assert (right - left) / (bottom - top) == pytest.approx(985 / 478)
    assert right - left > 750 and is_in_reach(table)


def play_at_random(table, seed, actions):
    dice, (width, height) = random.Random(seed), table.world.size
    person = Person(table, "test", "palette-1")

    def anywhere():
        return dice.uniform(0, width), dice.uniform(0, height)

    def on_ink():
        points = [p for d in drawings(table) for strand in d.placed for p in strand.points]
        return (at := dice.choice(points or [200 + 200j])).real, at.imag

    def type_keys(*keys):
        for key in keys:
            table.keys = ["lctrl", key]
            table.step(2)
        table.keys = []

    def scale():
        person.click("move")
        table.tap(*on_ink())
        for handle in table.entities("scale")[:1]:
            person.trace(line(*handle.position, *anywhere()))

    choices = (
        lambda: person.draw(arc(width * dice.uniform(0.2, 0.8), height * 0.7, 30, steps=12)),
        lambda: person.draw(line(width / 2, height * 0.7, *anywhere())),
        lambda: person.drag(on_ink(), anywhere(), 0.15),
        lambda: person.click(dice.choice(("tilt", "physics", "undo"))),
        lambda: type_keys("a", "c", "v") if len(drawings(table)) < 8 else None,
        scale,
    )
    for _ in range(actions):
        dice.choice(choices)()
        table.step(dice.choice((1, 15)))


@pytest.mark.parametrize("size", [(560, 350), (498, 885), (3000, 1700)])
def test_random_play_leaves_all_ink_in_reach(size):
    table = Table("sketch", size=size)
    play_at_random(table, 1, 20)
    settle(table)
    assert drawings(table) and is_in_reach(table)
    for palette in table.entities("palette"):
        assert all(0 < n < 1 for at in palette.details()["buttons"].values() for n in at)
