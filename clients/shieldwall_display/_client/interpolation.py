"""Smooth motion from snapshots that arrive at uneven times, and the timing of their events."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Points
from shieldwall._protocol.snapshot import Outline, Snapshot
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_display._client.prediction import Predictor

_TELEPORT_MM = 120.0  # per tick; a longer move is a teleport, and is not interpolated
_STALE_TICKS = 20  # an event older than this when first seen is not played
_MAX_AHEAD = 1.5  # ticks by which motion is extrapolated while a snapshot is late
_CENTRING = 2.0  # per second: how fast the shown tick is drawn to the newest snapshot's


class _EventQueue:
    """Hands out each event of one run once, although many snapshots repeat it."""

    def __init__(self) -> None:
        self._last = 0
        self._events: deque[tuple[int, Event]] = deque(maxlen=512)

    def add(self, snapshot: Snapshot) -> None:
        for number, tick, event in snapshot.events:
            if number > self._last:
                self._last = number
                if snapshot.tick - tick <= _STALE_TICKS:
                    self._events.append((tick, event))

    def due(self, tick: int) -> list[Event]:
        events = []
        while self._events and self._events[0][0] <= tick:
            events.append(self._events.popleft()[1])
        return events


class Timeline:
    """A jitter buffer of snapshots, which is played back a little behind the newest one."""

    def __init__(self, delay: float) -> None:
        """`delay` is the lag in ticks, counted from the earliest time at which snapshots arrive."""
        self._delay = delay
        self._snapshots: deque[Snapshot] = deque(maxlen=32)
        self._offset = 0.0  # our clock minus the server's, in ticks
        self._shown = 0.0
        self._events = _EventQueue()

    @property
    def newest(self) -> Snapshot | None:
        return self._snapshots[-1] if self._snapshots else None

    def add(self, snapshot: Snapshot, now: float, wall_time: float = 0.0) -> None:
        offset, newest = now * TICK_RATE - snapshot.tick, self.newest
        if newest is None or newest.run != snapshot.run:
            self._snapshots.clear()
            self._offset, self._shown, self._events = offset, 0.0, _EventQueue()
        elif snapshot.tick <= newest.tick:
            return
        # Adapt quickly to an early arrival, and slowly to a late one, which may be an outlier.
        gap = offset - self._offset
        self._offset += gap * (1.0 if abs(gap) > 15 else 0.3 if gap < 0 else 0.02)
        self._snapshots.append(snapshot)
        self._events.add(snapshot)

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
        return shown, self._events.due(shown.tick)


class LiveTimeline:
    """Always shows the newest snapshot, for a display on the server's own machine.

    The shown tick advances evenly with the time of display, and on average equals the newest
    snapshot's. Poses are interpolated or extrapolated over the fraction of a tick in between.
    """

    def __init__(self, predictor: Predictor | None) -> None:
        self._predictor = predictor
        self._snapshots: deque[Snapshot] = deque(maxlen=3)
        self._events = _EventQueue()
        self._shown = self._shown_at = 0.0

    @property
    def newest(self) -> Snapshot | None:
        return self._snapshots[-1] if self._snapshots else None

    def add(self, snapshot: Snapshot, now: float, wall_time: float) -> None:
        if (newest := self.newest) is None or newest.run != snapshot.run:
            self._snapshots.clear()
            self._events = _EventQueue()
        elif snapshot.tick <= newest.tick:
            return
        self._snapshots.append(snapshot)
        self._events.add(snapshot)
        if self._predictor:
            self._predictor.add(snapshot, now, wall_time)

    def at(self, moment: float) -> tuple[Snapshot, list[Event]] | None:
        """Return the snapshot to be shown at `moment`, and the events since the last call."""
        if (shown := self.newest) is None:
            return None
        newest, elapsed, self._shown_at = shown, max(moment - self._shown_at, 0), moment
        ahead = (self._shown + elapsed * TICK_RATE - newest.tick) * math.exp(-_CENTRING * elapsed)
        ahead = min(max(ahead, -1), _MAX_AHEAD) if len(self._snapshots) == 3 else 0
        self._shown = newest.tick + ahead
        if ahead < 0:
            previous = self._snapshots[1]
            shown = _interpolate(previous, newest, 1 + ahead / (newest.tick - previous.tick))
        elif ahead > 0:
            shown = _extrapolate(self._snapshots[0], self._snapshots[1], newest, ahead)
        if self._predictor:
            shown = self._predictor.carry(shown, moment)
        return shown, self._events.due(newest.tick)


def _changes(old: Snapshot, new: Snapshot) -> Points:
    """Return how the pose of each entity of `new` has changed; zero if it is new or teleported."""
    _, before, after = np.intersect1d(old.entities.ids, new.entities.ids, True, True)
    change = np.zeros_like(new.entities.poses)
    change[after] = new.entities.poses[after] - old.entities.poses[before]
    change[:, 2] = (change[:, 2] + math.pi) % math.tau - math.pi
    change[np.hypot(change[:, 0], change[:, 1]) > _TELEPORT_MM * (new.tick - old.tick)] = 0
    return change


def _extrapolate(first: Snapshot, second: Snapshot, third: Snapshot, ticks: float) -> Snapshot:
    """Return `third` with its entities moved on by `ticks`.

    Each value keeps the lesser of its last two rates of change, or stays if they differ in sign
    (the minmod limiter). So neither a single jump nor a bounce is continued.
    """
    latest = _changes(second, third) / (third.tick - second.tick)
    earlier = np.zeros_like(latest)
    _, before, after = np.intersect1d(second.entities.ids, third.entities.ids, True, True)
    earlier[after] = _changes(first, second)[before] / (second.tick - first.tick)
    rates = np.clip(latest, np.minimum(earlier, 0), np.maximum(earlier, 0))
    return replace(
        third, entities=replace(third.entities, poses=third.entities.poses + rates * ticks)
    )


def _interpolate(old: Snapshot, new: Snapshot, fraction: float) -> Snapshot:
    """Return `new` with its entities and outlines at `fraction` of the way from `old`."""
    max_move = _TELEPORT_MM * (new.tick - old.tick)
    poses = new.entities.poses - _changes(old, new) * (1 - fraction)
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
