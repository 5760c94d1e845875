"""Apps are loaded between ticks, never in `Simulation.step`."""

import sys

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording.inputs import Command
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.testing import Table

SOURCE = """from shieldwall_server.api import App
class Mine(App):
    word = "{}"
    def on_stop(self): self.world.outside.save("work", b"kept")
"""
_logs = []  # an audit hook cannot be removed, so it records only while a list is here
sys.addaudithook(
    lambda event, args: (
        _logs and event in ("open", "compile", "os.listdir") and _logs[0].append((event, args[0]))
    )
)


def files_used_by(function, *arguments):
    _logs.append([])
    try:
        return function(*arguments), _logs[0]
    finally:
        _logs.clear()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE.format("first"))
    return tmp_path / "mine.py"


@pytest.mark.parametrize("target", ["file", "launcher", "stack", "restart"])
def test_step_opens_no_file_when_the_run_changes(path, target):
    simulation = Simulation(first_start(Config(), str(path), 0))
    if target == "restart":
        simulation.run.world.restart()
    commands = [Command("app", str(path) if target == "file" else target)] * (target != "restart")
    outcome, used = files_used_by(simulation.step, commands)
    assert used == []
    _, used = files_used_by(simulation.load_next_run, outcome)
    assert outcome.started
    assert not outcome.failures
    assert (("open", str(path)) in used) == (target in ("file", "restart"))


def test_step_reads_no_catalogue():
    simulation = Simulation(first_start(Config(theme={"language": "fr"}), "stack", 0))
    simulation.step([])
    _, used = files_used_by(simulation.step, [])
    assert (used, simulation.run.world.score[0][0]) == ([], "ÉTOILES 0")


def test_an_edited_file_shows_at_its_next_run(path):
    table = Table(str(path))
    path.write_text(SOURCE.format("second"))
    table.step()
    assert table.app.word == "first"
    table.world.restart()
    table.step()
    assert table.app.word == "second"


@pytest.mark.parametrize("switch", [True, False])
def test_a_broken_file_gives_way_to_the_launcher_and_the_last_run_is_saved(path, switch):
    simulation = Simulation(first_start(Config(), str(path), 0))
    path.write_text("\ndef (\n")
    simulation.run.world.restart()
    outcome = simulation.advance([Command("app", str(path))] * switch)
    assert outcome.started.app == "launcher"
    assert "mine.py, line 2: SyntaxError" in str(*outcome.failures)
    assert b"kept" in [request.data for request in outcome.requests]


@pytest.mark.parametrize(
    ("header", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("# coding: koi8-r\r\n", "koi8-r")]
)
def test_source_is_decoded_as_python_decodes_it(path, header, encoding):
    path.write_bytes((header + SOURCE.format("щит")).encode(encoding))
    assert Table(str(path)).app.word == "щит"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_source_that_python_cannot_decode_is_refused_with_the_cause(path, encoding):
    path.write_bytes(SOURCE.format("é").encode(encoding))
    with pytest.raises(UserError, match=r"(?i)mine\.py.*utf-8"):
        Table(str(path))
