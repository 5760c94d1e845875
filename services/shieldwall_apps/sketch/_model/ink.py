"""Lines as they were drawn, and the strands that are left of them. Points are x + iy, in mm."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgpack
import numpy as np
import numpy.typing as npt

from shieldwall_server.api import Colour, Stroke
from . import run_length
from .aabb import Box
from .curves import simplified
from .points import Floats, Polyline, to_points

STRAND_COST = 20  # points that each strand adds to its own when counted against the ink limit
THINNEST, WIDEST = 0.5, 60.0


@dataclass(frozen=True, slots=True)
class Pose:
    """A similarity transform: an optional mirror, then multiplication by `turn`, then `shift`."""

    turn: complex = 1
    shift: complex = 0
    mirrored: bool = False

    @staticmethod
    def about(centre: complex, turn: complex, mirrored: bool = False) -> "Pose":
        return Pose(shift=-centre).then(Pose(turn, centre, mirrored))

    def of(self, point: complex) -> complex:
        return self.turn * (point.conjugate() if self.mirrored else point) + self.shift

    def then(self, other: "Pose") -> "Pose":
        turn = other.turn * (self.turn.conjugate() if other.mirrored else self.turn)
        return Pose(turn, other.of(self.shift), self.mirrored != other.mirrored)

    def inverse(self) -> "Pose":
        back = Pose(1 / (self.turn.conjugate() if self.mirrored else self.turn), 0, self.mirrored)
        return replace(back, shift=-back.of(self.shift))


@dataclass(frozen=True)
class Mark:
    """A strand as a canvas file stores it."""

    points: Polyline
    width: float
    colour: Colour

    def encode(self) -> bytes:
        rgba = int.from_bytes(bytes((*self.colour, 255)[:4]))
        points = to_points(self.points).astype("<f4").tobytes()
        packed: bytes = msgpack.packb([rgba, float(self.width), points])
        return packed


@dataclass(eq=False)
class Line:
    """One stroke of a pen. It keeps its identity when it is cut or moved, which undo relies on."""

    number: int  # later lines are painted over earlier ones
    points: Polyline  # at least two
    width: float
    colour: Colour
    hidden: "Strands | None" = None  # while undone: its strands that others' undo has restored

    def whole(self) -> "Strand":
        return Strand(self, 0, len(self.points) - 1)


@dataclass(frozen=True, eq=False)
class Strand:
    """An unbroken part of a line. `start` and `end` are fractional indices of the line's points."""

    line: Line
    start: float
    end: float
    pose: Pose = Pose()
    links: tuple[int, int] = (0, 0)  # an id for each end; strands that share one stay together

    @cached_property
    def indices(self) -> Floats:
        """The fractional index on the line of each of its points."""
        between = np.arange(math.floor(self.start) + 1, math.ceil(self.end))
        return np.concatenate([[self.start], between, [self.end]], dtype=float)

    @cached_property
    def points(self) -> Polyline:
        points, pose = self.line.points, self.pose
        if self.start > 0 or self.end < len(points) - 1:
            points = np.interp(self.indices, np.arange(len(points)), points)
        return (points.conj() if pose.mirrored else points) * pose.turn + pose.shift

    @cached_property
    def width(self) -> float:
        return min(max(self.line.width * abs(self.pose.turn), THINNEST), WIDEST)

    @cached_property
    def box(self) -> Box:
        x, y, half = self.points.real, self.points.imag, self.width / 2
        left, top, right, bottom = float(x.min()), float(y.min()), float(x.max()), float(y.max())
        return left - half, top - half, right + half, bottom + half

    @cached_property
    def length(self) -> float:
        return float(np.abs(self.points[1:] - self.points[:-1]).sum())

    @cached_property
    def rows(self) -> run_length.Runs:
        return run_length.trace(self.points, self.width)

    @cached_property
    def columns(self) -> run_length.Runs:
        return run_length.trace(1j * self.points.conj(), self.width)

    @cached_property
    def part(self) -> Stroke:
        return Stroke(to_points(self.points), self.width, colour=self.line.colour)

    @cached_property
    def coarse(self) -> Polyline:
        """Its points, simplified for use as collision shapes."""
        return simplified(self.points, 0.6)

    @cached_property
    def encoded(self) -> bytes:
        return Mark(self.points, self.width, self.line.colour).encode()

    @cached_property
    def cost(self) -> int:
        return math.ceil(self.end) - math.floor(self.start) + 1 + STRAND_COST

    def posed(self, pose: Pose) -> "Strand":
        return Strand(self.line, self.start, self.end, self.pose.then(pose), self.links)

    def shifted(self, by: complex) -> "Strand":
        return self.posed(Pose(shift=by)) if by else self

    def between(self, start: float, end: float) -> "Strand":
        links = self.links[0] * (start == self.start), self.links[1] * (end == self.end)
        return Strand(self.line, start, end, self.pose, links)

    def without(self, spans: Iterable[tuple[float, float]]) -> tuple["Strands", "Strands"]:
        """Remove sorted intervals of the line, and return the kept and the removed strands."""
        kept, removed, reached = [], [], self.start
        for start, end in spans:
            start, end = max(start, reached), min(end, self.end)
            if start < end:
                if start > reached:
                    kept.append(self.between(reached, start))
                removed.append(self.between(start, end))
                reached = end
        if reached < self.end:
            kept.append(self.between(reached, self.end) if removed else self)
        return kept, removed

    def distance(self, point: complex) -> float:
        """Return the distance from the edge of its ink to `point`."""
        return abs(offset_from(self.points, point)) - self.width / 2


Strands = list[Strand]


def offset_from(path: Polyline, point: complex) -> complex:
    """Return the shortest vector from a path to a point."""
    offsets, steps = point - path[:-1], path[1:] - path[:-1]
    along = (offsets * steps.conj()).real / (np.abs(steps) ** 2 + 1e-12)
    offsets -= along.clip(0, 1) * steps
    return complex(offsets[np.abs(offsets).argmin()])


def coalesced(strands: Iterable[Strand]) -> Strands:
    """Return the strands in painting order, with adjacent parts of one line joined."""
    whole: Strands = []
    for strand in sorted(strands, key=lambda strand: (strand.line.number, strand.start)):
        last = whole[-1] if whole else None
        if (
            last
            and last.line is strand.line
            and last.end == strand.start
            and last.pose.mirrored == strand.pose.mirrored
            and abs(last.pose.turn - strand.pose.turn) < 1e-9
            and abs(last.pose.shift - strand.pose.shift) < 1e-6
        ):
            whole[-1] = replace(last, end=strand.end, links=(last.links[0], strand.links[1]))
        else:
            whole.append(strand)
    return whole


def clusters(strands: Sequence[Strand]) -> list[Strands]:
    """Return the connected components of the strands."""
    if len(strands) < 2:
        return [list(strands)] if strands else []
    first_with: dict[int, int] = {}
    ends = [(link, index) for index, strand in enumerate(strands) for link in strand.links if link]
    linked = [(first_with.setdefault(link, index), index) for link, index in ends]
    pairs = np.array(linked, np.int64).reshape(-1, 2)
    pairs = np.concatenate([run_length.touching([strand.rows for strand in strands]), pairs])
    found: dict[int, Strands] = {}
    for label, strand in zip(_component_labels(len(strands), pairs), strands, strict=True):
        found.setdefault(label, []).append(strand)
    return list(found.values())


def _component_labels(count: int, pairs: npt.NDArray[np.int64]) -> list[int]:
    """Return for each of `count` nodes the lowest node that `pairs` connect it to (union-find)."""
    labels = np.arange(count)
    while len(pairs := pairs[pairs[:, 0] != pairs[:, 1]]):
        np.minimum.at(labels, pairs.max(axis=1), pairs.min(axis=1))
        while (labels[labels] != labels).any():
            labels = labels[labels]
        pairs = labels[pairs]
    return list(labels.tolist())


def rounded(point: complex) -> complex:
    return complex(round(point.real), round(point.imag))
