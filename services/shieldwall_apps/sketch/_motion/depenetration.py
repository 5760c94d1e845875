"""Depenetration: a drawing that overlaps others, or is off the page, slides to a free place."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldwall_server.api import TICK_RATE
from .._model import aabb, ink, run_length
from .._model.canvas import Canvas
from .._model.drawing import Drawing, bounds
from .._model.history import UndoStep
from .._model.pacing import paced, spend

_SPEED = 240 / TICK_RATE  # mm a tick
_EASE = 0.12  # the largest share of the remaining distance that is covered in a tick
_SEARCH_RADII = (24.0, 90.0, math.inf)  # mm; the radii of successive searches, one in a tick
_GRID = 128  # squares along a search's longer side, at most
_CHECKS_A_TICK = 8
_RETRY_TICKS = TICK_RATE // 2


@dataclass(eq=False)
class _Job:
    """Drawings that move to a free place together."""

    drawings: list[Drawing]
    step: UndoStep | None
    offset: complex = 0  # the remaining move
    searches: int = 0


class Depenetration:
    """Checks floating drawings for overlaps, searches for free places, and moves them there."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._jobs: dict[Drawing, _Job] = {}
        self._to_check: deque[_Job] = deque()
        self._to_search: deque[_Job] = deque()
        self._moving: list[_Job] = []
        self._stuck: deque[_Job] = deque()  # there is no room for these

    def drop(self, drawings: Sequence[Drawing], step: UndoStep | None, stay: bool = False) -> None:
        """Move drawings clear as one. With `stay`, smaller drawings under them move instead."""
        canvas = self._canvas
        under = canvas.with_groups(canvas.under(drawings))
        spend(0.3 * len(drawings))
        room = sum(drawing.length for drawing in drawings)
        stays = not under or (stay and all(not d.holder and d.length < room for d in under))
        if stays and not canvas.page.hides_any(drawings):
            canvas.set_floating(drawings, False)
            for drawing in under:
                self._start(canvas.with_groups([drawing]), step)
        else:
            self._start(drawings, step)

    def tick(self) -> None:
        canvas = self._canvas
        unsettled, canvas.unsettled = canvas.unsettled, []
        for drawing in unsettled:
            self._jobs.pop(drawing, None)
        for drawing in paced(unsettled, 5):
            if drawing.alive and drawing not in self._jobs:
                self._start(canvas.with_groups([drawing]), None)
        if self._stuck and canvas.world.tick % _RETRY_TICKS == 0:
            self._stuck[0].searches = len(_SEARCH_RADII) - 1
            self._to_check.append(self._stuck.popleft())
        self._moving = [job for job in self._moving if self._advance(job)]
        for _ in range(min(len(self._to_check), _CHECKS_A_TICK)):
            self._check(self._to_check.popleft())
        while self._to_search and not self._search(self._to_search.popleft()):
            pass

    def _start(self, drawings: Sequence[Drawing], step: UndoStep | None) -> None:
        job = _Job(list(drawings), step)
        self._canvas.set_floating(drawings, True)
        self._jobs |= dict.fromkeys(drawings, job)
        self._to_check.append(job)

    def _prune(self, job: _Job) -> bool:
        """Drop drawings that are now held, deleted or in a new job. Return whether any remain."""
        spend(4 + 0.5 * len(job.drawings))
        own = [drawing for drawing in job.drawings if self._jobs.get(drawing) is job]
        job.drawings = []
        for drawing in own:
            if drawing.alive and not drawing.holder and self._canvas.floating[drawing.slot]:
                job.drawings.append(drawing)
            else:
                del self._jobs[drawing]
        return bool(job.drawings)

    def _check(self, job: _Job) -> None:
        if not self._prune(job):
            return
        under = self._canvas.under(job.drawings)
        if any(drawing.holder for drawing in under):
            self._to_check.append(job)  # wait, since a held drawing may move away
        elif under or self._canvas.page.hides_any(job.drawings):
            self._to_search.append(job)
        else:
            self._canvas.set_floating(job.drawings, False)
            self._prune(job)

    def _search(self, job: _Job) -> bool:
        if not self._prune(job):
            return False
        offset = _nearest_free_offset(self._canvas, job.drawings, _SEARCH_RADII[job.searches])
        if offset is not None:
            job.offset, job.searches = offset, 0
            self._moving.append(job)
        elif job.searches + 1 < len(_SEARCH_RADII):
            job.searches += 1
            self._to_search.appendleft(job)
        elif self._canvas.page.hides_any(job.drawings):
            self._force_on_to_page(job)
        else:
            self._stuck.append(job)
        return True

    def _force_on_to_page(self, job: _Job) -> None:
        """Move drawings on to the page, over others. Shrink them if they are too large for it."""
        pose = self._canvas.page.fitting(bounds(job.drawings))
        self._moving.append(job)
        if pose.turn == 1:
            job.offset = ink.rounded(pose.shift)
            return
        if job.step:
            job.step.record_state(job.drawings)
        for drawing in job.drawings:
            self._canvas.apply_pose(drawing, pose)

    def _advance(self, job: _Job) -> bool:
        if not self._prune(job):
            return False
        if not job.offset:
            self._to_check.append(job)
            return False
        left = abs(job.offset)
        stride = ink.rounded(job.offset / left * min(max(left * _EASE, 1), _SPEED))
        job.offset -= stride
        if job.step:
            job.step.record_state(job.drawings)
        self._canvas.slide(job.drawings, [stride] * len(job.drawings))
        return True


def _nearest_free_offset(
    canvas: Canvas, drawings: Sequence[Drawing], reach: float
) -> complex | None:
    """Return the shortest move to a free place, or None. The method is FFT cross-correlation."""
    own, (width, height) = bounds(drawings), canvas.world.size
    left, top, right, bottom = aabb.grown(own, reach)
    window = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    corner = complex(math.ceil(window[0]), math.ceil(window[1]))
    sides = window[3] - corner.imag, window[2] - corner.real
    cell = max(math.ceil(max(sides) / _GRID / (2 if reach == math.inf else 1)), 1)
    own_corner = complex(math.floor(own[0]) - 1, math.floor(own[1]) - 1)
    size = math.ceil((own[3] - own[1] + 4) / cell), math.ceil((own[2] - own[0] + 4) / cell)
    shape = int(sides[0] // cell), int(sides[1] // cell)
    if size[0] > shape[0] or size[1] > shape[1]:
        return None
    runs, counts = canvas.contours(0)
    spend(100 + run_length.RUN_COST * len(runs) + 0.04 * shape[0] * shape[1])
    origins = canvas.origins - corner
    offsets = (origins.imag * run_length.SPAN + origins.real).astype(np.int64)
    runs = runs + (offsets << 32).repeat(counts)
    covers = [run_length.moved(cover.rows, -corner) for cover in canvas.page.covers]
    taken = np.concatenate([runs[~canvas.floating.repeat(counts)], *covers])
    others = run_length.to_grid(taken, shape, cell)
    rows = np.concatenate(
        [run_length.moved(drawing.rows, -own_corner) for drawing in paced(drawings, 4)]
    )
    padded = -(-shape[0] // 16) * 16, -(-shape[1] // 16) * 16  # lengths that transform quickly
    spectrum = np.fft.rfft2(others, padded)
    spectrum *= np.fft.rfft2(run_length.to_grid(rows, size, cell), padded).conj()
    shared = np.fft.irfft2(spectrum, padded)[: shape[0] - size[0] + 1, : shape[1] - size[1] + 1]
    ys, xs = np.nonzero(shared < 0.5)
    offsets = corner + (xs + 1j * ys) * cell - own_corner
    return complex(offsets[np.abs(offsets).argmin()]) if len(offsets) else None
