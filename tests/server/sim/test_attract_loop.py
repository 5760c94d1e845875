from dataclasses import replace

import pytest

from shieldwall import Contact, Frame
from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording.input_file import InputFile
from shieldwall_server._replay.playback import Playback
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._sim.simulation import LOCK, Simulation, first_start
from shieldwall_server.api import App, box, installed_apps
from shieldwall_server.testing import Table
from support.drawn import texts

QUICK = {"attract": True, "demo_returns_seconds": 0.5, "rotation_seconds": 1}


def showing(table):
    return table._simulation.start.app, table.world.demo


def test_an_idle_table_moves_through_the_rotation_though_a_mug_stays():
    table = Table("sandbox", server=QUICK | {"rotation": ["stack:tee", "sandbox", "pinball"]})
    table.put(box(80, 80), 440, 250)
    seen = [showing(table)]
    for _ in range(4):
        table.wait(1)
        seen.append(showing(table))
    assert seen == [("sandbox", False)] + [
        (name, True) for name in ("sandbox", "pinball", "stack", "sandbox")
    ]


@pytest.mark.parametrize("name", installed_apps())
def test_each_app_shows_its_title_its_goal_and_a_ghost_that_touches_the_table(name):
    server = QUICK | {"rotation_seconds": 30, "launcher_locked": True}
    table, app = Table(name, server=server), installed_apps()[name]
    table.wait(0.6)
    assert showing(table) == (name, True)
    assert {app.title, app.instruction, "Touch to play"} <= {text for text, *_ in texts(table)}
    assert any(table.step() or table.world.shields for _ in range(180))


def test_a_touch_begins_a_fresh_run_of_the_app_on_show_and_the_ghosts_ink_is_not_saved(tmp_path):
    table = Table("sketch", folder=tmp_path, server=QUICK | {"rotation_seconds": 30})
    finger = table.press(200, 200)
    finger.move(260, 200)
    finger.lift()
    table.wait(7)
    assert (showing(table), len(table.app.canvas)) == (("sketch", True), 3)  # the ghost's own page
    table.press(600, 200)
    table.step(10)
    assert (showing(table), len(table.app.canvas)) == (("sketch", False), 1)
    assert len(table.world.touches) == 1


def test_a_command_for_the_app_on_show_reaches_a_run_that_can_save(tmp_path):
    table = Table("sketch", folder=tmp_path, server=QUICK | {"demo_returns_seconds": 1})
    table.wait(1.2)
    table.command("canvas", {"do": "save", "name": "kept", "ticket": "1"})
    table.wait(0.7)
    assert table.app.status()["replies"] == {"1": {"error": ""}}
    assert list(tmp_path.glob("kept*"))


def test_the_loop_waits_until_an_app_has_given_up_someones_work():
    table = Table("stack", rules={"abandon_seconds": 2}, server=QUICK)
    table.tap(600, 150)
    table.wait(1.5)
    assert showing(table) == ("stack", False)
    table.wait(1)
    assert showing(table) == ("stack", True)


def test_the_demo_asks_for_a_click_at_a_laptop():
    table = Table("hockey", laptop=True, server=QUICK | {"launcher_locked": True})
    table.wait(0.8)
    assert {"Click to play", "Touch to play"} & {t for t, *_ in texts(table)} == {"Click to play"}


def test_the_title_card_leaves_when_a_person_begins_to_play():
    table = Table("pinball", server={"attract": True})
    table.wait(1)
    assert table.app.instruction in [text for text, *_ in texts(table)]
    table.tap(176, 424)
    table.wait(0.5)
    assert table.app.instruction not in [text for text, *_ in texts(table)]


def test_after_three_seconds_the_title_leaves_the_middle_of_the_table_to_the_demo():
    table = Table("hockey", server=QUICK | {"rotation_seconds": 30, "launcher_locked": True})
    table.wait(4.2)
    labels = [entity for entity in table.world.entities if entity.layer == 124]
    assert "Air hockey  ·  Touch to play" in [text for text, *_ in texts(table)]
    assert [abs(label.position.y - 249) > 180 for label in labels] == [True, True]


def test_an_app_keeps_the_title_off_what_its_demo_shows():
    table = Table("pinball", server=QUICK | {"rotation_seconds": 30, "launcher_locked": True})
    table.wait(4.2)
    (strip,) = (entity for entity in table.world.entities if entity.layer == 124)
    assert strip.position.y == pytest.approx(table.app.title_y * 498)


def test_a_table_that_the_operator_locks_during_the_loop_keeps_the_app_on_show():
    table = Table("pinball", server=QUICK)
    table.wait(0.7)
    table.command(LOCK, True)
    table.wait(2)
    assert showing(table) == ("pinball", True)


def test_a_locked_table_keeps_its_app_and_scene():
    table = Table("stack:tee", server=QUICK | {"launcher_locked": True, "rotation": ["pinball"]})
    table.wait(2)
    assert (*showing(table), table.app.scene) == ("stack", True, "tee")


@pytest.mark.parametrize(
    ("app", "server"), [(App, QUICK), ("pinball", {"demo_returns_seconds": 0.5})]
)
def test_it_leaves_a_users_own_app_alone_and_plays_in_tests_only_if_asked(app, server):
    table = Table(app, server=server)
    first = table.app
    table.wait(1)
    assert table.app is first


def test_the_loop_a_touch_and_a_pause_replay_exactly(tmp_path):
    config = Config(server=QUICK | {"rotation": ["sandbox", "pinball"]})
    simulation = Simulation(first_start(config, "sandbox", 3))
    recorder = Recorder(simulation, RotatingRecording(tmp_path / "idle.mcap"))
    for tick in range(240):
        contacts = (Contact(1, 0.5, 0.5),) * (170 <= tick < 175)
        frame = Frame("mouse", 0, tick, tick / 60, contacts=contacts, pause=180 <= tick < 220)
        recorder.add(simulation.advance([frame]))
    recorder.close()
    assert simulation.run.world.tick == 240 - 171 - 40
    playback = Playback(InputFile(tmp_path / "idle.mcap"), Config(), verify=True)
    assert sum(outcome.started is not None for outcome in playback) == 4
    assert playback.hashes_compared == 4


@pytest.mark.parametrize(("other", "ticks"), [("demo", 0), ("person", 5)])
def test_the_help_pauses_only_the_game_of_a_laptop_that_plays_alone(other, ticks):
    simulation = Simulation(first_start(Config(), "pinball", 0))
    for tick in range(5):
        camera = Frame("camera", 0, tick, tick / 60, other)
        laptop = replace(camera, source="laptop", origin="person", device="mouse", pause=True)
        simulation.advance([camera, laptop])
    assert simulation.run.world.tick == ticks


@pytest.mark.parametrize("name", ["launcher", "pinball"])
def test_the_help_mentions_the_menu_only_where_there_is_one(name):
    assert ("Menu button" in dict(Table(name)._simulation.run.controls())) == (name == "pinball")


@pytest.mark.parametrize("name", ["launcher", *installed_apps()])
def test_all_text_is_upright_at_a_laptop(name):
    table = Table(name, laptop=True, server={"attract": True})
    table.step(2)
    assert {angle for *_, angle in texts(table)} == {0}


def test_the_launcher_offers_the_configs_apps_in_its_order():
    table = Table("launcher", server={"apps": ["sketch", "pinball"]})
    assert [tile.name for tile in table.entities("tile")] == ["sketch", "pinball"]


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ({"apps": ["pinbal"]}, "server.apps .* did you mean pinball"),
        ({"rotation": ["rivr"]}, "server.rotation .* did you mean river"),
        ({"rotation": ["stack:te"]}, "did you mean tee"),
    ],
)
def test_a_misspelt_app_is_refused_at_the_start(server, message):
    with pytest.raises(UserError, match=message):
        first_start(Config(server=server), None, 0)
