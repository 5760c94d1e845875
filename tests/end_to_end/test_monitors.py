"""The table and the calibration on the second of two monitors, and margins on a dense one."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from Xlib.display import Display
from Xlib.Xatom import RESOURCE_MANAGER, STRING

from support.processes import COMMAND, wait_for
from support.screen import Screen

LAPTOP_WIDTH = 640
XORG_CONFIG = """
Section "ServerFlags"
  Option "AutoAddDevices" "false"
EndSection
Section "Device"
  Identifier "card"
  Driver "dummy"
  VideoRam 32768
  Option "Monitor-DUMMY0" "laptop"
  Option "Monitor-DUMMY1" "projector"
EndSection
Section "Monitor"
  Identifier "laptop"
  Modeline "small" 25.175 640 656 752 800 480 490 492 525
  Option "PreferredMode" "small"
  Option "Primary" "true"
EndSection
Section "Monitor"
  Identifier "projector"
  Modeline "wide" 30 800 820 900 1000 450 460 462 500
  Option "PreferredMode" "wide"
  Option "Enable" "true"
  Option "RightOf" "laptop"
EndSection
Section "Screen"
  Identifier "screen"
  Device "card"
  DefaultDepth 24
EndSection
"""


@pytest.fixture
def two_monitors(monkeypatch, private_home, tmp_path):
    driver = Path("/usr/lib/xorg/modules/drivers/dummy_drv.so")
    if not (shutil.which("Xorg") and driver.exists() and os.geteuid() == 0):
        pytest.skip("needs root, and Debian's xserver-xorg-core and xserver-xorg-video-dummy")
    (config := tmp_path / "xorg.conf").write_text(XORG_CONFIG)
    reader, writer = os.pipe()
    command = ["Xorg", "-displayfd", str(writer), "-config", config, "-logfile", tmp_path / "log"]
    command += ["-nolisten", "tcp", "-noreset", "-novtswitch", "-sharevts"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with os.fdopen(reader) as number:
                monkeypatch.setenv("DISPLAY", display := ":" + number.readline().strip())
            yield Screen(display)
        finally:
            server.terminate()


def config_with(folder, **display):
    lines = [f"{key} = {value}" for key, value in display.items()]
    (path := folder / "table.toml").write_text("\n".join(["[display]", *lines]))
    return path


def lit_columns(screen, at_least):
    """Return the first and the last column that is not black, once there are that many."""
    lit = np.flatnonzero(screen.pixels().max(axis=(0, 2)))
    return len(lit) >= at_least and (lit[0], lit[-1])


def test_the_table_opens_on_its_monitor_and_fills_that_one(processes, two_monitors, tmp_path):
    def spans(first, last):
        return lit_columns(two_monitors, 1) == pytest.approx((first, last), abs=2)

    processes.start("server")
    config = config_with(tmp_path, monitor='"DUMMY1"')
    processes.start("display", "--size=400x225", "--config", config)
    wait_for(lambda: spans(LAPTOP_WIDTH + 200, LAPTOP_WIDTH + 599), "a window in its middle")
    two_monitors.do("mousemove", LAPTOP_WIDTH + 400, 225, "key", "f")
    wait_for(lambda: spans(LAPTOP_WIDTH, LAPTOP_WIDTH + 799), "the whole monitor")


def test_calibration_fills_the_tables_monitor(two_monitors, tmp_path):
    (clip := tmp_path / "clip").mkdir()
    for number in range(30):
        Image.new("L", (320, 240), 40).save(clip / f"{number}.pgm")
    config = config_with(tmp_path, monitor=2)
    with subprocess.Popen([*COMMAND, "calibrate", "--source", clip, "--config", config]) as process:
        try:
            assert wait_for(lambda: lit_columns(two_monitors, 20), "the page")[0] >= LAPTOP_WIDTH
        finally:
            process.terminate()


def test_margins_count_the_monitors_own_pixels_at_twice_the_scale(processes, screen, tmp_path):
    with closing(Display(screen.display)) as server:
        server.screen().root.change_property(RESOURCE_MANAGER, STRING, 8, b"Xft.dpi:\t192\n")
        server.sync()
    processes.start("server")
    config = config_with(tmp_path, margin_left=100, margin_right=60)
    processes.start("display", "--fullscreen", "--config", config)
    wait_for(lambda: lit_columns(screen, 470) == pytest.approx((100, 739), abs=2), "the table")
