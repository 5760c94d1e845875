"""Rejects outlines that are piled up or tangled, since each pair of close edges costs time."""

from collections.abc import Iterable

import numpy as np

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.frame import Frame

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
    points = (np.concatenate(rings) * _STEPS).astype(np.intp)
    ends = np.cumsum([len(ring) for ring in rings])
    following = np.arange(1, len(points) + 1)
    following[ends - 1] = [0, *ends[:-1]]
    steps = points[following] - points
    lengths = np.hypot(steps[:, 0], steps[:, 1])
    real = lengths > 0
    first, last = (
        ((p * _CELLS) // _STEPS).clip(0, _CELLS - 1) for p in (points[real], (points + steps)[real])
    )
    (left, top), (right, bottom) = np.minimum(first, last).T, np.maximum(first, last).T + 1
    # Count the edges' boxes over each cell with a summed-area table of their corners.
    side = _CELLS + 1
    starts = np.concatenate([left * side + top, right * side + bottom])
    stops = np.concatenate([left * side + bottom, right * side + top])
    corners = np.bincount(starts, minlength=side**2) - np.bincount(stops, minlength=side**2)
    depth = corners.reshape(side, side).cumsum(axis=0).cumsum(axis=1)
    x, y = ((first + last) // 2).T
    return float(lengths.sum()) / _STEPS, int(depth[x, y].sum())
