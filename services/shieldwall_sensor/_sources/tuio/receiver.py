"""Keeps each TUIO sender's current state, despite lost, late, repeated and split bundles.

It uses no socket or clock. A *stream* is one profile of one sender, with its own frame numbers.
"""

import logging
import math
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from shieldwall._base.errors import BadMessage, Rejections, printable
from shieldwall._config.schema import TuioConfig
from shieldwall._protocol.frame import Problem
from shieldwall_sensor._core.readings import Reading, Size
from shieldwall_sensor._sources.tuio import messages, osc
from shieldwall_sensor._sources.tuio.components import Sender, to_contacts_and_shields
from shieldwall_sensor._sources.tuio.messages import PROFILES, TUIO_2, Statement
from shieldwall_sensor._sources.tuio.stream import BRIDGE, MAX_POINTS, PartialFrame, Stream

log = logging.getLogger("shieldwall")
MAX_STREAMS = 96  # three profiles each of 32 senders
_PROBLEM_LASTS = 30.0  # seconds after the last unusable packet
_SETS_WITHOUT_ALIVE = 10  # packets, after which a sender is taken to send no `alive` at all

Peer = tuple[str, int]  # a host and a port


class _StreamKey(NamedTuple):
    host: str
    port: int
    name: str
    profile: str

    def shares_sender(self, other: "_StreamKey") -> bool:
        """Return whether `other` is another profile of this sender, which may name only some."""
        same_name = self.name == other.name or not (self.name and other.name)
        return self[:2] == other[:2] and same_name and self.profile != other.profile


class TuioReceiver:
    def __init__(self, config: TuioConfig, size: Size, name: str = "TUIO") -> None:
        self._config, self._size, self._name = config, size, name
        self.rejections = Rejections()
        self._partial: dict[tuple[Peer, str], PartialFrame] = {}
        self._streams: dict[_StreamKey, Stream] = {}
        self._ids = count(1)
        self._now = 0.0
        self._unusable: dict[str, tuple[Problem, float]] = {}  # by kind, with the time last met
        self.session_changes = 0  # rises whenever a session starts or ends

    def read(self, packet: bytes) -> list[tuple[str, Statement]]:
        """Parse a packet. A malformed one is counted as rejected, and none of it is used."""
        try:
            return messages.read_messages(osc.read_packet(packet))
        except BadMessage as error:
            self.reject(error)
            return []

    def reject(self, reason: object) -> None:
        self.rejections.add("TUIO packet", reason)
        problem = Problem("unusable", f"{self._name} dropped a packet: {self.rejections.last}")
        self._unusable["rejected"] = problem, self._now

    def take(self, statements: list[tuple[str, Statement]], peer: Peer, now: float) -> None:
        """Apply one packet. TUIO 1.1 does not wait for a later packet's `fseq`."""
        self._now, unfinished = now, dict[str, PartialFrame]()
        for profile, statement in statements:
            if isinstance(statement, messages.Unknown):
                self._hold_other_profiles(_StreamKey(*peer, "", profile), now)
                self._note("unknown", f"{profile}, which it cannot use; send 2D TUIO 1.1 or 2.0")
                continue
            frame = unfinished[profile] = self._partial_frame(peer, profile)
            self._add(frame, profile, statement)
            if messages.ends_frame(profile, statement):
                self._finish(peer, profile, unfinished.pop(profile), now)
        for profile, frame in unfinished.items():
            if profile != TUIO_2 and (frame.parts or frame.alive is not None):
                self._finish(peer, profile, frame, now)

    def disconnect(self, peer: Peer) -> None:
        for key in [key for key in self._streams if key[:2] == peer]:
            self.session_changes += bool(self._streams.pop(key).sessions)

    def missing(self, now: float) -> dict[int, float]:
        """Return the time at which each bridged session ends, unless it is listed again, by id."""
        states = (s for stream in self._streams.values() for s in stream.present(now).values())
        return {s.id: s.missing_since + BRIDGE for s in states if s.missing_since is not None}

    def reading(self, now: float) -> Reading:
        self._now, senders = now, dict[tuple[str, str], Sender]()
        taken: dict[tuple[str, str, str], str] = {}
        for key, stream in self._streams.items():
            sender = senders.setdefault((key.host, key.name), Sender())
            sender.has_cursors |= stream.has_cursors
            if self._is_active(stream, now):
                profile = PROFILES[key.profile][0] if key.profile in PROFILES else key.profile
                sessions = stream.present(now)
                # A sender may report the same fingers in 2D and in 3D. One of them is used.
                group = key.host, key.name, profile
                if not sessions or taken.setdefault(group, key.profile) == key.profile:
                    sender.profiles.setdefault(profile, []).append(sessions)
        state = to_contacts_and_shields(senders.values(), self._size, self._config, now)
        problems = tuple(p for p, met in self._unusable.values() if now - met < _PROBLEM_LASTS)
        return Reading(now, *state, self.rejections.counts.total(), problems)

    def _note(self, kind: str, heard: str) -> None:
        """Report something that is well formed but unusable, and log it when it begins."""
        problem = Problem("unusable", printable(f"{self._name} hears {heard}"))
        if kind not in self._unusable or self._now - self._unusable[kind][1] >= _PROBLEM_LASTS:
            log.warning("%s", problem.text)
        self._unusable[kind] = problem, self._now

    def _partial_frame(self, peer: Peer, profile: str) -> PartialFrame:
        frame = self._partial[peer, profile] = self._partial.pop((peer, profile), PartialFrame())
        if len(self._partial) > MAX_STREAMS:
            del self._partial[next(iter(self._partial))]
        return frame

    def _add(self, frame: PartialFrame, profile: str, statement: Statement) -> None:
        if isinstance(statement, messages.Header):
            frame.name = frame.name if statement.name is None else statement.name
            if statement.number is not None:
                if profile == TUIO_2 and statement.number != frame.number:
                    frame.parts, frame.points = {}, 0  # that frame's end was lost
                frame.number, frame.time = statement.number, statement.time
        elif isinstance(statement, messages.Alive):
            frame.alive = statement.sessions
        elif isinstance(statement, messages.Update):
            if messages.is_far_off(statement.part):
                remedy = "have the tracker divide them by its width and height"
                self._note("units", f"positions far outside 0 to 1, such as pixels; {remedy}")
            if not frame.add(statement):
                self.reject("a frame has more sessions, holes or points than the limits allow")

    def _finish(self, peer: Peer, profile: str, frame: PartialFrame, now: float) -> None:
        key = _StreamKey(*peer, frame.name, profile)
        self._hold_other_profiles(key, now)
        self._apply(key, frame, now)
        following = self._partial[peer, profile] = PartialFrame(frame.name)
        if frame.alive is None and frame.parts:  # a `set` may come before the `alive` that lists it
            following.parts, following.waited = frame.parts, frame.waited + 1
            stream = self._streams.get(key)
            if following.waited > _SETS_WITHOUT_ALIVE and not (stream and stream.frames):
                self._note("alive", f"{profile} `set` but no `alive`; have the tracker send both")

    def _is_active(self, stream: Stream, now: float) -> bool:
        return now - stream.last_seen < self._config.hold_seconds

    def _other_profiles(self, key: _StreamKey) -> list[Stream]:
        return [stream for other, stream in self._streams.items() if key.shares_sender(other)]

    def _hold_other_profiles(self, key: _StreamKey, now: float) -> None:
        for stream in self._other_profiles(key):
            if self._is_active(stream, now) and not stream.outdated:
                stream.last_seen = now

    def _apply(self, key: _StreamKey, frame: PartialFrame, now: float) -> None:
        stream = self._streams.get(key) or self._open(key, frame, now)
        if stream is None:
            self.reject(f"{key.host} is one sender more than the limit of {MAX_STREAMS // 3}")
            return
        before, is_active = stream.placed_ids(), self._is_active(stream, now)
        if stream.is_behind(frame):
            if is_active and not stream.has_restarted(frame, now):
                # A late frame may hold the only position sent for a finger that is at rest.
                for session_id, parts in frame.parts.items():
                    if (state := stream.sessions.get(session_id)) and not state.is_placed:
                        state.update(parts, now)
                        self.session_changes += 1
                return
            if frame.alive is not None:
                stream.sessions = {}
            for other in self._other_profiles(key):
                other.outdated = True
        if not is_active:  # its sessions timed out, so they get new ids and none is bridged
            for state in stream.sessions.values():
                state.id, state.listed_in = next(self._ids), stream.frames - 1
        stream.apply(frame, self._ids, now)
        if key.profile == TUIO_2 and sum(s.points for s in stream.sessions.values()) > MAX_POINTS:
            self.reject(f"contours of over {MAX_POINTS} points in all were forgotten")
            for state in stream.sessions.values():
                state.contour, state.holes = None, ()
        self.session_changes += stream.placed_ids() != before

    def _open(self, key: _StreamKey, frame: PartialFrame, now: float) -> Stream | None:
        """Start a stream, taking over the state of the same sender on another port if it fits."""
        stream = Stream()
        for other, old in self._streams.items():
            # If the old stream was another sender after all, its next frame makes it active again.
            if other._replace(port=key.port) == key and self._is_active(old, now):
                continues = old.is_continued_by(frame)
                if continues:  # some senders open a socket for each bundle
                    sessions = {
                        session_id: replace(state) for session_id, state in old.sessions.items()
                    }
                    stream = replace(old, sessions=sessions)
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
