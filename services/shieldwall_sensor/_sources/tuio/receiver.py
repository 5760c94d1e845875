"""What every TUIO sender holds at present, through lost, late, repeated and split bundles.

It touches no socket or clock. A *stream* is one profile of one sender, and has its own numbers.
"""

import math
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._config.source_config import TuioConfig
from shieldwall._protocol.frame import MAX_HOLES, MAX_VERTICES
from shieldwall_sensor._core.readings import Reading, Size
from shieldwall_sensor._sources.tuio import messages, osc
from shieldwall_sensor._sources.tuio.components import Thing, on_the_table
from shieldwall_sensor._sources.tuio.messages import (
    MAX_SESSIONS,
    TUIO_2,
    Alive,
    Contour,
    Header,
    Hole,
    Part,
    Pointer,
    Setting,
)

MAX_STREAMS = 96  # three profiles each of 32 senders
MAX_POINTS = 2 * MAX_VERTICES  # of the contours that one stream holds
_LATE = 100  # frames; a number further behind is from a sender that has restarted
_RESTART_FRAMES, _RESTART_SECONDS = 3, 0.25  # of rising numbers, all late: it restarted early
_LEAP = 0.25  # of the sensor: further than a finger moves in one frame

Peer = tuple[str, int]  # a host and a port


class _Key(NamedTuple):
    host: str
    port: int
    name: str
    profile: str


@dataclass
class _Draft:
    """A frame whose last message has not come yet."""

    name: str = ""
    number: int = -1
    time: float | None = None
    alive: list[int] | None = None
    parts: dict[int, list[Part]] = field(default_factory=dict)
    points: int = 0

    def add(self, said: Setting) -> bool:
        """False if it is over a limit."""
        self.points += len(said.part.ring) if isinstance(said.part, Contour | Hole) else 0
        if self.points > MAX_POINTS or len(self.parts) >= MAX_SESSIONS + (
            said.session in self.parts
        ):
            return False
        parts = self.parts.setdefault(said.session, [])
        if not isinstance(said.part, Hole):
            parts[:] = [part for part in parts if type(part) is not type(said.part)]
        elif len(parts) > MAX_HOLES:
            return False
        parts.append(said.part)
        return True


@dataclass
class _Stream:
    things: dict[int, Thing] = field(default_factory=dict)  # by session id
    number: int | None = None
    time: float | None = None  # by the sender's clock
    heard: float = -math.inf
    late: tuple[float, int, int] | None = None  # of a run of late frames: its start, length and end

    def goes_on_in(self, draft: _Draft) -> bool:
        """It has the next number, and nothing in it speaks for another sender."""
        if self.number is None or draft.number != self.number + 1:
            return False
        if self.things and draft.alive and self.things.keys().isdisjoint(draft.alive):
            return False
        return not any(
            isinstance(part, Pointer) and abs(part.at - thing.pointer.at) > _LEAP
            for session, thing in self.things.items()
            if thing.pointer
            for part in draft.parts.get(session, [])
        )


class Receiver:
    def __init__(self, config: TuioConfig, size: Size) -> None:
        self._config, self._size = config, size
        self.rejections = Rejections()
        self._drafts: dict[tuple[Peer, str], _Draft] = {}
        self._streams: dict[_Key, _Stream] = {}
        self._ids = count(1)
        self.comings_and_goings = 0  # rises whenever a thing lands or lifts

    def read(self, packet: bytes) -> list[tuple[str, messages.Statement]]:
        """Nothing of a malformed packet is used."""
        try:
            return messages.read_messages(osc.read_packet(packet))
        except BadMessage as error:
            self.refuse(error)
            return []

    def refuse(self, reason: object) -> None:
        self.rejections.add("TUIO packet", reason)

    def take(
        self, statements: list[tuple[str, messages.Statement]], peer: Peer, now: float
    ) -> None:
        for profile, said in statements:
            draft = self._drafts[peer, profile] = self._drafts.pop((peer, profile), _Draft())
            if len(self._drafts) > MAX_STREAMS:
                del self._drafts[next(iter(self._drafts))]
            if isinstance(said, Header):
                draft.name = draft.name if said.name is None else said.name
                if said.number is not None:
                    if profile == TUIO_2 and said.number != draft.number:
                        draft.parts, draft.points = {}, 0  # that frame's end was lost
                    draft.number, draft.time = said.number, said.time
                ends = said.number is not None and profile != TUIO_2
            elif isinstance(said, Alive):
                draft.alive, ends = said.sessions, profile == TUIO_2
            else:
                ends = False
                if not draft.add(said):
                    self.refuse("a frame has more things, holes or points than the limits allow")
            if ends:
                self._apply(_Key(*peer, draft.name, profile), draft, now)
                self._drafts[peer, profile] = _Draft(draft.name)

    def hang_up(self, peer: Peer) -> None:
        for key in [key for key in self._streams if key[:2] == peer]:
            self.comings_and_goings += bool(self._streams.pop(key).things)

    def reading(self, now: float) -> Reading:
        senders: dict[tuple[str, str], dict[str, list[dict[int, Thing]]]] = {}
        for key, stream in self._streams.items():
            if self._is_heard(stream, now):
                profiles = senders.setdefault((key.host, key.name), {})
                profiles.setdefault(key.profile, []).append(stream.things)
        state = on_the_table(senders.values(), self._size, self._config, now)
        return Reading(now, *state, dropped=self.rejections.counts.total())

    def _is_heard(self, stream: _Stream, now: float) -> bool:
        return now - stream.heard < self._config.hold_seconds

    def _apply(self, key: _Key, draft: _Draft, now: float) -> None:
        stream = self._streams.get(key) or self._open(key, draft, now)
        if stream is None:
            self.refuse(f"{key.host} is one sender more than the limit of {MAX_STREAMS // 3}")
            return
        things = stream.things
        if draft.number != -1 and stream.number is not None and draft.number < stream.number:
            if not self._has_restarted(stream, draft, now):
                # It may hold the only place ever sent for a finger that has not moved since.
                for session, parts in draft.parts.items():
                    if session in things and not things[session].is_placed:
                        things[session].update(parts, now)
                        self.comings_and_goings += 1
                return
            things = {}
        if not self._is_heard(stream, now):  # they were lifted, and land anew
            for thing in things.values():
                thing.id = next(self._ids)
        if draft.alive is not None:
            things = {s: things.get(s) or Thing(next(self._ids)) for s in draft.alive}
        for session, parts in draft.parts.items():
            if session in things:
                if things[session].contradicts(parts):
                    things[session] = Thing(next(self._ids))
                things[session].update(parts, now)
        if key.profile == TUIO_2 and sum(thing.points for thing in things.values()) > MAX_POINTS:
            self.refuse(f"contours of over {MAX_POINTS} points in all were forgotten")
            for thing in things.values():
                thing.contour, thing.holes = None, ()
        self.comings_and_goings += list(things.values()) != list(stream.things.values())
        stream.things, stream.heard = things, now
        if draft.number != -1:
            stream.number, stream.time, stream.late = draft.number, draft.time, None

    def _has_restarted(self, stream: _Stream, draft: _Draft, now: float) -> bool:
        assert stream.number is not None
        if stream.number - draft.number > _LATE or not self._is_heard(stream, now):
            return True
        if draft.time and stream.time and draft.time > stream.time:
            return True
        since, length, last = stream.late or (now, 0, draft.number - 1)
        if draft.number < last:
            since, length = now, 0
        length += draft.number != last
        stream.late = since, length, draft.number
        return length >= _RESTART_FRAMES and now - since >= _RESTART_SECONDS

    def _open(self, key: _Key, draft: _Draft, now: float) -> _Stream | None:
        """A sender on a new port may be an old one. If not, the old one's next frame revives it."""
        stream = _Stream()
        for other, old in self._streams.items():
            if other._replace(port=key.port) == key and self._is_heard(old, now):
                goes_on = old.goes_on_in(draft)
                if goes_on:  # some open a socket for each bundle
                    things = {session: thing.copy() for session, thing in old.things.items()}
                    stream = _Stream(things, old.number, old.time, old.heard)
                if goes_on or key.name:
                    old.heard = -math.inf
        if len(self._streams) >= MAX_STREAMS:
            streams = self._streams
            idle = [k for k, s in streams.items() if not (s.things and self._is_heard(s, now))]
            if not idle:
                return None
            del streams[min(idle, key=lambda k: streams[k].heard)]
        self._streams[key] = stream
        return stream
