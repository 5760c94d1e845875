"""A scene that was chosen within a run outlasts the launcher and a crash."""

import os
import signal

from shieldwall import Source
from support.processes import wait_for
from support.stacking import Builder


def test_the_launcher_returns_to_the_scene_that_was_on_the_table():
    table = Builder("levels")
    table.choose("tee")
    table.command("app", "launcher")
    assert table.world.came_from == "stack:tee"


def test_a_restarted_server_resumes_the_scene_that_was_on_the_table(processes):
    table = processes.start("run", "--app", "sandbox:cards", "--no-display")
    first = processes.wait_for_status()
    with Source("keys", port=processes.port) as source:
        source.send(keys=["n"])
        wait_for(lambda: "sandbox, ready" in processes.log(table), "the next scene")
    os.kill(first["pid"], signal.SIGKILL)
    status = processes.wait_for_status(lambda s: s["pid"] != first["pid"])
    assert (status["app"], status["scene"]) == ("sandbox", "place")
