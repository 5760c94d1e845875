"""Finds the machine's cameras, under names that stay the same after a reboot or a replug."""

import logging
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2

from shieldwall_sensor._sources.v4l2 import captures_video

SYS, DEV = Path("/sys/class"), Path("/dev")
_SUR40 = "Samsung SUR40"  # what Linux calls both its video node and its evdev node
MACOS_PERMISSION = "allow your terminal under System Settings > Privacy & Security > Camera"
_INDICES = 6  # to try, on systems that cannot list their cameras


@dataclass(frozen=True)
class CameraDevice:
    address: str  # what follows `camera:`
    model: str = ""
    aliases: tuple[str, ...] = ()  # other addresses, which may change after a reboot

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

    @property
    def node(self) -> Path:
        """Its device file on Linux."""
        return DEV / f"video{self.address}" if self.address.isdecimal() else Path(self.address)

    def capture(self) -> cv2.VideoCapture:
        where = int(self.address) if self.address.isdecimal() else self.address
        return cv2.VideoCapture(where, self.backend)


def list_devices() -> list[CameraDevice]:
    """Return the machine's cameras. A Samsung SUR40 comes first."""
    if sys.platform == "linux":
        return _linux_devices()
    found = []
    for device in (CameraDevice(str(index)) for index in range(_INDICES)):
        capture = device.capture()
        if capture.isOpened():
            found.append(device)
        capture.release()
    if sys.platform == "darwin" and not found:
        hint = f"macOS hides cameras until it has permission; {MACOS_PERMISSION}, and try again"
        logging.getLogger("shieldwall").warning("%s", hint)
    return found


def find_device(address: str) -> CameraDevice:
    """Return the camera at an address, or the first camera if the address is empty."""
    for device in _linux_devices():
        known = (device.address, *device.aliases)
        if not address or address in known or str(Path(address).resolve()) in known:
            return device
    return CameraDevice(address or "0")


def sur40_touch_nodes() -> list[Path]:
    entries = sorted((SYS / "input").glob("event*"))
    return [DEV / "input" / e.name for e in entries if _read(e / "device/name") == _SUR40]


def _linux_devices() -> list[CameraDevice]:
    folder = SYS / "video4linux"
    videos = sorted(folder.glob("video*"), key=lambda entry: (len(entry.name), entry.name))
    entries = [*sorted(folder.glob("v4l-touch*")), *videos]
    # Touch nodes other than the SUR40's belong to touchpads.
    cameras = [e for e in entries if e in videos or _read(e / "name") == _SUR40]
    firsts = [e for e in cameras if _read(e / "index") in ("0", "")]
    devices = []
    for entry in cameras:
        name, model, node = entry.name, _read(entry / "name"), DEV / entry.name
        # A device's further nodes give metadata or further streams, such as an infrared one.
        captures = True if model == _SUR40 else captures_video(node)
        if not (node.exists() and (entry in firsts if captures is None else captures)):
            continue  # a container sees all the machine's entries, but only its own nodes
        # Identical cameras without serial numbers share an id; only their USB ports differ.
        identical = sum(_read(first / "name") == model for first in firsts) > 1
        kinds = ("by-path", "by-id") if identical else ("by-id", "by-path")
        links = (link for kind in kinds for link in sorted((DEV / "v4l" / kind).glob("*")))
        names = [str(link) for link in links if link.resolve() == node.resolve()] + [str(node)]
        if name.startswith("video"):
            names.append(name.removeprefix("video"))
        devices.append(CameraDevice(names[0], model, tuple(names[1:])))
    return devices


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
