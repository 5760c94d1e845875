"""Sending frames to a running table from a script (see docs/scripting.md)."""

import contextlib
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._base.errors import BadMessage
from shieldwall._client.watching import KeyFile, table_address
from shieldwall._net.address import LOOPBACK
from shieldwall._net.handshake import Rejected
from shieldwall._net.repeating_sender import RepeatingSender
from shieldwall._net.sockets import FrameSender, no_server
from shieldwall._protocol.frame import DEVICES, Contact, Device, Frame, Shield
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall._protocol.timing import STARTUP_TIMEOUT

# The server drops frames that flood it, so after a short burst a source is held to this rate.
_BURST_FRAMES, _MIN_INTERVAL = 8, 1 / 240
_FLUSH_SECONDS = 0.05


class Source:
    """A script's own fingers, shields and keys. What was sent last stays on the table."""

    def __init__(
        self,
        name: str,
        host: str = LOOPBACK,
        *,
        port: int | None = None,
        key: KeyFile = None,
        device: Device = "",
    ) -> None:
        if device not in DEVICES:
            raise ValueError(f"device must be one of {', '.join(DEVICES[1:])}, not {device!r}")
        self._empty = _checked(Frame(name, time.time_ns(), 0, 0.0, device=device))
        address = table_address(host, port, key)
        sender = FrameSender(address)
        try:
            if not sender.wait_for_server(STARTUP_TIMEOUT):
                raise Rejected(str(no_server(address)))
            self._sender = RepeatingSender(sender)
        except Rejected as error:
            sender.close()
            raise ConnectionError(str(error)) from None
        self._lock, self._closed, self._due = threading.Lock(), False, monotonic()
        with contextlib.suppress(Rejected):  # the first call of `send` raises it again
            self._send(self._empty)

    def send(
        self,
        contacts: Iterable[Contact] = (),
        shields: Iterable[Shield] = (),
        keys: Iterable[str] = (),
    ) -> None:
        """Send the source's whole state. Whatever is left out is lifted."""
        if isinstance(keys, str):
            raise ValueError(f"keys is a list of names, like [{keys!r}]")
        contacts, shields, keys = tuple(contacts), tuple(shields), tuple(keys)
        frame = _checked(replace(self._empty, contacts=contacts, shields=shields, keys=keys))
        with self._lock:
            if self._closed:
                raise ValueError("this source is closed")
            now = monotonic()
            self._due = max(self._due, now - _BURST_FRAMES * _MIN_INTERVAL) + _MIN_INTERVAL
            time.sleep(max(self._due - now, 0))
            try:
                self._send(frame)
            except Rejected as error:
                raise ConnectionError(str(error)) from None

    def close(self) -> None:
        """Lift everything, and disconnect."""
        with self._lock, contextlib.closing(self._sender), contextlib.suppress(Rejected):
            if not self._closed:
                self._closed = True
                self._send(self._empty)
        time.sleep(_FLUSH_SECONDS)  # if Python exited at once, the queued frames would be lost

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, frame: Frame) -> None:
        self._sender.send(replace(frame, time=wall_clock()))


def _checked(frame: Frame) -> Frame:
    """Return the frame as the server will decode it. Raise an error if it would be dropped."""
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
