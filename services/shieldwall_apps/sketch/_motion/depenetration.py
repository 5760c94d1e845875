"""Overlaps resolve calmly: what lies on top of other ink glides to the nearest free place."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldwall_server.api import TICK_RATE

from .._model import boxes as _boxes
from .._model import ink
from .._model import run_length as _runs
from .._model.canvas import Canvas
from .._model.drawing import Drawing
from .._model.history import Step

_SPEED = 240 / TICK_RATE  # mm a tick
_EASE = 0.12  # the share of the rest of the way that a tick covers, at most
_REACHES = (24.0, 90.0, math.inf)  # mm; the searches, one a tick
_GRID = 128  # squares along a search's longer side, at most
_CHECKS_A_TICK = 8
_RETRY_TICKS = TICK_RATE // 2


@dataclass(eq=False)
class _Drift:
    drawings: list[Drawing]
    step: Step | None
    way: complex = 0  # what is left of it
    searches: int = 0


class Settling:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._drifts: dict[Drawing, _Drift] = {}
        self._arrived: deque[_Drift] = deque()
        self._lost: deque[_Drift] = deque()
        self._gliding: list[_Drift] = []
        self._stuck: deque[_Drift] = deque()  # there is no room for these

    def drop(self, drawings: Sequence[Drawing], step: Step | None, stay: bool = False) -> None:
        """They settle as one. With `stay`, smaller drawings under them make room instead."""
        canvas = self._canvas
        under = canvas.with_groups(canvas.under(drawings))
        room = sum(drawing.length for drawing in drawings)
        if not under or (stay and all(not d.holder and d.length < room for d in under)):
            canvas.set_afloat(drawings, False)
            for drawing in under:
                self._launch(canvas.with_groups([drawing]), step)
        else:
            self._launch(drawings, step)

    def tick(self) -> None:
        canvas = self._canvas
        strays, canvas.strays = canvas.strays, []
        for drawing in strays:
            self._drifts.pop(drawing, None)
        for drawing in strays:
            if drawing.alive and drawing not in self._drifts:
                self._launch(canvas.with_groups([drawing]), None)
        if self._stuck and canvas.world.tick % _RETRY_TICKS == 0:
            self._stuck[0].searches = len(_REACHES) - 1
            self._arrived.append(self._stuck.popleft())
        self._gliding = [drift for drift in self._gliding if self._glide(drift)]
        for _ in range(min(len(self._arrived), _CHECKS_A_TICK)):
            self._land(self._arrived.popleft())
        while self._lost and not self._search(self._lost.popleft()):
            pass

    def _launch(self, drawings: Sequence[Drawing], step: Step | None) -> None:
        drift = _Drift(list(drawings), step)
        self._canvas.set_afloat(drawings, True)
        self._drifts |= dict.fromkeys(drawings, drift)
        self._arrived.append(drift)

    def _remains(self, drift: _Drift) -> bool:
        """Meanwhile its drawings may have been taken up, deleted or set adrift anew."""
        own = [drawing for drawing in drift.drawings if self._drifts.get(drawing) is drift]
        drift.drawings = []
        for drawing in own:
            if drawing.alive and not drawing.holder and self._canvas.afloat[drawing.slot]:
                drift.drawings.append(drawing)
            else:
                del self._drifts[drawing]
        return bool(drift.drawings)

    def _land(self, drift: _Drift) -> None:
        if not self._remains(drift):
            return
        under = self._canvas.under(drift.drawings)
        if any(drawing.holder for drawing in under):
            self._arrived.append(drift)  # that may be about to leave
        elif under:
            self._lost.append(drift)
        else:
            self._canvas.set_afloat(drift.drawings, False)
            self._remains(drift)

    def _search(self, drift: _Drift) -> bool:
        if not self._remains(drift):
            return False
        way = _way_out(self._canvas, drift.drawings, _REACHES[drift.searches])
        if way is not None:
            drift.way, drift.searches = way, 0
            self._gliding.append(drift)
        elif drift.searches + 1 < len(_REACHES):
            drift.searches += 1
            self._lost.appendleft(drift)
        else:
            self._stuck.append(drift)
        return True

    def _glide(self, drift: _Drift) -> bool:
        if not self._remains(drift):
            return False
        if not drift.way:
            self._arrived.append(drift)
            return False
        left = abs(drift.way)
        stride = ink.rounded(drift.way / left * min(max(left * _EASE, 1), _SPEED))
        drift.way -= stride
        if drift.step:
            drift.step.handle(drift.drawings)
        self._canvas.slide(drift.drawings, [stride] * len(drift.drawings))
        return True


def _way_out(canvas: Canvas, drawings: Sequence[Drawing], reach: float) -> complex | None:
    """The shortest move to a free place on the table: all are tried at once, by correlation."""
    own, (width, height) = _boxes.union(drawing.box for drawing in drawings), canvas.world.size
    left, top, right, bottom = _boxes.grown(own, reach)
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
    origins = canvas.origins - corner
    runs = runs + ((origins.imag * _runs.SPAN + origins.real).astype(np.int64) << 32).repeat(counts)
    others = _runs.to_grid(runs[~canvas.afloat.repeat(counts)], shape, cell)
    rows = np.concatenate([_runs.moved(drawing.rows, -own_corner) for drawing in drawings])
    padded = -(-shape[0] // 16) * 16, -(-shape[1] // 16) * 16  # lengths that transform quickly
    spectrum = np.fft.rfft2(others, padded)
    spectrum *= np.fft.rfft2(_runs.to_grid(rows, size, cell), padded).conj()
    shared = np.fft.irfft2(spectrum, padded)[: shape[0] - size[0] + 1, : shape[1] - size[1] + 1]
    ys, xs = np.nonzero(shared < 0.5)
    ways = corner + (xs + 1j * ys) * cell - own_corner
    return complex(ways[np.abs(ways).argmin()]) if len(ways) else None
