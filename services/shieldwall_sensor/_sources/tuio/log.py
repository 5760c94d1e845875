"""Plays a file of TUIO packets through the same receiver that the network listener uses."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.text import check_file_size, read_bytes
from shieldwall._config.schema import TuioConfig
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import LONGEST_PAUSE, MAX_LOG_BYTES, Reading, Size
from shieldwall_sensor._sources.tuio.messages import TUIO_2, Alive, Header, Statement, Update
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
        check_file_size(path, MAX_LOG_BYTES)
        if not is_tuio_log(path):
            raise UserError(
                f"{path} is not a TUIO log; it must hold OSC packets, "
                "each behind its length or framed by SLIP"
            )
        self.name, self._path, self._config = f"tuio:{path}", path, config

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """Yield the readings. A log can look ahead, so it bridges only what does come back."""
        receiver = TuioReceiver(self._config, size, self.name)
        states = ((receiver.reading(now), receiver.missing(now)) for now in self._feed(receiver))
        for (reading, missing), (after, _) in pairwise(chain(states, [(Reading(0.0), {})])):
            gone = missing.keys() - {c.id for c in after.contacts} - {s.id for s in after.shields}
            yield _without(reading, gone) if gone else reading

    def _feed(self, receiver: TuioReceiver) -> Iterator[float]:
        """Give the receiver the packets, and yield the time whenever a frame is whole."""
        now, last_stamp, hold = 0.0, None, self._config.hold_seconds
        gathered: set[Hashable] = set()  # what the frame that is being gathered has stated
        numbers: set[tuple[str, int]] = set()  # the profiles and numbers of that frame
        for packet in self._packets(receiver):
            if not (statements := receiver.read(packet)):
                continue
            headers = [(profile, s) for profile, s in statements if isinstance(s, Header)]
            stamp = time_of(packet) or next((h.time for _, h in headers if h.time), None)
            own = {(profile, h.number) for profile, h in headers if h.number is not None}
            subjects = _subjects(statements)
            repeats = not gathered.isdisjoint(subjects)
            if stamp and last_stamp:
                step = min(max(stamp - last_stamp, 0.0), LONGEST_PAUSE)
                repeats &= not (step and own and own <= numbers)  # a further bundle of the frame
            else:
                step = _UNTIMED if repeats else 0.0
            if gathered and (repeats or step > _TOGETHER):
                yield now
                if step > hold + _TOGETHER:
                    yield now + hold + _TOGETHER
                gathered, numbers = set(), set()
            # Ignore the timestamp of a late packet, but follow a clock that was set far back.
            if stamp and not (last_stamp and 0 < last_stamp - stamp < 1):
                last_stamp = stamp
            now += step
            gathered |= subjects
            numbers |= own
            receiver.take(statements, ("file", 0), now)
        yield now

    def _packets(self, receiver: TuioReceiver) -> Iterator[bytes]:
        splitter = Splitter()
        try:
            unpacked = 0
            for chunk in _chunks(self._path):
                if (unpacked := unpacked + len(chunk)) > MAX_LOG_BYTES:
                    raise BadMessage(f"it unpacks to over the limit of {MAX_LOG_BYTES:,} bytes")
                yield from splitter.packets(chunk)
            if splitter.rest:
                raise BadMessage("it ends within a packet")
        except (BadMessage, *_DAMAGE) as error:
            receiver.reject(f"the rest of {self._path} cannot be read: {error}")


def _without(reading: Reading, ids: set[int]) -> Reading:
    kept = (contact for contact in reading.contacts if contact.id not in ids)
    contacts = tuple(replace(c, hand=None) if c.hand in ids else c for c in kept)
    shields = tuple(shield for shield in reading.shields if shield.id not in ids)
    return replace(reading, contacts=contacts, shields=shields)


def _subjects(statements: list[tuple[str, Statement]]) -> set[Hashable]:
    """Return what a packet states that one frame states only once."""
    subjects: set[Hashable] = set()
    for profile, statement in statements:
        if isinstance(statement, Update) and profile != TUIO_2:
            subjects.add((profile, statement.session_id))
        elif isinstance(statement, Alive):
            subjects.add((profile, "alive"))
        elif isinstance(statement, Header) and statement.number is not None:
            subjects.add((profile, "number"))
    return subjects
