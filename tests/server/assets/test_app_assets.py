"""An app's assets: errors, sounds in snapshots, measuring, and replay without the files."""

import io
import shutil
from concurrent.futures import Future

import numpy as np
import PIL.Image
import pytest
import soundfile

from shieldwall._media.decoding import decode_sound
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._assets.loader import Loader
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server.api import Circle, Entity, Event, Image, Look, Text, UserError
from shieldwall_server.testing import Table
from support.media import SERIF_FONT, level, tone
from support.processes import shieldwall

USES = {
    ".png": lambda world, name: world.add(Entity(Look(Image(name, width=50)))),
    ".ttf": lambda world, name: world.add(Entity(Look(Text("a", font=name)))),
    ".wav": lambda world, name: world.emit(Event("noise", (0, 0), sound=name)),
}
USES[".svg"] = USES[".jpg"] = USES[".png"]


@pytest.fixture
def table(tmp_path):
    """An empty app, whose folder has a picture of 2 by 1 and a sound of half a second."""
    (tmp_path / "app.py").write_text("from shieldwall_server.api import App\nclass A(App): pass")
    PIL.Image.new("RGB", (40, 20)).save(tmp_path / "logo.png")
    (tmp_path / "tone.wav").write_bytes(tone(440))
    return Table(str(tmp_path / "app.py"))


def snapshot(table):
    return decode_snapshot(encode_snapshot(table._snapshots.snapshot([])))


def half_a_photo(path):
    PIL.Image.effect_noise((200, 200), 90).save(path)
    path.write_bytes(path.read_bytes()[:9000])


def oversized(path):
    with path.open("wb") as file:
        file.truncate(64 * 2**20 + 1)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("lgo.png", lambda path: None, "did you mean logo.png?"),
        ("x/y.ttf", lambda path: None, "from the app's folder"),
        ("folder.wav", lambda path: path.mkdir(), "that is a folder"),
        *((f"bad{end}", lambda path: path.write_text("rubbish"), "cannot be used") for end in USES),
        *((f"empty{end}", lambda path: path.touch(), "cannot be used") for end in USES),
        *((f"big{end}", oversized, "limit of 64 MiB") for end in (".png", ".ttf", ".wav")),
        ("half.jpg", half_a_photo, "truncated"),
        ("half.png", half_a_photo, "truncated"),
        ("wide.png", lambda path: PIL.Image.new("1", (9000, 9000)).save(path), "80 megapixels"),
        ("long.wav", lambda path: path.write_bytes(tone(1, 601, rate=8000)), "600 seconds"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(table, tmp_path, name, make, cause):
    make(path := tmp_path / name)
    USES[path.suffix](table.world, name)
    with pytest.raises(UserError) as error:
        table.step()
    assert str(path) in str(error.value)
    assert cause in str(error.value)


def test_a_file_whose_name_differs_only_in_case_is_suggested(table, tmp_path):
    (tmp_path / "IMG_0042.JPG").touch()
    USES[".jpg"](table.world, "IMG_0042.jpg")
    with pytest.raises(UserError, match=r"did you mean IMG_0042\.JPG\?"):
        table.step()


def test_a_font_named_by_its_family_is_told_to_name_a_file(table):
    USES[".ttf"](table.world, "Arial")
    with pytest.raises(UserError, match="a file's whole name"):
        table.step()


def test_a_live_table_logs_each_bad_file_once_and_draws_the_rest(table, caplog):
    builder = SnapshotBuilder(table._simulation)
    table.world.add(Entity(Look(Image("no.png"), Text("a", font="no.ttf"), Circle(3)), layer=5))
    table.world.play("no.wav", loop=True)
    for _ in range(3):
        shown = builder.snapshot([])
        ((_, look),) = builder.looks(shown.entities.looks[-1:].tolist())
    assert [part["part"] for part in look["parts"]] == ["stroke", "text", "circle"]
    assert not shown.sounds
    assert len(caplog.messages) == 3


def test_a_look_is_held_back_while_its_file_loads_and_no_tick_waits(table):
    class SlowLoader(Loader):
        def submit(self, function, *arguments):
            calls.append(lambda: future.set_result(function(*arguments)))
            return future

    calls, future = [], Future()
    builder = SnapshotBuilder(table._simulation, assets=AssetLibrary(SlowLoader()))
    table.world.add(Entity(Look(Image("logo.png"))))
    live = table.world.add(Entity(Look(Image("logo.png"))))
    live.live = True
    before = builder.snapshot([])
    (finish,) = calls
    finish()
    after = builder.snapshot([])
    assert not before.entities.looks[-2]
    assert after.entities.looks[-2]
    assert after.live.keys() - before.live.keys() == {live.id}


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({}, (100, 50)),
        ({"width": 30}, (30, 15)),
        ({"height": 30}, (60, 30)),
        ({"width": 30, "height": 30}, (30, 15)),
        ({"width": 90, "height": 30}, (60, 30)),
        ({"width": 30, "height": 30, "crop": True}, (30, 30)),
    ],
)
def test_a_picture_keeps_its_shape(table, options, size):
    entity = table.world.add(Entity(Look(Image("logo.png", **options))))
    entity.live = True
    (picture,) = snapshot(table).live[entity.id].parts
    assert (picture.width, picture.height, picture.aspect) == (*size, 2)


@pytest.mark.parametrize("kind", ["WAV", "OGG", "MP3"])
def test_each_sound_format_keeps_its_pitch_and_level(kind):
    file, times = io.BytesIO(), np.arange(48000) / 48000
    soundfile.write(file, np.sin(2 * np.pi * 440 * times) / 2, 48000, format=kind)
    assert level(decode_sound(file.getvalue())[5000:35000], 440) == pytest.approx(0.5, abs=0.03)


def test_snapshots_list_a_sound_until_it_ends_is_stopped_or_its_run_ends(table):
    table.world.emit(Event("ping", (0, 0), sound="tone.wav", volume=0.5))
    loop, hum = table.world.play("tone.wav", loop=True), table.world.play("hum", loop=True)
    assert [sound.volume for sound in snapshot(table).sounds] == [0.5, 1, 1]
    table.wait(2)
    loop.volume = 0.25
    assert [(s.age, s.volume, s.loop) for s in snapshot(table).sounds] == [(2, 0.25, 1), (2, 1, 1)]
    hum.stop()
    hum.stop()
    assert len(snapshot(table).sounds) == 1
    table.world.restart()
    table.step()
    assert not snapshot(table).sounds


def test_many_clicks_do_not_end_another_sound_and_loops_have_a_limit(table):
    table.world.play("tone.wav", volume=0.5)
    for _ in range(100):
        table.world.play("click")
    assert snapshot(table).sounds[0].volume == 0.5
    with pytest.raises(ValueError, match="32 loops"):
        for _ in range(33):
            table.world.play("hum", loop=True)
    with pytest.raises(ValueError, match="from 0 to 1"):
        table.world.play("hum", volume=80)


MEASURING = """
from shieldwall_server.api import App, Entity, Image, Look, Text

class Measuring(App):
    size = None

    def start(self):
        text = Text("two words", 10, font="own.ttf", width=30)
        self.world.add(Entity(Look(text, Image("logo.png"))))
        self.world.play("tone.wav", loop=True)
        self.world.outside.measure(text, lambda answer: setattr(self, "size", answer.value))

    def status(self):
        return {"size": self.size}
"""


def test_a_run_that_measured_text_replays_exactly_without_its_files(table, tmp_path):
    (app := tmp_path / "measuring.py").write_text(MEASURING)
    shutil.copy(SERIF_FONT, tmp_path / "own.ttf")
    measured = Table(str(app))
    measured.step()
    assert measured.app.size == pytest.approx([24, 22.5], abs=0.5)
    recording = tmp_path / "run.mcap"
    assert not shieldwall("simulate", "--app", app, "--ticks", 70, "--record", recording).returncode
    for name in ("own.ttf", "logo.png", "tone.wav"):
        (tmp_path / name).unlink()
    replay = shieldwall("simulate", recording, "--verify", "--strict")
    assert replay.returncode == 0, replay.stderr
