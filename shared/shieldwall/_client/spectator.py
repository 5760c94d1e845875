"""What a display or a gateway receives from a table: snapshots, with their looks and assets."""

import logging
import math
from collections import deque

import zmq

from shieldwall._base.errors import BadMessage, printable
from shieldwall._net.address import Address
from shieldwall._net.asset_fetcher import MAX_IN_FLIGHT, AssetFetcher
from shieldwall._net.sockets import RequestClient, SnapshotReceiver
from shieldwall._protocol import wire
from shieldwall._protocol.limits import check_look, check_snapshot
from shieldwall._protocol.looks import Look, read_look
from shieldwall._protocol.snapshot import Snapshot
from shieldwall._protocol.timing import TICK_RATE

_LINK_TIMEOUT = 1.0  # seconds of silence
_FIRST_RETRY = 0.5  # seconds; it doubles each time that no reply comes
_MAX_RETRY = 4.0
_LOOKS_PER_REQUEST = 256
_MAX_REQUESTS = 4  # in flight; with fewer, a slow display would take long to load a canvas
_KEEP_UNUSED = 10.0  # seconds
_MAX_TICK_JUMP = 10 * TICK_RATE  # ticks by which a snapshot may be ahead of our clock


class Spectator:
    """Receives snapshots, and requests their looks and assets. It has no socket for playing."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.receiver = SnapshotReceiver(address)
        self.looks: dict[int, Look] = {}  # of the current run
        self.assets = AssetFetcher()
        self.controls: tuple[tuple[str, str], ...] = ()  # the app's, for the help overlay
        self.latencies: deque[float] = deque(maxlen=120)  # from a frame's capture to its snapshot
        self._requests = RequestClient(address)
        self._newest: Snapshot | None = None
        self._received_at = self._requested_at = self._evicted_at = -math.inf
        self._retry_after = _FIRST_RETRY
        self._used: set[int] = set()
        self._missing: list[int] = []
        self._in_flight = 0
        self._last_warning = ""

    def close(self) -> None:
        self.receiver.close()
        self._requests.close()

    def is_up(self, now: float) -> bool:
        return now - self._received_at < _LINK_TIMEOUT

    @property
    def has_every_look(self) -> bool:
        return not self._missing

    @property
    def watch_rejection(self) -> str:
        """The reason why the table rejects us as a spectator, or an empty string."""
        return self.receiver.connection.refusal

    def wait(self, seconds: float) -> None:
        """Block until `poll` has a snapshot to return, or for at most `seconds`."""
        self.receiver.connection.poll(zmq.POLLIN, max(seconds, 0))

    def poll(self, now: float, wall_time: float) -> Snapshot | None:
        """Return the newest snapshot, if one has come, and request missing looks. Never blocks."""
        snapshot = self.receiver.receive()
        try:
            if snapshot:
                self._check(snapshot, now)
                self._accept(snapshot, now, wall_time)
        except BadMessage as error:
            self.receiver.rejections.add("snapshot", error)
            snapshot = None
        for _ in range(max(self._in_flight, 1) + MAX_IN_FLIGHT * self.assets.is_busy):
            self._receive_reply()
        self._missing = [number for number in self._missing if number not in self.looks]
        if (
            self._newest
            and self._missing
            and self.is_up(now)
            and now - self._requested_at > self._retry_after
        ):
            self._request_looks(self._newest.run, now)
        self.assets.request(self._requests.send, now)
        if (warning := self._warning(now)) and warning != self._last_warning:
            self._last_warning = warning
            logging.getLogger("shieldwall").warning("%s", warning)
        return snapshot

    def _warning(self, now: float) -> str:
        """Return what to log about the connection, once."""
        return self.watch_rejection

    def _check(self, snapshot: Snapshot, now: float) -> None:
        check_snapshot(snapshot)
        # After a snapshot with a tick far in the future, every correct one would look stale.
        if (last := self._newest) and last.run == snapshot.run:
            jump = snapshot.tick - last.tick - (now - self._received_at) * TICK_RATE
            if jump > _MAX_TICK_JUMP and self.is_up(now):
                raise BadMessage(f"tick {snapshot.tick} cannot follow tick {last.tick}")

    def _accept(self, snapshot: Snapshot, now: float, wall_time: float) -> None:
        last, self._newest, self._received_at = self._newest, snapshot, now
        if last is None or last.run != snapshot.run:
            self.looks, self._requested_at, self._retry_after = {}, -math.inf, _FIRST_RETRY
        named = set(snapshot.entities.looks.tolist()) - {0}
        self._used |= named
        self._missing = sorted(named - self.looks.keys())
        if now - self._evicted_at > _KEEP_UNUSED:
            self.looks = {n: look for n, look in self.looks.items() if n in self._used}
            self._evicted_at, self._used = now, named
        for name, (seq, captured) in snapshot.sources.items():
            if last and name in last.sources and last.sources[name][0] != seq:
                self.latencies.append(wall_time - captured)

    def _request_looks(self, run: int, now: float) -> None:
        if self._retry_after >= _MAX_RETRY:
            self._requests.connection.renew()
        if self._requested_at > -math.inf:
            self._retry_after = min(2 * self._retry_after, _MAX_RETRY)
        self._requested_at = now
        starts = range(0, len(self._missing), _LOOKS_PER_REQUEST)[:_MAX_REQUESTS]
        self._in_flight = sum(
            self._requests.send(
                "looks", {"run": run, "ids": self._missing[n : n + _LOOKS_PER_REQUEST]}
            )
            for n in starts
        )

    def _receive_reply(self) -> None:
        """Read at most one reply, so that a flood of replies cannot delay drawing."""
        try:
            if (reply := self._requests.receive()) is None:
                return
            if reply.get("type") == "asset":
                return self.assets.store(reply)
            self._retry_after, self._in_flight = _FIRST_RETRY, max(self._in_flight - 1, 0)
            if reply.get("type") == "error":
                raise BadMessage(printable(str(reply.get("reason"))))
            if self._newest and reply.get("run") == self._newest.run:
                for row in wire.items(reply.get("looks"), "looks", 4096):
                    self._store_look(*wire.items(row, "a look", 2, 2))
                controls = wire.items(reply.get("controls", []), "controls", 32)
                self.controls = tuple(map(_read_control, controls))
        except BadMessage as error:
            self.receiver.rejections.add("look", error)

    def _store_look(self, name: object, fields: object) -> None:
        number = wire.integer(name, "a look's id")
        if number in self._used and number not in self.looks:
            try:
                check_look(look := read_look(fields))
            except BadMessage as error:
                self.receiver.rejections.add("look", error)
                look = Look()  # looks never change, so another request would not help
            self.looks[number] = look
            if not self._in_flight:
                self._requested_at = -math.inf


def _read_control(row: object) -> tuple[str, str]:
    control, meaning = wire.items(row, "a control", 2, 2)
    return wire.text(control, "a control"), wire.text(meaning, "a control")
