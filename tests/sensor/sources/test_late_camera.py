"""A table that boots before its camera is ready, or without a folder to write in."""

import configparser
import shlex
from contextlib import closing

from shieldwall._config.schema import Config
from shieldwall_sensor._calibration.calibration import load_calibration, save_calibration
from shieldwall_sensor._pipeline.feeds import open_feeds
from shieldwall_sensor._sources.names import places_of
from support.fake_camera import LINK, add_node, environment_with_camera, put_finger
from support.paths import GOLDEN, ROOT
from support.processes import PATIENCE, shieldwall, wait_for
from support.tuio import cursors, send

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


def test_other_sources_play_while_one_is_absent_and_there_is_no_home(processes, port, tmp_path):
    machine = {k: v for k, v in environment_with_camera(tmp_path).items() if k[:4] != "XDG_"}
    (tmp_path / "unplugged").touch()
    processes.start("server")
    sources = "--source", "camera:0", "--source", f"tuio:{port}"
    processes.start("sensor", "--journal", *sources, env=machine | {"HOME": "/dev/null"})

    def problems_are(*codes):
        def holds(status):
            found = tuple(p["code"] for source in status["sources"] for p in source["problems"])
            return len(status["sources"]) == 2 and tuple(c for c in found if c != "silent") == codes

        processes.wait_for_status(holds)

    problems_are("absent")
    assert "camera:0 cannot be opened" in shieldwall("status", "--port", processes.port).stdout
    send(port, cursors(1, {1: (0.5, 0.5)}))
    processes.wait_for_status(lambda status: status["contacts"], "the other source's finger")
    (tmp_path / "unplugged").unlink()
    problems_are()
    (tmp_path / "unplugged").touch()
    problems_are("lost")


def test_a_late_camera_gets_the_calibration_of_its_stable_name(driver, tmp_path):
    calibration = load_calibration(GOLDEN / "calibration-1.json", ["camera:0"])
    save_calibration(tmp_path / "c.json", [f"camera:{tmp_path}/dev/v4l/{LINK}"], calibration)
    config, driver.plugged = Config(sensor={"calibration": str(tmp_path / "c.json")}), False
    feed, _ = open_feeds(places_of(config, ["camera:0", "demo"]), config)
    with closing(feed.track()) as images:
        assert next(images).image.missing
        add_node(tmp_path, "video0", "Table Cam", links=[LINK])
        driver.plugged = True
        tracked = wait_for(lambda: not (item := next(images)).image.missing and item)
    assert feed.calibration == calibration and tracked.image.ignored.shape == (480, 640)


def test_a_late_camera_of_another_shape_is_reported_and_stops_nothing(driver, tmp_path):
    calibration = load_calibration(GOLDEN / "calibration-1.json", ["camera:0"])
    save_calibration(
        tmp_path / "c.json", ["camera:0"], calibration.model_copy(update={"image": (640, 360)})
    )
    config, driver.plugged = Config(sensor={"calibration": str(tmp_path / "c.json")}), False
    feed, _ = open_feeds(places_of(config, ["camera:0", "demo"]), config)
    with closing(feed.track()) as images:
        driver.plugged = True
        wait_for(lambda: "now gives 640×480" in next(images).frame.problems[0].text)
        assert next(images).image.missing
