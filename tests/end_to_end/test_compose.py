"""docker-compose.yml, with no Docker engine: its form, and its commands as plain processes."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from support.paths import ROOT
from support.processes import COMMAND, PATIENCE, wait_for

FILE = ROOT / "docker-compose.yml"


def services_with(variables):
    """As compose fills the file in."""

    def value(found):
        return "$" if found[0] == "$$" else variables.get(found[1]) or found[2]

    text = re.sub(r"\$\$|\$\{(\w+):-([^}]*)\}", value, FILE.read_text())
    return yaml.safe_load(text)["services"]


def test_compose_accepts_the_file_and_reads_it_as_these_tests_do():
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("needs docker-compose, which scripts/test installs where there is micromamba")
    command = [compose, "--file", FILE, "--env-file", os.devnull, "--profile", "*"]
    result = subprocess.run(
        [*command, "config", "--format", "json"],
        capture_output=True,
        text=True,
        env={"HOME": os.environ["XDG_CONFIG_HOME"]},
    )
    assert (result.returncode, result.stderr) == (0, "")
    theirs, ours = json.loads(result.stdout)["services"], services_with({})
    assert theirs.keys() == ours.keys()
    for name, service in ours.items():
        assert theirs[name]["command"] == service["command"]
        assert theirs[name]["environment"] == service["environment"]


def test_three_services_start_by_default_on_the_hosts_network_and_none_as_root():
    services = services_with({})
    default = {name for name, service in services.items() if "profiles" not in service}
    assert default == {"sensor", "server", "display"}
    assert "--source=demo" in services["sensor"]["command"]
    for service in services.values():
        assert (service["network_mode"], service["user"]) == ("host", "1000:1000")
        assert service["restart"] != "no"
    camera = services_with({"SHIELDWALL_CAMERA": "/dev/video2"})["sensor"]
    assert camera["devices"][0] == "/dev/video2"


def test_windows_share_the_hosts_memory_and_the_sensor_gets_two_nodes_and_their_names():
    nodes = {"SHIELDWALL_CAMERA": "/dev/v4l-touch0", "SHIELDWALL_TOUCH": "/dev/input/event5"}
    services = services_with(nodes)
    assert services["display"]["ipc"] == services["spectator"]["ipc"] == "host"
    assert services["sensor"]["devices"] == list(nodes.values())
    assert "/dev/v4l:/dev/v4l:ro" in services["sensor"]["volumes"]


def test_the_image_is_given_every_package():
    copied = re.findall(r"(?m)^COPY (.*) /src", (ROOT / "Dockerfile").read_text())
    copied = set(" ".join(copied).split())
    packages = re.findall(r'(?m)^ +"(\w+)/shieldwall\w*",', (ROOT / "pyproject.toml").read_text())
    assert {"pyproject.toml", "README.md", *packages} == copied
    assert {f"!{name}" for name in copied} <= set((ROOT / ".dockerignore").read_text().split())


def test_each_services_own_command_runs_and_one_that_hangs_is_found_unhealthy(
    processes, screen, tmp_path
):
    (tmp_path / "touch.jsonl").write_text('{"t": 0}\n{"t": 1}')
    variables = {"SHIELDWALL_PORT": str(processes.port), "SHIELDWALL_REPLAY": "touch.jsonl"}
    variables["SHIELDWALL_WEB"] = str(processes.port + 8)
    services = services_with({**variables, "DISPLAY": screen.display})
    # Each container has a /tmp of its own.
    environments = {
        name: os.environ
        | {k: v.replace("/tmp/", f"{tmp_path}/") for k, v in service["environment"].items()}
        for name, service in services.items()
    }

    def healthy(name):
        kind, check = services[name]["healthcheck"]["test"]
        assert kind == "CMD-SHELL"
        result = subprocess.run(check, shell=True, env=environments[name], capture_output=True)
        return result.returncode == 0

    def bring_up(name):
        assert not healthy(name)
        program, *arguments = services[name]["command"]
        assert program == "shieldwall"
        process = subprocess.Popen([*COMMAND, *arguments], env=environments[name], cwd=tmp_path)
        stack.enter_context(process)
        stack.callback(process.kill)
        wait_for(lambda: healthy(name) or process.poll() is not None, f"a healthy {name}")
        return process

    def take_down(process):
        process.terminate()
        process.send_signal(signal.SIGCONT)
        assert process.wait(PATIENCE) == 0

    def sees(origins, displays):
        processes.wait_for_status(
            lambda s: {x["origin"] for x in s["sources"]} == origins and s["displays"] == displays
        )

    with ExitStack() as stack:
        server = bring_up("server")
        processes.wait_for_status()
        table = [bring_up("sensor"), bring_up("display"), server]
        sees({"demo", "person"}, displays=1)
        live = processes.start("status", "--live", env=environments["server"])  # as by `exec`
        wait_for(lambda: "tick" in processes.log(live), "a status")
        for process in table:
            process.send_signal(signal.SIGSTOP)
        wait_for(lambda: not any(map(healthy, ("sensor", "display", "server"))), "ill health")
        server.send_signal(signal.SIGCONT)
        wait_for(lambda: healthy("server"), "the server's recovery")
        for process in table[:2]:
            take_down(process)

        extras = [bring_up("replay"), bring_up("spectator"), server]
        sees({"replay"}, displays=1)
        take_down(bring_up("web"))
        for process in extras:
            take_down(process)
