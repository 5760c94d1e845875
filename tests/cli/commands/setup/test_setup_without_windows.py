"""`setup`, `calibrate --import`, `doctor` and `--record`, with no window."""

import json
import socket
import subprocess

import cv2
import pytest

from shieldwall._config.schema import default_config_path, load_config
from shieldwall._geometry.silhouettes import open_hand
from shieldwall_sensor._sources.simulated_camera import SceneObject
from support import fake_camera
from support.fake_camera import LENS, command
from support.lens import ccv_text, in_mm
from support.processes import assert_refused, shieldwall, wait_for


@pytest.fixture
def with_camera(tmp_path):
    def run(*arguments, answers=""):
        environment = fake_camera.environment()
        options = {"capture_output": True, "text": True, "timeout": 300}
        return subprocess.run(
            command(tmp_path, *arguments), input=answers, env=environment, **options
        )

    return run


def test_setup_asks_again_after_a_bad_answer_and_writes_a_commented_config(with_camera):
    result = with_camera("setup", answers="big\n88 x 49\n1,2 m by 75 cm\n")
    assert result.returncode == 0, result.stderr
    assert "is not a size" in result.stdout and "at least 200" in result.stdout
    assert "shieldwall calibrate" in result.stdout
    assert load_config(None).size == (1200, 750)
    assert "[apps.defense]" in default_config_path().read_text()


def test_setup_changes_a_notepad_file_only_with_consent_and_keeps_its_form(tmp_path):
    old = "\ufeff# Größe\r\n[table]\r\nwidth_mm = 700 # mine\r\n".encode("utf-16-le")
    (path := tmp_path / "c.toml").write_bytes(old)
    arguments = "setup", "--source", "demo", "--surface", "900x498", "--config", path
    assert_refused(shieldwall(*arguments, input="no\n"), "left as it is")
    assert_refused(shieldwall(*arguments, input=""), "--yes")
    assert path.read_bytes() == old
    assert shieldwall(*arguments, "--yes").returncode == 0
    assert path.read_bytes().decode("utf-16-le") == old.decode("utf-16-le").replace("700", "900.0")
    assert (tmp_path / "c.toml.bak").read_bytes() == old


def test_an_imported_calibration_places_what_track_prints(tmp_path):
    (tmp_path / "ccv.xml").write_text(ccv_text(LENS))
    hand = SceneObject(open_hand().placed(250 + 150j, 1.5))
    (clip := tmp_path / "clip").mkdir()
    for number in range(40):
        cv2.imwrite(clip / f"{number}.pgm", LENS.photograph([hand] * (number > 30)))
    assert (
        shieldwall("calibrate", "--import", tmp_path / "ccv.xml", "--source", clip).returncode == 0
    )
    first = shieldwall("track", clip, "--json", "--record", tmp_path / "raw.mcap").stdout
    contacts = json.loads(first.splitlines()[-1])["contacts"]
    for tip, _ in hand.shape.tips:
        assert min(abs(in_mm(complex(c["x"], c["y"])) - tip) for c in contacts) < 3
    assert shieldwall("track", tmp_path / "raw.mcap", "--json").stdout == first


def test_the_live_sensor_records_what_it_sees_even_if_it_is_killed(processes, tmp_path):
    path = tmp_path / "raw.mcap"
    sensor = processes.start("sensor", "--record", path)
    wait_for(lambda: path.exists() and path.stat().st_size > 1e6, "a few images")
    sensor.kill()
    sensor.wait()
    played = shieldwall("track", path, "--json").stdout
    assert played.count("\n") > 3
    assert shieldwall("track", "demo", "--json", "--seconds", 9).stdout.startswith(played[:5000])


def test_the_demo_is_never_calibrated():
    assert_refused(shieldwall("calibrate", "--source", "demo"), "never calibrated")


def test_doctor_gives_each_problem_its_remedy(with_camera, processes, tmp_path):
    text = '[sensor]\nsource = "camera:0"\n[apps.defense]\nshield_hit = 3'
    (path := tmp_path / "c.toml").write_text(text)
    with socket.create_server(("127.0.0.1", processes.port + 2)):
        result = with_camera("doctor", "--json", "--config", path, "--port", processes.port)
    assert result.returncode == 1
    found = ["{topic} {level} {text}".format(**f) for f in json.loads(result.stdout)["findings"]]
    for start, words in [
        ("config ok", 'sensor.source = "camera:0"'),
        ("config problem", "did you mean shield_hits?"),
        ("cameras ok", "Table Cam, 640×480 at"),
        ("cameras warning", "30 images a second, not 60"),
        ("source warning", "shieldwall calibrate"),
        ("display problem", "OpenGL 3.3"),
        ("audio", ""),
        ("ports problem", f"holds {processes.port + 2};"),
    ]:
        assert any(line.startswith(start) and words in line for line in found), (start, found)


def test_doctor_passes_a_laptop_with_a_screen(screen, with_camera, processes):
    result = with_camera("doctor", "--port", processes.port)
    assert result.returncode == 0, result.stdout
    assert "OpenGL" in result.stdout and "800×450" in result.stdout and "are free" in result.stdout
