"""Raw recordings: MCAP files of a source's images, without loss (see docs/setting-up.md)."""

import logging
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import zstandard
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, Header, Message
from mcap.stream_reader import StreamReader
from mcap.writer import IndexType, Writer

from shieldwall._base.errors import UserError
from shieldwall._protocol.frame import Origin
from shieldwall._recording.recording_file import already_exists
from shieldwall_sensor._calibration.calibration import Calibration, read_calibration
from shieldwall_sensor._core.images import Image

log = logging.getLogger("shieldwall")
_PROFILE, _VERSION = "shieldwall.images/", 1
_MAX_SIDE = 8192
_BROKEN = (
    *(McapError, struct.error, zstandard.ZstdError, msgpack.UnpackException),
    *(ValueError, KeyError, TypeError, OverflowError, MemoryError),
)


class RawWriter:
    """Each image goes to the file at once, so a crash loses at most one."""

    def __init__(
        self, path: Path, overwrite: bool, source: str, calibration: Calibration | None
    ) -> None:
        self._path = path
        try:
            self._file = path.open("wb" if overwrite else "xb")
        except FileExistsError:
            raise already_exists(path) from None
        self._writer = Writer(self._file, index_types=IndexType.NONE, use_chunking=False)
        self._writer.start(profile=f"{_PROFILE}{_VERSION}", library="shieldwall")
        self._channels = {
            topic: self._writer.register_channel(topic, "msgpack", 0)
            for topic in ("source", "image")
        }
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        stored = calibration.model_dump() if calibration else None
        self._write("source", 0.0, {"name": source, "calibration": stored})

    def add(self, image: Image) -> None:
        if self._file.closed:
            return
        pixels = None if image.missing else self._compressor.compress(image.pixels.tobytes())
        try:
            self._write("image", image.time, {"t": image.time, "size": image.size, "grey": pixels})
        except OSError as error:  # a full disk must not stop the table
            log.error("%s: %s; the recording ends here", self._path, error.strerror)
            with suppress(OSError):
                self._file.close()

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self._writer.finish()  # type: ignore[no-untyped-call]

    def _write(self, topic: str, time: float, fields: dict[str, Any]) -> None:
        stamp = round(time * 1e9)
        self._writer.add_message(self._channels[topic], stamp, msgpack.packb(fields), stamp)
        self._file.flush()


class RawRecording:
    origin: Origin = "replay"
    live = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        self.calibration: Calibration | None = None  # the one that was in force
        if next(self.images(), None) is None:
            raise UserError(f"{path} was cut short before its first image; record it again")

    def images(self) -> Iterator[Image]:
        topics: dict[int, str] = {}
        count = 0
        with self._path.open("rb") as file:
            try:
                for item in StreamReader(file, record_size_limit=2 * _MAX_SIDE**2).records:
                    if isinstance(item, Header):
                        self._check_profile(item.profile)
                    elif isinstance(item, Channel):
                        topics[item.id] = item.topic
                    elif isinstance(item, Message) and topics[item.channel_id] == "image":
                        yield _read_image(msgpack.unpackb(item.data))
                        count += 1
                    elif isinstance(item, Message) and topics[item.channel_id] == "source":
                        stored = msgpack.unpackb(item.data)["calibration"]
                        self.calibration = read_calibration(stored, self._path) if stored else None
            except _BROKEN as error:
                # What fails at the very end of the file was cut, and plays as far as it goes.
                if not isinstance(error, EndOfFile) and file.read(1):
                    raise UserError(
                        f"{self._path} is damaged after {count} images; use another copy"
                    ) from None

    def _check_profile(self, profile: str) -> None:
        if not profile.startswith(_PROFILE):
            raise UserError(
                f"{self._path} holds no images; play a table's recording with `shieldwall replay`, "
                "or make a raw one with `shieldwall sensor --record`"
            )
        if profile != f"{_PROFILE}{_VERSION}":
            raise UserError(f"{self._path} has a newer format ({profile}); upgrade Shieldwall")


def _read_image(fields: dict[str, Any]) -> Image:
    (width, height), time = fields["size"], float(fields["t"])
    if not (0 < width <= _MAX_SIDE and 0 < height <= _MAX_SIDE and 0 <= time < math.inf):
        raise ValueError("an impossible size or time")
    if fields["grey"] is None:
        return Image(np.zeros((height, width), np.uint8), time, missing=True)
    if zstandard.frame_content_size(fields["grey"]) != width * height:
        raise ValueError("the wrong number of pixels")
    data = bytearray(zstandard.decompress(fields["grey"]))
    return Image(np.frombuffer(data, np.uint8).reshape(height, width), time)
