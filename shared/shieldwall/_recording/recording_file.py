"""Recordings: MCAP files of what each tick took in. docs/formats.md has the layout."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import zstandard
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, Footer, Header, Message
from mcap.stream_reader import StreamReader
from mcap.writer import IndexType, Writer

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_bytes
from shieldwall._protocol.wire import TICK_RATE

FORMAT_VERSION = 1
MCAP_MAGIC = b"\x89MCAP0\r\n"
_PROFILE = "shieldwall.recording/"
_MAX_RECORD_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Record:
    tick: int
    topic: str  # also the type of the message in `data`
    data: bytes


class RecordingWriter:
    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self.path = path
        try:
            self._file = path.open("wb" if overwrite else "xb")
        except FileExistsError:
            raise already_exists(path) from None
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}") from None
        # An index would grow in memory for as long as the table runs, and a cut file has none.
        self._writer = Writer(self._file, index_types=IndexType.NONE)
        self._writer.start(profile=f"{_PROFILE}{FORMAT_VERSION}", library="shieldwall")
        self._channels: dict[str, int] = {}

    def write(self, record: Record) -> None:
        if record.topic not in self._channels:
            self._channels[record.topic] = self._writer.register_channel(record.topic, "msgpack", 0)
        time = round(record.tick * 10**9 / TICK_RATE)
        self._writer.add_message(self._channels[record.topic], time, record.data, time)

    @property
    def size(self) -> int:
        """Bytes so far, not counting what waits to be compressed."""
        return self._file.tell()

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        # mcap 1.6 keeps an entry for each chunk, even for an index that it will not write.
        getattr(self._writer, "_Writer__chunk_indices", []).clear()

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]


def already_exists(path: Path) -> UserError:
    return UserError(f"{path} already exists; choose another name, or add --overwrite")


def is_mcap(path: Path) -> bool:
    return read_bytes(path, len(MCAP_MAGIC)) == MCAP_MAGIC


class RecordingReader:
    """Iterates over a recording's records, as far as they go if the file was cut short."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.complete = False  # known once it has been read to its end

    def __iter__(self) -> Iterator[Record]:
        topics: dict[int, str] = {}
        tick = None
        with self.path.open("rb") as file:
            reader = StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES)
            try:
                for item in reader.records:
                    if isinstance(item, Message):
                        tick = round(item.log_time * TICK_RATE / 10**9)
                        yield Record(tick, topics[item.channel_id], item.data)
                    elif isinstance(item, Channel):
                        topics[item.id] = item.topic
                    elif isinstance(item, Header):
                        self._check_profile(item.profile)
                    elif isinstance(item, Footer):
                        self.complete = True
            except (
                McapError,
                struct.error,
                zstandard.ZstdError,
                ValueError,
                KeyError,
                MemoryError,
                OverflowError,
            ) as error:
                # A record that fails at the very end of the file was cut; elsewhere it is damaged.
                if not isinstance(error, EndOfFile) and not _only_zeros_left(file):
                    place = "at its start" if tick is None else f"after tick {tick}"
                    raise UserError(f"{self.path} is damaged {place}: {error}") from None
        if tick is None:
            raise UserError(f"{self.path} was cut short before anything was recorded")

    def _check_profile(self, profile: str) -> None:
        if profile.startswith("shieldwall.images/"):
            raise UserError(
                f"{self.path} holds raw images; use it as a source, as in `shieldwall track`"
            )
        if not profile.startswith(_PROFILE):
            raise UserError(f"{self.path} is an MCAP file, but not a recording made with --record")
        if profile != f"{_PROFILE}{FORMAT_VERSION}":
            raise UserError(
                f"{self.path} has recording format {profile.removeprefix(_PROFILE)}, which "
                "is newer than this release reads; upgrade Shieldwall"
            )


def _only_zeros_left(file: BinaryIO) -> bool:
    """A power cut can leave zeros where the last blocks of a file were to be written."""
    return not any(block.strip(b"\0") for block in iter(lambda: file.read(2**16), b""))
