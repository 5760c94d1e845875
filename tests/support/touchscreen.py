"""A real X server with a ten-finger touchscreen. The tool is kept beside the checkout."""

import os
import runpy
import shutil
from pathlib import Path

import pytest

from support.paths import BESIDE_CHECKOUT


def virtual_touchscreen(width, height):
    default = BESIDE_CHECKOUT / "tools" / "virtual_touchscreen.py"
    tool = Path(os.environ.get("SHIELDWALL_TEST_TOUCHSCREEN", default))
    if not tool.is_file():
        pytest.skip(f"no virtual touchscreen at {tool}; set SHIELDWALL_TEST_TOUCHSCREEN")
    if os.geteuid() != 0:
        pytest.skip("only root can start Xorg with a virtual touchscreen")
    modules = Path("/usr/lib/xorg/modules")
    drivers = modules / "drivers/dummy_drv.so", modules / "input/inputtest_drv.so"
    if not (shutil.which("Xorg") and shutil.which("xdotool") and all(map(Path.exists, drivers))):
        pytest.skip("needs Debian's xserver-xorg-core, xserver-xorg-video-dummy and xdotool")
    return runpy.run_path(str(tool))["VirtualTouchscreen"](width, height)
