import gc
import re
import weakref

import pytest

from shieldwall import Contact, Frame
from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording.inputs import RunStart
from shieldwall_server._internals import internals
from shieldwall_server._jobs import JobRunner
from shieldwall_server._sim import catalogue as _catalogue
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._world.requests import Outside
from shieldwall_server.api import App, Circle, Look
from shieldwall_server.testing import Table
from support.firing_range import Range, open_range
from support.paths import DOCS
from support.pieces import add_piece, empty_table
from support.processes import wait_for

TUTORIAL = DOCS / "writing-an-app.md"


def test_the_tutorials_own_code_plays_air_hockey_in_under_sixty_lines(tmp_path, monkeypatch):
    app, test = re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)[:2]
    assert len(app.splitlines()) < 60
    (tmp_path / "air_hockey.py").write_text(app)
    monkeypatch.chdir(tmp_path)
    exec(test, {})
    table = Table("./air_hockey.py")
    table.put_hand(600, 252, angle=3.1).move(520, 252, seconds=0.1)
    assert table.app.puck.velocity.x < -500


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("x = 1\n", "defines no app"),
        ("\nimport nothing_here\n", "line 2: ModuleNotFound"),
        ("def (\n", "line 1: SyntaxError"),
    ],
)
def test_a_mistake_in_a_users_file_is_named(tmp_path, source, reason):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UserError, match=f"mine.py.*{reason}"):
        first_start(Config(), str(tmp_path / "mine.py"), 0)


def test_an_installed_package_registers_an_app_through_its_entry_point(
    tmp_path, monkeypatch, request
):
    (tmp_path / "third_party.py").write_text(
        "from shieldwall_server.api import App\nclass Toy(App): pass\n"
    )
    (info := tmp_path / "third_party-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: third-party\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[shieldwall.apps]\ntoy = third_party:Toy\n")
    monkeypatch.syspath_prepend(tmp_path)
    _catalogue._installed.cache_clear()
    request.addfinalizer(_catalogue._installed.cache_clear)
    table = Table("launcher")
    table.tap(*next(tile for tile in table.entities("tile") if tile.name == "toy").position)
    assert type(table.app).__name__ == "Toy"


@pytest.mark.parametrize("hook", ["start", "on_tick"])
def test_an_app_that_raises_gives_way_to_the_launcher(hook):
    faulty = type("Faulty", (App,), {hook: lambda self: 1 / 0})
    start = RunStart("faulty", "default", 0, Config().model_dump())
    simulation = Simulation(
        start, lambda name: faulty if name == "faulty" else _catalogue.find_app(name)
    )
    (failure,) = simulation.advance([]).failures
    assert isinstance(failure, ZeroDivisionError)
    assert simulation.start.app == "launcher"
    assert not simulation.advance([]).failures


class Counter(Range):
    """Keeps a count of presses."""

    keeps_work = True

    def start(self):
        self.count = 0
        self.world.outside.load(
            "count", lambda answer: setattr(self, "count", int(answer.value or 0))
        )

    def on_press(self, touch):
        self.count += 1

    def on_stop(self):
        self.world.outside.save("count", str(self.count).encode())


def test_saved_data_comes_back_in_the_next_run(tmp_path):
    table = Table(Counter, folder=tmp_path)
    table.tap(300, 300)
    table.world.restart()
    table.step(3)
    assert (table.app.count, (tmp_path / "count").read_text()) == (1, "1")


def test_a_replay_never_reaches_peoples_saved_work():
    simulation, saves = open_range(Counter), []

    def press(number, origin):
        frame = Frame(origin, 0, number, number, origin, (Contact(number, 0.5, 0.5),))
        saves.extend(r.data for r in simulation.advance([frame]).requests if r.action == "save")

    press(1, "replay")
    press(2, "replay")
    replayed = simulation.run
    press(3, "person")
    press(4, "replay")
    simulation.run.world.restart()
    press(5, "replay")
    assert replayed.app.count == 2
    assert saves == [b"0", b"1"]  # before the replay's first touch, and the person's one press


def test_the_job_runner_computes_in_another_process_and_reports_what_fails(private_home):
    outside, runner, answers = Outside("defense"), JobRunner(), []
    outside.save("note", b"kept", answers.append)
    outside.load("note", answers.append)
    outside.read(str(private_home / "absent.toml"), answers.append)
    outside.compute(sorted, (3, 1, 2), answers.append)
    outside.compute(sorted, 3, answers.append)
    for request in internals(outside).collect():
        runner.submit(request)
    try:
        wait_for(
            lambda: [internals(outside).deliver(a) for a in runner.answers()] and len(answers) == 5
        )
    finally:
        runner.close()
    assert [answer.value for answer in answers] == [None, b"kept", None, [1, 2, 3], None]
    assert "does not exist" in answers[2].error
    assert "TypeError" in answers[4].error


def test_the_worker_computes_with_a_users_file_as_it_was_last_loaded(tmp_path):
    path, runner, answers = tmp_path / "mine.py", JobRunner(), []
    source = """from shieldwall_server.api import App
def times(number): return number * {}
class Mine(App):
    def start(self): self.world.outside.compute(times, 10, print)
"""
    try:
        for factor in (2, 3, 2):
            path.write_text(source.format(factor))
            (request,) = Simulation(first_start(Config(), str(path), 0)).step([]).requests
            runner.submit(request)
            answers += wait_for(runner.answers)
    finally:
        runner.close()
    assert [answer.value for answer in answers] == [20, 30, 20]


def test_many_removed_bodies_are_freed_at_once(request):
    table, look = empty_table(), Look(Circle(3))
    places = [(20 + n % 40 * 20, 20 + n // 40 * 20) for n in range(400)]
    pieces = [add_piece(table, at, 3, look=look) for at in places]
    bodies = [weakref.ref(piece.body) for piece in pieces]
    table.step()
    gc.disable()
    request.addfinalizer(gc.enable)
    while pieces:
        table.world.remove(pieces.pop())
    for _ in range(2):  # each with its snapshot, as in the server
        table.step()
    assert not any(body() for body in bodies)
