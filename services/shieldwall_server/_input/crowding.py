"""Rejects outlines that are piled up or tangled, since each pair of close edges costs time."""

import math
from collections.abc import Iterable
from itertools import accumulate

import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.frame import Frame, Points
from shieldwall_server._compiled import compiled

FEW_VERTICES = 512  # frames with fewer are not checked
MAX_PAIRS = 100_000  # ten hands have about 1,500
MAX_LENGTH = 150.0  # of all outlines together, in table widths; a hand with its arm has 1 or 2
_STEPS = 256  # grid steps across the table; finer detail does not reach the physics
_CELLS = 64


def check_crowding(frames: Iterable[Frame]) -> None:
    length, pairs = crowding(frames)
    if length > MAX_LENGTH:
        raise BadMessage(f"outlines {length:.0f} tables long are over the limit of {MAX_LENGTH:g}")
    if pairs > MAX_PAIRS:
        raise BadMessage(f"{pairs} overlaps among outlines is over the limit of {MAX_PAIRS}")


def crowding(frames: Iterable[Frame]) -> tuple[float, int]:
    """Return the outlines' total length, and an estimate of how many edges' boxes overlap."""
    rings = [ring for f in frames for s in f.shields for ring in (s.outline, *s.holes)]
    if not rings:
        return 0.0, 0
    bounds = [0, *accumulate(map(len, rings))]
    points = np.concatenate(rings, out=np.empty((bounds[-1], 2)))
    points *= _STEPS
    depths = np.zeros((_CELLS + 2, _CELLS + 2), np.int32)
    return _measure(np.trunc(points, out=points), np.array(bounds), depths, np.zeros_like(depths))


@compiled("(float64[:, ::1], intp[::1], int32[:, ::1], int32[:, ::1])")
def _measure(
    points: Points,
    bounds: npt.NDArray[np.intp],
    depths: npt.NDArray[np.int32],
    middles: npt.NDArray[np.int32],
) -> tuple[float, int]:
    """Count the edges' boxes over each edge's middle, with a summed-area table of their corners."""
    length, pairs = 0.0, 0
    for ring in range(len(bounds) - 1):
        last = bounds[ring + 1] - 1
        for index in range(bounds[ring], bounds[ring + 1]):
            x, y, last_x, last_y = (
                points[index, 0],
                points[index, 1],
                points[last, 0],
                points[last, 1],
            )
            last = index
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
def _cell(step: float) -> int:
    """Return the cell, counted from 1, in which a grid step lies."""
    return min(max(int(step) * _CELLS // _STEPS, 0), _CELLS - 1) + 1
