"""Builds what displays receive: snapshots, and the looks that they refer to."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np

from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import look_fields
from shieldwall._protocol.snapshot import MAX_EVENTS, Outline, Snapshot
from shieldwall._protocol.timing import EVENT_LIFETIME, TICK_RATE, ticks
from shieldwall_server._input.shield import Shield
from shieldwall_server._internals import internals
from shieldwall_server._sim.simulation import Simulation

_EVENT_TICKS = ticks(EVENT_LIFETIME)
_LOOK_TICKS = 5 * TICK_RATE  # how long an unused look can still be fetched


class SnapshotBuilder:
    def __init__(self, simulation: Simulation, first_run: int = 0) -> None:
        """Run ids begin at `first_run`. Servers must differ in it, as displays cache by run."""
        self._simulation = simulation
        self._run_ids = count(first_run)
        self._event_ids = count(1)
        self._begin_run()

    def _begin_run(self) -> None:
        self._start = self._simulation.start  # holding the run itself would keep it in memory
        self.run_id = next(self._run_ids)
        self._events: deque[tuple[int, int, Event]] = deque(maxlen=MAX_EVENTS)

    def looks(self, ids: Iterable[int]) -> list[tuple[int, dict[str, Any]]]:
        current = self._start is self._simulation.start
        looks = self._simulation.run.engine.render_table.looks if current else {}
        return [(n, look_fields(looks[n])) for n in ids if n in looks]

    def snapshot(self, events: list[Event]) -> Snapshot:
        """Build this tick's snapshot. Call it once in each tick, with that tick's events."""
        simulation = self._simulation
        if self._start is not simulation.start:
            self._begin_run()
        world, tick = simulation.run.world, simulation.tick
        self._events.extend((next(self._event_ids), tick, event) for event in events)
        while self._events and self._events[0][1] <= tick - _EVENT_TICKS:
            self._events.popleft()
        entities, live = simulation.run.engine.render_table.columns()
        if tick % _LOOK_TICKS == 0:
            simulation.run.engine.render_table.drop_unused_looks()
        contacts = [(*t.position, math.nan if t.angle is None else t.angle) for t in world.touches]
        return Snapshot(
            run=self.run_id,
            tick=tick,
            app=simulation.start.app,
            size=simulation.config.size,
            entities=entities,
            outlines=tuple(
                Outline(s.id, (s.outline, *s.holes), s.colour, not s.solid) for s in world.shields
            ),
            contacts=np.array(contacts).reshape(-1, 3),
            live=live,
            events=tuple(self._events),
            score=tuple(world.score),
            sources={name: (f.seq, f.time) for name, f in simulation.sources.frames.items()},
            demo=simulation.demo_is_playing,
            reported={s.id: (s.source, _still_to_move(s)) for s in world.shields},
        )


def _still_to_move(shield: Shield) -> complex:
    """Return the part of a slow source's last move that is left for the coming ticks."""
    motion = internals(shield)
    return motion.contour.moments.centre - motion.centre
