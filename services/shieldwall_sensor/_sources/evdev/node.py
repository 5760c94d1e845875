"""Reads events and state from one open /dev/input/event node."""

import errno
import os
import select
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall_sensor._core.readings import Absent
from shieldwall_sensor._sources.evdev import panel as p
from shieldwall_sensor._sources.evdev.listing import touch_devices

InputEvent = tuple[int, int, int]  # type, code and value

EVENT = struct.Struct("llHHi")  # struct input_event
# The numbers of the EVIOC requests in linux/input.h.
NAME, PROPERTIES, SLOT_VALUES, KEY_STATE = 0x06, 0x09, 0x0A, 0x18
BITS, AXIS, GRAB = 0x20, 0x40, 0x90
_READS, _WRITES = 2, 1
_KEY_BYTES = 96
_MOST_READS = 64  # to empty the kernel's queue


def _ioctl(file: int, request: int, argument: bytearray | int) -> None:
    if sys.platform != "linux":
        raise NotImplementedError
    import fcntl  # not on Windows

    direction, size = (_WRITES, 4) if isinstance(argument, int) else (_READS, len(argument))
    fcntl.ioctl(file, direction << 30 | size << 16 | ord("E") << 8 | request, argument)


def _open(path: Path) -> int:
    if sys.platform != "linux":
        raise UserError("evdev exists only on Linux; here, use a TUIO driver with tuio:3333")
    try:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise Absent(_explain(path, error)) from None


class EventNode:
    def __init__(self, path: Path) -> None:
        self._file = _open(path)
        try:
            self.description = self._describe()
            self.is_screen = p.PROP_DIRECT in p.set_bits(self._query(PROPERTIES, 4))
        except OSError:
            self.close()
            remedy = f"to play a log, write evemu:{path}" if path.is_file() else _alternatives()
            raise UserError(f"{path} is not an input device; {remedy}") from None
        if not self.description.is_touch:
            self.close()
            raise UserError(f"{path} ({self.description.name}) senses no touch; {_alternatives()}")

    def close(self) -> None:
        os.close(self._file)

    def grab(self) -> bool:
        try:
            _ioctl(self._file, GRAB, 1)
        except OSError:
            return False
        return True

    def events(self, seconds: float) -> list[InputEvent]:
        """Wait up to `seconds` and return the new events. Raise OSError if the device is gone."""
        if not select.select([self._file], [], [], max(seconds, 0))[0]:
            return []
        try:
            data = os.read(self._file, EVENT.size * 512)
        except BlockingIOError:
            return []
        if not data or len(data) % EVENT.size:
            raise OSError(errno.ENODEV, "No such device")
        return [(kind, code, value) for _, _, kind, code, value in EVENT.iter_unpack(data)]

    def state(self) -> Iterator[InputEvent]:
        """Yield the device's current state as one report, and drop the older, queued events."""
        for _ in range(_MOST_READS):
            if not self.events(0):
                break
        axes, held = self.description.axes, p.set_bits(self._query(KEY_STATE, _KEY_BYTES))
        for code in axes.keys() & {p.ABS_X, p.ABS_Y, p.ABS_PRESSURE}:
            yield p.EV_ABS, code, self._axis(code)[0]
        if p.MT_SLOT in axes:
            slots = min(axes[p.MT_SLOT].high + 1, p.MAX_SLOTS)
            for code in sorted(axes.keys() & set(p.MT_CODES)):
                answer = self._query(SLOT_VALUES, 4 + 4 * slots, struct.pack("I", code))
                for slot, value in enumerate(struct.unpack(f"{slots}i", answer[4:])):
                    yield from ((p.EV_ABS, p.MT_SLOT, slot), (p.EV_ABS, code, value))
            yield p.EV_ABS, p.MT_SLOT, self._axis(p.MT_SLOT)[0]
        yield from ((p.EV_KEY, key, key in held) for key in (p.BTN_TOUCH, p.BTN_LEFT))
        # Type A sends its whole state in its next report.
        if p.MT_SLOT in axes or p.MT_X not in axes:
            yield p.EV_SYN, p.SYN_REPORT, 0

    def _query(self, request: int, size: int, argument: bytes = b"") -> bytes:
        _ioctl(self._file, request, answer := bytearray(argument.ljust(size, b"\0")))
        return bytes(answer)

    def _axis(self, code: int) -> tuple[int, p.Axis]:
        value, low, high, _, _, resolution = struct.unpack("6i", self._query(AXIS + code, 24))
        return value, p.Axis(low, high, resolution)

    def _describe(self) -> p.Description:
        name = self._query(NAME, 256).partition(b"\0")[0].decode(errors="replace")
        axes = {code: self._axis(code)[1] for code in p.set_bits(self._query(BITS + p.EV_ABS, 8))}
        return p.Description(name, axes, p.set_bits(self._query(BITS + p.EV_KEY, _KEY_BYTES)))


def _alternatives() -> str:
    found = ", ".join(map(str, touch_devices()))
    return f"this machine has {found}" if found else "no touch device is plugged in"


def _explain(path: Path, error: OSError) -> str:
    if isinstance(error, PermissionError):
        return (
            f"no permission to read {path}; run `sudo usermod -aG input $USER`, "
            "then log out and in again"
        )
    if isinstance(error, FileNotFoundError):
        return f"{path} does not exist; {_alternatives()}"
    return f"{path} cannot be opened ({error.strerror}); {_alternatives()}"
