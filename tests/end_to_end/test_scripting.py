"""Runs the examples of docs/scripting.md against a real server."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import shieldwall
from shieldwall import Contact, Shield
from shieldwall._base.errors import UserError
from shieldwall._client import publishing as _publishing
from shieldwall._client import watching as _watching
from shieldwall._net.address import Address, Port
from shieldwall._net.sockets import ask
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import encode_frame
from support.paths import DOCS
from support.processes import assert_refused, wait_for
from support.processes import shieldwall as command_line

PAGE = DOCS / "scripting.md"
FRAMES, SNAPSHOTS, CANNON, SLIDER = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)


@pytest.fixture
def table(processes):
    """The examples name no port, so they find it in the user's config."""
    config = Path(os.environ["XDG_CONFIG_HOME"]) / "shieldwall/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f"[network]\nport = {processes.port}\n")
    server = processes.start("server", "--share", "127.0.0.2")
    processes.wait_for_status()
    return server


@contextlib.contextmanager
def running(code, log):
    with (
        log.open("w") as out,
        subprocess.Popen([sys.executable, "-uc", code], stdout=out) as script,
    ):
        try:
            yield script
        finally:
            script.terminate()


def test_the_public_names_are_those_of_the_page():
    assert sorted(re.findall(r"(?m)^\| `(\w+)", PAGE.read_text())) == shieldwall.__all__
    assert all(len(code.splitlines()) <= 5 for code in (FRAMES, SNAPSHOTS, CANNON))


def test_one_example_fires_a_cannon_and_two_others_see_it(table, processes, tmp_path):
    frames, snapshots = tmp_path / "frames", tmp_path / "snapshots"
    with running(FRAMES, frames), running(SNAPSHOTS, snapshots):
        with shieldwall.Source("players") as players:
            players.send([Contact(1, 0.5, 0.25), Contact(2, 0.5, 0.75)])
            processes.wait_for_status(lambda s: s["status"]["phase"] == "playing")

        def fired():
            exec(CANNON, {})
            seen = re.search(r"defense: shot at \d\d, \d\d mm", snapshots.read_text())
            return seen and "robot: finger 1 at 0.05, 0.09" in frames.read_text()

        wait_for(fired, "the shot")


def test_the_sliding_triangle_comes_back_with_its_tag(table, tmp_path):
    with running(f"for _ in range(30): exec({SLIDER!r})", tmp_path / "out"):
        frames = (frame for frame in shieldwall.frames() if frame.shields)
        first, second = next(frames), next(frames)
        outline = next(s for s in shieldwall.snapshots() if s.shields).shields.popitem()[1]
    assert (first.source, first.shields[0].tag) == ("slider", 7)
    assert (second.start, second.seq) > (first.start, first.seq)
    assert outline.shape == (3, 2)


def test_a_spectator_reads_frames_without_keys_and_cannot_send_any(table, processes):
    with shieldwall.Source("typist") as typist:
        typist.send([Contact(1, 0.5, 0.5)], keys=["p"])
        assert next(f for f in shieldwall.frames() if f.contacts).keys == ("p",)
        assert next(f for f in shieldwall.frames("127.0.0.2") if f.contacts).keys == ()
        with pytest.raises(ConnectionError):
            shieldwall.Source("spectator", "127.0.0.2")
        packed = [encode_frame(Frame("spectator", 0, 0, 0.0))]
        ask(Address("127.0.0.2", processes.port), "frames", {"frames": packed}, Port.QUERIES)
        with pytest.raises(UserError, match="after"):
            ask(processes.address, "frames", {"after": "noon"})
        assert [s["name"] for s in processes.wait_for_status()["sources"]] in (["typist"], [])


def test_scripts_outlast_a_restart_of_the_table(table, processes):
    frames, snapshots = shieldwall.frames(), shieldwall.snapshots()
    with shieldwall.Source("patient") as source:
        source.send([Contact(1, 0.5, 0.5)])
        next(frames), next(snapshots)
        processes.interrupt(table)
        source.send([Contact(2, 0.25, 0.5)])
        processes.start("server")
        assert next(f for f in frames if [c.id for c in f.contacts] == [2])
        seen = next(s for s in snapshots if s.contacts and s.contacts[0][0] < 300)
    assert seen.contacts[0] == pytest.approx((885 / 4, 249), abs=0.2)


def test_a_script_and_the_command_line_give_an_app_its_own_commands(table, processes, tmp_path):
    (tmp_path / "log.py").write_text(
        "from shieldwall_server.api import App\n"
        "class Log(App):\n"
        "    got = ()\n"
        "    def on_command(self, name, value): self.got += ([name, value],)\n"
        "    def status(self): return {'got': self.got}\n"
    )
    assert command_line("app", str(tmp_path / "log.py")).returncode == 0
    assert shieldwall.send_command("show", {"page": [1, 2]}).endswith("log.py")
    for value in ("-3.5", "ようこそ"):
        assert command_line("app", "--send", "say", value).returncode == 0
    assert_refused(command_line("app", "--send", "stop", "1"), "the server's own")
    for value in (object(), "x" * 10_000_000):
        with pytest.raises(ValueError, match="cannot be sent"):
            shieldwall.send_command("show", value)
    expected = [["show", {"page": [1, 2]}], ["say", -3.5], ["say", "ようこそ"]]
    processes.wait_for_status(lambda status: status["status"]["got"] == expected)


def test_a_mistake_is_raised_in_the_script(table):
    with shieldwall.Source("careless") as source:
        with pytest.raises(ValueError, match="x must be from -1 to 2, not 640"):
            source.send([Contact(1, 640, 480)])
        with pytest.raises(ValueError, match=r"\(x, y\) points"):
            source.send(shields=[Shield(1, [(0, 0, 0), (1, 1, 1)])])
        with pytest.raises(TypeError, match="Contact"):
            source.send([(0.5, 0.5)])
    with pytest.raises(ValueError, match="closed"):
        source.send()
    with pytest.raises(ValueError, match="port="):
        shieldwall.Source("lost", "localhost:7460")


def test_without_a_table_each_says_how_to_start_one(processes, monkeypatch):
    monkeypatch.setattr(_watching, "STARTUP_TIMEOUT", 0.0)
    monkeypatch.setattr(_watching, "REQUEST_TIMEOUT", 0.1)
    monkeypatch.setattr(_publishing, "STARTUP_TIMEOUT", 0.0)
    for reader in (shieldwall.frames, shieldwall.snapshots):
        with pytest.raises(ConnectionError, match="shieldwall run"):
            next(reader(port=processes.port))
    with pytest.raises(ConnectionError, match="shieldwall run"):
        shieldwall.Source("early", port=processes.port)
