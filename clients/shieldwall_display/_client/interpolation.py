"""Snapshot interpolation: smooth motion from snapshots that arrive at uneven times."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from shieldwall._protocol.events import Event
from shieldwall._protocol.snapshot import Outline, Snapshot
from shieldwall._protocol.timing import TICK_RATE

_TELEPORT_MM = 120.0  # per tick; a longer move is a teleport, and is not interpolated
_STALE_TICKS = 20  # an event older than this when first seen is not played


class Timeline:
    """A jitter buffer of snapshots, which is played back a little behind the newest one."""

    def __init__(self, delay: float) -> None:
        """`delay` is the lag in ticks, counted from the earliest time at which snapshots arrive."""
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
        # Adapt quickly to an early arrival, and slowly to a late one, which may be an outlier.
        gap = offset - self._offset
        self._offset += gap * (1.0 if abs(gap) > 15 else 0.3 if gap < 0 else 0.02)
        self._snapshots.append(snapshot)
        for number, tick, event in snapshot.events:
            if number > self._last_event:
                self._last_event = number
                if snapshot.tick - tick <= _STALE_TICKS:
                    self._events.append((tick, event))

    def at(self, now: float) -> tuple[Snapshot, list[Event]] | None:
        """Return the snapshot interpolated for `now`, and the events due since the last call."""
        snapshots = self._snapshots
        if not snapshots:
            return None
        wanted = max(now * TICK_RATE - self._offset - self._delay, self._shown, snapshots[0].tick)
        self._shown = tick = min(wanted, snapshots[-1].tick)
        while len(snapshots) > 1 and snapshots[1].tick <= tick:
            snapshots.popleft()
        shown = snapshots[0]
        if shown.tick < tick:
            fraction = (tick - shown.tick) / (snapshots[1].tick - shown.tick)
            shown = _interpolate(shown, snapshots[1], fraction)
        events = []
        while self._events and self._events[0][0] <= shown.tick:
            events.append(self._events.popleft()[1])
        return shown, events


def _interpolate(old: Snapshot, new: Snapshot, fraction: float) -> Snapshot:
    """Return `new` with its entities and outlines at `fraction` of the way from `old`."""
    max_move = _TELEPORT_MM * (new.tick - old.tick)
    _, before, after = np.intersect1d(old.entities.ids, new.entities.ids, True, True)
    poses = new.entities.poses.copy()
    change = poses[after] - old.entities.poses[before]
    change[:, 2] = (change[:, 2] + math.pi) % math.tau - math.pi
    change[np.hypot(change[:, 0], change[:, 1]) > max_move] = 0
    poses[after] -= change * (1 - fraction)
    earlier = {outline.id: outline for outline in old.outlines}

    def moved_back(outline: Outline) -> Outline:
        if outline.id not in earlier:
            return outline
        ring, old_ring = outline.rings[0], earlier[outline.id].rings[0]
        shift = (
            ring.min(axis=0) + ring.max(axis=0) - old_ring.min(axis=0) - old_ring.max(axis=0)
        ) / 2
        back = shift * (1 - fraction) * (math.hypot(*shift) < max_move)
        return replace(outline, rings=tuple(ring - back for ring in outline.rings))

    outlines = tuple(map(moved_back, new.outlines))
    return replace(new, entities=replace(new.entities, poses=poses), outlines=outlines)
