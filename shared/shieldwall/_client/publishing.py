"""Playing on a running table from a script. docs/scripting.md is its manual."""

import contextlib
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Self

import numpy as np

from shieldwall._base.errors import BadMessage
from shieldwall._client.watching import PATIENCE, KeyFile, table_address
from shieldwall._net.address import LOOPBACK
from shieldwall._net.handshake import Rejected
from shieldwall._net.sockets import FrameSender, no_server
from shieldwall._protocol.frame import Contact, Frame, Shield, decode_frame, encode_frame

_REPEAT = 0.1  # seconds: well inside the silence after which the server lifts every touch
_BURST, _PACE = 8, 1 / 240  # frames at once, and seconds each; a server drops what floods it


class Source:
    """Fingers, shields and keys of a script's own. What was sent last stays on the table."""

    def __init__(
        self, name: str, host: str = LOOPBACK, *, port: int | None = None, key: KeyFile = None
    ) -> None:
        self._held = _checked(Frame(name, time.time_ns(), 0, 0.0))
        address = table_address(host, port, key)
        self._sender = FrameSender(address)
        try:
            if not self._sender.wait_for_server(PATIENCE):
                raise Rejected(str(no_server(address)))
        except Rejected as refusal:
            self._sender.close()
            raise ConnectionError(str(refusal)) from None
        self._seq = count()
        self._sent = self._due = time.monotonic()
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._repeat, daemon=True).start()

    def send(
        self,
        contacts: Iterable[Contact] = (),
        shields: Iterable[Shield] = (),
        keys: Iterable[str] = (),
    ) -> None:
        """The source's whole state: whatever is left out is lifted."""
        if isinstance(keys, str):
            raise ValueError(f"keys is a list of names, like [{keys!r}]")
        contacts, shields, keys = tuple(contacts), tuple(shields), tuple(keys)
        frame = _checked(replace(self._held, contacts=contacts, shields=shields, keys=keys))
        with self._lock:
            if self._closed.is_set():
                raise ValueError("this source is closed")
            now = time.monotonic()
            self._due = max(self._due, now - _BURST * _PACE) + _PACE
            time.sleep(max(self._due - now, 0))
            self._held = frame
            try:
                self._send()
            except Rejected as refusal:
                raise ConnectionError(str(refusal)) from None

    def close(self) -> None:
        """Lift everything, and leave."""
        with self._lock, contextlib.closing(self._sender), contextlib.suppress(Rejected):
            if not self._closed.is_set():
                self._closed.set()
                self._held = replace(self._held, contacts=(), shields=(), keys=())
                self._send()
        # Python may exit at once, and what is still queued would go with it.
        time.sleep(_REPEAT / 2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self) -> None:
        self._sent = time.monotonic()
        self._sender.send(replace(self._held, seq=next(self._seq), time=time.time()))

    def _repeat(self) -> None:
        while not self._closed.wait(_REPEAT / 2):
            with self._lock, contextlib.suppress(Rejected):
                if not self._closed.is_set() and time.monotonic() - self._sent >= _REPEAT:
                    self._send()


def _checked(frame: Frame) -> Frame:
    """As the server will read it, so that a mistake is raised here and not only counted there."""
    for things, kind in ((frame.contacts, Contact), (frame.shields, Shield)):
        if wrong := [thing for thing in things if not isinstance(thing, kind)]:
            raise TypeError(f"{wrong[0]!r} is not a shieldwall.{kind.__name__}")
    for shield in frame.shields:
        if any(np.shape(ring)[1:] != (2,) for ring in (shield.outline, *shield.holes)):
            raise ValueError("an outline or a hole is a list of (x, y) points")
    try:
        return decode_frame(encode_frame(frame))
    except BadMessage as error:
        raise ValueError(str(error)) from None
