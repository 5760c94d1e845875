"""Keeps each TUIO sender's current state, despite lost, late, repeated and split bundles.

It uses no socket or clock. A *stream* is one profile of one sender, with its own frame numbers.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._config.schema import TuioConfig
from shieldwall._protocol.frame import MAX_HOLES, MAX_VERTICES
from shieldwall_sensor._core.readings import Reading, Size
from shieldwall_sensor._sources.tuio import messages, osc
from shieldwall_sensor._sources.tuio.components import SessionState, to_contacts_and_shields
from shieldwall_sensor._sources.tuio.messages import MAX_SESSIONS, TUIO_2, Component

MAX_STREAMS = 96  # three profiles each of 32 senders
MAX_POINTS = 2 * MAX_VERTICES  # of the contours that one stream holds
_LATE = 100  # frames; a number further behind is from a sender that has restarted
# A run of late but rising numbers this long is a restart.
_RESTART_FRAMES, _RESTART_SECONDS = 3, 0.25
_MAX_STEP = 0.25  # of the sensor: further than a finger moves in one frame

Peer = tuple[str, int]  # a host and a port


class _StreamKey(NamedTuple):
    host: str
    port: int
    name: str
    profile: str


@dataclass
class _PartialFrame:
    """A frame whose last message has not come yet."""

    name: str = ""
    number: int = -1
    time: float | None = None
    alive: list[int] | None = None
    parts: dict[int, list[Component]] = field(default_factory=dict)
    points: int = 0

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
class _Stream:
    sessions: dict[int, SessionState] = field(default_factory=dict)  # by session id
    number: int | None = None
    time: float | None = None  # by the sender's clock
    last_seen: float = -math.inf
    late: tuple[float, int, int] | None = None  # of a run of late frames: its start, length and end

    def is_continued_by(self, frame: _PartialFrame) -> bool:
        """Return whether a frame has the next number, and shows no sign of another sender."""
        if self.number is None or frame.number != self.number + 1:
            return False
        if self.sessions and frame.alive and self.sessions.keys().isdisjoint(frame.alive):
            return False
        return not any(
            isinstance(part, messages.Pointer) and abs(part.at - state.pointer.at) > _MAX_STEP
            for session_id, state in self.sessions.items()
            if state.pointer
            for part in frame.parts.get(session_id, [])
        )


class TuioReceiver:
    def __init__(self, config: TuioConfig, size: Size) -> None:
        self._config, self._size = config, size
        self.rejections = Rejections()
        self._partial: dict[tuple[Peer, str], _PartialFrame] = {}
        self._streams: dict[_StreamKey, _Stream] = {}
        self._ids = count(1)
        self.session_changes = 0  # rises whenever a session starts or ends

    def read(self, packet: bytes) -> list[tuple[str, messages.Statement]]:
        """Parse a packet. A malformed one is counted as rejected, and none of it is used."""
        try:
            return messages.read_messages(osc.read_packet(packet))
        except BadMessage as error:
            self.reject(error)
            return []

    def reject(self, reason: object) -> None:
        self.rejections.add("TUIO packet", reason)

    def take(
        self, statements: list[tuple[str, messages.Statement]], peer: Peer, now: float
    ) -> None:
        for profile, statement in statements:
            frame = self._partial[peer, profile] = self._partial.pop(
                (peer, profile), _PartialFrame()
            )
            if len(self._partial) > MAX_STREAMS:
                del self._partial[next(iter(self._partial))]
            if isinstance(statement, messages.Header):
                frame.name = frame.name if statement.name is None else statement.name
                if statement.number is not None:
                    if profile == TUIO_2 and statement.number != frame.number:
                        frame.parts, frame.points = {}, 0  # that frame's end was lost
                    frame.number, frame.time = statement.number, statement.time
                ends = statement.number is not None and profile != TUIO_2
            elif isinstance(statement, messages.Alive):
                frame.alive, ends = statement.sessions, profile == TUIO_2
            else:
                ends = False
                if not frame.add(statement):
                    self.reject("a frame has more sessions, holes or points than the limits allow")
            if ends:
                self._apply(_StreamKey(*peer, frame.name, profile), frame, now)
                self._partial[peer, profile] = _PartialFrame(frame.name)

    def disconnect(self, peer: Peer) -> None:
        for key in [key for key in self._streams if key[:2] == peer]:
            self.session_changes += bool(self._streams.pop(key).sessions)

    def reading(self, now: float) -> Reading:
        senders: dict[tuple[str, str], dict[str, list[dict[int, SessionState]]]] = {}
        for key, stream in self._streams.items():
            if self._is_active(stream, now):
                profiles = senders.setdefault((key.host, key.name), {})
                profiles.setdefault(key.profile, []).append(stream.sessions)
        state = to_contacts_and_shields(senders.values(), self._size, self._config, now)
        return Reading(now, *state, dropped=self.rejections.counts.total())

    def _is_active(self, stream: _Stream, now: float) -> bool:
        return now - stream.last_seen < self._config.hold_seconds

    def _apply(self, key: _StreamKey, frame: _PartialFrame, now: float) -> None:
        stream = self._streams.get(key) or self._open(key, frame, now)
        if stream is None:
            self.reject(f"{key.host} is one sender more than the limit of {MAX_STREAMS // 3}")
            return
        sessions = stream.sessions
        if frame.number != -1 and stream.number is not None and frame.number < stream.number:
            if not self._has_restarted(stream, frame, now):
                # A late frame may hold the only position sent for a finger that is at rest.
                for session_id, parts in frame.parts.items():
                    if session_id in sessions and not sessions[session_id].is_placed:
                        sessions[session_id].update(parts, now)
                        self.session_changes += 1
                return
            sessions = {}
        if not self._is_active(stream, now):  # its sessions timed out, so they get new ids
            for state in sessions.values():
                state.id = next(self._ids)
        if frame.alive is not None:
            sessions = {s: sessions.get(s) or SessionState(next(self._ids)) for s in frame.alive}
        for session_id, parts in frame.parts.items():
            if session_id in sessions:
                if sessions[session_id].contradicts(parts):
                    sessions[session_id] = SessionState(next(self._ids))
                sessions[session_id].update(parts, now)
        if key.profile == TUIO_2 and sum(state.points for state in sessions.values()) > MAX_POINTS:
            self.reject(f"contours of over {MAX_POINTS} points in all were forgotten")
            for state in sessions.values():
                state.contour, state.holes = None, ()
        self.session_changes += list(sessions.values()) != list(stream.sessions.values())
        stream.sessions, stream.last_seen = sessions, now
        if frame.number != -1:
            stream.number, stream.time, stream.late = frame.number, frame.time, None

    def _has_restarted(self, stream: _Stream, frame: _PartialFrame, now: float) -> bool:
        assert stream.number is not None
        if stream.number - frame.number > _LATE or not self._is_active(stream, now):
            return True
        if frame.time and stream.time and frame.time > stream.time:
            return True
        since, length, last = stream.late or (now, 0, frame.number - 1)
        if frame.number < last:
            since, length = now, 0
        length += frame.number != last
        stream.late = since, length, frame.number
        return length >= _RESTART_FRAMES and now - since >= _RESTART_SECONDS

    def _open(self, key: _StreamKey, frame: _PartialFrame, now: float) -> _Stream | None:
        """Start a stream, taking over the state of the same sender on another port if it fits."""
        stream = _Stream()
        for other, old in self._streams.items():
            # If the old stream was another sender after all, its next frame makes it active again.
            if other._replace(port=key.port) == key and self._is_active(old, now):
                continues = old.is_continued_by(frame)
                if continues:  # some senders open a socket for each bundle
                    sessions = {
                        session_id: replace(state) for session_id, state in old.sessions.items()
                    }
                    stream = _Stream(sessions, old.number, old.time, old.last_seen)
                if continues or key.name:
                    old.last_seen = -math.inf
        if len(self._streams) >= MAX_STREAMS:
            streams = self._streams
            idle = [k for k, s in streams.items() if not (s.sessions and self._is_active(s, now))]
            if not idle:
                return None
            del streams[min(idle, key=lambda k: streams[k].last_seen)]
        self._streams[key] = stream
        return stream
