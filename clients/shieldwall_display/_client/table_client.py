"""A display's connections: snapshots and the looks that they name, and a player's frames."""

import logging
import math
from collections import deque

import zmq

from shieldwall._base.errors import BadMessage, printable
from shieldwall._net.address import Address
from shieldwall._net.handshake import Rejected
from shieldwall._net.sockets import RequestClient, SnapshotReceiver
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.looks import Look, read_look
from shieldwall._protocol.snapshot import Snapshot
from shieldwall_display._client.limits import check_look, check_snapshot
from shieldwall_display._client.steady_sender import SteadySender

_DOWN_AFTER = 1.0  # seconds of silence
_ASK_AGAIN = 0.5  # seconds, and twice as long each time that no answer comes
_LONGEST_WAIT = 4.0
_ASK_AT_ONCE = 256
_QUESTIONS = 4  # under way at once, or a slow display would need many frames for a full canvas
_KEEP_UNUSED = 10.0  # seconds
_MAX_LEAP = 10 * wire.TICK_RATE  # ticks by which a snapshot may be ahead of our clock


class TableClient:
    def __init__(self, address: Address, plays: bool = False) -> None:
        self.address = address
        self.receiver = SnapshotReceiver(address)
        self.looks: dict[int, Look] = {}  # of the present run
        self.controls: tuple[tuple[str, str], ...] = ()  # the app's, for the help overlay
        self.latencies: deque[float] = deque(maxlen=120)  # from a frame's capture to its snapshot
        self.barred = ""  # why the table takes none of our frames, while that is so
        self._asker = RequestClient(address)
        # A spectator has no socket for playing at all.
        self._sender = SteadySender(address) if plays else None
        self._newest: Snapshot | None = None
        self._heard = self._asked = self._swept = -math.inf
        self._wait = _ASK_AGAIN
        self._used: set[int] = set()
        self._missing: list[int] = []
        self._unanswered = 0
        self._told = ""

    def close(self) -> None:
        for client in (self.receiver, self._asker, self._sender):
            if client:
                client.close()

    def is_up(self, now: float) -> bool:
        return now - self._heard < _DOWN_AFTER

    @property
    def has_every_look(self) -> bool:
        return not self._missing

    @property
    def refusal(self) -> str:
        """Why the table does not let us watch, while that is so."""
        return self.receiver.line.refusal

    def send(self, frame: Frame) -> None:
        try:
            if self._sender and self._sender.send(frame):
                self.barred = ""
        except Rejected as refusal:
            self.barred = str(refusal)

    def wait(self, seconds: float) -> None:
        """Until there is a snapshot for `poll`, or for that long."""
        self.receiver.line.poll(zmq.POLLIN, max(seconds, 0))

    def poll(self, now: float, wall_time: float) -> Snapshot | None:
        """Never waits."""
        snapshot = self.receiver.receive()
        try:
            if snapshot:
                self._check(snapshot, now)
                self._note(snapshot, now, wall_time)
        except BadMessage as error:
            self.receiver.rejections.add("snapshot", error)
            snapshot = None
        for _ in range(max(self._unanswered, 1)):
            self._take_looks()
        self._missing = [number for number in self._missing if number not in self.looks]
        if self._newest and self._missing and self.is_up(now) and now - self._asked > self._wait:
            self._ask(self._newest.run, now)
        watching_only = self.barred and self.is_up(now) and f"only watching: {self.barred}"
        if (news := self.refusal or watching_only) and news != self._told:
            self._told = news
            logging.getLogger("shieldwall").warning("%s", news)
        return snapshot

    def _check(self, snapshot: Snapshot, now: float) -> None:
        check_snapshot(snapshot)
        # Were one tick from the far future shown, every true one after it would seem old.
        if (last := self._newest) and last.run == snapshot.run:
            leap = snapshot.tick - last.tick - (now - self._heard) * wire.TICK_RATE
            if leap > _MAX_LEAP and self.is_up(now):
                raise BadMessage(f"tick {snapshot.tick} cannot follow tick {last.tick}")

    def _note(self, snapshot: Snapshot, now: float, wall_time: float) -> None:
        last, self._newest, self._heard = self._newest, snapshot, now
        if last is None or last.run != snapshot.run:
            self.looks, self._asked, self._wait = {}, -math.inf, _ASK_AGAIN
        named = set(snapshot.entities.looks.tolist()) - {0}
        self._used |= named
        self._missing = sorted(named - self.looks.keys())
        if now - self._swept > _KEEP_UNUSED:
            self.looks = {n: look for n, look in self.looks.items() if n in self._used}
            self._swept, self._used = now, named
        for name, (seq, captured) in snapshot.sources.items():
            if last and name in last.sources and last.sources[name][0] != seq:
                self.latencies.append(wall_time - captured)

    def _ask(self, run: int, now: float) -> None:
        if self._wait >= _LONGEST_WAIT:
            self._asker.line.renew()
        if self._asked > -math.inf:
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
        self._asked = now
        firsts = range(0, len(self._missing), _ASK_AT_ONCE)[:_QUESTIONS]
        self._unanswered = sum(
            self._asker.send("looks", {"run": run, "ids": self._missing[n : n + _ASK_AT_ONCE]})
            for n in firsts
        )

    def _take_looks(self) -> None:
        """One answer. A frame takes only a few, so that no stream can hold the picture up."""
        try:
            if (answer := self._asker.receive()) is None:
                return
            self._wait, self._unanswered = _ASK_AGAIN, max(self._unanswered - 1, 0)
            if answer.get("type") == "error":
                raise BadMessage(printable(str(answer.get("reason"))))
            if self._newest and answer.get("run") == self._newest.run:
                for row in wire.items(answer.get("looks"), "looks", 4096):
                    self._take_look(*wire.items(row, "a look", 2, 2))
                controls = wire.items(answer.get("controls", []), "controls", 32)
                self.controls = tuple(map(_read_control, controls))
        except BadMessage as error:
            self.receiver.rejections.add("look", error)

    def _take_look(self, name: object, fields: object) -> None:
        number = wire.integer(name, "a look's id")
        if number in self._used and number not in self.looks:
            try:
                check_look(look := read_look(fields))
            except BadMessage as error:
                self.receiver.rejections.add("look", error)
                look = Look()  # looks never change, so asking again would bring the same
            self.looks[number] = look
            if not self._unanswered:
                self._asked = -math.inf


def _read_control(row: object) -> tuple[str, str]:
    control, meaning = wire.items(row, "a control", 2, 2)
    return wire.text(control, "a control"), wire.text(meaning, "a control")
