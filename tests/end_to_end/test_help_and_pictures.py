"""The help and the picture key, in a real window."""

import sys

import platformdirs
import pytest
from PIL import Image

from support.processes import wait_for

CLOCK = """
from shieldwall_server.api import App

class Clock(App):
    def status(self):
        return {"tick": self.world.tick}
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would write to real folders")
def test_the_help_pauses_the_game_and_a_key_saves_a_picture(
    processes, screen, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_PICTURES_DIR", str(tmp_path))
    assert platformdirs.user_pictures_path() == tmp_path
    (app := tmp_path / "clock.py").write_text(CLOCK)
    processes.start("server", "--app", str(app))
    processes.start("display", screen.size_flag)
    processes.wait_for_status(lambda s: s["sources"], "the mouse")
    screen.point(0.5, 0.5)
    screen.do("key", "h")
    paused = processes.wait_for_status(lambda s: s["tick"] > s["status"]["tick"] + 30, "a pause")
    screen.do("key", "h", "key", "F12")
    processes.wait_for_status(lambda s: s["status"]["tick"] > paused["status"]["tick"] + 30)
    (picture,) = wait_for(lambda: list(tmp_path.glob("shieldwall-*.png")), "the picture")
    wait_for(lambda: picture.read_bytes()[-8:-4] == b"IEND", "the whole file")
    with Image.open(picture) as image:
        assert image.size == screen.size
