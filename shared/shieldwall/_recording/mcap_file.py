"""Writing and reading MCAP files of msgpack messages: recordings, and raw images."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import lz4.frame
import msgpack
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile, McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Footer, Header, McapRecord, Message, Metadata
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, IndexType, Writer

from shieldwall._base.errors import UserError

T = TypeVar("T")

_MAX_RECORD_BYTES = 140_000_000  # also of a chunk, once it is decompressed
_CHUNK_BYTES = 64 * 1024  # so few that compressing them does not lengthen a tick
_READ_ERRORS = (
    *(McapError, struct.error, zstandard.ZstdError, msgpack.UnpackException),
    *(ValueError, KeyError, TypeError, MemoryError, OverflowError, RuntimeError),
)


class DamagedFile(Exception):
    """An MCAP file has an unreadable record before its end."""


class McapWriter:
    """Writes one file. With `chunked`, messages are buffered, and compressed in chunks.

    `quick` chooses LZ4, which takes a third of zstd's time and a quarter more room.
    """

    def __init__(
        self, path: Path, profile: str, overwrite: bool, chunked: bool = True, quick: bool = False
    ) -> None:
        self.path = path
        try:
            self.file = path.open("wb" if overwrite else "xb")
        except FileExistsError:
            raise already_exists(path) from None
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}") from None
        # An index would grow in memory for as long as the table runs, and a cut file has none.
        compression = CompressionType.LZ4 if quick else CompressionType.ZSTD
        self._writer = Writer(
            self.file, _CHUNK_BYTES, compression, index_types=IndexType.NONE, use_chunking=chunked
        )
        self._writer.start(profile=profile, library="shieldwall")
        self._channels: dict[str, int] = {}
        # The library gets a chunk's messages together, as its code then stays in the CPU's cache.
        self._batch: list[tuple[str, int, bytes]] = []
        self._batch_bytes, self._max_batch_bytes = 0, _CHUNK_BYTES * chunked

    def add_message(self, topic: str, time_ns: int, data: bytes) -> None:
        self._batch.append((topic, time_ns, data))
        self._batch_bytes += len(data)
        if self._batch_bytes >= self._max_batch_bytes:
            self._write_batch()

    def add_metadata(self, name: str, values: dict[str, str]) -> None:
        self._writer.add_metadata(name, values)

    @property
    def size(self) -> int:
        """The bytes written so far, without those that wait to be compressed."""
        return self.file.tell()

    def flush(self) -> None:
        self._write_batch()
        self._writer.flush()  # type: ignore[no-untyped-call]
        # mcap 1.6 keeps an entry for each chunk, even for an index that it will not write.
        getattr(self._writer, "_Writer__chunk_indices", []).clear()

    def close(self) -> None:
        if not self.file.closed:
            with self.file:
                self._write_batch()
                self._writer.finish()  # type: ignore[no-untyped-call]

    def _write_batch(self) -> None:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        for topic, time_ns, data in batch:
            if topic not in self._channels:
                self._channels[topic] = self._writer.register_channel(topic, "msgpack", 0)
            self._writer.add_message(self._channels[topic], time_ns, data, time_ns)


class McapReader:
    """Reads one file, as far as it goes. `check_profile` raises if it is of the wrong kind."""

    def __init__(self, path: Path, check_profile: Callable[[str], None]) -> None:
        self._path, self._check_profile = path, check_profile
        self.complete = False  # whether the footer has been read, so the file was not cut short
        self.metadata: dict[str, dict[str, str]] = {}  # by name, as far as it has been read

    def read(self, decode: Callable[[str, int, bytes], T]) -> Iterator[T]:
        """Yield `decode(topic, nanoseconds, data)` of each message. Raises `DamagedFile`."""
        topics: dict[int, str] = {}
        with self._path.open("rb") as file:
            try:
                for item in _records(file):
                    if isinstance(item, Message):
                        yield decode(topics[item.channel_id], item.log_time, item.data)
                    elif isinstance(item, Channel):
                        topics[item.id] = item.topic
                    elif isinstance(item, Header):
                        self._check_profile(item.profile)
                    elif isinstance(item, Metadata):
                        self.metadata[item.name] = item.metadata
                    elif isinstance(item, Footer):
                        self.complete = True
            except _READ_ERRORS as error:
                # A record that fails at the very end of the file was cut; elsewhere it is damaged.
                if not isinstance(error, EndOfFile) and not _only_zeros_left(file):
                    raise DamagedFile(error) from None


def already_exists(path: Path) -> UserError:
    return UserError(f"{path} already exists; choose another name, or add --overwrite")


def _records(file: BinaryIO) -> Iterator[McapRecord]:
    """Yield a file's records. The library would unpack a chunk whole, whatever its size."""
    reader = StreamReader(
        file, emit_chunks=True, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES
    )
    for record in reader.records:
        if not isinstance(record, Chunk):
            yield record
            continue
        stream = ReadDataStream(io.BytesIO(data := _decompressed(record)))
        while stream.count < len(data):
            opcode, length = stream.read1(), stream.read8()
            if not opcode or length > len(data) - stream.count:
                raise ValueError("a chunk holds an invalid record")
            if opcode == Opcode.MESSAGE:
                yield Message.read(stream, length)
            elif opcode == Opcode.CHANNEL:
                yield Channel.read(stream)
            else:
                stream.read(length)


def _decompressed(chunk: Chunk) -> bytes:
    if (size := chunk.uncompressed_size) > _MAX_RECORD_BYTES:
        raise DamagedFile(f"a chunk is over the limit of {_MAX_RECORD_BYTES / 1e6:g} MB")
    data = chunk.data
    if chunk.compression == "zstd":
        data = zstandard.ZstdDecompressor().stream_reader(data).read(size)
    elif chunk.compression == "lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data, max_length=size)
    if len(data) != size or chunk.uncompressed_crc not in (0, zlib.crc32(data)):
        raise ValueError("a chunk has the wrong size or checksum")
    return data


def _only_zeros_left(file: BinaryIO) -> bool:
    """Return whether the rest of the file is zeros, which a power cut can leave at its end."""
    return not any(block.strip(b"\0") for block in iter(lambda: file.read(2**16), b""))
