"""Particles for sparks, fire, fireworks and trails. The vertex shader moves them by their age."""

import math
from typing import Any

import numpy as np
import numpy.typing as npt
from arcade import ArcadeContext
from arcade.gl import BufferDescription

from shieldwall._geometry.motion import Ring
from shieldwall._protocol.events import Event
from shieldwall_display._render.programs import shared_program
from shieldwall_display._view import View

_MAX_PARTICLES = 12000
_DOT, _RING, _STREAK = 0.0, 1.0, 2.0
_TRAIL_SECONDS = 0.17
_Values = float | complex | npt.NDArray[np.float64] | Ring


class Particles:
    def __init__(self, context: ArcadeContext) -> None:
        self._random = np.random.default_rng()
        self._rows = np.empty((0, 12), np.float32)
        self._new: list[npt.NDArray[np.float32]] = []
        self._epoch = 0.0  # times are kept relative to it, since a float32 has few digits
        self._now = 0.0
        self._program = shared_program(context, "particle")
        self._buffer = context.buffer(reserve=_MAX_PARTICLES * 48, usage="stream")
        corners = context.buffer(data=np.array([-1, -1, 1, -1, -1, 1, 1, 1], "f4").tobytes())
        layout = [
            BufferDescription(corners, "2f", ["corner"]),
            BufferDescription(self._buffer, "4f 4f 4f", ["path", "life", "rgb"], instanced=True),
        ]
        self._geometry = context.geometry(layout, mode=context.TRIANGLE_STRIP)

    def advance(self, now: float) -> None:
        """Set the time. Call it before adding the particles of each draw."""
        if now - self._epoch > 600:
            self._rows[:, 4] -= now - self._epoch
            self._epoch = now
        self._now = now - self._epoch

    def add_trails(
        self, start: Ring, end: Ring, widths: _Values, rgb: npt.NDArray[np.float64], seconds: float
    ) -> None:
        travel, sizes = end - start, widths * 0.7
        self._add(len(start), _STREAK, start, travel, _TRAIL_SECONDS, sizes, rgb, span=seconds)

    def add_effect(self, event: Event) -> None:
        at, size = complex(*event.at), min(abs(event.size), 2000.0)
        rgb = np.array(event.colour[:3]) / 255
        match event.effect:
            case "sparks":
                self._add(1, _DOT, at, 0, 0.2, size * 0.7, rgb)
                colours = np.where(self._random.uniform(size=(30, 1)) < 0.5, rgb, (1, 0.75, 0.3))
                self._burst(30, at, (0.2, size * 1.6), (0.25, 0.7), 2.4, colours)
            case "flash":
                self._add(1, _DOT, at, 0, 0.22, size * 1.2, rgb * 0.5 + 0.4)
                self._burst(8, at, (0.4, size * 1.5), (0.3, 0.3), 1.8, rgb)
            case "ring":
                self._add(1, _RING, at, 0, 0.25 + min(size / 400, 0.5), size, rgb)
            case "fire":
                self._add_fire(at, size, event.angle)
            case "fireworks":
                self._add(1, _DOT, at, 0, 0.3, size * 0.6, rgb * 0.6)
                self._burst(90, at, (0.85, size), (0.9, 1.5), 5.0, rgb)
                self._burst(60, at, (0.1, size * 0.7), (0.6, 1.6), 2.6, rgb * 0.6 + 0.4)

    def draw(self, view: View) -> None:
        rows = np.concatenate([self._rows, *self._new])
        self._rows, self._new = rows[rows[:, 4] + rows[:, 5] > self._now][-_MAX_PARTICLES:], []
        born = self._rows[self._rows[:, 4] <= self._now]
        if len(born):
            self._buffer.orphan()
            self._buffer.write(born.tobytes())
            self._program["view"], self._program["now"] = view.matrix, self._now
            self._geometry.render(self._program, vertices=4, instances=len(born))

    def _add_fire(self, at: complex, length: float, angle: float) -> None:
        uniform, count = self._random.uniform, round(min(length, 400) * 5) + 1
        line = at + uniform(-0.5, 0.5, count) * length * np.exp(1j * angle)
        flames = np.column_stack([np.ones(count), uniform(0.12, 0.5, count), np.full(count, 0.04)])
        delays = uniform(0, 1, count) ** 1.6 * 3.5
        self._burst(count, line, (0.1, 30), (0.4, 0.9), uniform(6, 15, count), flames * 0.4, delays)
        embers = count // 6
        self._burst(embers, line[:embers], (0.1, 170), (0.5, 1.4), 2.6, flames[:embers])
        self._add(1, _RING, at, 0, 0.6, length * 1.1, np.array([1, 0.6, 0.25]))

    def _burst(
        self,
        count: int,
        at: _Values,
        reach: tuple[float, float],
        seconds: tuple[float, float],
        size: _Values,
        rgb: npt.NDArray[np.float64],
        delay: _Values = 0.0,
    ) -> None:
        """Add dots that fly in random directions, with lifetimes in the range `seconds`.

        `reach` is the shortest distance as a fraction of the longest, then the longest in mm.
        """
        uniform, (least, longest) = self._random.uniform, reach
        travel = np.exp(1j * uniform(0, math.tau, count)) * uniform(least, 1, count) * longest
        self._add(count, _DOT, at, travel, uniform(*seconds, count), size, rgb, delay)

    def _add(
        self,
        count: int,
        kind: float,
        at: _Values,
        travel: _Values,
        seconds: _Values,
        size: _Values,
        rgb: npt.NDArray[np.float64],
        delay: _Values = 0.0,
        span: float = 0.0,
    ) -> None:
        rows = np.empty((count, 12), np.float32)
        path = np.real(at), np.imag(at), np.real(travel), np.imag(travel)
        columns: tuple[Any, ...] = *path, self._now + delay, seconds, size, kind
        for index, column in enumerate(columns):
            rows[:, index] = column
        rows[:, 8:11], rows[:, 11] = rgb, span
        self._new.append(rows)
