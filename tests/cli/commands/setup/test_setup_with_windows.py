"""`setup`, `calibrate` and `sensor --preview`, with real windows and a simulated camera."""

import subprocess
import time
from contextlib import contextmanager
from itertools import cycle

import numpy as np
import pytest

from shieldwall._config.schema import default_config_path, load_config
from shieldwall_sensor._calibration.calibration import calibrated_sources, load_calibration
from support.fake_camera import LENS, command, environment, put_finger
from support.lens import TABLE, ccv_text
from support.paths import GOLDEN
from support.processes import PATIENCE, assert_refused, shieldwall, wait_for

TARGET, SAVE, OUTLINE = (90, 210, 255), (110, 235, 150), (110, 255, 200)


@contextmanager
def started(folder, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        command(folder, *arguments), env=environment(), text=True, **pipes
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def painted(screen, colour):
    """Return the screen's pixels of this colour, as x + iy."""
    time.sleep(0.1)  # a screen grab takes much CPU time
    pixels = screen.pixels()
    near = np.abs(pixels[..., 0] - colour[0]) < 12
    rows, columns = np.nonzero(near)
    alike = np.abs(pixels[near] - colour).max(axis=1) < 12
    return (columns + 1j * rows)[alike] + (0.5 + 0.5j)


def test_after_setup_a_finger_lands_where_the_picture_is(screen, tmp_path):
    path = default_config_path()
    path.parent.mkdir(parents=True)
    path.write_text(
        "# The projector hangs upside down.\n[display]\nrotation = 180\nmargin_left = 20\n"
    )
    zoom = 780 / TABLE[0]

    def under(pixel):
        return (complex(410, 225) - pixel) / zoom + complex(*TABLE) / 2

    def target():
        ring = painted(screen, TARGET)
        if len(ring) < 40:
            return None
        return complex(ring.real.min() + ring.real.max(), ring.imag.min() + ring.imag.max()) / 2

    def can_save():
        return bool((np.abs(painted(screen, SAVE) - (410 + 225j)) < 40).sum() > 50)

    with started(tmp_path, "setup") as setup:
        setup.stdin.write("88.5 x 49.8 cm\nyes\n")
        setup.stdin.flush()
        while (shown := wait_for(lambda: target() or can_save(), "a target")) is not True:
            put_finger(tmp_path, under(shown))
            wait_for(lambda old=shown: abs((target() or 0) - old) > 20, "the touch to count")
            put_finger(tmp_path)
        put_finger(tmp_path, complex(*TABLE) / 2)
        output, errors = setup.communicate(timeout=PATIENCE)
    assert setup.returncode == 0, errors
    assert "mirrored" in output and "shieldwall run" in output
    config = load_config(None)
    assert config.sensor.source.endswith("usb-Table_Cam-video-index0")
    assert config.display.fullscreen and config.camera.rate == 30
    assert path.read_text().startswith("# The projector hangs upside down.")
    calibration = load_calibration(config.calibration_path, [config.sensor.source])
    assert LENS.worst_error(calibration.mapping) < 2
    assert calibration.fingertips.sign == 1
    assert 8 < calibration.fingertips.width * calibration.image[0] < 16


def test_escape_keeps_the_old_calibration(screen, tmp_path):
    path = default_config_path().with_name("calibration.json")
    path.parent.mkdir(parents=True)
    old = (GOLDEN / "calibration-1.json").read_bytes()
    path.write_bytes(old)
    with started(tmp_path, "calibrate") as calibrate:
        wait_for(lambda: len(painted(screen, TARGET)), "a target")
        screen.point(0.5, 0.5)
        screen.do("key", "Escape")
        errors = calibrate.communicate(timeout=PATIENCE)[1]
    assert calibrate.returncode == 1 and "cancelled" in errors.splitlines()[-1]
    assert path.read_bytes() == old


def test_the_preview_shows_a_hand_until_the_camera_is_unplugged(screen, tmp_path, processes):
    arguments = "sensor", "--preview", "--source", "camera:0", "--port", processes.port
    with started(tmp_path, *arguments) as sensor:
        wait_for(lambda: screen.around(0.5, 0.7).min() > 20, "the camera's image")
        assert not len(painted(screen, OUTLINE))
        # It moves, since a hand that came while the empty table was learnt would be part of it.
        places = cycle((440 + 260j, 300 + 240j))
        wait_for(
            lambda: put_finger(tmp_path, next(places)) or len(painted(screen, OUTLINE)),
            "the hand's outline",
        )
        (tmp_path / "unplugged").touch()
        wait_for(lambda: screen.around(0.2, 0.4).max() < 5, "the image to go")
        sensor.terminate()
        errors = sensor.communicate(timeout=PATIENCE)[1]
    assert sensor.returncode == 0
    assert "not calibrated" in errors and "check its cable" in errors


def test_an_import_on_a_tuio_table_goes_to_the_camera_and_never_to_the_tracker(tmp_path):
    (xml := tmp_path / "calibration.xml").write_text(ccv_text(LENS))
    (path := tmp_path / "c.toml").write_text('[sensor]\nsource = "tuio:3333"')
    arguments = "calibrate", "--import", xml, "--config", path
    assert_refused(shieldwall(*arguments, "--source", "tuio:3333"), "gives touches and no images")
    with started(tmp_path, *arguments) as calibrate:
        assert calibrate.wait(PATIENCE) == 0
    [name] = calibrated_sources(tmp_path / "calibration.json")
    assert name.endswith("usb-Table_Cam-video-index0")


@pytest.mark.parametrize(
    ("source", "words"),
    [("tuio:abc", "names no port"), ("evdev:/nowhere", "does not exist"), ("evemu", "needs a log")],
)
def test_setup_tells_of_a_touch_source_that_would_stop_the_table(source, words):
    result = shieldwall("setup", "--source", source, "--yes")
    assert result.returncode == 0 and words in result.stdout
    assert load_config(None).sensor.source == source
