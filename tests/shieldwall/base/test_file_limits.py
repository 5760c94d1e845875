"""Each kind of file has a size limit, past which it is refused without being read."""

import tracemalloc
from pathlib import Path

import pytest
import zstandard
from mcap.data_stream import RecordBuilder
from mcap.records import Chunk, Footer, Header
from mcap.writer import CompressionType, Writer

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_text
from shieldwall._base.translation import read_catalogue
from shieldwall._config.schema import load_config
from shieldwall._recording.jsonl import read_lines
from shieldwall._recording.recording_file import MCAP_MAGIC, Record, RecordingReader
from shieldwall_server._sim.catalogue import find_app


def peak_bytes_to_refuse(read, reason):
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=reason):
            read()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("read", "megabytes"),
    [
        (load_config, 1),
        (read_catalogue, 5),
        (lambda path: find_app(str(path)), 10),
        (read_text, 50),
        (read_lines, 1000),
    ],
)
def test_a_file_over_its_limit_is_refused_unread(tmp_path, read, megabytes):
    with (path := tmp_path / "large.py").open("wb") as file:
        file.truncate(megabytes * 10**6 + 1)
    assert peak_bytes_to_refuse(lambda: read(path), f"limit of {megabytes:,} MB") < 500_000


@pytest.mark.skipif(not Path("/dev/zero").exists(), reason="needs /dev/zero")
def test_an_endless_file_is_refused():
    with pytest.raises(UserError, match="limit of 1 MB"):
        load_config(Path("/dev/zero"))


@pytest.mark.parametrize(
    ("claimed", "reason"), [(200_000_000, "limit of 140 MB"), (1000, "invalid record")]
)
def test_a_small_recording_that_unpacks_to_a_huge_one_is_refused_at_once(tmp_path, claimed, reason):
    packer = zstandard.ZstdCompressor(1).compressobj(200_000_000)
    data = b"".join(packer.compress(bytes(10**6)) for _ in range(200)) + packer.flush()
    builder = RecordBuilder()
    Header(profile="shieldwall.recording/1", library="").write(builder)
    Chunk("zstd", data, 0, 0, 0, claimed).write(builder)
    Footer(0, 0, 0).write(builder)
    (path := tmp_path / "small.mcap").write_bytes(MCAP_MAGIC + builder.end() + MCAP_MAGIC)
    assert peak_bytes_to_refuse(lambda: list(RecordingReader(path)), reason) < 2_000_000


@pytest.mark.parametrize("compression", CompressionType)
def test_a_recording_opens_in_any_compression_of_the_format(tmp_path, compression):
    with (path := tmp_path / "other.mcap").open("wb") as file:
        writer = Writer(file, compression=compression)
        writer.start("shieldwall.recording/1")
        writer.add_message(writer.register_channel("note", "msgpack", 0), 0, b"x" * 300_000, 0)
        writer.finish()
    assert list(RecordingReader(path)) == [Record(0, "note", b"x" * 300_000)]
