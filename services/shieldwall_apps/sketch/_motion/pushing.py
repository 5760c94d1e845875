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

from shieldwall_server.api import compiled
from .._model import aabb, ink
from .._model.canvas import Canvas
from .._model.drawing import Drawing, bounds
from .._model.history import UndoStep
from .._model.pacing import spend
from .._model.points import Floats, Polyline
from .._model.run_length import RUN_COST, SPAN, Runs, label_of, span_of

_SUBSTEP_MM = 4.0  # mm; the longest step to the side in a slanting drag
_MAX_SUBSTEPS = 48
_RUNS_A_TICK = 24_000  # on a fuller canvas, the substeps are longer
_Integers = npt.NDArray[np.int64]


@dataclass
class Drag:
    """The move that one gesture asks for in this tick, and the part of it that was possible."""

    drawings: Sequence[Drawing]
    wanted: complex  # whole millimetres
    step: UndoStep
    done: complex = 0

    @property
    def swept(self) -> aabb.Box:
        box = bounds(self.drawings)
        return aabb.grown(aabb.union([box, aabb.shifted(box, self.wanted)]), 2)


def push(canvas: Canvas, drags: Sequence[Drag]) -> None:
    """Perform each drag as far as the table's edges, the palettes and held drawings allow."""
    colliding: list[Drag] = []
    for drag in drags:
        swept = drag.swept
        if (
            colliding
            or canvas.page.covers_in(swept)
            or len(canvas.near(swept)) > len(drag.drawings)
        ):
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
    held = np.append(np.zeros(len(bodies), bool), True)  # the last body is the page's covers
    held[bodies[[d.slot for d in canvas.held if not canvas.floating[d.slot]]]] = True
    shifts = np.zeros(len(held), complex)  # by body
    pushers = np.zeros(len(held), np.int64)  # by body, the last drag that moved it
    dragged = bodies[[drag.drawings[0].slot for drag in colliding]]
    for substep in range(substeps):
        after = [ink.rounded(drag.wanted * (substep + 1) / substeps) for drag in colliding]
        before = [ink.rounded(drag.wanted * substep / substeps) for drag in colliding]
        steps = [end - start for start, end in zip(before, after, strict=True)]
        for axis, unit in enumerate((1, 1j)):
            distances = [round((step / unit).real) for step in steps]
            if not any(distances):
                continue
            runs = _placed_runs(canvas, axis, bodies, shifts[bodies])
            room = _room(canvas.boxes, axis, canvas.world.size[axis], bodies, held, shifts)
            shifts += unit * _push_along(runs, room, dragged, np.array(distances), pushers)
    slots = np.flatnonzero(shifts[bodies])
    for number, drag in enumerate(colliding):
        drag.step.record_state(canvas.in_slots(slots[pushers[bodies[slots]] == number].tolist()))
        drag.done = complex(shifts[bodies[drag.drawings[0].slot]])
    canvas.slide(canvas.in_slots(slots.tolist()), shifts[bodies[slots]].tolist())


def _bodies(canvas: Canvas, drags: Sequence[Drag]) -> _Integers:
    """Return a body id for each slot. Drawings that move together have the same id."""
    bodies = np.arange(len(canvas.slots))
    grouped = np.flatnonzero(canvas.groups)
    _, first, which = np.unique(canvas.groups[grouped], return_index=True, return_inverse=True)
    bodies[grouped] = grouped[first][which]
    for drag in drags:
        bodies[[drawing.slot for drawing in drag.drawings]] = drag.drawings[0].slot
    return bodies


def _placed_runs(canvas: Canvas, axis: int, bodies: _Integers, shifts: Polyline) -> Runs:
    """Return the sorted runs of the covers and the shifted solid drawings, labelled by body."""
    runs, counts = canvas.contours(axis)
    spend(100 + RUN_COST * len(runs) + 0.03 * len(counts))
    origins = canvas.origins + shifts
    along, across = (origins.imag, origins.real) if axis else (origins.real, origins.imag)
    runs = runs + ((across * SPAN + along).astype(np.int64) << 32 | bodies).repeat(counts)
    if canvas.floating.any():
        runs = runs[~canvas.floating.repeat(counts)]
    covers = [(c.columns if axis else c.rows) | len(bodies) for c in canvas.page.covers]
    runs = np.concatenate([runs, *covers])
    runs.sort()
    return runs


@compiled("(float64[:, ::1], int64, float64, int64[::1], boolean[::1], complex128[::1])")
def _room(
    boxes: Floats,
    axis: int,
    side: float,
    bodies: _Integers,
    held: npt.NDArray[np.bool_],
    shifts: Polyline,
) -> _Integers:
    """Return how far each body can go backwards (row 0) and forwards (row 1) on the table."""
    room = np.full((2, len(held)), SPAN)
    room[0, -1] = room[1, -1] = -SPAN
    for slot, body in enumerate(bodies):
        shift = shifts[body].imag if axis else shifts[body].real
        if held[body]:
            room[0, body] = room[1, body] = -SPAN
        elif not math.isnan(boxes[slot, axis]):
            room[0, body] = min(room[0, body], int(boxes[slot, axis] + shift))
            room[1, body] = min(room[1, body], int(side - boxes[slot, axis + 2] - shift))
    return room


@compiled()
def _gap_graph(runs: Runs, bodies: int, reach: int) -> tuple[_Integers, _Integers]:
    """Return the gaps below `reach` between bodies, as linked lists: their heads, and the edges.

    Each body has a list for going backwards (row 0 of the heads) and one for going forwards. An
    edge is a neighbour, the gap to it, and the next edge or -1.
    """
    heads, edges, count = np.full((2, bodies), -1), np.empty((2 * len(runs), 3), np.int64), 0
    for i in range(len(runs) - 1):
        one, other = label_of(runs[i]), label_of(runs[i + 1])
        gap = max(span_of(runs[i + 1])[0] - span_of(runs[i])[1], 0)
        if one != other and gap < reach:
            for way, body, neighbour in ((0, other, one), (1, one, other)):
                head = heads[way, body]
                if head >= 0 and edges[head, 0] == neighbour:
                    edges[head, 1] = min(edges[head, 1], gap)
                else:
                    edges[count, 0], edges[count, 1], edges[count, 2] = neighbour, gap, head
                    heads[way, body], count = count, count + 1
    return heads, edges


@compiled("(int64[::1], int64[:, ::1], int64[::1], int64[::1], int64[::1])")
def _push_along(
    runs: Runs, room: _Integers, dragged: _Integers, distances: _Integers, pushers: _Integers
) -> _Integers:
    """Move each dragged body, and those in its way, by Dijkstra's algorithm. Return all shifts."""
    bodies, reach = len(pushers), 0
    for distance in distances:
        reach = max(reach, 2 * abs(distance))
    heads, edges = _gap_graph(runs, bodies, reach)
    shifts = np.zeros(bodies, np.int64)
    for number, pusher in enumerate(dragged):
        way, limit = int(distances[number] > 0), abs(distances[number])
        sign, slack, queue = 2 * way - 1, np.full(bodies, SPAN), [(0, pusher)]
        while queue and queue[0][0] < limit:
            total, body = heapq.heappop(queue)
            if slack[body] < SPAN:
                continue
            slack[body], ahead, edge = total, sign * shifts[body], heads[way, body]
            if body != pusher:
                limit = min(limit, total + max(room[way, body] - ahead, 0))
            while edge >= 0:
                other = edges[edge, 0]
                further = total + edges[edge, 1] + sign * shifts[other] - ahead
                if further < limit and slack[other] == SPAN:
                    heapq.heappush(queue, (further, other))
                edge = edges[edge, 2]
        for body in range(bodies):
            if slack[body] < limit:
                shifts[body] += sign * (limit - slack[body])
                pushers[body] = number
    return shifts
