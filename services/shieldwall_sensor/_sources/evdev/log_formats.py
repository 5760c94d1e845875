"""The lines of the logs that `evemu-record`, `evtest` and `libinput record` write.

Each log describes a device and then lists its events, one a line.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from shieldwall_sensor._sources.evdev import panel as p

_NUMBER, _HEX = r"\s+(-?[0-9]{1,10})", r"\s+([0-9a-fA-F]{1,4})"
_TIME = r"([0-9]{1,12})\.([0-9]{1,6})"
_KEY_BYTES = 96
# How evtest prints a device's state, and evemu too in its comments.
_TYPE_NOTE = re.compile(r"#?\s*Event type ([0-9]{1,3})\b")
_CODE_NOTE = re.compile(r"#?\s*Event code ([0-9]{1,3})\b")
_FIELD_NOTE = re.compile(rf"#?\s*(Value|Min|Max|Resolution){_NUMBER}$")
_AXIS_FIELDS = {"Min": "low", "Max": "high", "Resolution": "resolution"}


class LoggedEvent(NamedTuple):
    microseconds: int
    kind: int
    code: int
    value: int


@dataclass
class LogFormat(ABC):
    """The parser of one format, which gathers the description of one device."""

    signature: ClassVar[str]  # matches the start of a line near the top of such a log
    not_an_event: ClassVar[str]  # matches the start of the other lines that may come among events
    next_device: ClassVar[str | None] = None  # starts each device, if a log may hold several

    name: str = ""
    axes: dict[int, p.Axis] = field(default_factory=dict)
    keys: set[int] | None = None
    values: dict[int, int] = field(default_factory=dict)  # of the axes, when the log began
    _kind: int = -1
    _code: int = -1

    @abstractmethod
    def describe(self, line: str) -> None:
        """Read a line that comes before the events."""

    @abstractmethod
    def event(self, line: str) -> LoggedEvent | None:
        """Return the event on a line, if there is one."""

    def _read_note(self, line: str) -> None:
        if found := _TYPE_NOTE.match(line):
            self._kind = int(found[1])
        elif found := _CODE_NOTE.match(line):
            self._code = int(found[1])
            if self._kind == p.EV_KEY:
                self.keys = (self.keys or set()) | {self._code}
        elif (found := _FIELD_NOTE.match(line)) and self._kind in (p.EV_ABS, -1):
            if found[1] == "Value":
                self.values[self._code] = int(found[2])
            else:
                axis = self.axes.get(self._code, p.Axis(0, 0))
                self.axes[self._code] = replace(axis, **{_AXIS_FIELDS[found[1]]: int(found[2])})


@dataclass
class Evemu(LogFormat):
    signature = r"# EVEMU|N: |E: [0-9]"
    not_an_event = "#|[NIPBALS]:"
    _EVENT = re.compile(rf"E:\s*{_TIME}{_HEX}{_HEX}{_NUMBER}\s*(#|$)")
    _AXIS = re.compile(rf"A:{_HEX}{_NUMBER * 4}(?:{_NUMBER})?\s*(#|$)")
    _KEYS = re.compile(r"B: 01((?: [0-9a-fA-F]{2})+)$")
    _key_bits: bytes = b""

    def describe(self, line: str) -> None:
        if line.startswith("N:"):
            self.name = line[2:].strip()
        elif found := self._AXIS.match(line):
            self.axes[int(found[1], 16)] = p.Axis(int(found[2]), int(found[3]), int(found[6] or 0))
        elif found := self._KEYS.match(line):
            self._key_bits = (self._key_bits + bytes.fromhex(found[1]))[:_KEY_BYTES]
            self.keys = set(p.set_bits(self._key_bits))
        else:
            self._read_note(line)

    def event(self, line: str) -> LoggedEvent | None:
        if not (found := self._EVENT.match(line)):
            return None
        kind, code = int(found[3], 16), int(found[4], 16)
        return LoggedEvent(_microseconds(found), kind, code, int(found[5]))


class Evtest(LogFormat):
    signature = "Input driver version|Input device name:|Supported events:|Event: time "
    not_an_event = r"Event: .* type 4 |\^C|Testing "  # scan codes are printed in hexadecimal
    _EVENT = re.compile(
        rf"Event: time {_TIME}, (?:type{_NUMBER} [^,]*, code{_NUMBER} [^,]*, value{_NUMBER}$"
        r"|[-+>]+ (SYN_REPORT|Report Sync|SYN_MT_REPORT|Config Sync|SYN_DROPPED) )"
    )
    _SYN_CODES: ClassVar[dict[str, int]] = {
        "SYN_MT_REPORT": p.SYN_MT_REPORT,
        "Config Sync": p.SYN_MT_REPORT,  # as old versions print it
        "SYN_DROPPED": p.SYN_DROPPED,
    }

    def describe(self, line: str) -> None:
        if line.startswith("Input device name:"):
            self.name = line.partition(":")[2].strip(' "')
        self._read_note(line)

    def event(self, line: str) -> LoggedEvent | None:
        if not (found := self._EVENT.match(line)):
            return None
        if found[6]:
            code = self._SYN_CODES.get(found[6], p.SYN_REPORT)
            return LoggedEvent(_microseconds(found), p.EV_SYN, code, 0)
        return LoggedEvent(_microseconds(found), *map(int, found.group(3, 4, 5)))


class Libinput(LogFormat):
    """YAML, read line by line so that a long or a cut log plays. libinput keeps this layout."""

    signature = "# libinput record|ndevices: |- node: "
    not_an_event = r"#|(- )?\w+:|- \{"
    next_device = "- node:"
    _FIVE = r"\[" + ",".join([r"\s*(-?[0-9]{1,12})\s*"] * 5) + r"\]"
    _EVENT, _AXIS = re.compile(f"- {_FIVE}"), re.compile(f"([0-9]{{1,2}}): {_FIVE}")

    def describe(self, line: str) -> None:
        if line.startswith("name:"):
            self.name = line.partition(":")[2].strip(' "')
        elif line == "absinfo:":
            self._kind = p.EV_ABS
        elif line.endswith(":"):
            self._kind = -1
        elif self._kind == p.EV_ABS and (found := self._AXIS.match(line)):
            self.axes[int(found[1])] = p.Axis(*map(int, found.group(2, 3, 6)))
        elif found := re.match(r"1: \[([0-9, ]*)\]", line):
            self.keys = set(map(int, re.findall("[0-9]+", found[1])))

    def event(self, line: str) -> LoggedEvent | None:
        if not (found := self._EVENT.match(line)):
            return None
        seconds, microseconds, kind, code, value = map(int, found.groups())
        return LoggedEvent(seconds * 10**6 + microseconds, kind, code, value)


FORMATS: tuple[type[LogFormat], ...] = Evemu, Evtest, Libinput


def _microseconds(found: re.Match[str]) -> int:
    return int(found[1]) * 10**6 + int(found[2].ljust(6, "0"))
