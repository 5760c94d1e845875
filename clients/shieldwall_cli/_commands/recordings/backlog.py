"""Holding a fast replay back: a server drops the frames that it has had no time for."""

import time
from collections import deque
from contextlib import suppress
from threading import Event
from typing import NamedTuple

from shieldwall._base.errors import BadMessage
from shieldwall._net.sockets import RequestClient
from shieldwall._protocol.frame import Frame, encode_frame

# What a server that is behind still gets through before it drops any: 60 light frames, or 14 of
# ten hands.
_MOST_BYTES = 96 * 1024
_LEAST_BYTES = _MOST_BYTES // 60  # that a frame counts for
_GIVE_UP = 2.0  # seconds, after which a frame was refused, or the server is gone
_ASK_EVERY = 0.004


class _Sent(NamedTuple):
    seq: int
    size: int
    time: float


class Backlog:
    """The frames that have been sent, and that the table's status does not show yet."""

    def __init__(self, asker: RequestClient, label: str, stop: Event) -> None:
        """`label` is part of the name of each of our sources, which share one `seq`."""
        self._asker, self._label, self._stop = asker, label, stop
        self._sent: deque[_Sent] = deque()

    def wait_for_room(self, frame: Frame) -> None:
        """Call it before sending `frame`."""
        while sum(sent.size for sent in self._sent) >= _MOST_BYTES:
            self._asker.send("status", {})
            if self._stop.wait(_ASK_EVERY):
                break
            taken, lost = self._newest_taken(), time.monotonic() - _GIVE_UP
            while self._sent and (self._sent[0].seq <= taken or self._sent[0].time < lost):
                self._sent.popleft()
        size = max(len(encode_frame(frame)), _LEAST_BYTES)
        self._sent.append(_Sent(frame.seq, size, time.monotonic()))

    def _newest_taken(self) -> int:
        newest = -1
        with suppress(BadMessage, LookupError, TypeError):  # the status of some other release
            while (status := self._asker.receive()) is not None:
                ours = [s["frames"] for s in status["sources"] if self._label in s["name"]]
                newest = max([newest, *ours])
        return newest
