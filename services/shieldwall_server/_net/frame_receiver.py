"""Decodes the frames that arrive at one socket, and applies the limits for each connection."""

import time
from dataclasses import dataclass, replace
from itertools import count

import zmq

from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._protocol.frame import (
    MAX_CONTACTS,
    MAX_FRAME_BYTES,
    MAX_SHIELDS,
    MAX_VERTICES,
    Frame,
    contents_of,
)
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.crowding import crowding
from shieldwall_server._input.source_table import SILENCE_TICKS, Load, check_load, load_of
from shieldwall_server._net.fair_queue import Budget, FairQueue, Sender
from shieldwall_server._net.listener import Listener

MAX_SOURCES_EACH = 16  # of one connection; a replay has several
_MAX_LOAD_EACH = Load(MAX_CONTACTS, MAX_SHIELDS, MAX_VERTICES)
_BUDGET = Budget(each=0.006, busy=0.008)
_DISCONNECT_BYTES = 16 * MAX_FRAME_BYTES  # ZeroMQ disconnects the sender of a larger message
# A connection over any of these is a crowd, which may cause slow ticks. Twenty hands are not.
_CROWD_WORK, _CROWD_VERTICES, _CROWD_LENGTH, _CROWD_PAIRS = 0.003, 3000, 40.0, 10_000
_CROWD_BAN_TICKS = 10 * TICK_RATE
_FINE_OUTLINE = 160  # vertices; the physics has to simplify an outline with more


@dataclass
class _SourceRecord:
    frame: Frame  # the newest frame, with the name that the source has in the simulation
    load: Load
    received: int  # the tick


class FrameReceiver:
    def __init__(self, listener: Listener, remote: bool, rejections: Rejections) -> None:
        self.socket = socket = listener.new_socket(zmq.PULL, _DISCONNECT_BYTES, queue=8)
        self.queue = FairQueue(socket, "frame", MAX_FRAME_BYTES, _BUDGET, rejections)
        self._remote, self._rejections = remote, rejections
        self._connections: dict[tuple[int, str], dict[str, _SourceRecord]] = {}
        self._crowds_refused_until = 0  # a tick
        self._tick = 0
        listener.readers[socket] = self.queue.read

    def begin_tick(self, behind: bool) -> None:
        self.queue.begin_tick(behind)
        self._tick += 1
        for key, sources in list(self._connections.items()):
            for name in [n for n, s in sources.items() if self._tick - s.received > SILENCE_TICKS]:
                del sources[name]
            if not sources:
                del self._connections[key]

    def frames(self) -> list[Frame]:
        frames = []
        for sender, message in self.queue.messages():
            began, work = time.thread_time(), 0.0
            try:
                frames.append(self._admit(sender, decode_frame(message.data)))
                work = _estimated_work(frames[-1])
            except BadMessage as error:
                self._rejections.add("frame", f"from {sender.address}: {error}")
            self.queue.charge(sender, time.thread_time() - began + work)
        return frames

    def shed_crowds(self) -> list[Frame]:
        """Refuse crowds for a while, and return frames that lift their contacts and shields."""
        lifts = []
        for key, sources in list(self._connections.items()):
            if _is_crowd([source.frame for source in sources.values()]):
                self._crowds_refused_until = self._tick + _CROWD_BAN_TICKS
                for source in self._connections.pop(key).values():
                    start = (source.frame.start + 1) % 2**63  # a restart cancels its touches
                    lifts.append(replace(source.frame, start=start, contacts=(), shields=()))
        return lifts

    def _admit(self, sender: Sender, frame: Frame) -> Frame:
        """Check a frame against its connection's limits. Return it with a unique source name."""
        sources = self._connections.setdefault((sender.connection, sender.address), {})
        others = [source for name, source in sources.items() if name != frame.source]
        if len(others) >= MAX_SOURCES_EACH:
            raise BadMessage(f"one connection may have at most {MAX_SOURCES_EACH} sources")
        load = load_of(frame)
        check_load([load, *(source.load for source in others)], _MAX_LOAD_EACH, "one connection")
        if self._tick < self._crowds_refused_until and _is_crowd(
            [frame, *(s.frame for s in others)]
        ):
            raise BadMessage("the table cannot keep up with so many contacts and shields")
        given, known = frame.source, sources.get(frame.source)
        if (name := known.frame.source if known else self._name_for(frame, sender)) != given:
            frame = replace(frame, source=name)
        if self._remote and frame.device == "mouse":
            frame = replace(frame, device="remote_mouse")
        sources[given] = _SourceRecord(frame, load, self._tick)
        return frame

    def _name_for(self, frame: Frame, sender: Sender) -> str:
        """Add the sender's address to a remote source's name, so it cannot pose as another."""
        if not self._remote:
            return frame.source
        name = frame.source
        if frame.device == "mouse":  # for apps that recognise a remote mouse by its name
            name = name.replace("mouse-", "mouse-remote-", 1)
        # Machines behind one router share an address. A source that reconnects keeps its name.
        taken = {
            source.frame.source
            for sources in self._connections.values()
            for given, source in sources.items()
            if (given, source.frame.start) != (frame.source, frame.start)
        }
        names = (f"{name[:72]}{f'#{n}' * (n > 1)}@{sender.address[:48]}" for n in count(1))
        return next(name for name in names if name not in taken)


def _is_crowd(frames: list[Frame]) -> bool:
    length, pairs = crowding(frames)
    return (
        length > _CROWD_LENGTH
        or pairs > _CROWD_PAIRS
        or sum(map(_estimated_work, frames)) > _CROWD_WORK
        or sum(load_of(frame).vertices for frame in frames) > _CROWD_VERTICES
    )


def _estimated_work(frame: Frame) -> float:
    """Estimate the seconds that the simulation will spend on a frame."""
    contents = contents_of(frame)
    contacts, lengths = contents.contacts, contents.rings.lengths
    hands = {shield.id for shield in contents.shields}
    bodies = len(hands) + sum([contact.hand not in hands for contact in contacts])
    holes = sum(map(len, lengths)) - len(hands)
    fine = sum([rings[0] for rings in lengths if rings[0] > _FINE_OUTLINE])
    return 1e-6 * (20 + 40 * bodies + 10 * holes + 5 * len(contacts) + fine)
