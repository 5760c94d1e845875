"""Folders of images, and raw recordings."""

import json
import struct
import zlib
from contextlib import closing
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from PIL import Image

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, SourceConfig
from shieldwall._recording.jsonl import frame_to_json
from shieldwall._recording.recording_file import Record, RecordingWriter
from shieldwall_sensor._output.recordings import recording_to
from shieldwall_sensor._pipeline.feeds import open_image_feed, open_image_source, open_touch_source
from shieldwall_sensor._sources.raw_recording import RawWriter
from support.fake_camera import LENS
from support.lens import finger_at
from support.paths import GOLDEN
from support.processes import shieldwall

RAMP = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5


def images_of(path):
    return list(open_image_source(str(path), Config()).images())


def test_a_folder_plays_in_the_order_of_its_numbers(tmp_path):
    for number in (10, 2, 1, 100):
        cv2.imwrite(tmp_path / f"Bild {number}.PNG", np.full((4, 4), number, np.uint8))
    for clutter in ("Thumbs.db", "._Bild 1.PNG"):
        (tmp_path / clutter).write_text("no image")
    assert [image.pixels[0, 0] for image in images_of(tmp_path)] == [1, 2, 10, 100]


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        ("png", lambda grey: np.dstack([grey] * 3)),
        ("png", lambda grey: np.dstack([grey] * 3 + [np.full_like(grey, 255)])),
        ("png", lambda grey: np.dstack([grey * np.uint16(257)] * 3)),
        ("tif", lambda grey: grey / np.float32(255)),
        *(
            (suffix, lambda grey, top=2**bits - 1: (grey / 255 * top).round().astype(np.uint16))
            for suffix, bits in (("png", 8), ("pgm", 10), ("tif", 12), ("png", 14), ("png", 16))
        ),
    ],
)
def test_colour_and_deep_images_give_the_same_grey(tmp_path, suffix, save):
    # The first is dark, as an empty table is, and must not be scaled on its own.
    greys = [RAMP // 8, RAMP]
    for number, grey in enumerate(greys):
        cv2.imwrite(tmp_path / f"{number}.{suffix}", save(grey))
    assert np.array_equal([image.pixels for image in images_of(tmp_path)], greys)


@pytest.mark.parametrize(
    ("source", "words"),
    [("dmeo", "did you mean demo"), ("camra:1", "mean camera:1"), ("0", "mean camera:0")],
)
def test_a_mistyped_source_gets_the_nearest(source, words):
    with pytest.raises(UserError, match=words):
        open_image_source(source, Config())


def test_a_calibrated_cameras_recording_plays_back_to_the_same_frames(driver, tmp_path):
    def picture():
        return LENS.photograph([finger_at(300 + 200j + driver.reads % 99)] * (len(live) > 25))

    driver.picture, live, path = picture, [], tmp_path / "raw.mcap"
    feed = open_image_feed(
        "camera:0", Config(sensor={"calibration": str(GOLDEN / "calibration-1.json")})
    )
    with recording_to(path, False, [feed]) as writers:
        for tracked in islice(feed.track(), 55):
            writers[0].add(tracked.image)
            live.append(tracked)
            driver.plugged = len(live) < 50 or tracked.image.missing
    played = list(open_image_feed(str(path), Config()).track())
    assert any(tracked.frame.contacts for tracked in live)
    assert [frame_to_json(s.frame) for s in played] == [frame_to_json(s.frame) for s in live]
    assert all(
        np.array_equal(a.image.pixels, b.image.pixels) for a, b in zip(live, played, strict=True)
    )
    assert played[0].frame.origin == "replay"


def test_the_golden_recording_plays():
    recording = open_image_source(str(GOLDEN / "images-1.mcap"), Config())
    first, gap, last = recording.images()
    assert np.array_equal([first.pixels, last.pixels], [RAMP, RAMP + 1])
    assert (first.time, gap.time, last.time, gap.missing) == (0, 1 / 30, 2.5, True)
    assert recording.calibration.image == (640, 480)


def test_a_recording_that_was_never_closed_or_was_cut_plays_as_far_as_it_goes(tmp_path):
    image = images_of(GOLDEN / "images-1.mcap")[0]
    with closing(RawWriter(tmp_path / "raw.mcap", False, "camera:0", None)) as writer:
        for second in range(3):
            writer.add(replace(image, time=second))
        data = (tmp_path / "raw.mcap").read_bytes()
    for cut in range(60):
        (tmp_path / "cut.mcap").write_bytes(data[: len(data) - cut])
        assert len(images_of(tmp_path / "cut.mcap")) == (2 if cut else 3)


def test_damage_gives_one_line_and_never_wrong_pixels(tmp_path):
    data, refused = (GOLDEN / "images-1.mcap").read_bytes(), 0
    start = data.index(b"grey") - 60
    for place in range(start, start + 150):
        (tmp_path / "bad.mcap").write_bytes(data[:place] + b"\xc1" + data[place + 1 :])
        try:
            played = images_of(tmp_path / "bad.mcap")
        except UserError:
            refused += 1
        else:
            assert played[0].missing or np.array_equal(played[0].pixels, RAMP)
    assert refused > 50


def test_a_recording_overwrites_nothing_unasked(tmp_path):
    path, feed = tmp_path / "raw.mcap", open_image_feed("demo", Config())
    path.write_text("dear")
    with pytest.raises(UserError, match="--overwrite"), recording_to(path, False, [feed]):
        pass
    playing = replace(feed, place=SourceConfig(source=str(path)))
    with pytest.raises(UserError, match="over the source"), recording_to(path, True, [playing]):
        pass
    assert path.read_text() == "dear"


def test_a_tables_recording_is_no_source(tmp_path):
    with closing(RecordingWriter(tmp_path / "match.mcap")) as writer:
        writer.write(Record(1, "frame", b""))
    with pytest.raises(UserError, match="shieldwall replay"):
        images_of(tmp_path / "match.mcap")


@pytest.mark.parametrize("side", [8193, 20000])
def test_a_huge_png_is_refused_by_its_header(tmp_path, side):
    data = cv2.imencode(".png", RAMP)[1].tobytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(
        data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]
    )
    with pytest.raises(UserError, match="over the limit of 8192 pixels a side"):
        open_image_source(str(tmp_path), Config())


@pytest.mark.parametrize("suffix", ["jpg", "tif", "bmp", "pgm", "webp", "gif"])
def test_every_kind_of_image_and_video_has_that_limit(tmp_path, suffix):
    Image.new("L", (8200, 8)).save(path := tmp_path / f"wide.{suffix}")
    with pytest.raises(UserError, match="8200×8, over the limit"):
        open_image_source(str(path), Config())


@pytest.mark.parametrize("kind", ["tuio", "evemu"])
def test_a_huge_log_is_refused_unread(tmp_path, kind):
    with (tmp_path / "log").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(UserError, match="over the limit of 1,000 MB"):
        open_touch_source(f"{kind}:{tmp_path}/log", Config())


def test_a_variable_rate_video_keeps_its_time_stamps(tmp_path):
    first, *rest = (Image.new("L", (64, 64), 50 * n) for n in range(5))
    first.save(
        tmp_path / "a.gif", save_all=True, append_images=rest, duration=[20, 20, 500, 40, 20]
    )
    times = [image.time for image in images_of(tmp_path / "a.gif")]
    assert times == pytest.approx([0, 0.02, 0.04, 0.54, 0.58])


def test_info_and_replay_take_a_raw_recording(processes):
    processes.start("server")
    processes.start("replay", GOLDEN / "images-1.mcap", "--loop")
    summary = json.loads(shieldwall("info", GOLDEN / "images-1.mcap", "--json").stdout)
    assert (summary["images"], summary["seconds"], summary["size"]) == (3, 2.5, [8, 6])
    [source] = processes.wait_for_status(lambda status: status["sources"])["sources"]
    assert source["name"].startswith("images-1.mcap") and source["origin"] == "replay"
