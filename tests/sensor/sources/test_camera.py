"""Cameras, against a stand-in for OpenCV's capture."""

import os
from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall_sensor._pipeline.feeds import open_image_feed, open_image_source
from shieldwall_sensor._sources import camera as _camera
from shieldwall_sensor._sources.devices import list_devices
from shieldwall_sensor._sources.names import names_of
from support.fake_camera import add_node
from support.lens import Lens, finger_at
from support.processes import wait_for


def asking(**camera):
    return Config(camera=camera)


def test_a_slow_reader_gets_the_newest_image_and_no_backlog(driver):
    blank = driver.picture

    def numbered():
        pixels = blank()
        pixels[0, :2] = np.array(divmod(driver.reads % 65536, 256))[:, None]
        return pixels

    driver.picture = numbered
    with closing(open_image_source("camera:0", Config()).images()) as images:
        next(images)
        later = driver.reads + 20
        wait_for(lambda: driver.reads > later + 1)
        high, low = next(images).pixels[0, :2].tolist()
    assert high * 256 + low >= later
    wait_for(lambda: driver.releases == 1)


def test_size_rate_and_a_fixed_exposure_are_asked_for(driver, caplog):
    camera = open_image_source(
        "camera:0", asking(width=320, height=240, rate=90, exposure_ms=4, gain=9)
    )
    assert (camera.size, camera.rate) == ((320, 240), 90)
    names = cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_GAIN
    assert [driver.values[name] for name in names] == [1, 40, 9]
    assert not caplog.messages


def test_the_present_exposure_is_held_but_never_slows_the_camera(driver):
    open_image_source("camera:0", asking(rate=30))
    assert driver.values[cv2.CAP_PROP_EXPOSURE] == 156
    open_image_source("camera:0", asking(rate=100))
    assert driver.values[cv2.CAP_PROP_EXPOSURE] == 100


@pytest.mark.parametrize(
    ("refused", "wanted", "words"),
    [
        (cv2.CAP_PROP_FRAME_WIDTH, {"width": 800}, "gives 640×480, not 800×480"),
        (cv2.CAP_PROP_FPS, {}, "30 images a second, not 60"),
        (cv2.CAP_PROP_AUTO_EXPOSURE, {}, "refused a fixed exposure"),
        (cv2.CAP_PROP_EXPOSURE, {"exposure_ms": 2}, "15.6 ms, not 2"),
        (cv2.CAP_PROP_GAIN, {"gain": 20}, "camera.gain"),
        (cv2.CAP_PROP_FOURCC, {"pixel_format": "MJPG"}, "refused the format MJPG"),
    ],
)
def test_what_the_driver_ignores_is_warned_of(driver, caplog, refused, wanted, words):
    driver.fixed.add(refused)
    open_image_source("camera:0", asking(**wanted))
    (warning,) = caplog.messages
    assert words in warning


def test_a_camera_with_no_exposure_time_is_still_held_fixed(driver, caplog):
    driver.lacking.add(cv2.CAP_PROP_EXPOSURE)
    open_image_source("camera:0", asking(rate=30))
    assert driver.values[cv2.CAP_PROP_AUTO_EXPOSURE] == 1 and not caplog.messages
    open_image_source("camera:0", asking(rate=30, exposure_ms=3))
    assert "refused camera.exposure_ms" in caplog.text


def test_an_exposure_that_the_driver_resets_is_set_again(driver, monkeypatch):
    monkeypatch.setattr(_camera, "_EXPOSURE_CHECK", 0)
    with closing(open_image_source("camera:0", asking(exposure_ms=5)).images()) as images:
        next(images)
        driver.values.update({cv2.CAP_PROP_AUTO_EXPOSURE: 3, cv2.CAP_PROP_EXPOSURE: 300})
        wait_for(lambda: driver.values[cv2.CAP_PROP_EXPOSURE] == 50)
    assert driver.values[cv2.CAP_PROP_AUTO_EXPOSURE] == 1


def test_an_unplugged_camera_lifts_its_touches_and_is_picked_up_again(driver, caplog):
    lens, things = Lens(), []
    driver.picture = lambda: lens.photograph(things)
    tracked_images = open_image_feed("camera:0", Config()).track()

    def until(condition):
        return wait_for(lambda: (s := next(tracked_images)) and condition(s) and s)

    for _ in range(2):
        list(islice(tracked_images, 30))
        things.append(finger_at(400 + 200j))
        until(lambda tracked: tracked.frame.contacts)
        driver.plugged = False
        gone = until(lambda tracked: tracked.image.missing).frame
        assert not gone.contacts and not gone.shields
        things.clear()
        driver.values[cv2.CAP_PROP_AUTO_EXPOSURE], driver.plugged = 3, True
        until(lambda tracked: not tracked.image.missing)
        assert driver.values[cv2.CAP_PROP_AUTO_EXPOSURE] == 1
    tracked_images.close()
    assert "check its cable" in caplog.text


def test_a_driver_that_hangs_counts_as_unplugged(driver, monkeypatch):
    monkeypatch.setattr(_camera, "_SILENCE", 0.05)
    camera, blank, freed = open_image_source("camera:0", Config()), driver.picture, []
    driver.picture = lambda: wait_for(lambda: freed) and blank()
    with closing(camera.images()) as images:
        assert next(images).missing
        freed.append(True)
        wait_for(lambda: not next(images).missing)


def test_a_camera_that_is_not_there_is_refused(driver):
    driver.plugged = False
    with pytest.raises(UserError, match=r"camera:3 cannot be opened.*plugged in"):
        open_image_source("camera:3", Config())


def test_a_camera_keeps_its_name_when_its_number_changes(driver, tmp_path):
    add_node(tmp_path, "video0", "Eye", links=["by-id/eye"])
    add_node(tmp_path, "video1", "Eye", index=1)
    (device,) = list_devices()
    assert names_of("camera:0")[0] == device.sources[0] == f"camera:{tmp_path}/dev/v4l/by-id/eye"
    add_node(tmp_path, "video0", "Laptop", links=["by-id/laptop"])
    add_node(tmp_path, "video2", "Eye", links=["by-id/eye"])
    assert names_of("camera:2")[0] == device.sources[0]
    assert device.sources[0] not in names_of("camera:0")


def test_identical_cameras_are_named_by_their_usb_ports(driver, tmp_path):
    add_node(tmp_path, "video0", "Eye", links=["by-id/eye", "by-path/usb-1"])
    add_node(tmp_path, "video1", "Eye", links=["by-path/usb-2"])
    assert [device.address[-5:] for device in list_devices()] == ["usb-1", "usb-2"]


def test_a_sur40_is_found_first_and_read_raw_with_its_touch_node_open(driver, tmp_path, caplog):
    add_node(tmp_path, "video0", "Laptop")
    add_node(tmp_path, "v4l-touch0", "Synaptics RMI4 Touch Sensor")
    add_node(tmp_path, "v4l-touch1", "Samsung SUR40")
    with pytest.raises(UserError, match="no touch device"):
        open_image_source("camera", Config())
    for folder in ("sys/input/event7/device", "dev/input"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "sys/input/event7/device/name").write_text("Samsung SUR40\n")
    os.mkfifo(node := tmp_path / "dev/input/event7")

    def picture():
        os.close(os.open(node, os.O_WRONLY | os.O_NONBLOCK))  # fails unless someone reads it
        return np.zeros((1, 960 * 540), np.uint8)

    driver.picture = picture
    with closing(open_image_source("camera", Config()).images()) as images:
        assert wait_for(lambda: not (image := next(images)).missing and image).size == (960, 540)
    assert driver.openings == [(f"{tmp_path}/dev/v4l-touch1", cv2.CAP_V4L2)]
    assert driver.values[cv2.CAP_PROP_CONVERT_RGB] == 0
    assert "960" not in caplog.text
