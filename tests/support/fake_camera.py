"""A stand-in for cv2.VideoCapture, and the `shieldwall` command with one as its only camera.

    python -m support.fake_camera FOLDER ARGUMENTS...

That camera looks through a mirrored, upside-down barrel lens. It sees a finger at the millimetres
written in FOLDER/finger, and is unplugged while FOLDER/unplugged exists.
"""

import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from shieldwall_sensor._sources import devices as _devices
from support.lens import Lens, finger_at
from support.paths import ROOT

LENS = Lens(2, mirrored=True)
LINK = "by-id/usb-Table_Cam-video-index0"


class Driver:
    """The state of one camera, however often it is opened.

    It ignores writes to the properties in `fixed`, and refuses those in `lacking`.
    """

    def __init__(self):
        self.values = {
            cv2.CAP_PROP_FRAME_WIDTH: 640,
            cv2.CAP_PROP_FRAME_HEIGHT: 480,
            cv2.CAP_PROP_FPS: 30,
            cv2.CAP_PROP_AUTO_EXPOSURE: 3,
            cv2.CAP_PROP_EXPOSURE: 156,
        }
        self.fixed, self.lacking = set(), set()
        self.plugged = True
        self.openings, self.releases, self.reads = [], 0, 0

    def __call__(self, *arguments):
        self.openings.append(arguments)
        return _Capture(self)

    def picture(self):
        time.sleep(0.002)
        shape = self.values[cv2.CAP_PROP_FRAME_HEIGHT], self.values[cv2.CAP_PROP_FRAME_WIDTH], 3
        return np.full(shape, 40, np.uint8)


class _Capture:
    def __init__(self, driver):
        self._driver, self._open = driver, driver.plugged

    def isOpened(self):
        return self._open

    def set(self, name, value):
        if name in self._driver.lacking:
            return False
        if name not in self._driver.fixed:
            self._driver.values[name] = value
        return True  # real drivers report success even when they ignore the value

    def get(self, name):
        return self._driver.values.get(name, -1)

    def read(self):
        self._open = self._open and self._driver.plugged
        if not self._open:
            return False, None
        self._driver.reads += 1
        return True, self._driver.picture()

    def release(self):
        self._driver.releases += 1


def add_node(root, node, model, index=0, links=()):
    """Create the files that Linux has for a video device under /sys/class and /dev."""
    entry = root / "sys/video4linux" / node
    entry.mkdir(parents=True, exist_ok=True)
    (entry / "name").write_text(f"{model}\n")
    (entry / "index").write_text(f"{index}\n")
    (root / "dev").mkdir(exist_ok=True)
    (root / "dev" / node).touch()
    for link in (root / "dev/v4l" / name for name in links):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(f"../../{node}")


class _TableCamera(Driver):
    def __init__(self, folder):
        self._folder, self._due = folder, 0.0
        super().__init__()
        self.fixed = {cv2.CAP_PROP_FPS}

    plugged = property(lambda self: not (self._folder / "unplugged").exists(), lambda *_: None)

    def picture(self):
        time.sleep(max(self._due - time.monotonic(), 0))
        self._due = time.monotonic() + 1 / 30
        file = self._folder / "finger"
        places = file.read_text().split() if file.exists() else []
        return LENS.photograph([finger_at(complex(place)) for place in places])


def command(folder, *arguments):
    return [sys.executable, "-m", "support.fake_camera", str(folder), *map(str, arguments)]


def put_finger(folder, mm=""):
    (folder / "next").write_text(str(mm))
    (folder / "next").replace(folder / "finger")


def environment(*first):
    """Return an environment in which another process can import this module."""
    paths = *first, ROOT / "tests", *filter(None, [os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths))}


def environment_with_camera(folder):
    """Return an environment that gives every Python process the camera, so `run`'s services too."""
    (site := folder / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        f"from support.fake_camera import install\ninstall({str(folder)!r})\n"
    )
    return environment(site)


def install(folder):
    _devices.SYS, _devices.DEV = Path(folder, "sys"), Path(folder, "dev")
    cv2.VideoCapture = _TableCamera(Path(folder))


if __name__ == "__main__":
    from shieldwall_cli._main import main

    root = Path(sys.argv.pop(1))
    add_node(root, "video0", "Table Cam", links=[LINK])
    install(root)
    main()
