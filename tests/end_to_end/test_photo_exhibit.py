"""The second tutorial's own code, in a real window."""

import re

import numpy as np
from PIL import Image

import shieldwall
from shieldwall._net.sockets import SnapshotReceiver
from support.media import need_fonts, tone
from support.paths import DOCS
from support.processes import wait_for

BACKGROUND = (40, 120, 180)
PHOTOS = {"alps.jpg": (200, 40, 40), "fuji.jpg": (40, 200, 40), "petra.jpg": (220, 180, 30)}


def test_the_tutorial_shows_photos_and_captions_and_answers_a_button_and_a_tag(
    processes, screen, tmp_path
):
    def shows(colour, x, y):
        return np.abs(screen.around(x, y) - colour).max() < 8

    def has_caption(x):
        """Whether dark letters cover a fair share of the pale card below its photo."""
        column = round(x * screen.size[0])
        patch = screen.pixels()[272:304, column - 80 : column + 80].max(axis=2)
        return 0.06 < (patch < 140).mean() < 0.4

    def plays(*loops):
        with SnapshotReceiver(processes.address) as receiver:
            wait_for(
                lambda: (s := receiver.receive(0.5)) and tuple(x.loop for x in s.sounds) == loops
            )

    need_fonts("山ع")
    (code,) = re.findall(
        r"```python\n(.*?)```", (DOCS / "photo-exhibit.md").read_text("utf-8"), re.S
    )
    assert len(code.splitlines()) < 80
    (app := tmp_path / "exhibit.py").write_text(code, "utf-8")
    for name, colour in {**PHOTOS, "background.jpg": BACKGROUND}.items():
        Image.new("RGB", (640, 480), colour).save(tmp_path / name)
    (tmp_path / "wind.wav").write_bytes(tone(220))
    (tmp_path / "shuffle.wav").write_bytes(tone(440, 30, rate=8000))
    server = processes.start("server", "--app", app)
    display = processes.start("display", screen.size_flag)

    wait_for(lambda: shows(np.divide(BACKGROUND, 2), 0.1, 0.8), "the dimmed background")
    for x, colour in zip((0.25, 0.5, 0.75), PHOTOS.values(), strict=True):
        wait_for(lambda x=x, colour=colour: shows(colour, x, 0.45) and has_caption(x), "a card")

    stone = shieldwall.Shield(id=1, outline=[(0.9, 0.8), (0.95, 0.8), (0.9, 0.9)], tag=7)
    with shieldwall.Source("stone", port=processes.port) as source:
        source.send(shields=[stone])
        plays(True)
    plays()

    screen.point(0.25, 0.45)
    screen.do("mousedown", 1)
    processes.wait_for_status(lambda status: status["contacts"])
    screen.point(0.15, 0.75)
    wait_for(lambda: shows(PHOTOS["alps.jpg"], 0.15, 0.75), "the dragged card")
    screen.do("mouseup", 1)
    screen.point(0.5, 0.9)
    screen.do("click", 1)
    plays(False)
    wait_for(lambda: shows(PHOTOS["alps.jpg"], 0.25, 0.45), "the card in its place")
    for process in (server, display):
        assert not re.search("no font|cannot|dropped|Traceback", processes.log(process))
