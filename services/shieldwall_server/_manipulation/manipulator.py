"""Lets hands move pieces, by whichever technique the app has chosen."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, get_args

import pymunk

from shieldwall._protocol.looks import Look
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._manipulation.filtered_input import FingerTrace, OutlineTrace, Trace
from shieldwall_server._manipulation.movables import STRIDE, Pieces
from shieldwall_server._manipulation.outline_proxy import OutlineProxy
from shieldwall_server._manipulation.particle_proxy import Particles
from shieldwall_server._manipulation.point_proxies import (
    FingerProxy,
    ForceProxy,
    PointProxy,
    SpringProxy,
)
from shieldwall_server._manipulation.proxy import PROXY, Proxy
from shieldwall_server._manipulation.proxy_set import Proxies

Technique = Literal["hybrid", "force", "joints", "proxy", "particles"]
TECHNIQUES: tuple[Technique, ...] = get_args(Technique)

_POINTS = {"hybrid": FingerProxy, "force": ForceProxy, "joints": SpringProxy, "proxy": PointProxy}
_MAX_SUBSTEPS = 12
_MAX_WORK = 5000  # substeps times pieces: better that a few grains slip under than a late tick
# What lands in one tick: about ten hands. The rest of a crowd lands later, so that a server which
# cannot keep up with it learns so before it has stalled for long.
_LANDING_VERTICES, _LANDING_FINGERS = 1000, 50


class Manipulator:
    def __init__(self, space: pymunk.Space) -> None:
        self.pieces = Pieces(space)
        self.particles = Particles(self.pieces)
        self.technique: Technique = "hybrid"
        self.traces: dict[int, Trace] = {}  # by the id of the touch or shield
        self.proxies = Proxies(self.pieces)
        self._acting: Technique = self.technique
        space.add_wildcard_collision_handler(PROXY).begin = self._begin

    def follow(self, touches: Sequence[Touch], shields: Sequence[Shield]) -> None:
        """Move the traces on by a tick."""
        before, self.traces = self.traces, {}
        landing, fingers = _LANDING_VERTICES, _LANDING_FINGERS
        for shield in shields:
            if not shield.solid or shield.is_finger:
                continue
            if trace := before.get(shield.id):
                self.traces[shield.id] = trace
            elif landing > 0:
                self.traces[shield.id] = OutlineTrace(shield)
                landing -= sum(map(len, (shield._contour.ring, *shield._contour.holes))) + 30
        for touch in touches:
            if touch.shield is not None and not touch.shield.solid:
                continue
            if trace := before.get(touch.id):
                self.traces[touch.id] = trace
            elif (fingers := fingers - 1) >= 0:
                self.traces[touch.id] = FingerTrace(touch)
        tips: dict[Shield | None, list[FingerTrace]] = {}
        for trace in reversed(self.traces.values()):  # fingers first
            trace.advance()
            if isinstance(trace, FingerTrace):
                tips.setdefault(trace.hand, []).append(trace)
            elif isinstance(trace, OutlineTrace):
                trace.feel_tips(tips.get(trace.shield, []))

    def act(self, substeps: int, top_speed: float, between: Callable[[], None]) -> int:
        """Get the space ready for a tick. Returns how many substeps that needs.

        `between` is called once the pieces have been read, before hands move them.
        """
        traces = self._chosen() if self.pieces else []
        by_particles = self.technique == "particles"
        if self._acting != self.technique:
            self._acting = self.technique
            self.proxies.keep([], self._make_proxy, lambda _: False)
        self.proxies.keep([] if by_particles else traces, self._make_proxy, _throws)
        self.pieces.read()
        between()
        needed = self.particles.act(traces if by_particles else []) / STRIDE + self.proxies.feel()
        affordable = min(_MAX_SUBSTEPS, _MAX_WORK // max(len(self.pieces.rows), 1))
        substeps = max(substeps, min(math.ceil(needed), affordable))
        self.proxies.drive(1 / TICK_RATE / substeps)
        self.pieces.rub(1 / TICK_RATE / substeps, top_speed)
        return substeps

    def feedback(self) -> Look | None:
        parts = [part for proxy in self.proxies.by_trace.values() for part in proxy.feedback()]
        parts += self.particles.feedback()
        return Look(*parts) if parts else None

    def _chosen(self) -> list[Trace]:
        """Particles know a hand by its outline, points by its fingertips, the hybrid by both."""
        if self.technique == "hybrid":
            return [trace for trace in self.traces.values() if not self._lies_flat(trace)]
        traces = dict(self.traces)
        for number, trace in self.traces.items():
            if isinstance(trace, FingerTrace) and (hand := trace.hand) and not hand.is_finger:
                traces.pop(number if self.technique == "particles" else hand.id, None)
        return list(traces.values())

    def _lies_flat(self, trace: Trace) -> bool:
        """A fingertip within a flat hand adds nothing to it, until the hand arches."""
        if (
            not isinstance(trace, FingerTrace)
            or trace.hand is None
            or trace in self.proxies.by_trace
        ):
            return False
        hand = self.traces.get(trace.hand.id)
        return isinstance(hand, OutlineTrace) and trace in hand.flat_tips

    def _make_proxy(self, trace: Trace) -> Proxy:
        if self.technique == "hybrid" and isinstance(trace, OutlineTrace):
            return OutlineProxy(trace, self.pieces)
        return _POINTS[self.technique](trace, self.pieces)

    def _begin(self, arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
        own, other = arbiter.shapes
        piece = self.pieces.by_shape.get(other)
        if not (piece and piece.entity.pushable and piece.body.body_type == pymunk.Body.DYNAMIC):
            return False
        proxy = self.proxies.by_body.get(own.body)
        return proxy is None or proxy.meets(piece)


def _throws(trace: Trace) -> bool:
    """A finger whose source fell silent did not mean to let go."""
    return not (isinstance(trace, FingerTrace) and trace.touch.cancelled)
