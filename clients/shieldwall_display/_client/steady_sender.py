"""Keeps a finger down through a slow frame, which the server would take for a lost source."""

import math
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import count

from shieldwall._net.address import Address
from shieldwall._net.handshake import Rejected
from shieldwall._net.sockets import FrameSender
from shieldwall._protocol.frame import Frame

_IDLE, _REPEAT = 0.1, 0.15  # seconds
_GIVE_UP = 2.0  # a window that has said nothing for this long has hung, and must hold nothing


class SteadySender:
    def __init__(self, address: Address) -> None:
        self._sender = FrameSender(address)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._seqs: defaultdict[str, count[int]] = defaultdict(count)
        self._held: dict[str, tuple[Frame, float]] = {}  # each source's last frame, and when
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    def send(self, frame: Frame) -> bool:
        """True if it went out. A source that stays empty is sent only now and then."""
        with self._lock:
            now, (last, sent) = time.monotonic(), self._held.get(frame.source, (frame, -math.inf))
            if now - sent < _IDLE and _is_empty(frame) and _is_empty(last):
                return False
            self._held[frame.source] = frame, now
            return self._sender.send(replace(frame, seq=next(self._seqs[frame.source])))

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._sender.close()

    def _repeat(self) -> None:
        while not self._closed.wait(_REPEAT):
            with self._lock, suppress(Rejected):  # the window's own next frame will hear of it
                for frame, sent in self._held.values():
                    if _REPEAT < (age := time.monotonic() - sent) < _GIVE_UP:
                        again = replace(
                            frame, seq=next(self._seqs[frame.source]), time=frame.time + age
                        )
                        self._sender.send(again)


def _is_empty(frame: Frame) -> bool:
    return not (frame.contacts or frame.shields or frame.keys)
