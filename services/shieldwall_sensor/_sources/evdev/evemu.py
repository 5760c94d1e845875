"""Plays a log made by `evemu-record`, which holds a device's description and then its events."""

import re
from collections.abc import Generator, Iterator
from itertools import count
from pathlib import Path

from shieldwall._base.errors import Rejections, UserError
from shieldwall._base.text import read_bytes
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import LONGEST_PAUSE, Reading, Size
from shieldwall_sensor._sources.evdev import panel as p

MAX_LINE = 1024  # characters
_NUMBER, _CODE = r"\s+(-?\d{1,10})", r"\s+([0-9a-fA-F]{1,4})"
_EVENT = re.compile(rf"E:\s*(\d{{1,12}})\.(\d{{1,6}}){_CODE}{_CODE}{_NUMBER}\s*(#|$)", re.ASCII)
_AXIS = re.compile(rf"A:{_CODE}{_NUMBER * 4}(?:{_NUMBER})?\s*(#|$)", re.ASCII)
_KEYS = re.compile(r"B: 01((?: [0-9a-fA-F]{2})+)\s*$")
_CODE_NOTE = re.compile(r"#\s+Event code \d+ \((\w+)\)")
_VALUE_NOTE = re.compile(rf"#\s+Value{_NUMBER}\s*$", re.ASCII)


def is_evemu_log(path: Path) -> bool:
    return bool(re.match(rb"# EVEMU|N: |E: \d", read_bytes(path, 8)))


class EvemuLog:
    origin: Origin = "replay"
    device: Device = "touchscreen"
    live = False
    sees_outlines = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = f"evemu:{path}", path
        read_bytes(path, 0)
        self._slot = 0  # the one in use when the log began
        self._description = self._describe()

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        decoder, rejections = p.TouchDecoder(self._description, size, count(1)), Rejections()
        decoder.take(p.EV_ABS, p.MT_SLOT, self._slot, 0.0)
        elapsed, last = 0, None  # microseconds
        for number, line in enumerate(self._lines(), 1):
            if not (event := _EVENT.match(line)):
                if line and line[0] != "#" and not re.match("[NIPBALS]:", line):
                    rejections.add("line", f"{self._path}, line {number}, is not an event")
                continue
            stamp = int(event[1]) * 10**6 + int(event[2].ljust(6, "0"))
            elapsed += 0 if last is None else min(max(stamp - last, 0), int(LONGEST_PAUSE * 1e6))
            kind, code, last = int(event[3], 16), int(event[4], 16), stamp
            if reading := decoder.take(kind, code, int(event[5]), elapsed / 1e6):
                yield reading

    def _lines(self) -> Iterator[str]:
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            while line := file.readline(MAX_LINE):
                yield line.strip()

    def _describe(self) -> p.Description:
        name, axes, keys, noted, events = self._path.name, {}, b"", "", False
        for line in self._lines():
            if events := line.startswith("E:"):
                break
            if line.startswith("N:"):
                name = line[2:].strip()
            elif found := _AXIS.match(line):
                axes[int(found[1], 16)] = p.Axis(int(found[2]), int(found[3]), int(found[6] or 0))
            elif found := _KEYS.match(line):
                keys = (keys + bytes.fromhex(found[1]))[:96]
            elif found := _CODE_NOTE.match(line):
                noted = found[1]
            elif noted == "ABS_MT_SLOT" and (found := _VALUE_NOTE.match(line)):
                self._slot = int(found[1])
        description = p.Description(name, axes, p.set_bits(keys) if keys else None)
        remedy = "record a touchscreen with `evemu-record /dev/input/eventN > FILE`"
        if events and not (axes or keys):
            remedy = "put what `evemu-describe` prints for that device at its top"
            raise UserError(f"{self._path} has events but does not describe their device; {remedy}")
        if not description.is_touch:
            raise UserError(f"{self._path} is not the evemu log of a touch device; {remedy}")
        if not events:
            raise UserError(f"{self._path} describes a device but holds no events; {remedy}")
        return description
