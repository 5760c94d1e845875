"""Lines as they were drawn, and the strands that are left of them. Points are x + iy, in mm."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgpack

from shieldwall_server.api import Colour, Stroke
from . import capsule, curves, run_length
from .aabb import Box
from .pacing import cached, paced, spend
from .points import Polyline, to_points

STRAND_COST = 20  # points that each strand adds to its own when counted against the ink limit
THINNEST, WIDEST = 0.5, 60.0


class Pose(NamedTuple):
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
        return back._replace(shift=-back.of(self.shift))


UNMOVED = Pose()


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


@dataclass(eq=False)
class Strand:
    """An unbroken part of a line, between two fractional indices of its points. Immutable."""

    line: Line
    start: float
    end: float
    pose: Pose = UNMOVED
    links: tuple[int, int] = (0, 0)  # an id for each end; strands that share one stay together

    def __post_init__(self) -> None:
        self.width = min(max(self.line.width * abs(self.pose.turn), THINNEST), WIDEST)
        self.cost = math.ceil(self.end) - math.floor(self.start) + 1 + STRAND_COST
        spend(5)

    @cached
    def points(self) -> Polyline:
        spend(15 + 0.04 * self.cost)  # with its box and length, which mostly follow
        return curves.section(self.line.points, self.start, self.end, *self.pose)

    @cached
    def box(self) -> Box:
        return curves.box_around(self.points, self.width / 2)

    @cached
    def length(self) -> float:
        return curves.length_of(self.points)

    @cached
    def rows(self) -> run_length.Runs:
        return run_length.trace(self.points, self.width)

    @cached
    def columns(self) -> run_length.Runs:
        return run_length.trace(1j * self.points.conj(), self.width)

    @cached
    def part(self) -> Stroke:
        spend(15)
        return Stroke(to_points(self.points), self.width, colour=self.line.colour)

    @cached
    def coarse(self) -> Polyline:
        """Its points, simplified for use as collision shapes."""
        spend(3 + 0.05 * self.cost)
        return curves.simplified(self.points, 0.6)

    @cached
    def encoded(self) -> bytes:
        spend(12)
        return Mark(self.points, self.width, self.line.colour).encode()

    def posed(self, pose: Pose) -> "Strand":
        return Strand(self.line, self.start, self.end, self.pose.then(pose), self.links)

    def shifted(self, by: complex) -> "Strand":
        if not by:
            return self
        turn, shift, mirrored = self.pose
        return Strand(self.line, self.start, self.end, Pose(turn, shift + by, mirrored), self.links)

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

    def spans_within(self, a: complex, b: complex, radius: float) -> list[tuple[float, float]]:
        """Return the sorted intervals of its line whose ink is within `radius` of a segment."""
        spans = capsule.spans_within(
            self.points, self.start, self.end, a, b, radius + self.width / 2
        )
        return [(start, end) for start, end in spans.tolist()]

    def distance(self, point: complex) -> float:
        """Return the distance from the edge of its ink to `point`."""
        return abs(curves.offset_from(self.points, point)) - self.width / 2


Strands = list[Strand]


def coalesced(strands: Iterable[Strand]) -> Strands:
    """Return the strands in painting order, with adjacent parts of one line joined."""
    whole: Strands = []
    for strand in sorted(paced(strands, 1.5), key=lambda each: (each.line.number, each.start)):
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
    labels = run_length.components([strand.rows for strand in strands], paced(linked, 1))
    found: dict[int, Strands] = {}
    spend(len(strands))
    for label, strand in zip(labels, strands, strict=True):
        found.setdefault(label, []).append(strand)
    return list(found.values())


def rounded(point: complex) -> complex:
    return complex(round(point.real), round(point.imag))
