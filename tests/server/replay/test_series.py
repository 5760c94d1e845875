"""Which files a series of recordings takes for its own, and how it goes on after a full disk."""

import errno
import shutil
from contextlib import closing

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import Command, RunStart, to_record
from shieldwall._recording.recording_file import RecordingWriter
from shieldwall._recording.series import AFTER_GAP, part_path, proven_parts_of
from shieldwall_server._replay import rotating_recording
from shieldwall_server._replay.playback import Playback
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._sim.simulation import Simulation, first_start
from support.paths import GOLDEN

RELEASED = GOLDEN / "recording-v1.mcap"


def write_parts(first, count, **options):
    with closing(RotatingRecording(first, **options)) as recording:
        recording.write([to_record(0, RunStart("defense", "", 0, {}))], flush=True)
        for tick in range(1, count):
            recording.rotate(RunStart("defense", "", 0, {}, tick))


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"resume": True}])
def test_files_that_are_only_named_like_parts_are_never_deleted(tmp_path, options):
    for name in ("match.20261224.mcap", "match.2025.mcap", "match.2026.mcap", "match.0001.mcap"):
        shutil.copy(RELEASED, tmp_path / name)
    write_parts(tmp_path / "match.0002.mcap", 1)
    (tmp_path / "match.0003.mcap").write_text("notes")
    write_parts(tmp_path / "other.mcap", 4)
    (tmp_path / "other.0004.mcap").rename(tmp_path / "match.0004.mcap")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    write_parts(tmp_path / "match.mcap", 4, total_bytes=200, **options)
    assert {path: path.read_bytes() for path in before} == before
    assert list(proven_parts_of(tmp_path / "match.mcap")) == [7]


def test_a_released_series_is_resumed_and_overwritten_whole(tmp_path):
    first = tmp_path / "match.mcap"
    for number in (1, 2, 3):
        shutil.copy(RELEASED, part_path(first, number))
    with pytest.raises(UserError, match="already exists"):
        write_parts(first, 1)
    write_parts(first, 2, resume=True)
    assert list(proven_parts_of(first)) == [1, 2, 3, 4, 5]
    write_parts(first, 1, overwrite=True)
    assert list(tmp_path.iterdir()) == [first]


def test_recording_goes_on_when_a_full_disk_has_room(tmp_path, monkeypatch, caplog):
    simulation, flush = Simulation(first_start(Config(), "launcher", 5)), RecordingWriter.flush

    def flush_unless_full(writer):
        if 60 < simulation.tick < 200:
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(writer)

    monkeypatch.setattr(RecordingWriter, "flush", flush_unless_full)
    monkeypatch.setattr(rotating_recording, "_RETRY_SECONDS", 0)
    with closing(Recorder(simulation, RotatingRecording(tmp_path / "day.mcap"))) as recorder:
        for tick in range(1, 300):
            recorder.add(simulation.advance([]))
            assert bool(recorder.problems) == (90 <= tick < 210)
    _, second = sorted(tmp_path.iterdir(), reverse=True)
    file = InputFile(second).with_those_before()
    assert (second.name, file.first_start().continues) == ("day.0002.mcap", AFTER_GAP)
    assert file.outline() == ([210], 299)
    assert caplog.text.count("has stopped") == 1


@pytest.mark.parametrize("edits", [(1, 2), (1, 2, 1), (1, "(", 1)])
def test_verify_skips_only_the_runs_of_an_app_that_has_been_edited_since(tmp_path, edits):
    app, simulation = tmp_path / "mine.py", Simulation(first_start(Config(), "launcher", 5))
    source = "from shieldwall_server.api import App\nclass Mine(App):\n def status(self): return {}"
    with closing(Recorder(simulation, RotatingRecording(tmp_path / "day.mcap"))) as recorder:
        for number in edits:
            app.write_text(source.format(f"dict(number={number})"))
            for tick in range(120):
                recorder.add(simulation.advance([Command("app", str(app))] * (tick == 0)))
    playback = Playback(InputFile(tmp_path / "day.mcap"), Config(), verify=True)
    assert sum(1 for _ in playback) == 120 * len(edits)
    assert playback.hashes_compared >= 2 * edits.count(edits[-1])
