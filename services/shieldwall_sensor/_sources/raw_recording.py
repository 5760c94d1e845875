"""Raw recordings: MCAP files of a source's images, without loss (see docs/setting-up.md)."""

import logging
import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import zstandard

from shieldwall._base.errors import UserError, printable
from shieldwall._protocol.frame import Origin
from shieldwall._recording.mcap_file import DamagedFile, McapReader, McapWriter
from shieldwall_sensor._calibration.calibration import Calibration, read_calibration
from shieldwall_sensor._core.images import MAX_SIDE, Image

log = logging.getLogger("shieldwall")
_PROFILE, _VERSION = "shieldwall.images/", 1


class RawWriter:
    """Each image goes to the file at once, so a crash loses at most one."""

    def __init__(
        self, path: Path, overwrite: bool, source: str, calibration: Calibration | None
    ) -> None:
        self._writer = McapWriter(path, f"{_PROFILE}{_VERSION}", overwrite, chunked=False)
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        stored = calibration.model_dump() if calibration else None
        self._write("source", 0.0, {"name": source, "calibration": stored})

    def add(self, image: Image) -> None:
        if self._writer.file.closed:
            return
        pixels = None if image.missing else self._compressor.compress(image.pixels.tobytes())
        try:
            self._write("image", image.time, {"t": image.time, "size": image.size, "grey": pixels})
        except OSError as error:  # a full disk must not stop the table
            log.error("%s: %s; the recording ends here", self._writer.path, error.strerror)
            with suppress(OSError):
                self._writer.file.close()

    def close(self) -> None:
        self._writer.close()

    def _write(self, topic: str, time: float, fields: dict[str, Any]) -> None:
        self._writer.add_message(topic, round(time * 1e9), msgpack.packb(fields))
        self._writer.flush()


class RawRecording:
    origin: Origin = "replay"
    live = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        self.calibration: Calibration | None = None  # the one that was in force
        self._source, self._reader = "", McapReader(path, self._check_profile)
        if next(self.images(), None) is None:
            raise UserError(f"{path} was cut short before its first image; record it again")

    def images(self) -> Iterator[Image]:
        count = 0
        try:
            for image in self._reader.read(self._decode):
                if image is not None:
                    yield image
                    count += 1
        except DamagedFile:
            raise UserError(
                f"{self._path} is damaged after {count} images; use another copy"
            ) from None

    def summary(self) -> dict[str, Any]:
        """Read the whole file, and return what `shieldwall info` tells of it."""
        count, last = deque(enumerate(self.images(), 1), maxlen=1)[0]
        return {
            "format": "raw recording",
            "complete": self._reader.complete,
            "seconds": round(last.time, 3),
            "images": count,
            "size": last.size,
            "source": self._source,
            "calibrated": self.calibration is not None,
        }

    def _decode(self, topic: str, _: int, data: bytes) -> Image | None:
        if topic == "source":
            fields = msgpack.unpackb(data)
            stored, self._source = fields["calibration"], printable(str(fields["name"]))
            self.calibration = read_calibration(stored, self._path) if stored else None
        return _read_image(msgpack.unpackb(data)) if topic == "image" else None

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
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and 0 <= time < math.inf):
        raise ValueError("an impossible size or time")
    if fields["grey"] is None:
        return Image(np.zeros((height, width), np.uint8), time, missing=True)
    if zstandard.frame_content_size(fields["grey"]) != width * height:
        raise ValueError("the wrong number of pixels")
    data = bytearray(zstandard.decompress(fields["grey"]))
    return Image(np.frombuffer(data, np.uint8).reshape(height, width), time)
