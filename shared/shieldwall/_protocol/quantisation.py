"""Turns a snapshot's numbers into the 16-bit words that are sent.

These are plain loops, since the server compiles them. Uncompiled, they suit only small snapshots.
"""

import math

import numpy as np
import numpy.typing as npt

from shieldwall._protocol.frame import Points

Words = npt.NDArray[np.uint16]

POSE_STEPS = 8192  # across the table's longer side; int16 then reaches four tables away
RING_STEPS = 2048
TURN = 65536 / math.tau  # steps in a radian
NO_DIRECTION = 0xFFFF
_DEGREES = 180 / math.pi
_MAX_SCALE = 6e4
_LEAST_NORMAL_HALF = 2.0**-14


def quantise(
    ids: npt.NDArray[np.uint32],
    poses: Points,
    contacts: Points,
    points: Points,
    vertices: int,
    unit: float,
    words: Words,
) -> None:
    """Write columns to `words`, one after another. `unit` is the table's longer side.

    They are the entities' ids, positions, angles and scales; the contacts' positions and
    directions; and the points. An id, or one of the first `vertices` points, is written as its
    difference from the one before.
    """
    count, steps, fine, last = len(ids), RING_STEPS / unit, POSE_STEPS / unit, np.int64(0)
    for row in range(count):
        step, last = np.int64(ids[row]) - last, np.int64(ids[row])
        words[2 * row], words[2 * row + 1] = step & 0xFFFF, (step >> 16) & 0xFFFF
        words[4 * count + row] = round(poses[row, 2] % math.tau * TURN) & 0xFFFF
        for axis in range(2):
            words[2 * (count + row) + axis] = nearest_int16(poses[row, axis] * fine) & 0xFFFF
            words[5 * count + 2 * row + axis] = half_float(poses[row, 3 + axis])
    start = 7 * count
    for row in range(len(contacts)):
        for axis in range(2):
            words[start + 2 * row + axis] = nearest_int16(contacts[row, axis] * fine) & 0xFFFF
        angle = contacts[row, 2]
        direction = NO_DIRECTION if math.isnan(angle) else round(angle * _DEGREES) % 360
        words[start + 2 * len(contacts) + row] = direction
    start += 3 * len(contacts)
    for axis in range(2):
        before = 0
        for row in range(len(points)):
            place = nearest_int16(points[row, axis] * steps)
            words[start + 2 * row + axis] = (place - before * (row < vertices)) & 0xFFFF
            before = place


def nearest_int16(value: float) -> int:
    return round(min(max(value, -32767.0), 32767.0))


def half_float(value: float) -> int:
    """Return the bits of the nearest half-precision float. numba has no such type."""
    if value == 1:  # most are
        return 0x3C00
    size = min(abs(value), _MAX_SCALE)
    exponent = math.frexp(max(size, _LEAST_NORMAL_HALF))[1]
    return (
        0x8000 * int(value < 0) + ((exponent + 13) << 10) + round(math.ldexp(size, 11 - exponent))
    )
