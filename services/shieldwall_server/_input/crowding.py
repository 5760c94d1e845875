"""Rejects outlines that are piled up or tangled, since each pair of close edges costs time."""

import math
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.frame import Frame, Points, contents_of
from shieldwall_server._compiled import compiled

FEW_VERTICES = 512  # frames with fewer are not checked
MAX_PAIRS = 100_000  # ten hands have about 1,500
MAX_LENGTH = 150.0  # of all outlines together, in table widths; a hand with its arm has 1 or 2
_STEPS = 256  # grid steps across the table; finer detail does not reach the physics
_CELLS = 64
_GRID = _CELLS + 2, _CELLS + 2


def check_crowding(frames: Iterable[Frame]) -> None:
    length, pairs = crowding(frames)
    if length > MAX_LENGTH:
        raise BadMessage(f"outlines {length:.0f} tables long are over the limit of {MAX_LENGTH:g}")
    if pairs > MAX_PAIRS:
        raise BadMessage(f"{pairs} overlaps among outlines is over the limit of {MAX_PAIRS}")


def crowding(frames: Iterable[Frame]) -> tuple[float, int]:
    """Return the outlines' total length, and an estimate of how many edges' boxes overlap."""
    packed = [rings for frame in frames if (rings := contents_of(frame).rings).lengths]
    if len(packed) < 2:
        return _measure(packed[0].points, packed[0].ring_lengths()) if packed else (0.0, 0)
    points = np.concatenate([rings.points for rings in packed])
    return _measure(points, np.concatenate([rings.ring_lengths() for rings in packed]))


@compiled("(float64[:, ::1], intp[::1])")
def _measure(points: Points, ring_lengths: npt.NDArray[np.intp]) -> tuple[float, int]:
    """Count the edges' boxes over each edge's middle, with a summed-area table of their corners."""
    depths, middles = np.zeros(_GRID, np.int32), np.zeros(_GRID, np.int32)
    length, pairs, end = 0.0, 0, 0
    for count in ring_lengths:
        end += count
        x, y = int(points[end - 1, 0] * _STEPS), int(points[end - 1, 1] * _STEPS)
        for index in range(end - count, end):
            last_x, last_y = x, y
            x, y = int(points[index, 0] * _STEPS), int(points[index, 1] * _STEPS)
            if x != last_x or y != last_y:
                length += math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2)
                left, right = _cell(min(x, last_x)), _cell(max(x, last_x))
                top, bottom = _cell(min(y, last_y)), _cell(max(y, last_y))
                depths[left, top] += 1
                depths[right + 1, bottom + 1] += 1
                depths[left, bottom + 1] -= 1
                depths[right + 1, top] -= 1
                middles[(left + right) // 2, (top + bottom) // 2] += 1
    for column in range(1, _CELLS + 1):
        above = 0
        for row in range(1, _CELLS + 1):
            above += depths[column, row]
            depths[column, row] = depths[column - 1, row] + above
            pairs += depths[column, row] * middles[column, row]
    return length / _STEPS, pairs


@compiled()
def _cell(step: int) -> int:
    """Return the cell, counted from 1, in which a grid step lies."""
    return min(max(step * _CELLS // _STEPS, 0), _CELLS - 1) + 1
