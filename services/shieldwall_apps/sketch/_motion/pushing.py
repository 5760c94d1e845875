"""Simple pushing: a dragged drawing moves those in its way by the least possible distance.

A drag is made along x, then along y. For each, the runs of the whole canvas are sorted, which gives
the gap from every drawing to its neighbours on the same lines. A drawing then moves by the drag
less the shortest sum of gaps that leads to it. No speed makes one pass through another.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from .._model import aabb, ink, run_length
from .._model.canvas import Canvas
from .._model.drawing import Drawing
from .._model.history import UndoStep

_SUBSTEP_MM = 4.0  # mm; the longest step to the side in a slanting drag
_MAX_SUBSTEPS = 48
_RUNS_A_TICK = 24_000  # on a fuller canvas, the substeps are longer
_FIELD = 2**20 - 1  # an edge packs three such fields: a body, its neighbour, and their gap
_Integers = npt.NDArray[np.int64]
_Graph = list[memoryview]  # Python indexes these faster than arrays


@dataclass
class Drag:
    """The move that one gesture asks for in this tick, and the part of it that was possible."""

    drawings: Sequence[Drawing]
    wanted: complex  # whole millimetres
    step: UndoStep
    done: complex = 0

    @property
    def swept(self) -> aabb.Box:
        box = aabb.union(drawing.box for drawing in self.drawings)
        return aabb.grown(aabb.union([box, aabb.shifted(box, self.wanted)]), 2)


def push(canvas: Canvas, drags: Sequence[Drag]) -> None:
    """Perform each drag as far as the table's edges and held drawings allow."""
    colliding: list[Drag] = []
    for drag in drags:
        if colliding or len(aabb.intersecting(canvas.boxes, drag.swept)) > len(drag.drawings):
            colliding.append(drag)
        else:
            drag.step.record_state(drag.drawings)
            canvas.slide(drag.drawings, [drag.wanted] * len(drag.drawings))
            drag.done = drag.wanted
    if not colliding:
        return
    sideways = max(min(abs(drag.wanted.real), abs(drag.wanted.imag)) for drag in colliding)
    affordable = _RUNS_A_TICK // len(canvas.contours(0)[0])
    substeps = max(min(math.ceil(sideways / _SUBSTEP_MM), _MAX_SUBSTEPS, affordable), 1)
    bodies = _bodies(canvas, colliding)
    held = np.zeros(len(bodies), bool)
    held[bodies[[d.slot for d in canvas.held if not canvas.floating[d.slot]]]] = True
    shifts = np.zeros(len(bodies), complex)  # by body
    pushers: dict[int, Drag] = {}
    for substep in range(substeps):
        after = [ink.rounded(drag.wanted * (substep + 1) / substeps) for drag in colliding]
        before = [ink.rounded(drag.wanted * substep / substeps) for drag in colliding]
        steps = [end - start for start, end in zip(before, after, strict=True)]
        for axis, unit in enumerate((1, 1j)):
            distances = [round((step / unit).real) for step in steps]
            if not any(distances):
                continue
            reach = 2 * max(map(abs, distances))
            graph = _GapGraph(canvas, axis, bodies, held, shifts[bodies], reach)
            for drag, distance in zip(colliding, distances, strict=True):
                moved = graph.push(int(bodies[drag.drawings[0].slot]), distance)
                pushers |= dict.fromkeys(moved, drag)
            shifts += graph.shifts * unit
    slots = np.flatnonzero(shifts[bodies])
    drawings = canvas.in_slots(slots.tolist())
    shares: dict[int, list[Drawing]] = {id(drag): [] for drag in colliding}
    for drawing, body in zip(drawings, bodies[slots].tolist(), strict=True):
        shares[id(pushers[body])].append(drawing)
    for drag in colliding:
        drag.step.record_state(shares[id(drag)])
        drag.done = complex(shifts[bodies[drag.drawings[0].slot]])
    canvas.slide(drawings, shifts[bodies[slots]].tolist())


def _bodies(canvas: Canvas, drags: Sequence[Drag]) -> _Integers:
    """Return a body id for each slot. Drawings that move together have the same id."""
    bodies = np.arange(len(canvas.slots))
    grouped = np.flatnonzero(canvas.groups)
    _, first, which = np.unique(canvas.groups[grouped], return_index=True, return_inverse=True)
    bodies[grouped] = grouped[first][which]
    for drag in drags:
        bodies[[drawing.slot for drawing in drag.drawings]] = drag.drawings[0].slot
    return bodies


class _GapGraph:
    """A graph of the gaps between bodies along one axis, for gaps less than `reach`."""

    def __init__(
        self,
        canvas: Canvas,
        axis: int,
        bodies: _Integers,
        held: npt.NDArray[np.bool_],
        shifts: npt.NDArray[np.complex128],
        reach: int,
    ) -> None:
        origins = canvas.origins + shifts
        along, across = (origins.imag, origins.real) if axis else (origins.real, origins.imag)
        runs, counts = canvas.contours(axis)
        offsets = (across * run_length.SPAN + along).astype(np.int64)
        runs = runs + (offsets << 32 | bodies).repeat(counts)
        if canvas.floating.any():
            runs = runs[~canvas.floating.repeat(counts)]
        runs.sort()
        labels = run_length.labels_of(runs)
        meet = np.flatnonzero(labels[1:] != labels[:-1])
        gaps = np.maximum((runs[meet + 1] >> 32) - run_length.unpack(runs[meet])[1], 0)
        edges = np.sort((labels[meet] << 40 | labels[meet + 1] << 20 | gaps)[gaps < reach])
        pairs = edges >> 20
        self._edges = edges[np.append(True, pairs[1:] != pairs[:-1])[: len(edges)]]  # the smallest
        moved = shifts.imag if axis else shifts.real
        self._margins = {
            -1: canvas.boxes[:, axis] + moved,
            1: canvas.world.size[axis] - canvas.boxes[:, axis + 2] - moved,
        }
        self._bodies, self._held = bodies, held
        self._graphs: dict[int, _Graph] = {}
        self.shifts = np.zeros(len(bodies), np.int64)

    def push(self, pusher: int, distance: int) -> list[int]:
        """Move a body and those in its way (Dijkstra's algorithm). Return the bodies that moved."""
        if not distance:
            return []
        sign, limit, shifts = (1 if distance > 0 else -1), abs(distance), self.shifts.data
        firsts, neighbours, gaps, room = self._graph(sign)
        slack: dict[int, int] = {}
        queue = [(0, pusher)]
        while queue:
            total, body = heapq.heappop(queue)
            if total >= limit:
                break
            if body in slack:
                continue
            slack[body], ahead = total, sign * shifts[body]
            if body != pusher and total + room[body] - ahead < limit:
                limit = total + max(room[body] - ahead, 0)
            for edge in range(firsts[body], firsts[body + 1]):
                other = neighbours[edge]
                further = total + gaps[edge] + sign * shifts[other] - ahead
                if further < limit and other not in slack:
                    heapq.heappush(queue, (further, other))
        moved = [body for body, total in slack.items() if total < limit]
        for body in moved:
            shifts[body] += sign * (limit - slack[body])
        return moved

    def _graph(self, sign: int) -> _Graph:
        """Return each body's first edge, the edges' ends and gaps, and each body's free travel."""
        if sign not in self._graphs:
            edges = self._edges
            if sign < 0:
                edges = np.sort((edges >> 20 & _FIELD) << 40 | edges >> 40 << 20 | edges & _FIELD)
            firsts = np.append(0, np.bincount(edges >> 40, minlength=len(self._bodies)).cumsum())
            room = self._margins[sign]
            members = np.flatnonzero(self._bodies != np.arange(len(room)))
            np.minimum.at(room, self._bodies[members], room[members])
            room[self._held] = -run_length.SPAN
            columns = firsts, edges >> 20 & _FIELD, edges & _FIELD, np.nan_to_num(room).astype(int)
            self._graphs[sign] = [column.data for column in columns]
        return self._graphs[sign]
