from itertools import combinations

import pytest

from shieldwall import Contact, Frame
from shieldwall._config.schema import Config
from shieldwall._recording.inputs import Command
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.api import installed_apps
from shieldwall_server.testing import Table
from support.drawn import drawn, texts

LEFT, RIGHT = (22, 249), (863, 249)


def running(table):
    return type(table.app).__name__.lower(), table.app.scene


def choose(table, name):
    table.tap(*next(tile for tile in table.entities("tile") if tile.name == name).position)


@pytest.mark.parametrize("button", [LEFT, RIGHT])
def test_holding_a_button_opens_the_menu_and_lifting_chooses_nothing(button):
    table = Table("defense")
    finger = table.press(*button)
    table.wait(1.4)
    assert running(table)[0] == "defense"
    table.wait(0.2)
    finger.lift()
    assert running(table)[0] == "launcher"
    choose(table, "back")
    assert running(table)[0] == "defense"


@pytest.mark.parametrize("button", [LEFT, RIGHT])
def test_a_tap_on_a_button_tells_both_sides_to_hold_it(button):
    table = Table("defense")
    table.tap(*button)
    table.wait(1.5)
    assert [text for text, *_ in texts(table)].count("Hold for more games") == 2
    assert sum(row.layer > 120 for row in drawn(table).values()) == 2  # over the app's overlays
    table.wait(0.6)
    assert "Hold for more games" not in [text for text, *_ in texts(table)]


def test_a_stray_hand_a_tap_or_a_passing_finger_does_not_open_it():
    table = Table("defense")
    table.tap(*LEFT)
    hand = table.put_hand(128, 246, angle=3.14159)
    assert min(touch.position.get_distance(LEFT) for touch in table.world.touches) < 18
    passing = table.press(700, 249)
    passing.move(*RIGHT)
    table.wait(3)
    hand.lift()
    assert running(table)[0] == "defense"


@pytest.mark.parametrize(("name", "app"), installed_apps().items())
def test_every_scene_has_a_picture_of_its_own_and_can_be_reached(name, app):
    assert app.picture.__qualname__ != "App.picture"
    table = Table("launcher")
    choose(table, name)
    if name == "stack":  # the game opens at once, and one button leads to the study scenes
        assert running(table) == ("stack", "levels")
        table.tap(*table.app.tray.buttons["scenes"].position)
        (button,) = (b for b in table.entities("button") if b.name == app.scenes[-1])
        table.tap(*table._simulation.run.engine.hierarchy.placement(button).position)
    elif len(app.scenes) > 1:
        assert [tile.name for tile in table.entities("tile")] == [*app.scenes, "back"]
        choose(table, app.scenes[-1])
    assert (type(table.app), table.app.scene) == (app, app.scenes[-1])


@pytest.mark.parametrize("size", [(885, 498), (498, 885), (350, 560), (700, 700), (3000, 1700)])
def test_the_tiles_are_large_and_lie_apart_on_a_table_of_any_shape(size):
    table = Table("defense", size=size)
    table.command("app", "launcher")
    table.wait(0.3)
    discs = [(tile.position, tile.radius * tile.scale[0]) for tile in table.entities("tile")]
    assert min(radius for _, radius in discs[:-1]) > 0.1 * min(size)
    assert all(r < x < size[0] - r and r < y < size[1] - r for (x, y), r in discs)
    assert all(a.get_distance(b) > r + s for (a, r), (b, s) in combinations(discs, 2))


def test_an_untouched_menu_gives_the_table_back():
    table = Table("defense")
    table.command("app", "launcher")
    table.wait(30.1)
    assert running(table)[0] == "defense"


def test_the_operator_can_lock_it():
    simulation = Simulation(first_start(Config(server={"launcher_locked": True}), None, 0))
    for tick in range(150):
        simulation.advance([Frame("a", 0, tick, tick / 60, contacts=(Contact(1, 22 / 885, 0.5),))])
    assert simulation.start.app == "defense"


def test_a_locked_menu_offers_no_app_and_soon_gives_the_table_back():
    simulation = Simulation(first_start(Config(server={"launcher_locked": True}), "stack:tee", 0))
    simulation.advance([Command("app", "launcher")])
    world = simulation.run.world
    assert (world.came_from, world.launcher_locked) == ("stack:tee", True)
    assert [entity.name for entity in world.entities if entity.kind == "tile"] == ["back"]
    for _ in range(3 * 60):
        simulation.advance([])
    assert (simulation.start.app, simulation.start.scene) == ("stack", "tee")
