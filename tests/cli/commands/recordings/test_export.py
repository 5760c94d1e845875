import csv
import json
from contextlib import closing
from datetime import datetime

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from shieldwall import Contact, Frame
from shieldwall._config.schema import Config
from shieldwall._recording.inputs import Command
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._sim.simulation import Simulation, first_start
from support.processes import assert_refused, shieldwall

NOON = 1_800_000_000
APP = """
from shieldwall_server.api import App, Entity, Image, Look

class Slide(App):
    def start(self):
        self.card = self.world.add(Entity(Look(Image("green.png", width=100)), (100, 250)))

    def on_tick(self):
        self.card.position += (5, 0)
"""


@pytest.fixture
def recording(tmp_path):
    """Two seconds of a sliding picture and one of Sketch, on a machine at half speed."""
    (tmp_path / "slide.py").write_text(APP)
    Image.new("RGB", (8, 8), (0, 255, 0)).save(tmp_path / "green.png")
    simulation = Simulation(first_start(Config(), str(tmp_path / "slide.py"), 0))
    with closing(Recorder(simulation, RotatingRecording(tmp_path / "day.mcap"))) as recorder:
        for tick in range(1, 181):
            frame = Frame("=1+1", 0, tick, NOON + tick / 30, "person", (Contact(7, 0.5, 0.25),))
            recorder.add(simulation.advance([frame, *[Command("app", "sketch")] * (tick == 120)]))
    return tmp_path / "day.mcap"


def images_of(path):
    if path.suffix == ".gif":
        return [np.array(each.convert("RGB")) for each in ImageSequence.Iterator(Image.open(path))]
    with av.open(path) as video:
        return [each.to_ndarray(format="rgb24") for each in video.decode(video=0)]


@pytest.mark.parametrize(("name", "count"), [("clip.mp4", 15), ("clip.gif", 10)])
def test_a_video_shows_its_span_with_pictures_from_the_first_image(recording, name, count):
    out = recording.with_name(name)
    result = shieldwall("export", recording, out, "--from", 1, "--to", 1.5, "--size", "320x180")
    assert result.returncode == 0, result.stderr
    green = [(each[..., 1] > 200) & (each[..., 0] < 80) for each in images_of(out)]
    middles = [np.nonzero(mask)[1].mean() for mask in green]
    assert (len(green), green[0].shape) == (count, (180, 320))
    assert middles == sorted(middles)
    assert (middles[0], middles[-1]) == pytest.approx((147, 194), abs=3)


def test_touches_come_with_their_capture_time_and_run_and_text_stays_text(recording):
    out = recording.with_name("touches.csv")
    assert shieldwall("export", recording, out, "--from", 1).returncode == 0
    first, *_, last = rows = list(csv.DictReader(out.read_text().splitlines()))
    assert len(rows) == 120
    assert [first[key] for key in ("t", "run", "source", "x")] == ["1.0", "1", "'=1+1", "0.5"]
    assert (float(last["capture_time"]), last["run"], last["app"]) == (NOON + 6, "2", "sketch")


def test_info_gives_the_date_and_length_of_each_run(recording):
    runs = json.loads(shieldwall("info", recording, "--json").stdout)["runs"]
    assert [run["seconds"] for run in runs] == [2, 1]
    assert [datetime.fromisoformat(run["date"]).timestamp() - NOON for run in runs] == [0, 4]


def test_a_video_that_cannot_be_made_is_refused_and_leaves_no_file(recording):
    out = recording.with_name("clip.gif")
    assert_refused(shieldwall("export", recording, out, "--size", "4000x4000"), "limited to 1 s")
    assert_refused(shieldwall("export", recording, out, "--size", "321x180"), "even")
    assert not list(recording.parent.glob("*clip*"))
