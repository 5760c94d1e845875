"""Who gets a core first when there are too few: the server, then the sensor, then a display.

None of it needs privileges. From Linux 6.12, a task that wakes takes the core from one with a
longer time slice. Threads inherit all this, so a service asks before it starts any.
"""

import ctypes
import os
import platform
import struct
import sys
from contextlib import suppress

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # a system call that Python does not wrap
_DISPLAY_NICENESS = 10


def as_server() -> None:
    _ask_for_slice(1)


def as_sensor() -> None:
    _ask_for_slice(8)  # long enough for an image


def as_display() -> None:
    """A software renderer can fill every core, and the tick must not wait for it."""
    if sys.platform != "win32":
        os.nice(_DISPLAY_NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):  # a batch task never takes the core from another as it wakes
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    _ask_for_slice(20)


def _ask_for_slice(milliseconds: int) -> None:
    """Older kernels ignore it."""
    if sys.platform == "linux" and (call := _SCHED_SETATTR.get(platform.machine())):
        policy = os.sched_getscheduler(0)
        if policy in (os.SCHED_OTHER, os.SCHED_BATCH) and sys.maxsize > 2**32:
            settings = policy, 0, os.nice(0), 0, milliseconds * 10**6, 0, 0
            ctypes.CDLL(None).syscall(call, 0, struct.pack("IIQiIQQQ", 48, *settings), 0)
