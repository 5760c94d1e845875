"""Simple pushing: a dragged drawing moves all in its way, exactly as far as it must.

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

from .._model import boxes as _boxes
from .._model import ink
from .._model import run_length as _runs
from .._model.canvas import Canvas
from .._model.drawing import Drawing
from .._model.history import Step

_STAIR = 4.0  # mm; the longest step to the side in a slanting drag
_MOST_STAIRS = 48
_RUNS_A_TICK = 24_000  # on a fuller canvas the stairs are coarser
_FIELD = 2**20 - 1  # an edge is one integer of three such fields: a body, the next, their gap
_Whole = npt.NDArray[np.int64]
_Graph = list[memoryview]  # which Python reads faster than arrays


@dataclass
class Drag:
    drawings: Sequence[Drawing]
    wanted: complex  # whole millimetres
    step: Step
    done: complex = 0

    @property
    def swept(self) -> _boxes.Box:
        box = _boxes.union(drawing.box for drawing in self.drawings)
        return _boxes.grown(_boxes.union([box, _boxes.shifted(box, self.wanted)]), 2)


def push(canvas: Canvas, drags: Sequence[Drag]) -> None:
    """Each drag gets as far as the table's edges and other people's drawings let it."""
    crowded: list[Drag] = []
    for drag in drags:
        if crowded or len(_boxes.meeting(canvas.boxes, drag.swept)) > len(drag.drawings):
            crowded.append(drag)
        else:
            drag.step.handle(drag.drawings)
            canvas.slide(drag.drawings, [drag.wanted] * len(drag.drawings))
            drag.done = drag.wanted
    if not crowded:
        return
    sideways = max(min(abs(drag.wanted.real), abs(drag.wanted.imag)) for drag in crowded)
    affordable = _RUNS_A_TICK // len(canvas.contours(0)[0])
    stairs = max(min(math.ceil(sideways / _STAIR), _MOST_STAIRS, affordable), 1)
    bodies = _bodies(canvas, crowded)
    held = np.zeros(len(bodies), bool)
    held[bodies[[d.slot for d in canvas.held if not canvas.afloat[d.slot]]]] = True
    shifts = np.zeros(len(bodies), complex)  # by body
    pushers: dict[int, Drag] = {}
    for stair in range(stairs):
        steps = [
            ink.rounded(drag.wanted * (stair + 1) / stairs)
            - ink.rounded(drag.wanted * stair / stairs)
            for drag in crowded
        ]
        for axis, unit in enumerate((1, 1j)):
            distances = [round((step / unit).real) for step in steps]
            if not any(distances):
                continue
            row = _Row(canvas, axis, bodies, held, shifts[bodies], 2 * max(map(abs, distances)))
            for drag, distance in zip(crowded, distances, strict=True):
                moved = row.push(int(bodies[drag.drawings[0].slot]), distance)
                pushers |= dict.fromkeys(moved, drag)
            shifts += row.shifts * unit
    slots = np.flatnonzero(shifts[bodies])
    drawings = canvas.in_slots(slots.tolist())
    shares: dict[int, list[Drawing]] = {id(drag): [] for drag in crowded}
    for drawing, body in zip(drawings, bodies[slots].tolist(), strict=True):
        shares[id(pushers[body])].append(drawing)
    for drag in crowded:
        drag.step.handle(shares[id(drag)])
        drag.done = complex(shifts[bodies[drag.drawings[0].slot]])
    canvas.slide(drawings, shifts[bodies[slots]].tolist())


def _bodies(canvas: Canvas, drags: Sequence[Drag]) -> _Whole:
    """For each slot, the one slot that stands for all that move together with it."""
    bodies = np.arange(len(canvas.slots))
    grouped = np.flatnonzero(canvas.groups)
    _, first, which = np.unique(canvas.groups[grouped], return_index=True, return_inverse=True)
    bodies[grouped] = grouped[first][which]
    for drag in drags:
        bodies[[drawing.slot for drawing in drag.drawings]] = drag.drawings[0].slot
    return bodies


class _Row:
    """The gaps between bodies along one axis, of those less than `reach` apart."""

    def __init__(
        self,
        canvas: Canvas,
        axis: int,
        bodies: _Whole,
        held: npt.NDArray[np.bool_],
        shifts: npt.NDArray[np.complex128],
        reach: int,
    ) -> None:
        origins = canvas.origins + shifts
        along, across = (origins.imag, origins.real) if axis else (origins.real, origins.imag)
        runs, counts = canvas.contours(axis)
        runs = runs + ((across * _runs.SPAN + along).astype(np.int64) << 32 | bodies).repeat(counts)
        if canvas.afloat.any():
            runs = runs[~canvas.afloat.repeat(counts)]
        runs.sort()
        labels = _runs.labels_of(runs)
        meet = np.flatnonzero(labels[1:] != labels[:-1])
        gaps = np.maximum((runs[meet + 1] >> 32) - _runs.unpack(runs[meet])[1], 0)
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
        """Returns the bodies that moved."""
        if not distance:
            return []
        way, limit, shifts = (1 if distance > 0 else -1), abs(distance), self.shifts.data
        firsts, neighbours, gaps, room = self._graph(way)
        slack: dict[int, int] = {}
        queue = [(0, pusher)]
        while queue:
            total, body = heapq.heappop(queue)
            if total >= limit:
                break
            if body in slack:
                continue
            slack[body], ahead = total, way * shifts[body]
            if body != pusher and total + room[body] - ahead < limit:
                limit = total + max(room[body] - ahead, 0)
            for edge in range(firsts[body], firsts[body + 1]):
                other = neighbours[edge]
                further = total + gaps[edge] + way * shifts[other] - ahead
                if further < limit and other not in slack:
                    heapq.heappush(queue, (further, other))
        moved = [body for body, total in slack.items() if total < limit]
        for body in moved:
            shifts[body] += way * (limit - slack[body])
        return moved

    def _graph(self, way: int) -> _Graph:
        """Where each body's edges begin; their ends and gaps; how far each body may be pushed."""
        if way not in self._graphs:
            edges = self._edges
            if way < 0:
                edges = np.sort((edges >> 20 & _FIELD) << 40 | edges >> 40 << 20 | edges & _FIELD)
            firsts = np.append(0, np.bincount(edges >> 40, minlength=len(self._bodies)).cumsum())
            room = self._margins[way]
            members = np.flatnonzero(self._bodies != np.arange(len(room)))
            np.minimum.at(room, self._bodies[members], room[members])
            room[self._held] = -_runs.SPAN
            columns = firsts, edges >> 20 & _FIELD, edges & _FIELD, np.nan_to_num(room).astype(int)
            self._graphs[way] = [column.data for column in columns]
        return self._graphs[way]
