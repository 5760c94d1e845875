"""The Video4Linux requests that OpenCV does not offer. Numbers are from linux/videodev2.h."""

import os
import struct
import sys
from pathlib import Path

_QUERY_CAPABILITIES, _GET_CONTROL, _SET_CONTROL = 0x80685600, 0xC008561B, 0xC008561C
_CAPABILITIES = struct.Struct("88xI12x")  # struct v4l2_capability, for its device_caps
_CAPTURES = 0x1 | 0x1000  # in one plane, or in several
_CONTROL = struct.Struct("Ii")  # struct v4l2_control
# Gain, white balance and brightness. Each changes the whole image when a hand enters it.
_AUTOMATIC = 0x980912, 0x98090C, 0x980920


def captures_video(node: Path) -> bool | None:
    """Return whether a node gives images, and not metadata, or None if it cannot be asked."""
    answer = _request(node, _QUERY_CAPABILITIES, bytes(_CAPABILITIES.size))
    return None if answer is None else bool(_CAPABILITIES.unpack(answer)[0] & _CAPTURES)


def switch_off_automatic_levels(node: Path) -> bool:
    """Switch off automatic gain, white balance and brightness. Return whether any was on."""
    changed = False
    for control in _AUTOMATIC:
        off = _CONTROL.pack(control, 0)
        if _request(node, _GET_CONTROL, off) not in (None, off):
            changed |= _request(node, _SET_CONTROL, off) is not None
    return changed


def _request(node: Path, request: int, argument: bytes) -> bytes | None:
    """Return an ioctl's answer, or None if it fails. A node may be opened while it streams."""
    if sys.platform != "linux":
        return None
    import fcntl  # not on Windows

    try:
        file = os.open(node, os.O_RDWR | os.O_NONBLOCK)
        try:
            fcntl.ioctl(file, request, answer := bytearray(argument))
        finally:
            os.close(file)
    except OSError:
        return None
    return bytes(answer)
