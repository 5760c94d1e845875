"""Opens the frames that come to one socket, and keeps each connection to its own sources."""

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
    decode_frame,
)
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._input.crowding import crowding
from shieldwall_server._input.source_table import SILENCE_TICKS, Load, check_load, load_of
from shieldwall_server._net.fair_queue import Budget, FairQueue, Sender
from shieldwall_server._net.listener import Listener

MAX_SOURCES_EACH = 16  # of one connection; a replay has several
_MAX_LOAD_EACH = Load(MAX_CONTACTS, MAX_SHIELDS, MAX_VERTICES)
_BUDGET = Budget(each=0.006, busy=0.008)
_CUT_OFF_BYTES = 16 * MAX_FRAME_BYTES  # past it, ZeroMQ closes the connection at the header
# Past any of these, a connection may be to blame for slow ticks. Twenty hands stay below all.
_CROWD_WORK, _CROWD_VERTICES, _CROWD_LENGTH, _CROWD_PAIRS = 0.003, 3000, 40.0, 10_000
_BENCH_TICKS = 10 * TICK_RATE
_FINE_OUTLINE = 160  # vertices, over which the physics has to simplify it


@dataclass
class _Source:
    frame: Frame  # its newest, under its name in the simulation
    load: Load
    heard: int


class FrameReceiver:
    def __init__(self, gate: Listener, remote: bool, rejections: Rejections) -> None:
        socket = gate.new_socket(zmq.PULL, _CUT_OFF_BYTES, queue=8)
        self.inbox = FairQueue(socket, "frame", MAX_FRAME_BYTES, _BUDGET, rejections)
        self._remote, self._rejections = remote, rejections
        self._connections: dict[tuple[int, str], dict[str, _Source]] = {}
        self._benched_until = 0  # the tick before which no crowd is admitted
        self._tick = 0
        gate.readers[socket] = self.inbox.read

    def begin_tick(self, behind: bool) -> None:
        self.inbox.begin_tick(behind)
        self._tick += 1
        for key, sources in list(self._connections.items()):
            for name in [n for n, s in sources.items() if self._tick - s.heard > SILENCE_TICKS]:
                del sources[name]
            if not sources:
                del self._connections[key]

    def frames(self) -> list[Frame]:
        frames = []
        for sender, letter in self.inbox.letters():
            began, work = time.thread_time(), 0.0
            try:
                frames.append(self._admit(sender, decode_frame(letter.data)))
                work = _work_in_tick(frames[-1])
            except BadMessage as error:
                self._rejections.add("frame", f"from {sender.address}: {error}")
            self.inbox.charge(sender, time.thread_time() - began + work)
        return frames

    def shed_crowds(self) -> list[Frame]:
        """For a table that cannot keep up: frames that lift all that the crowded sources hold."""
        lifts = []
        for key, sources in list(self._connections.items()):
            if _is_crowd([source.frame for source in sources.values()]):
                self._benched_until = self._tick + _BENCH_TICKS
                for source in self._connections.pop(key).values():
                    start = (source.frame.start + 1) % 2**63  # a restart cancels its touches
                    lifts.append(replace(source.frame, start=start, contacts=(), shields=()))
        return lifts

    def _admit(self, sender: Sender, frame: Frame) -> Frame:
        """No one connection may fill the table, and leave no room for the others."""
        sources = self._connections.setdefault((sender.connection, sender.address), {})
        others = [source for name, source in sources.items() if name != frame.source]
        if len(others) >= MAX_SOURCES_EACH:
            raise BadMessage(f"one connection may have at most {MAX_SOURCES_EACH} sources")
        load = load_of(frame)
        check_load([load, *(source.load for source in others)], _MAX_LOAD_EACH, "one connection")
        if self._tick < self._benched_until and _is_crowd([frame, *(s.frame for s in others)]):
            raise BadMessage("the table cannot keep up with so many contacts and shields")
        given, known = frame.source, sources.get(frame.source)
        if (name := known.frame.source if known else self._name_for(frame, sender)) != given:
            frame = replace(frame, source=name)
        sources[given] = _Source(frame, load, self._tick)
        return frame

    def _name_for(self, frame: Frame, sender: Sender) -> str:
        """A remote source is named after its machine, so it cannot pass for any other."""
        if not self._remote:
            return frame.source
        name = frame.source
        if name.startswith("mouse-") and not name.startswith("mouse-remote-"):
            name = name.replace("mouse-", "mouse-remote-", 1)
        # Machines behind one router share an address. One that has reconnected keeps its name.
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
        or sum(map(_work_in_tick, frames)) > _CROWD_WORK
        or sum(load_of(frame).vertices for frame in frames) > _CROWD_VERTICES
    )


def _work_in_tick(frame: Frame) -> float:
    """Roughly the seconds that the simulation will spend on taking it."""
    hands = {shield.id for shield in frame.shields}
    bodies = len(hands) + sum(contact.hand not in hands for contact in frame.contacts)
    holes = sum(len(shield.holes) for shield in frame.shields)
    fine = sum(n for shield in frame.shields if (n := len(shield.outline)) > _FINE_OUTLINE)
    return 1e-6 * (20 + 40 * bodies + 10 * holes + 5 * len(frame.contacts) + fine)
