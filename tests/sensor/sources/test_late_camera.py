"""A table that boots before its camera is ready. The test restarts it as systemd would."""

import configparser
import shlex

from support.fake_camera import LINK, add_node, environment_with_camera, put_finger
from support.paths import ROOT
from support.processes import PATIENCE, wait_for

UNIT = ROOT / "deploy/shieldwall.service"


def test_the_units_restarts_end_in_play_once_the_camera_is_there(processes, tmp_path):
    unit = configparser.ConfigParser(interpolation=None, strict=False)
    unit.read(UNIT)
    assert unit["Service"]["Restart"] == "always"
    assert unit["Unit"]["StartLimitIntervalSec"] == "0"  # or systemd gives up after five starts
    camera, machine = f"camera:{tmp_path}/dev/v4l/{LINK}", environment_with_camera(tmp_path)
    (path := tmp_path / "c.toml").write_text(f'[sensor]\nsource = "{camera}"')
    arguments = *shlex.split(unit["Service"]["ExecStart"])[1:], "--config", path

    (tmp_path / "unplugged").touch()
    early = processes.start(*arguments, env=machine)
    assert early.wait(PATIENCE) == 1
    assert processes.log(early).count(f"{camera} cannot be opened") == 1

    add_node(tmp_path, "video0", "Table Cam", links=[LINK])
    (tmp_path / "unplugged").unlink()
    processes.start(*arguments, env=machine)

    def frames():
        return processes.wait_for_status(lambda status: status["sources"])["sources"][0]["frames"]

    wait_for(lambda: frames() > 20, "the tracker to see the empty table")
    put_finger(tmp_path, 440 + 260j)
    processes.wait_for_status(lambda status: status["contacts"], "the finger")
