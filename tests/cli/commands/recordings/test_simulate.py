import json
import shutil
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import Writer

from shieldwall import Frame
from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import RunStart, to_record
from shieldwall._recording.recording_file import RecordingReader, RecordingWriter
from shieldwall_server._replay.playback import Playback
from support.garbage import damaged, with_a_field_replaced
from support.paths import GOLDEN
from support.processes import assert_refused, shieldwall


def ticks_of(*arguments):
    result = shieldwall("simulate", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def events_of(ticks):
    return [event["kind"] for tick in ticks for event in tick["events"]]


def test_json_lines_play_a_tick_a_line_and_the_same_every_time():
    ticks = ticks_of(GOLDEN / "frames-v1.jsonl")
    assert [tick["tick"] for tick in ticks] == list(range(1, 182))
    assert ticks[-1]["status"]["phase"] == "playing"
    cannon = next(entity for entity in ticks[0]["entities"] if entity["kind"] == "cannon")
    assert (cannon["team"], round(cannon["x"], 2), round(cannon["y"], 2)) == ("red", 0.05, 0.09)
    assert {"shot", "bounce"} <= set(events_of(ticks))
    assert ticks_of(GOLDEN / "frames-v1.jsonl", "--ticks", 200)[:181] == ticks


def test_the_golden_recording_plays_whole_with_a_notice_that_it_is_from_another_release():
    result = shieldwall("simulate", GOLDEN / "recording-v1.mcap", "--verify", "--json")
    ticks = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.returncode, len(ticks)) == (0, 181)
    assert "hashes were not compared" in result.stderr
    assert {"shot", "bounce"} <= set(events_of(ticks))


def test_verify_names_the_first_hash_that_differs(tmp_path):
    good, bad = tmp_path / "good.mcap", tmp_path / "bad.mcap"
    shieldwall("simulate", GOLDEN / "frames-v1.jsonl", "--record", good)
    writer = RecordingWriter(bad)
    for tick, entry in InputFile(good):
        spoilt = isinstance(entry, Frame) and tick > 70
        writer.write(to_record(tick, replace(entry, shields=()) if spoilt else entry))
    writer.close()
    assert_refused(shieldwall("simulate", bad, "--verify"), "bad.mcap differs at tick 120")


def test_nothing_overwrites_a_recording_unasked(tmp_path):
    path = Path(shutil.copy(GOLDEN / "recording-v1.mcap", tmp_path))
    assert_refused(shieldwall("simulate", "--record", path), path, "--overwrite")
    assert path.read_bytes() == (GOLDEN / "recording-v1.mcap").read_bytes()


def test_a_missing_empty_or_foreign_file_is_named(tmp_path):
    (tmp_path / "empty.mcap").touch()
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with (tmp_path / "robot.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros2")
        writer.finish()
    for command, name, reason in (
        ("simulate", "missing.mcap", "does not exist"),
        ("info", "empty.mcap", "is empty"),
        ("replay", "photo.png", "neither a recording"),
        ("simulate", "robot.mcap", "not a recording"),
    ):
        assert_refused(shieldwall(command, tmp_path / name), name, reason)


def test_a_mistyped_flag_gets_one_line():
    assert_refused(shieldwall("simulate", "--tick", 3), "--tick")


@given(data=st.data())
def test_a_cut_or_damaged_recording_reads_or_is_refused_by_name(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("damaged") / "spoilt.mcap"
    path.write_bytes(data.draw(damaged((GOLDEN / "recording-v1.mcap").read_bytes())))
    try:
        assert list(InputFile(path))
    except UserError as error:
        assert "spoilt.mcap" in str(error)


@given(data=st.data())
def test_a_recording_with_any_value_in_its_run_plays_or_is_refused(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("odd") / "odd.mcap"
    run, *rest = islice(RecordingReader(GOLDEN / "recording-v1.mcap"), 3)
    with closing(RecordingWriter(path)) as writer:
        for record in (replace(run, data=data.draw(with_a_field_replaced(run.data))), *rest):
            writer.write(record)
    with suppress(UserError):
        list(Playback(InputFile(path), Config(), until=2))


def test_a_line_with_half_a_character_is_refused(tmp_path):
    (path := tmp_path / "half.jsonl").write_text(r'{"t": 0, "keys": ["\ud800"]}')
    with pytest.raises(UserError, match=r"line 1: .* valid Unicode"):
        InputFile(path)


def test_strict_compares_the_hashes_of_another_release(tmp_path):
    ours, theirs, bad = (tmp_path / f"{name}.mcap" for name in ("ours", "theirs", "bad"))
    shieldwall("simulate", GOLDEN / "frames-v1.jsonl", "--record", ours)
    for path in (theirs, bad):
        with closing(RecordingWriter(path)) as writer:
            for tick, entry in InputFile(ours):
                if isinstance(entry, RunStart):
                    entry = replace(entry, versions={"code": "another"})
                elif path == bad and isinstance(entry, Frame) and tick > 70:
                    entry = replace(entry, shields=())
                writer.write(to_record(tick, entry))
    assert "all 4 hashes match" in shieldwall("simulate", theirs, "--verify", "--strict").stdout
    assert shieldwall("simulate", bad, "--verify").returncode == 0
    assert_refused(shieldwall("simulate", bad, "--verify", "--strict"), "differs at tick 120")
    assert_refused(shieldwall("simulate", theirs, "--strict"), "add --verify")
    assert_refused(shieldwall("simulate", theirs, "--verify", "--strict", "--ticks", 9), "no hash")
