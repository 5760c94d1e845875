"""Smooth motion from snapshots that arrive unevenly: the picture runs a little behind them."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from shieldwall._protocol.events import Event
from shieldwall._protocol.snapshot import Outline, Snapshot
from shieldwall._protocol.wire import TICK_RATE

_JUMP_MM = 120.0  # in a tick; anything faster was put there, and is not drawn on its way
_STALE_TICKS = 20  # an event older than this when first seen is not played


class Timeline:
    def __init__(self, delay: float) -> None:
        """`delay` is how many ticks the picture stays behind the earliest that snapshots come."""
        self._delay = delay
        self._snapshots: deque[Snapshot] = deque(maxlen=32)
        self._offset = 0.0  # our clock minus the server's, in ticks
        self._shown = 0.0
        self._last_event = 0
        self._events: deque[tuple[int, Event]] = deque(maxlen=512)

    @property
    def newest(self) -> Snapshot | None:
        return self._snapshots[-1] if self._snapshots else None

    def add(self, snapshot: Snapshot, now: float) -> None:
        offset, newest = now * TICK_RATE - snapshot.tick, self.newest
        if newest is None or newest.run != snapshot.run:
            self._snapshots.clear()
            self._events.clear()
            self._offset, self._shown, self._last_event = offset, 0.0, 0
        elif snapshot.tick <= newest.tick:
            return
        # Follow an earlier arrival quickly, and a later one slowly: it may be only a hiccup.
        gap = offset - self._offset
        self._offset += gap * (1.0 if abs(gap) > 15 else 0.3 if gap < 0 else 0.02)
        self._snapshots.append(snapshot)
        for number, tick, event in snapshot.events:
            if number > self._last_event:
                self._last_event = number
                if snapshot.tick - tick <= _STALE_TICKS:
                    self._events.append((tick, event))

    def at(self, now: float) -> tuple[Snapshot, list[Event]] | None:
        """The picture for `now`, and the events that it has reached since the last call."""
        snapshots = self._snapshots
        if not snapshots:
            return None
        wanted = max(now * TICK_RATE - self._offset - self._delay, self._shown, snapshots[0].tick)
        self._shown = tick = min(wanted, snapshots[-1].tick)
        while len(snapshots) > 1 and snapshots[1].tick <= tick:
            snapshots.popleft()
        picture = snapshots[0]
        if picture.tick < tick:
            share = (tick - picture.tick) / (snapshots[1].tick - picture.tick)
            picture = _between(picture, snapshots[1], share)
        events = []
        while self._events and self._events[0][0] <= picture.tick:
            events.append(self._events.popleft()[1])
        return picture, events


def _between(old: Snapshot, new: Snapshot, share: float) -> Snapshot:
    """What `new` holds, moved back towards where `old` had it."""
    reach = _JUMP_MM * (new.tick - old.tick)
    _, before, after = np.intersect1d(old.entities.ids, new.entities.ids, True, True)
    poses = new.entities.poses.copy()
    change = poses[after] - old.entities.poses[before]
    change[:, 2] = (change[:, 2] + math.pi) % math.tau - math.pi
    change[np.hypot(change[:, 0], change[:, 1]) > reach] = 0
    poses[after] -= change * (1 - share)
    earlier = {outline.id: outline for outline in old.outlines}

    def moved_back(outline: Outline) -> Outline:
        if outline.id not in earlier:
            return outline
        ring, was = outline.rings[0], earlier[outline.id].rings[0]
        shift = (ring.min(axis=0) + ring.max(axis=0) - was.min(axis=0) - was.max(axis=0)) / 2
        back = shift * (1 - share) * (math.hypot(*shift) < reach)
        return replace(outline, rings=tuple(ring - back for ring in outline.rings))

    outlines = tuple(map(moved_back, new.outlines))
    return replace(new, entities=replace(new.entities, poses=poses), outlines=outlines)
