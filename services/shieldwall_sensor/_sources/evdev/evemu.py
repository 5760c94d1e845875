"""Plays the log of a touch device, made by `evemu-record`, `evtest` or `libinput record`."""

import re
from collections.abc import Generator, Iterator
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path

from shieldwall._base.errors import Rejections, UserError
from shieldwall._base.text import check_file_size, read_bytes
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import LONGEST_PAUSE, MAX_LOG_BYTES, Reading, Size
from shieldwall_sensor._sources.evdev import panel as p
from shieldwall_sensor._sources.evdev.log_formats import FORMATS, Evemu, LogFormat

MAX_LINE = 1024  # characters
HOW_TO_RECORD = "record a touchscreen with `evemu-record /dev/input/eventN > FILE`"
_HEAD_BYTES = 16384  # in which a log must show its format


def is_evemu_log(path: Path) -> bool:
    return _format_of(path) is not None


def _format_of(path: Path) -> type[LogFormat] | None:
    """Return a log's format. A prompt or a list of devices may come before the log itself."""
    head = read_bytes(path, _HEAD_BYTES).partition(b"\0")[0].decode("utf-8-sig", "replace")
    return next((f for f in FORMATS if re.search(rf"(?m)^[ \t]*(?:{f.signature})", head)), None)


class EvemuLog:
    origin: Origin = "replay"
    device: Device = "touchscreen"
    live = False
    sees_outlines = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = f"evemu:{path}", path
        check_file_size(path, MAX_LOG_BYTES)
        self._format = _format_of(path) or Evemu
        self._device, self._parser = self._find_touch_device()

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        parser, rejections = self._parser, Rejections()
        decoder = p.TouchDecoder(_description(parser), size, count(1))
        for code in parser.values.keys() & {p.MT_SLOT, p.ABS_X, p.ABS_Y}:
            decoder.take(p.EV_ABS, code, parser.values[code], 0.0)
        elapsed, last = 0, None  # microseconds
        for device, number, line in self._lines():
            if device != self._device:
                continue
            if not (event := parser.event(line)):
                if line and last is not None and not re.match(parser.not_an_event, line):
                    rejections.add("line", f"{self._path}, line {number}, is not an event")
                continue
            step = 0 if last is None else event.microseconds - last
            elapsed, last = (
                elapsed + min(max(step, 0), int(LONGEST_PAUSE * 1e6)),
                event.microseconds,
            )
            if reading := decoder.take(event.kind, event.code, event.value, elapsed / 1e6):
                yield reading

    def _lines(self) -> Iterator[tuple[int, int, str]]:
        """Yield each line after the number of its device and its own number."""
        device, start = 0, self._format.next_device
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                device += bool(start and line.lstrip().startswith(start))
                yield device, number, line.strip()

    def _find_touch_device(self) -> tuple[int, LogFormat]:
        """Return the number and the parser of the log's first touch device that has events."""
        reason = f"is not the evemu log of a touch device; {HOW_TO_RECORD}"
        for device, lines in groupby(self._lines(), itemgetter(0)):
            parser, has_events = self._format(), False
            for *_, line in lines:
                if has_events := parser.event(line) is not None:
                    break
                parser.describe(line)
            if _description(parser).is_touch:
                if has_events:
                    return device, parser
                reason = f"describes a device but holds no events; {HOW_TO_RECORD}"
            elif has_events and not (parser.axes or parser.keys):
                remedy = "put what `evemu-describe` prints for that device at its top"
                remedy = remedy if self._format is Evemu else "keep all that the tool prints"
                reason = f"has events but does not describe their device; {remedy}"
        raise UserError(f"{self._path} {reason}")


def _description(parser: LogFormat) -> p.Description:
    keys = None if parser.keys is None else frozenset(parser.keys)
    return p.Description(parser.name, parser.axes, keys)
