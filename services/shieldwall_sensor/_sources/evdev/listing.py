"""Lists the machine's touch devices from sysfs, without opening any."""

import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shieldwall_sensor._core.readings import Absent
from shieldwall_sensor._sources import devices as _devices
from shieldwall_sensor._sources.evdev import panel as p


@dataclass(frozen=True)
class DeviceEntry:
    path: Path  # a path that is stable across reboots, if there is one
    name: str
    is_screen: bool
    is_pen: bool

    def __str__(self) -> str:
        return f"evdev:{self.path} ({self.name})"


def touch_devices() -> list[DeviceEntry]:
    """Return the touch devices, screens first and fingers before pens. It needs no permission."""
    folder = _devices.DEV / "input"
    links = [*sorted(folder.glob("by-path/*")), *sorted(folder.glob("by-id/*"))]
    stable, found = {link.resolve().name: link for link in links}, []
    for entry in sorted((_devices.SYS / "input").glob("event*")):
        with suppress(OSError, ValueError):
            axes, keys, properties = (
                _mask(entry / "device" / name)
                for name in ("capabilities/abs", "capabilities/key", "properties")
            )
            if axes >> p.MT_X & 1 or (axes & 3 == 3 and keys >> p.BTN_TOUCH & 1):
                name = (entry / "device/name").read_text(errors="replace").strip()
                path = stable.get(entry.name, folder / entry.name)
                is_pen = bool(keys >> p.BTN_TOOL_PEN & 1) and not axes >> p.MT_X & 1
                found.append(DeviceEntry(path, name, bool(properties >> p.PROP_DIRECT & 1), is_pen))
    present = (device for device in found if device.path.exists())  # a container has only some
    return sorted(present, key=lambda device: (not device.is_screen, device.is_pen))


def first_touchscreen() -> Path:
    if screen := next((device for device in touch_devices() if device.is_screen), None):
        return screen.path
    raise Absent("no touchscreen was found; plug one in, or name it as evdev:/dev/input/eventN")


def _mask(path: Path) -> int:
    """Read a sysfs bit mask, which is written as hexadecimal words, the highest first."""
    words = reversed(path.read_text().split())
    return sum(int(word, 16) << 8 * struct.calcsize("l") * n for n, word in enumerate(words))
