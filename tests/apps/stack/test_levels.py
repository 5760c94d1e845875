import math
import random

import pytest

from shieldwall_server.testing import Table
from support.drawn import texts
from support.stacking import Builder, play_level

BLOCK = [(-40, -10), (40, -10), (40, 10), (-40, 10)]


def shown(table):
    return [text for text, *_ in texts(table)]


def at_level(number, **options):
    table = Builder("levels", **options)
    table.choose(f"level {number}")
    return table


def test_an_unsteady_hand_wins_every_level_in_turn_on_the_smallest_table():
    table, chance = Builder("levels", size=(560, 350)), random.Random(0)
    for number in range(1, 10):
        assert (table.app.status()["level"], table.bricks) == (number, [])
        assert play_level(table, chance, error=1.5), number
        last_words = shown(table)
        table.wait(6 if number == 9 else 2.5)
    assert "You have won every star!" in last_words
    assert (table.app.status()["stars"], table.app.status()["level"]) == (9, 1)


def test_the_last_level_can_be_won_on_the_narrowest_table():
    assert play_level(at_level(9, size=(350, 560)), random.Random(0), error=1.5)


def test_the_budget_counts_what_is_on_the_table():
    table = at_level(2)
    for x in (-200, -100):
        table.place(x, 4)
    table.click("pair")
    table.tap(600, 300)
    assert (len(table.bricks), table.events[-1].kind) == (2, "full")
    assert "No bricks left: move one, or undo" in shown(table)
    table.click("flat")
    table.tap(40, 400)
    assert table.app.status()["bricks_left"] == 0
    table.wait(1)  # it sinks
    assert table.app.status()["bricks_left"] == 1


def test_a_brick_that_passes_a_star_or_is_held_there_wins_nothing():
    table = at_level(2)
    (star,) = table.entities("star")
    table.tap(*star.position - (0, 60))
    table.press(*star.position)
    table.wait(1.5)
    assert table.app.status()["stars"] == 0


@pytest.mark.parametrize("bricks", [1, 3])
def test_what_lies_on_an_object_wins_no_star_even_after_undo(bricks):
    table = at_level(2)
    (star,) = table.entities("star")
    x, top = star.position.x - table.middle, 100 - 8 * bricks
    table.put(BLOCK, star.position.x, table.floor - top + 10)
    for level in range(bricks):
        brick = table.place(x, top + 8 * level + 7)
        table.settle()
    table.wait(1)
    assert brick.still and brick.distance_to(complex(*star.position)) < 5
    assert "It must stand without hands or objects" in shown(table)
    table.delay = 50
    table.click("clear"), table.click("undo")
    table.wait(3)
    assert (len(table.bricks), table.app.status()["stars"]) == (bricks, 0)


def test_two_stars_must_be_touched_at_once():
    table = at_level(4)
    x = table.entities("star")[0].position.x - table.middle
    table.lay(x, 4), table.lay(x, 45.5, math.pi / 2)
    table.wait(1.5)
    assert table.bricks[-1].distance_to(complex(*table.entities("star")[0].position)) < 10
    assert table.app.status()["stars"] == 0


def test_what_was_built_while_the_worker_started_wins_when_it_answers():
    table = at_level(4, delay=240)
    for piece, at in table.app.stars.level.solution:
        table.place(at.real - table.middle, table.floor - at.imag + 3, piece)
    table.delay = 1
    table.wait(2)
    assert table.app.status()["stars"] == 0
    table.wait(3)
    assert table.app.status()["stars"] == 1


def test_each_level_keeps_its_best_time(tmp_path):
    table = at_level(3, folder=tmp_path)
    assert play_level(table, random.Random(0), error=0)
    (news,) = (text for text in shown(table) if text.endswith(": a new record!"))
    time = news.partition(":")[0]
    later = at_level(3, folder=tmp_path)
    later.step(3)
    assert f"Today {time}  ·  Record {time}" in shown(later)
    later.choose("level 2")
    later.step(3)
    assert not any("Record" in text for text in shown(later))


def test_a_solution_is_outlined_in_the_first_level_and_after_long_trying(monkeypatch):
    monkeypatch.setattr("shieldwall_apps.stack._levels.stars._SOLUTION_AFTER", 60)
    table = Builder("levels")
    (outlines,) = table.entities("solution")
    assert len(outlines.look.parts) == 3
    table.choose("level 5")
    table.place(-200, 4)
    assert outlines.look is None
    table.wait(1)
    assert len(outlines.look.parts) == 4


def test_ghost_hands_win_levels():
    table = Table("stack", server={"attract": True, "demo_returns_seconds": 1})
    table.wait(17)
    assert table.world.demo and table.app.status()["stars"] >= 2


def test_without_stars_the_yard_is_the_first_scene():
    table = Builder("levels", stars=False)
    assert (table.app.scene, table.entities("star")) == ("yard", [])
    assert table.app.status()["bricks_left"] is None
