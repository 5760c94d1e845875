"""A display's connection for watching: snapshots, and the looks that they name."""

import math
from collections import deque

from shieldwall import _wire as wire
from shieldwall._errors import BadMessage
from shieldwall._looks import Look, read_look
from shieldwall._snapshot import Snapshot
from shieldwall._sockets import Address, Asker, SnapshotReceiver

_DOWN_AFTER = 1.0  # seconds of silence
_ASK_AGAIN = 0.5
_ASK_AT_ONCE = 256
_KEEP_UNUSED = 10.0  # seconds


class Link:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.receiver = SnapshotReceiver(address)
        self.looks: dict[int, Look] = {}  # of the present run
        self.controls: tuple[tuple[str, str], ...] = ()  # the app's, for the help overlay
        self.latencies: deque[float] = deque(maxlen=120)  # from a frame's capture to its snapshot
        self._asker = Asker(address)
        self._newest: Snapshot | None = None
        self._heard = self._asked = self._swept = -math.inf
        self._used: set[int] = set()
        self._missing: list[int] = []

    def close(self) -> None:
        self.receiver.close()
        self._asker.close()

    def is_up(self, now: float) -> bool:
        return now - self._heard < _DOWN_AFTER

    @property
    def has_every_look(self) -> bool:
        return not self._missing

    def poll(self, now: float, wall_time: float) -> Snapshot | None:
        """Never waits."""
        if snapshot := self.receiver.receive():
            self._note(snapshot, now, wall_time)
        self._take_looks()
        self._missing = [number for number in self._missing if number not in self.looks]
        if self._newest and self._missing and self.is_up(now) and now - self._asked > _ASK_AGAIN:
            self._asked = now
            self._asker.send(
                "looks", {"run": self._newest.run, "ids": self._missing[:_ASK_AT_ONCE]}
            )
        return snapshot

    def _note(self, snapshot: Snapshot, now: float, wall_time: float) -> None:
        last, self._newest, self._heard = self._newest, snapshot, now
        if last is None or last.run != snapshot.run:
            self.looks, self._asked = {}, -math.inf
        named = set(snapshot.entities.looks.tolist()) - {0}
        self._used |= named
        self._missing = sorted(named - self.looks.keys())
        if now - self._swept > _KEEP_UNUSED:
            self.looks = {n: look for n, look in self.looks.items() if n in self._used}
            self._swept, self._used = now, named
        for name, (seq, captured) in snapshot.sources.items():
            if last and name in last.sources and last.sources[name][0] != seq:
                self.latencies.append(wall_time - captured)

    def _take_looks(self) -> None:
        try:
            while (answer := self._asker.receive()) is not None:
                if self._newest and answer.get("run") == self._newest.run:
                    self.controls = tuple(
                        map(_read_control, wire.items(answer.get("controls", []), "controls", 32))
                    )
                    for row in wire.items(answer.get("looks"), "looks", 4096):
                        number, look = wire.items(row, "a look", 2, 2)
                        self.looks[wire.integer(number, "a look's id")] = read_look(look)
                        self._asked = -math.inf
        except BadMessage as error:
            self.receiver.rejections.add("look", error)


def _read_control(row: object) -> tuple[str, str]:
    control, meaning = wire.items(row, "a control", 2, 2)
    return wire.text(control, "a control"), wire.text(meaning, "a control")
