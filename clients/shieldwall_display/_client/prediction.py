"""Carries outlines, and the entities that they move, forward to the time of display.

Positions are complex numbers in mm, and times are seconds.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from shieldwall._geometry.motion import Moments, pair, to_complex, to_points
from shieldwall._protocol.snapshot import Snapshot

_SLACK = 0.007  # an outline stays this far behind in time, which shortens an overshoot
_MAX_HORIZON = 0.06
_MAX_LEAD_MM = 40.0
_MAX_AGE = 0.035  # of a frame when it first shows in a snapshot; more means that clocks differ
_MIN_INTERVAL, _MAX_INTERVAL = 0.003, 0.1  # between two frames that give a velocity
_OVERDUE = 0.04  # beyond two intervals; a source that is silent for so long has stopped moving
_RESTING = 30.0  # mm/s; slower motion is jitter. From twice this, motion is carried in full
_SPEED_NOISE = 0.1  # a smaller share of speed lost between two frames is not braking
_BRAKING_GAIN = 2.0  # braking that has just begun shows only in part in the last interval

_MATCH_SNAPSHOTS = 4  # over which an entity must have moved as an outline did
_MATCH_MM = 2.0  # the least that the outline must have moved in them
_MISMATCH = 0.35  # the share of that distance by which the entity's move may differ
_REACH_MM = 150.0  # from the outline's bounding circle to the entity's origin
_MAX_MOVING = 2048  # entities that are compared with the outlines
_GRAB_SECONDS, _RELEASE_SECONDS = 0.03, 0.1  # time constants of an entity's change of lead


class Track:
    """The last three reported positions of one outline, with the times of its source."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, complex]] = deque(maxlen=3)
        self._moments: Moments | None = None
        self._captured = self._received = 0.0  # of the last sample, on the display's clock

    def add(self, moments: Moments, stamp: float, age: float, now: float) -> None:
        """Add where a frame with that time `stamp`, which is `age` old `now`, has the outline."""
        if self._samples and 0 <= stamp - self._samples[-1][0] < _MIN_INTERVAL:
            return
        if self._moments and (
            not 0 < stamp - self._samples[-1][0] < _MAX_INTERVAL
            or self._moments.motion_to(moments) is None
        ):
            self._samples.clear()
        self._samples.append((stamp, moments.centre))
        self._moments, self._received = moments, now
        self._captured = now - min(max(age, 0), _MAX_AGE)

    def lead(self, moment: float) -> complex:
        """Return how far the outline will have moved from its last position by `moment`.

        It goes on at its recent velocity or, if it is braking, at a constant deceleration until it
        stands. One move alone is a jump, and gives no lead.
        """
        if len(self._samples) < 3:
            return 0j
        (t0, p0), (t1, p1), (t2, p2) = self._samples
        velocity = (p2 - p1) / (t2 - t1)
        if (latest := abs(velocity)) < _RESTING or moment - self._received > t2 - t0 + _OVERDUE:
            return 0j
        direction = velocity / latest
        earlier = ((p1 - p0) / (t1 - t0) / direction).real
        horizon = min(moment - self._captured - _SLACK, _MAX_HORIZON)
        speed, braking = min((earlier + latest) / 2, 2 * earlier), 0.0
        if (lost := earlier * (1 - _SPEED_NOISE) - latest) > 0 and horizon > 0:
            braking = _BRAKING_GAIN * lost / ((t2 - t0) / 2)
            speed -= lost / 2 + braking * (t2 - t1) / 2
            horizon = min(horizon, max(speed, 0) / braking)
        distance = (max(speed, 0) - braking * horizon / 2) * horizon
        return direction * min(distance, _MAX_LEAD_MM) * min(latest / _RESTING - 1, 1)


class Predictor:
    """Moves the outlines of the newest snapshot, and what they hold, to where they will be.

    An entity counts as held if it is near an outline and moves as that outline does. So it does
    not matter whether a grip, a push or the app's own code moves it.
    """

    def __init__(self) -> None:
        self._history: deque[tuple[Snapshot, dict[int, complex]]] = deque(maxlen=_MATCH_SNAPSHOTS)
        self._tracks: dict[int, Track] = {}  # by outline id
        self._holders: dict[int, int] = {}  # the outline's id, by entity id
        self._carried: dict[int, tuple[float, complex]] = {}  # by entity id: weight, and offset
        self._shown_at = 0.0

    def add(self, snapshot: Snapshot, now: float, wall_time: float) -> None:
        if self._history and self._history[-1][0].run != snapshot.run:
            self._history.clear()
            self._tracks, self._carried = {}, {}
        tracks, self._tracks = self._tracks, {}
        centres, radii = {}, {}
        for outline in snapshot.outlines:
            if outline.id not in snapshot.reported:
                continue
            source, offset = snapshot.reported[outline.id]
            ring = to_complex(outline.rings[0])
            moments = Moments.of(ring)
            centres[outline.id] = centre = moments.centre
            radii[outline.id] = float(np.abs(ring - centre).max())
            stamp = snapshot.sources[source][1]
            track = self._tracks[outline.id] = tracks.get(outline.id) or Track()
            track.add(
                Moments(centre + offset, moments.perimeter, moments.axis),
                stamp,
                wall_time - stamp,
                now,
            )
        self._history.append((snapshot, centres))
        self._holders = self._find_holders(radii)

    def carry(self, shown: Snapshot, moment: float) -> Snapshot:
        """Return `shown`, a version of the newest snapshot, with hands and held things moved on."""
        newest = self._history[-1][0]
        shifts = {n: newest.reported[n][1] + t.lead(moment) for n, t in self._tracks.items()}
        outlines = tuple(
            replace(o, rings=tuple(ring + pair(shifts[o.id]) for ring in o.rings))
            if o.id in shifts
            else drawn
            for o, drawn in zip(newest.outlines, shown.outlines, strict=True)
        )
        elapsed, self._shown_at = max(moment - self._shown_at, 0), moment
        grab, keep = -math.expm1(-elapsed / _GRAB_SECONDS), math.exp(-elapsed / _RELEASE_SECONDS)
        ids = newest.entities.ids
        rows = np.flatnonzero(np.isin(ids, [*self._holders, *self._carried]))
        behind = to_complex(newest.entities.poses[rows, :2] - shown.entities.poses[rows, :2])
        carried, offsets = {}, np.zeros(len(rows), complex)
        for index, (number, gap) in enumerate(
            zip(ids[rows].tolist(), behind.tolist(), strict=True)
        ):
            weight, offset = self._carried.get(number, (0.0, 0j))
            if (holder := self._holders.get(number)) is not None:
                weight += (1 - weight) * grab
                offset = weight * (gap + shifts[holder])
            else:
                weight, offset = weight * keep, offset * keep
            if weight > 0.01:
                carried[number], offsets[index] = (weight, offset), offset
        self._carried, poses = carried, shown.entities.poses.copy()
        poses[rows, :2] += to_points(offsets)
        return replace(shown, outlines=outlines, entities=replace(shown.entities, poses=poses))

    def _find_holders(self, radii: dict[int, float]) -> dict[int, int]:
        (old, before), (new, after) = self._history[0], self._history[-1]
        moves = {n: after[n] - before[n] for n in after if n in before}
        moves = {n: move for n, move in moves.items() if abs(move) > _MATCH_MM}
        if not moves:
            return {}
        ids, was, now = np.intersect1d(old.entities.ids, new.entities.ids, True, True)
        places = to_complex(new.entities.poses[now, :2])
        steps = places - to_complex(old.entities.poses[was, :2])
        moving = np.flatnonzero(steps)[:_MAX_MOVING]
        hands, centres, reaches = np.array([(m, after[n], radii[n]) for n, m in moves.items()]).T
        mismatch = np.abs(steps[moving, None] / hands - 1)
        mismatch[np.abs(places[moving, None] - centres) > reaches.real + _REACH_MM] = math.inf
        held = mismatch.min(axis=1) < _MISMATCH
        holders = np.array(list(moves))[mismatch[held].argmin(axis=1)]
        return dict(zip(ids[moving[held]].tolist(), holders.tolist(), strict=True))
