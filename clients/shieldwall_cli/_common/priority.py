"""CPU priorities for when cores are scarce: first the server, then the sensor, then a display.

None of this needs privileges. From Linux 6.12, a task that wakes preempts one with a longer time
slice. Threads inherit these settings, so a service must set them before it starts any thread.
"""

import ctypes
import os
import platform
import struct
import sys
from contextlib import suppress

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # a system call that Python and psutil lack
_DISPLAY_NICENESS = 10


def as_server() -> None:
    _request_time_slice(1)


def as_sensor() -> None:
    _request_time_slice(8)  # long enough to track one image


def as_display() -> None:
    """Lower this process's priority, since a software renderer can fill every core."""
    if sys.platform != "win32":
        os.nice(_DISPLAY_NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):  # a batch task never preempts another when it wakes
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    _request_time_slice(20)


def _request_time_slice(milliseconds: int) -> None:
    """Ask Linux for a time slice of this length. Kernels before 6.12 ignore it.

    Windows is asked for a timer of 1 ms, as it would round every timeout up to 15.6 ms.
    """
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
    if sys.platform == "linux" and (call := _SCHED_SETATTR.get(platform.machine())):
        policy = os.sched_getscheduler(0)
        if policy in (os.SCHED_OTHER, os.SCHED_BATCH) and sys.maxsize > 2**32:
            settings = policy, 0, os.nice(0), 0, milliseconds * 10**6, 0, 0
            ctypes.CDLL(None).syscall(call, 0, struct.pack("IIQiIQQQ", 48, *settings), 0)
