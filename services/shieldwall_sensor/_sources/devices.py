"""Finding the machine's cameras, under names that outlast a reboot or a pulled plug."""

import sys
from dataclasses import dataclass
from pathlib import Path

import cv2

SYS, DEV = Path("/sys/class"), Path("/dev")
_SUR40 = "Samsung SUR40"  # what Linux calls both its video node and its evdev node
_INDICES = 6  # to try, on systems that cannot list their cameras


@dataclass(frozen=True)
class Device:
    address: str  # what follows `camera:`
    model: str = ""
    aliases: tuple[str, ...] = ()  # its other addresses, for now

    @property
    def is_sur40(self) -> bool:
        return self.model == _SUR40

    @property
    def sources(self) -> list[str]:
        return [f"camera:{address}" for address in (self.address, *self.aliases)]

    @property
    def backend(self) -> int:
        if not (self.address.isdecimal() or self.address.startswith(str(DEV))):
            return cv2.CAP_ANY
        return {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_DSHOW}.get(sys.platform, cv2.CAP_ANY)

    def capture(self) -> cv2.VideoCapture:
        where = int(self.address) if self.address.isdecimal() else self.address
        return cv2.VideoCapture(where, self.backend)


def list_devices() -> list[Device]:
    """A SUR40 comes first."""
    if sys.platform == "linux":
        return _linux_devices()
    found = []
    for device in (Device(str(index)) for index in range(_INDICES)):
        capture = device.capture()
        if capture.isOpened():
            found.append(device)
        capture.release()
    return found


def find_device(address: str) -> Device:
    """With no address, the first camera."""
    for device in _linux_devices():
        known = (device.address, *device.aliases)
        if not address or address in known or str(Path(address).resolve()) in known:
            return device
    return Device(address or "0")


def sur40_touch_nodes() -> list[Path]:
    entries = sorted((SYS / "input").glob("event*"))
    return [DEV / "input" / e.name for e in entries if _read(e / "device/name") == _SUR40]


def _linux_devices() -> list[Device]:
    folder = SYS / "video4linux"
    entries = [*sorted(folder.glob("v4l-touch*")), *sorted(folder.glob("video*"), key=_number)]
    models = {
        entry.name: _read(entry / "name")
        for entry in entries
        # A webcam's further nodes give metadata, and other touch nodes belong to touchpads.
        if _read(entry / "name") == _SUR40
        or (entry.name.startswith("video") and _read(entry / "index") in ("0", ""))
    }
    devices = []
    for name, model in models.items():
        node = DEV / name
        # Twins without serial numbers have one id between them; only their sockets tell them apart.
        twins = list(models.values()).count(model) > 1
        kinds = ("by-path", "by-id") if twins else ("by-id", "by-path")
        links = (link for kind in kinds for link in sorted((DEV / "v4l" / kind).glob("*")))
        names = [str(link) for link in links if link.resolve() == node.resolve()] + [str(node)]
        if name.startswith("video"):
            names.append(name.removeprefix("video"))
        devices.append(Device(names[0], model, tuple(names[1:])))
    return devices


def _number(entry: Path) -> tuple[int, str]:
    return len(entry.name), entry.name


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
