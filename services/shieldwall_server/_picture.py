"""What displays are told of the simulation: snapshots, and the looks that they name."""

import math
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from shieldwall._events import Event
from shieldwall._looks import Look, look_fields, pack_colour
from shieldwall._snapshot import MAX_EVENTS, Entities, Outline, Snapshot
from shieldwall._wire import TICK_RATE
from shieldwall_server._simulation import Simulation

_EVENT_TICKS = TICK_RATE // 2
_LOOK_TICKS = 5 * TICK_RATE  # how long an unused look can still be fetched
_LIVE = 0  # the look id of an entity whose look is in the snapshot itself

_packed_tint = lru_cache(4096)(pack_colour)


class Picture:
    def __init__(self, simulation: Simulation, first_run: int = 0) -> None:
        """`first_run` should differ between servers, or a display would keep another's looks."""
        self._simulation = simulation
        self._run_ids = count(first_run)
        self._event_ids = count(1)
        self._forget()

    def _forget(self) -> None:
        self._run = self._simulation.run
        self.run_id = next(self._run_ids)
        self._look_ids = count(_LIVE + 1)
        self._ids: dict[Look, int] = {}
        self._looks: dict[int, Look] = {}
        self._used: set[int] = set()
        self._events: deque[tuple[int, int, Event]] = deque(maxlen=MAX_EVENTS)

    def looks(self, ids: Iterable[int]) -> list[tuple[int, dict[str, Any]]]:
        return [(n, look_fields(self._looks[n])) for n in ids if n in self._looks]

    def snapshot(self, events: list[Event]) -> Snapshot:
        """Call it once a tick, with that tick's events."""
        simulation = self._simulation
        if self._run is not simulation.run:
            self._forget()
        world, tick = self._run.world, simulation.tick
        self._events.extend((next(self._event_ids), tick, event) for event in events)
        while self._events and self._events[0][1] <= tick - _EVENT_TICKS:
            self._events.popleft()
        entities, live = self._entities()
        if tick % _LOOK_TICKS == 0:
            self._ids = {look: n for look, n in self._ids.items() if n in self._used}
            self._looks = {n: look for look, n in self._ids.items()}
            self._used.clear()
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
        )

    def _entities(self) -> tuple[Entities, dict[int, Look]]:
        live: dict[int, Look] = {}
        numbers: list[int] = []
        poses: list[float] = []
        for entity in self._run.world._entities.values():
            if (look := entity.look) is None:
                continue
            if entity.live:
                live[entity.id], look_id = look, _LIVE
            elif not (look_id := self._ids.get(look, 0)):
                look_id = self._ids[look] = next(self._look_ids)
                self._looks[look_id] = look
            numbers += entity.id, look_id, entity.layer, _packed_tint(entity.tint)
            poses += *entity.position, entity.angle, *entity.scale
        self._used.update(numbers[1::4])
        ids, looks, layers, tints = np.array(numbers, np.int64).reshape(-1, 4).T
        return Entities(
            ids.astype(np.uint32),
            looks.astype(np.uint32),
            layers.clip(-128, 127).astype(np.int8),
            tints.astype(np.uint32),
            np.nan_to_num(np.array(poses, float).reshape(-1, 5)),
        ), live
