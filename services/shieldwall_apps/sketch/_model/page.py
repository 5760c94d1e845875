"""The page: the part of the table on which ink can be seen and reached."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import aabb, ink, run_length
from .aabb import Box
from .drawing import Drawing
from .ink import Pose, Strand, Strands
from .pacing import cached, paced
from .points import Polyline, to_complex, to_points

CLEARANCE = 2.0  # mm; ink this far from a cover shares no cell with it


@dataclass(unsafe_hash=True)
class Cover:
    """The capsule that a palette or a button takes from the page."""

    start: complex
    end: complex
    radius: float

    @cached
    def box(self) -> Box:
        return aabb.around(self.start, self.end, margin=self.radius + CLEARANCE)

    @cached
    def rows(self) -> run_length.Runs:
        return run_length.trace(np.array([self.start, self.end]), 2 * self.radius)

    @cached
    def columns(self) -> run_length.Runs:
        return run_length.trace(1j * np.array([self.start, self.end]).conj(), 2 * self.radius)


class Page:
    """The table, less its covers."""

    def __init__(self, width: float, height: float) -> None:
        self.box: Box = 0, 0, width, height
        self.covers: Sequence[Cover] = ()

    def covers_in(self, box: Box) -> list[Cover]:
        return [cover for cover in self.covers if aabb.intersects(cover.box, box)]

    def hides(self, drawing: Drawing) -> bool:
        """Return whether some of a drawing is off the table or under a cover."""
        box = drawing.box
        if not aabb.encloses(aabb.grown(self.box, drawing.strands[0].width / 2 + 0.01), box):
            return True
        return any(drawing.touches(cover.rows, cover.box) for cover in self.covers_in(box))

    def hides_any(self, drawings: Sequence[Drawing]) -> bool:
        return any(map(self.hides, paced(drawings, 6)))

    def clamped(self, points: Polyline, width: float) -> Polyline:
        """Return a line with each point moved as far as its ink needs to be on the table."""
        room = aabb.grown(self.box, -width / 2)
        return to_complex(to_points(points).clip(room[:2], room[2:]))

    def limited(self, box: Box, move: complex) -> complex:
        """Return the part of a move, in whole mm, that takes `box` no further off the table."""
        left, top, right, bottom = (
            int(edge - own) for edge, own in zip(self.box, box, strict=True)
        )
        x = min(max(move.real, min(left, 0)), max(right, 0))
        return complex(x, min(max(move.imag, min(top, 0)), max(bottom, 0)))

    def uncovered(self, strand: Strand) -> Strands:
        """Return the parts of a strand that are under no cover."""
        spans = [
            span
            for cover in self.covers_in(strand.box)
            for span in strand.spans_within(cover.start, cover.end, cover.radius + CLEARANCE)
        ]
        return strand.without(sorted(spans))[0]

    def fitting(self, box: Box) -> Pose:
        """Return the least move, and shrinking if needed, that puts `box` between the covers."""
        room = list(aabb.grown(self.box, -CLEARANCE))
        for left, top, right, bottom in (cover.box for cover in self.covers):
            depths = [right, bottom, self.box[2] - left, self.box[3] - top]  # from each edge
            edge = depths.index(min(depths))
            room[edge] = (max if edge < 2 else min)(room[edge], (right, bottom, left, top)[edge])
        free = aabb.grown((room[0], room[1], room[2], room[3]), -1)  # 1 mm for the rounding below
        scale = min(*((free[n + 2] - free[n]) / (box[n + 2] - box[n]) for n in (0, 1)), 1)
        shrink = Pose.about(aabb.centre_of(box), scale)
        shrunk = aabb.around(*(shrink.of(complex(*box[n : n + 2])) for n in (0, 2)), margin=0)
        return shrink.then(Pose(shift=ink.rounded(aabb.into(shrunk, free))))
