"""Plays a file of TUIO packets through the same receiver that the network listener uses."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.text import read_bytes
from shieldwall._config.schema import TuioConfig
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import LONGEST_PAUSE, Reading, Size
from shieldwall_sensor._sources.tuio.messages import Header
from shieldwall_sensor._sources.tuio.osc import BUNDLE, Splitter, time_of
from shieldwall_sensor._sources.tuio.receiver import TuioReceiver

_UNTIMED = 1 / 30  # seconds between the frames of a log that has no times
_TOGETHER = 0.004  # seconds within which the bundles of several profiles are one frame
_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"BZ": bz2.open,
    b"\x1f\x8b": gzip.open,
    b"\xfd7": lzma.open,
}
_DAMAGE = OSError, EOFError, lzma.LZMAError, zlib.error


def is_tuio_log(path: Path) -> bool:
    try:
        head = next(_chunks(path), b"")
    except _DAMAGE:
        return False
    return BUNDLE in head[:12] or b"/tuio" in head[:9]


def _chunks(path: Path) -> Iterator[bytes]:
    with _OPENERS.get(read_bytes(path, 2), open)(path, "rb") as file:
        while chunk := file.read1(8192):
            yield chunk


class TuioLog:
    origin: Origin = "replay"
    device: Device = "tuio"
    live = False
    sees_outlines = True

    def __init__(self, path: Path, config: TuioConfig) -> None:
        if not is_tuio_log(path):
            raise UserError(
                f"{path} is not a TUIO log; it must hold OSC packets, "
                "each behind its length or framed by SLIP"
            )
        self.name, self._path, self._config = f"tuio:{path}", path, config

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        receiver, hold = TuioReceiver(self._config, size), self._config.hold_seconds
        now, last_stamp = 0.0, None
        gathered: set[str] = set()  # the profiles of the frame that is being gathered
        for packet in self._packets(receiver):
            if not (statements := receiver.read(packet)):
                continue
            times = (statement.time for _, statement in statements if isinstance(statement, Header))
            stamp = time_of(packet) or next(filter(None, times), None)
            headers = (
                (p, statement) for p, statement in statements if isinstance(statement, Header)
            )
            ending = {profile for profile, header in headers if header.number is not None}
            if stamp and last_stamp:
                step = min(max(stamp - last_stamp, 0.0), LONGEST_PAUSE)
            else:
                step = _UNTIMED if gathered & ending else 0.0
            if gathered and (gathered & ending or step > _TOGETHER):
                yield receiver.reading(now)
                if step > hold + _TOGETHER:
                    yield receiver.reading(now + hold + _TOGETHER)
                gathered = set()
            # Ignore the timestamp of a late packet, but follow a clock that was set far back.
            if stamp and not (last_stamp and 0 < last_stamp - stamp < 1):
                last_stamp = stamp
            now += step
            gathered |= ending
            receiver.take(statements, ("file", 0), now)
        yield receiver.reading(now)

    def _packets(self, receiver: TuioReceiver) -> Iterator[bytes]:
        splitter = Splitter()
        try:
            for chunk in _chunks(self._path):
                yield from splitter.packets(chunk)
            if splitter.rest:
                raise BadMessage("it ends within a packet")
        except (BadMessage, *_DAMAGE) as error:
            receiver.reject(f"the rest of {self._path} cannot be read: {error}")
