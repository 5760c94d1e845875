"""One profile of one TUIO sender: its sessions, and the order of its frames."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall._protocol.frame import MAX_HOLES, MAX_VERTICES
from shieldwall_sensor._sources.tuio import messages
from shieldwall_sensor._sources.tuio.components import SessionState
from shieldwall_sensor._sources.tuio.messages import MAX_SESSIONS, UNNUMBERED, Component

MAX_POINTS = 2 * MAX_VERTICES  # of the contours that one stream holds
BRIDGE = 0.06  # seconds for which a session that one frame leaves out is kept
_SAME_FRAME = 0.02  # seconds within which bundles of one number are parts of one frame
_LATE = 100  # frames; a number further behind is from a sender that has restarted
# A run of late but rising numbers this long is a restart.
_RESTART_FRAMES, _RESTART_SECONDS = 3, 0.25
# Distances, as fractions of the sensor.
_MAX_STEP = 0.25  # further than a finger moves in one frame
_BRIDGE_STEP = 0.1  # a session id that comes back further away is another finger
_SAME_PLACE = 0.03  # a new session id this near a missing one has replaced it


@dataclass
class PartialFrame:
    """A frame whose last message has not come yet."""

    name: str = ""
    number: int = UNNUMBERED
    time: float | None = None
    alive: list[int] | None = None
    parts: dict[int, list[Component]] = field(default_factory=dict)
    points: int = 0
    waited: int = 0  # packets for which some of its parts have waited for an `alive`

    def add(self, statement: messages.Update) -> bool:
        """Add a component to the frame. Return False if that would exceed a limit."""
        if isinstance(statement.part, messages.OuterContour | messages.InnerContour):
            self.points += len(statement.part.ring)
        is_full = len(self.parts) >= MAX_SESSIONS and statement.session_id not in self.parts
        if self.points > MAX_POINTS or is_full:
            return False
        parts = self.parts.setdefault(statement.session_id, [])
        if not isinstance(statement.part, messages.InnerContour):
            parts[:] = [part for part in parts if type(part) is not type(statement.part)]
        elif len(parts) > MAX_HOLES:
            return False
        parts.append(statement.part)
        return True


@dataclass
class Stream:
    sessions: dict[int, SessionState] = field(default_factory=dict)  # by session id
    number: int | None = None
    time: float | None = None  # by the sender's clock
    last_seen: float = -math.inf
    late: tuple[float, int, int] | None = None  # of a run of late frames: its start, length and end
    frames: int = 0  # how many it has had with an `alive`
    open_until: float = -math.inf  # the time until which more bundles may join the last frame
    has_cursors: bool = False
    outdated: bool = False  # its sender has restarted since its last frame

    def is_continued_by(self, frame: PartialFrame) -> bool:
        """Return whether a frame has the next number, and shows no sign of another sender."""
        if self.number is None or frame.number != self.number + 1:
            return False
        alive = {s for s, state in self.sessions.items() if state.missing_since is None}
        if alive and frame.alive and alive.isdisjoint(frame.alive):
            return False
        return not any(
            isinstance(part, messages.Pointer) and abs(part.at - state.pointer.at) > _MAX_STEP
            for session_id, state in self.sessions.items()
            if state.pointer and session_id in alive
            for part in frame.parts.get(session_id, [])
        )

    def is_behind(self, frame: PartialFrame) -> bool:
        return frame.number != UNNUMBERED and self.number is not None and frame.number < self.number

    def has_restarted(self, frame: PartialFrame, now: float) -> bool:
        """Return whether a frame that is behind comes from a restart, and is not merely late."""
        assert self.number is not None
        if self.number - frame.number > _LATE:
            return True
        if frame.time and self.time and frame.time > self.time:
            return True
        since, length, last = self.late or (now, 0, frame.number - 1)
        if frame.number < last:
            since, length = now, 0
        length += frame.number != last
        self.late = since, length, frame.number
        return length >= _RESTART_FRAMES and now - since >= _RESTART_SECONDS

    def placed_ids(self) -> list[int]:
        return [state.id for state in self.sessions.values() if state.is_placed]

    def present(self, now: float) -> dict[int, SessionState]:
        """Return the sessions that are alive, or have been missing for less than `BRIDGE`."""
        return {
            session_id: state
            for session_id, state in self.sessions.items()
            if state.missing_since is None or now < state.missing_since + BRIDGE
        }

    def apply(self, frame: PartialFrame, ids: Iterator[int], now: float) -> None:
        """Apply a frame, and remove from it the parts that were used."""
        if frame.alive is not None:
            self._count_frame(frame, now)
            self._keep_alive(frame.alive, frame.parts, ids, now)
        landings = []
        for session_id in list(frame.parts):
            if (state := self.sessions.get(session_id)) and state.missing_since is None:
                parts = frame.parts.pop(session_id)
                if state.contradicts(parts):
                    state = SessionState(next(ids), listed_in=self.frames)
                elif not state.is_placed:
                    landings.append(messages.place_of(parts[0]))
                state.update(parts, now)
                self.sessions[session_id] = state
                self.has_cursors |= state.pointer is not None
        if landings:
            self._drop_replaced(np.array(landings))
        self.last_seen, self.outdated = now, False
        if frame.number != UNNUMBERED:
            self.number, self.time, self.late = frame.number, frame.time, None

    def _count_frame(self, frame: PartialFrame, now: float) -> None:
        """Count a frame, unless it is a further bundle of the last one.

        Some senders give every frame the same number, so only a new number can have such bundles.
        """
        if frame.number != self.number or now >= self.open_until:
            is_new = self.number is not None and frame.number not in (self.number, UNNUMBERED)
            self.frames, self.open_until = self.frames + 1, now + _SAME_FRAME * is_new

    def _keep_alive(
        self, alive: list[int], parts: dict[int, list[Component]], ids: Iterator[int], now: float
    ) -> None:
        """Keep the listed sessions, those of the frame's other bundles, and those of the last."""
        before, listed = self.present(now), {}
        for session_id in alive:
            state, news = before.get(session_id), parts.get(session_id)
            was_missing = state is not None and state.listed_in < self.frames - 1
            if not state or (was_missing and news and _distance(state, news[0]) > _BRIDGE_STEP):
                state = SessionState(next(ids))
            state.listed_in, state.missing_since = self.frames, None
            listed[session_id] = state
        for session_id, state in before.items():
            if state.listed_in == self.frames - 1 and state.missing_since is None:
                state.missing_since = now
            if state.listed_in >= self.frames - 1 and len(listed) < MAX_SESSIONS:
                listed.setdefault(session_id, state)
        self.sessions = dict(sorted(listed.items(), key=lambda pair: pair[1].id))

    def _drop_replaced(self, landings: Ring) -> None:
        """Drop each missing session on whose place a new one has landed."""
        for session_id, state in list(self.sessions.items()):
            is_missing = state.missing_since is not None
            if is_missing and state.at is not None and abs(landings - state.at).min() < _SAME_PLACE:
                del self.sessions[session_id]


def _distance(state: SessionState, part: Component) -> float:
    return 0.0 if state.at is None else abs(messages.place_of(part) - state.at)
