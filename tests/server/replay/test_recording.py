"""Recordings that rotate, fill the disk, and are cut to fixtures and watched."""

import json
import re
import tracemalloc
import weakref
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from shieldwall import Contact, Frame, Shield
from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording import inputs
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import Command
from shieldwall._recording.recording_file import Record, RecordingReader, RecordingWriter
from shieldwall._recording.series import parts_of
from shieldwall_cli._commands.recordings.export import export
from shieldwall_server._replay import rotating_recording
from shieldwall_server._replay.playback import Playback
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._replay.viewer import Viewer
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.testing import play
from support.paths import DOCS
from support.processes import assert_refused, shieldwall

BAR = np.array([(0.1, 0.7), (0.3, 0.7), (0.3, 0.72), (0.1, 0.72)], np.float32).astype(float)


def record(recording, seconds, restarts=(), each_tick=lambda: None):
    """Red keeps firing at a bar, while the demo's sensor sends frames that are ignored."""
    simulation, random = Simulation(first_start(Config(), None, 5)), np.random.default_rng(0)
    recorder = Recorder(simulation, recording)
    for tick in range(seconds * 60):
        contacts = (
            (Contact(tick, 0.05, 0.09), Contact(tick + 1, 0.9, 0.7)) if tick % 40 == 0 else ()
        )
        noise = (Shield(1, random.random((20, 2)).astype(np.float32).astype(float)),)
        inputs = [
            Frame("table", 0, tick, tick / 60, "person", contacts, (Shield(1, BAR),)),
            Frame("demo", 0, tick, tick / 60, "demo", (), noise),
        ]
        recorder.add(
            simulation.advance(inputs + [Command("app", "defense")] * (tick / 60 in restarts))
        )
        each_tick()
    recorder.close()
    return simulation


def verified(file):
    playback = Playback(file, Config(), verify=True)
    return sum(1 for _ in playback), playback.hashes_compared


def test_a_file_cut_in_mid_run_plays_alone_and_verifies_with_those_before_it(tmp_path, caplog):
    record(RotatingRecording(tmp_path / "day.mcap", file_bytes=40_000), 8)
    *earlier, last = parts_of(tmp_path / "day.mcap").values()
    assert len(earlier) >= 2
    assert verified(InputFile(last).with_those_before()) == (480, 8)
    assert verified(InputFile(*earlier, last)) == (480, 8)
    assert verified(InputFile(earlier[1]))[0] > 60
    assert "in mid-run" in caplog.text
    with pytest.raises(UserError, match="does not follow"):
        verified(InputFile(earlier[0], last))


def test_a_file_cut_in_mid_run_is_verified_from_its_next_run(tmp_path):
    recording = RotatingRecording(tmp_path / "day.mcap")
    checks = count(1)
    recording.should_rotate = lambda between_runs: not between_runs and next(checks) == 3
    record(recording, 6, restarts=(3,))
    _, second = parts_of(tmp_path / "day.mcap").values()
    assert InputFile(second).first_start().continues
    assert verified(InputFile(second)) == (270, 3)  # the hashes at 4, 5 and 6 seconds


def test_files_end_between_runs_where_they_can_and_stay_within_the_total(tmp_path):
    def within():
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 190_000

    record(
        RotatingRecording(tmp_path / "day.mcap", file_bytes=60_000, total_bytes=180_000),
        20,
        range(1, 20),
        within,
    )
    parts = parts_of(tmp_path / "day.mcap")
    assert 1 not in parts
    for path in parts.values():
        assert not InputFile(path).first_start().continues
        assert verified(InputFile(path))[1] > 0
    with pytest.raises(UserError, match="already exists"):
        RotatingRecording(tmp_path / "day.mcap")


def test_the_journal_forgets_what_is_old_but_not_the_start_of_a_run_that_it_needs(
    tmp_path, monkeypatch
):
    clock = [0.0]
    monkeypatch.setattr(rotating_recording, "wall_clock", lambda: clock[0])
    recording = RotatingRecording(tmp_path / "input.mcap", keep_seconds=5)
    record(recording, 20, restarts=[9.9, 10], each_tick=lambda: clock.append(clock.pop() + 1 / 60))
    ticks, hashes = verified(InputFile(*parts_of(tmp_path / "input.mcap").values()))
    assert 590 <= ticks <= 720
    assert hashes >= 10  # the whole of the run that began at 10 s


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_stops_the_recording_with_a_warning_and_not_the_game(tmp_path, caplog):
    (tmp_path / "full.mcap").symlink_to("/dev/full")
    assert record(RotatingRecording(tmp_path / "full.mcap", overwrite=True), 2).tick == 120
    assert caplog.text.count("has stopped: No space left") == 1


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    path = tmp_path_factory.mktemp("day") / "day.mcap"
    record(RotatingRecording(path), 10, restarts=[5])
    return path


def test_an_exported_fixture_is_small_and_exact_and_passes_the_documented_test(
    day, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert shieldwall("export", day, "bug.mcap", "--from", 6, "--to", 8).returncode == 0
    assert Path("bug.mcap").stat().st_size < day.stat().st_size / 15
    assert verified(InputFile(Path("bug.mcap"))) == (179, 3)
    assert play("bug.mcap") == play(day)[301:480]
    guide = (DOCS / "testing.md").read_text()
    scope = {}
    exec(re.sub(r"(?m)^   ", "", re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1]), scope)
    scope["test_the_shot_bounces_off_the_shield"]()
    assert_refused(shieldwall("export", day, "bug.mcap"), "already exists")
    assert_refused(shieldwall("export", day, "late.mcap", "--from", 99), "ends before")


def test_an_export_to_json_lines_holds_just_the_span_and_plays(day, tmp_path):
    shieldwall("export", day, tmp_path / "span.jsonl", "--from", 6, "--to", 9)
    lines = [json.loads(line) for line in (tmp_path / "span.jsonl").read_text().splitlines()]
    assert (len(lines), lines[0]["t"], {line["source"] for line in lines}) == (180, 0, {"table"})
    assert any(
        e["kind"] == "bounce" for tick in play(tmp_path / "span.jsonl") for e in tick["events"]
    )


def test_the_viewer_pauses_steps_and_seeks_to_the_exact_states(day):
    hashes = {tick["tick"]: tick["hash"] for tick in play(day)}
    viewer, clock = (
        Viewer(lambda at: Playback(InputFile(day), Config(), at=at), 600),
        iter(range(10**6)),
    )

    def after(*keys, contacts=()):
        viewer.on_frame(Frame("mouse", 0, 0, 0, contacts=contacts, keys=keys))
        viewer.on_frame(Frame("mouse", 0, 0, 0))
        for _ in range(100):
            viewer.snapshot(next(clock) / 60)
        assert viewer._playback.simulation.run.digest() == hashes[viewer.tick]
        return viewer.tick

    playing = after()
    assert 0 < playing < 100
    paused = after("space")
    assert [after(key) - paused for key in ("period", "right", "comma", "left")] == [1, 301, 300, 0]
    assert after(contacts=(Contact(1, 0.5, 0.9),)) == 300
    assert after("space") > 300


def test_a_seek_skips_the_runs_that_it_passes_and_seconds_count_from_the_named_file(day):
    begun = []

    def playback_from(tick):
        begun.append(tick)
        return Playback(InputFile(day), Config(), at=tick)

    starts, last = InputFile(day).outline()
    assert (starts, last) == ([0, 1, 301], 600)
    viewer = Viewer(playback_from, last, starts, zero=540)
    viewer.on_frame(Frame("mouse", 0, 0, 0, contacts=(Contact(1, 1.0, 0.9),)))
    while viewer.tick < last:
        bar = list(viewer.snapshot(0).live.values())[-1]
    assert begun == [0, 600]
    assert viewer._playback.simulation.run.digest() == play(day)[-1]["hash"]
    assert "end   1.00 s   tick 600" in [getattr(part, "text", "") for part in bar.parts]


def test_a_fixture_from_a_file_cut_in_mid_run_begins_where_its_run_did(tmp_path):
    record(RotatingRecording(tmp_path / "day.mcap", file_bytes=40_000), 6)
    second = parts_of(tmp_path / "day.mcap")[2]
    (fixture := tmp_path / "elsewhere/bug.mcap").parent.mkdir()
    assert shieldwall("export", second, fixture, "--from", 0.2, "--to", 0.5).returncode == 0
    ticks, hashes = verified(InputFile(fixture))
    assert 1 + ticks == InputFile(second).first_start().tick + 30
    assert hashes >= 2


def test_exported_lines_lift_the_finger_of_a_source_that_died(tmp_path):
    simulation = Simulation(first_start(Config(), None, 5))
    recorder = Recorder(simulation, RotatingRecording(tmp_path / "died.mcap"))
    for tick in range(120):
        frame = Frame("mouse", 0, tick, tick / 60, "person", (Contact(1, 0.5, 0.2),))
        recorder.add(simulation.advance([frame] * (tick < 10)))
    recorder.close()
    shieldwall("export", tmp_path / "died.mcap", tmp_path / "died.jsonl")
    *_, held, lifted = InputFile(tmp_path / "died.jsonl").lines
    assert (len(held.contacts), len(lifted.contacts)) == (1, 0)
    assert lifted.time - held.time == pytest.approx(0.5)


def test_zeros_that_a_power_cut_left_end_a_recording_and_other_damage_is_named(day, tmp_path):
    half = day.read_bytes()[: day.stat().st_size // 2]
    (path := tmp_path / "cut.mcap").write_bytes(half + bytes(100_000))
    assert 200 < verified(InputFile(path))[0] < 400
    path.write_bytes(half + bytes(100_000) + b"more")
    with pytest.raises(UserError, match="is damaged after tick"):
        list(InputFile(path))
    assert shieldwall("export", path, tmp_path / "saved.mcap", "--to", 2).returncode == 0


def test_a_long_recording_holds_no_memory_for_what_it_has_flushed(tmp_path):
    with closing(RecordingWriter(path := tmp_path / "long.mcap")) as writer:
        tracemalloc.start()
        for tick in range(2000):
            writer.write(Record(tick, "note", b"x"))
            writer.flush()
        held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*mcap*")])
        tracemalloc.stop()
    assert sum(trace.size for trace in held.traces) < 50_000
    assert [record.tick for record in RecordingReader(path)] == list(range(2000))


def test_a_large_record_keeps_its_place_although_a_thread_writes_it(tmp_path):
    records = [Record(n, "note", bytes([n]) * size) for n, size in enumerate((9, 2_000_000, 9))]
    recording = RotatingRecording(tmp_path / "large.mcap")
    for record in records:
        recording.write([record], flush=False)
    recording.close()
    assert list(RecordingReader(tmp_path / "large.mcap")) == records


@pytest.mark.parametrize("name", ["out.mcap", "out.jsonl"])
def test_an_export_holds_few_frames_at_a_time(day, tmp_path, monkeypatch, name):
    alive, counts, decode = weakref.WeakValueDictionary(), [], inputs.decode_frame

    def watched(data):
        frame = decode(data)
        alive[len(counts)] = frame.shields[0].outline
        counts.append(len(alive))
        return frame

    monkeypatch.setattr(inputs, "decode_frame", watched)
    export(day, tmp_path / name)
    assert len(counts) >= 1200
    assert max(counts) < 20


def test_an_export_that_fails_leaves_the_old_file_and_no_draft(day, tmp_path):
    with closing(RecordingWriter(bad := tmp_path / "bad.mcap")) as writer:
        for good in RecordingReader(day):
            writer.write(good)
        writer.write(Record(600, "frame", b"no frame"))
    (out := tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(UserError, match="damaged at tick 600"):
        export(bad, out, overwrite=True)
    assert (out.read_text(), set(tmp_path.iterdir())) == ("old", {bad, out})
