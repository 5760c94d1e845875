"""`shieldwall run` restarts failed services, and leaves no orphans."""

import json
import os
import signal
import socket

from shieldwall._base.state_folder import state_folder
from support.processes import (
    assert_refused,
    children_of,
    is_gone,
    services_of,
    shieldwall,
    wait_for,
)


def test_a_crashed_server_resumes_its_app_in_a_new_file_and_a_hung_sensor_is_replaced(
    processes, tmp_path
):
    table = processes.start("run", "--record", tmp_path / "day.mcap")
    processes.wait_for_status(lambda s: s["sources"] and s["sources"][0]["frames"] > 30)
    shieldwall("app", "stack:tee", "--port", processes.port)
    wait_for(lambda: "stack" in processes.log(table), "the switch")
    processes.wait_for_status(lambda s: s["tick"] > 120)  # a hash is written once a second
    first = services_of(table)

    os.kill(first["server"], signal.SIGKILL)
    status = processes.wait_for_status(lambda s: s["pid"] != first["server"] and s["sources"])
    assert (status["app"], status["scene"]) == ("stack", "tee")
    assert services_of(table)["sensor"] == first["sensor"]

    os.kill(first["sensor"], signal.SIGSTOP)
    wait_for(lambda: is_gone(first["sensor"]), "the hung sensor's end")
    processes.wait_for_status(lambda s: s["sources"])
    assert services_of(table)["server"] == status["pid"]

    marked = shieldwall("mark", tmp_path / "mark", "--port", processes.port)
    assert processes.interrupt(table) == 0
    log = (state_folder(processes.port) / "table.log").read_text()
    assert "defense is running" in log
    assert "the server ended (SIGKILL)" in log
    assert "the sensor hung" in log
    for name in (
        "day.mcap",
        "day.0002.mcap",
        "mark/input.mcap",
        "mark/input-before-restart-1.mcap",
    ):
        assert "hashes match" in shieldwall("simulate", tmp_path / name, "--verify").stdout
    assert "images.mcap" in marked.stdout
    assert (
        json.loads(
            shieldwall("track", tmp_path / "mark/images.mcap", "--json").stdout.split("\n")[0]
        )["t"]
        == 0
    )


def test_killing_run_leaves_no_orphan_and_a_resumed_recording_is_added_to(processes, tmp_path):
    (tmp_path / "day.mcap").write_text("yesterday")
    table = processes.start("run", "--record", tmp_path / "day.mcap", "--resume")
    processes.wait_for_status(lambda s: s["sources"])
    assert (tmp_path / "day.mcap").read_text() == "yesterday"
    assert (tmp_path / "day.0002.mcap").exists()
    services = children_of(table)
    table.kill()
    assert wait_for(lambda: all(map(is_gone, services)), "the services to end")


def test_a_mistake_at_start_up_stops_the_table_with_one_line(processes):
    with socket.create_server(("127.0.0.1", processes.port + 2)):
        assert_refused(shieldwall("run", "--port", processes.port), processes.port + 2, "taken")
    result = shieldwall("run", "--source", "nowhere.avi", "--port", processes.port)
    assert result.returncode == 1
    assert "nowhere.avi does not exist" in result.stderr
    assert "Traceback" not in result.stderr


ENDLESS = """from shieldwall_server.api import App
class Endless(App):
    def on_tick(self):
        while self.world.tick > 60: pass
"""


def test_an_endless_loop_gives_way_although_the_config_has_got_a_typo(processes, tmp_path):
    (app := tmp_path / "endless.py").write_text(ENDLESS)
    (config := tmp_path / "table.toml").write_text("[apps.defense]\n[table]\nwidth_mm = 900")
    table = processes.start("run", "--app", app, "--config", config)
    wait_for(lambda: "endless.py is running" in processes.log(table), "the first start")
    config.write_text("[apps.defense]\nbase_hitz = 3")
    status = processes.wait_for_status(lambda status: status["app"] == "launcher")
    codes = {problem["code"] for problem in status["problems"]}
    assert codes - {"slow_tick", "disk_full", "source_gone"} == {"app_failed"}  # on a busy machine
    assert f"stuck in on_tick ({app}, line 4)" in processes.log(table)
    assert "unknown key base_hitz" in processes.log(table)
