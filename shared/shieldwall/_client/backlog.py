"""Flow control for a client that sends frames faster than the server may process them."""

from collections import deque
from contextlib import suppress
from threading import Event
from typing import NamedTuple

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage
from shieldwall._net.sockets import RequestClient
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import encode_frame

# A server that is behind queues this much before it drops frames: 60 small ones, or 14 of 10 hands.
_WINDOW_BYTES = 96 * 1024
_MIN_FRAME_BYTES = _WINDOW_BYTES // 60  # the least that one frame counts for
_FRAME_TIMEOUT = 2.0  # seconds; then the frame was rejected, or the server is gone
_STATUS_PERIOD = 0.004


class _Sent(NamedTuple):
    seq: int
    size: int
    time: float


class Backlog:
    """A sliding window over the frames that were sent, and that the status does not show yet."""

    def __init__(self, client: RequestClient, label: str, stop: Event) -> None:
        """`label` is in the name of each of the client's sources, which must share one `seq`."""
        self._client, self._label, self._stop = client, label, stop
        self._sent: deque[_Sent] = deque()

    def wait_for_room(self, frame: Frame) -> None:
        """Block until the window has room, and add `frame` to it. Call it before sending."""
        while sum(sent.size for sent in self._sent) >= _WINDOW_BYTES:
            self._client.send("status", {})
            if self._stop.wait(_STATUS_PERIOD):
                break
            processed, lost = self._newest_processed(), monotonic() - _FRAME_TIMEOUT
            while self._sent and (self._sent[0].seq <= processed or self._sent[0].time < lost):
                self._sent.popleft()
        size = max(len(encode_frame(frame)), _MIN_FRAME_BYTES)
        self._sent.append(_Sent(frame.seq, size, monotonic()))

    def _newest_processed(self) -> int:
        newest = -1
        with suppress(BadMessage, LookupError, TypeError):  # the status of another release
            while (status := self._client.receive()) is not None:
                ours = [s["frames"] for s in status["sources"] if self._label in s["name"]]
                newest = max([newest, *ours])
        return newest
