"""Writing and reading MCAP files of msgpack messages: recordings, and raw images."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgpack
import zstandard
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, Footer, Header, Message
from mcap.stream_reader import StreamReader
from mcap.writer import IndexType, Writer

from shieldwall._base.errors import UserError

T = TypeVar("T")

_MAX_RECORD_BYTES = 256 * 1024 * 1024
_READ_ERRORS = (
    *(McapError, struct.error, zstandard.ZstdError, msgpack.UnpackException),
    *(ValueError, KeyError, TypeError, MemoryError, OverflowError),
)


class DamagedFile(Exception):
    """An MCAP file has an unreadable record before its end."""


class McapWriter:
    """Writes one file. With `chunked`, messages are buffered and compressed until `flush`."""

    def __init__(self, path: Path, profile: str, overwrite: bool, chunked: bool = True) -> None:
        self.path = path
        try:
            self.file = path.open("wb" if overwrite else "xb")
        except FileExistsError:
            raise already_exists(path) from None
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}") from None
        # An index would grow in memory for as long as the table runs, and a cut file has none.
        self._writer = Writer(self.file, index_types=IndexType.NONE, use_chunking=chunked)
        self._writer.start(profile=profile, library="shieldwall")
        self._channels: dict[str, int] = {}

    def add_message(self, topic: str, time_ns: int, data: bytes) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, "msgpack", 0)
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)

    @property
    def size(self) -> int:
        """The bytes written so far, without those that wait to be compressed."""
        return self.file.tell()

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        # mcap 1.6 keeps an entry for each chunk, even for an index that it will not write.
        getattr(self._writer, "_Writer__chunk_indices", []).clear()

    def close(self) -> None:
        if not self.file.closed:
            with self.file:
                self._writer.finish()  # type: ignore[no-untyped-call]


class McapReader:
    """Reads one file, as far as it goes. `check_profile` raises if it is of the wrong kind."""

    def __init__(self, path: Path, check_profile: Callable[[str], None]) -> None:
        self._path, self._check_profile = path, check_profile
        self.complete = False  # whether the footer has been read, so the file was not cut short

    def read(self, decode: Callable[[str, int, bytes], T]) -> Iterator[T]:
        """Yield `decode(topic, nanoseconds, data)` of each message. Raises `DamagedFile`."""
        topics: dict[int, str] = {}
        with self._path.open("rb") as file:
            reader = StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES)
            try:
                for item in reader.records:
                    if isinstance(item, Message):
                        yield decode(topics[item.channel_id], item.log_time, item.data)
                    elif isinstance(item, Channel):
                        topics[item.id] = item.topic
                    elif isinstance(item, Header):
                        self._check_profile(item.profile)
                    elif isinstance(item, Footer):
                        self.complete = True
            except _READ_ERRORS as error:
                # A record that fails at the very end of the file was cut; elsewhere it is damaged.
                if not isinstance(error, EndOfFile) and not _only_zeros_left(file):
                    raise DamagedFile(error) from None


def already_exists(path: Path) -> UserError:
    return UserError(f"{path} already exists; choose another name, or add --overwrite")


def _only_zeros_left(file: BinaryIO) -> bool:
    """Return whether the rest of the file is zeros, which a power cut can leave at its end."""
    return not any(block.strip(b"\0") for block in iter(lambda: file.read(2**16), b""))
