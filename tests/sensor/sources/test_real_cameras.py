"""What particular drivers and systems do, on stand-ins that follow their sources."""

import errno
import fcntl
import struct
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import CameraConfig
from shieldwall_sensor._sources import capture as _capture
from shieldwall_sensor._sources.capture import Capture
from shieldwall_sensor._sources.devices import find_device, list_devices
from support import fake_camera
from support.fake_camera import add_node

FOURCC, AUTOGAIN = cv2.CAP_PROP_FOURCC, 0x980912


def code(name):
    return cv2.VideoWriter.fourcc(*name)


def opened(**config):
    return closing(Capture(find_device("0"), CameraConfig(**config)))


def test_directshow_keeps_the_format_though_it_forgets_it_at_each_rate_and_size(
    driver, monkeypatch
):
    def forgetful(capture, name, value):
        if name in (cv2.CAP_PROP_FPS, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT):
            driver.values[FOURCC] = code("YUY2")
        return plain(capture, name, value)

    plain = fake_camera._Capture.set
    monkeypatch.setattr(fake_camera._Capture, "set", forgetful)
    monkeypatch.setattr(sys, "platform", "win32")
    with opened(pixel_format="MJPG") as capture:
        assert driver.values[FOURCC] == code("MJPG") and not capture.refusals


@pytest.mark.parametrize("allows", [True, False])
def test_macos_is_given_time_to_ask_for_permission(driver, monkeypatch, allows):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(_capture.time, "sleep", lambda _: setattr(driver, "plugged", allows))
    _capture._wait_for_permission.cache_clear()
    driver.plugged = False
    if allows:
        with opened() as capture:
            assert capture.size == (640, 480)
    else:
        with pytest.raises(UserError, match="Privacy & Security"):
            opened()


def test_automatic_gain_is_switched_off_and_kept_off(driver, monkeypatch, tmp_path):
    def ioctl(_, request, argument):
        control, value = struct.unpack_from("Ii", argument)
        if control not in controls:
            raise OSError(errno.EINVAL, "Invalid argument")
        if request == 0xC008561C:
            controls[control] = value
        argument[:] = struct.pack("Ii", control, controls[control])

    controls = {AUTOGAIN: 1}
    add_node(tmp_path, "video0", "gspca main driver")
    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    with opened() as capture:
        assert controls == {AUTOGAIN: 0} and not capture.restore_exposure()
        controls[AUTOGAIN] = 1
        assert capture.restore_exposure() and controls == {AUTOGAIN: 0}


def test_a_mono_camera_is_asked_for_8_bits(driver):
    driver.values[FOURCC] = code("Y16 ")
    with opened():
        assert driver.values[FOURCC] == code("GREY")


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("as_one_row", [True, False])
def test_a_camera_with_only_16_bit_images_is_scaled_by_the_bits_it_uses(driver, bits, as_one_row):
    driver.values[FOURCC] = code("Y16 ")
    driver.fixed.add(FOURCC)
    deep = np.full((480, 640), round(0.8 * (2**bits - 1)), "<u2")
    driver.picture = lambda: deep.view(np.uint8).reshape(1, -1) if as_one_row else deep
    with opened() as capture:
        assert driver.values[cv2.CAP_PROP_CONVERT_RGB] == 0 and (capture.read() == 204).all()
        deep //= 4
        assert (capture.read() == 51).all()


def test_every_stream_of_a_device_is_listed_and_no_metadata(driver, monkeypatch, tmp_path):
    def ioctl(file, request, argument):
        assert request == 0x80685600
        is_metadata = int(Path(f"/proc/self/fd/{file}").readlink().name[-1]) % 2
        struct.pack_into("I", argument, 88, 0x04A00000 if is_metadata else 0x04200001)

    for index in range(4):
        add_node(tmp_path, f"video{index}", "Depth", index, links=[f"by-id/depth-index{index}"])
    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    assert [device.address[-6:] for device in list_devices()] == ["index0", "index2"]


def test_a_container_lists_only_the_nodes_that_it_was_given(driver, tmp_path):
    add_node(tmp_path, "video0", "Laptop", links=["by-id/laptop"])
    add_node(tmp_path, "video2", "Eye", links=["by-id/eye"])
    (tmp_path / "dev/video0").unlink()
    assert find_device("").address.endswith("by-id/eye")
