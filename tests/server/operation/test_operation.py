from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta

from shieldwall import Contact, Frame
from shieldwall._config.schema import Config
from shieldwall._protocol.events import Event
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall._recording.inputs import Command
from shieldwall._recording.usage import read_usage, usage_folder
from shieldwall_server._operation.operation import Operation
from shieldwall_server._operation.usage_counter import UsageCounter
from shieldwall_server._sim.simulation import LOCK, Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder

DAY = date(2026, 12, 25)
TOUCH = Frame("camera", 0, 1, 0, "person", (Contact(1, 0.5, 0.3),))


def simulation_with(**server):
    return Simulation(first_start(Config(server=server), "defense", 0))


def test_a_visit_lasts_from_the_first_action_to_the_last_before_a_pause():
    counter = UsageCounter()
    for app, now in [("a", 0), ("a", 50), ("a", 90), ("a", 200), ("/x/b.py", 205)]:
        counter.add_action(app, now, DAY)
    assert [(i.app, i.visits, i.seconds) for i in counter.take()] == [("a", 2, 90), ("b", 1, 0)]


def test_a_match_counts_once_and_only_if_a_person_played():
    counter = UsageCounter()
    for step in ["playing", "over", "playing", "touch", "over", "touch", "over", "playing", "over"]:
        if step == "touch":
            counter.add_action("a", 0, DAY)
        else:
            counter.add_phase("a", step, DAY)
    assert [increment.matches for increment in counter.take()] == [1]


def test_people_are_counted_and_the_demo_and_replays_are_not():
    for port, origin in enumerate(["demo", "replay", "person"]):
        with closing(Operation(simulation := simulation_with(), port)) as operation:
            operation.add_tick(simulation.advance([replace(TOUCH, origin=origin)]), [])
    visits = [[row.visits for row in read_usage(usage_folder(port))] for port in range(3)]
    assert visits == [[], [], [1]]


def test_outside_opening_hours_nothing_is_seen_heard_or_touched():
    hour = (datetime.now() + timedelta(hours=3)).hour
    simulation = simulation_with(opening_hours=[f"{hour}:00-{hour}:30"])
    with closing(Operation(simulation, 0)) as operation:
        simulation.advance(operation.admitted([TOUCH]))
        full = SnapshotBuilder(simulation).snapshot([Event("bang", (0, 0), sound="hit")])
        shown = decode_snapshot(encode_snapshot(operation.presented(full)))
    assert len(full.entities.ids) > 0
    assert (len(shown.entities.ids), shown.events, shown.score) == (0, (), ())
    assert not simulation.run.world.touches


def test_the_attract_loop_halts_while_the_table_is_closed():
    simulation = simulation_with(attract=True, demo_returns_seconds=0.1, launcher_locked=True)

    def ticks_played(is_open):
        operation.is_open = is_open
        for _ in range(20):
            simulation.advance(operation.admitted([]))
        return simulation.start.attract and simulation.run.world.tick

    with closing(Operation(simulation, 0)) as operation:
        assert [ticks_played(is_open) for is_open in (False, False, True)] == [1, 1, 21]


def test_the_volume_scales_every_sound():
    with closing(Operation(simulation := simulation_with(), 0)) as operation:
        operation.volume = 0.5
        full = SnapshotBuilder(simulation).snapshot([Event("bang", (0, 0), volume=0.8)])
        assert [event.volume for _, _, event in operation.presented(full).events] == [0.4]


def test_a_lock_removes_the_menu_at_once_and_outlasts_a_switch():
    def has_menu(*commands):
        simulation.advance(commands)
        return any(entity.kind == "menu" for entity in simulation.run.world.entities)

    simulation = simulation_with()
    assert not has_menu(Command(LOCK, True))
    assert not has_menu(Command("app", "stack"))
    assert has_menu(Command(LOCK, False))
