"""The last half second of frames, for scripts that read them.

A reader requests the frames after a tick. The server keeps no state for it, so a slow or absent
reader costs nothing. Each answer counts against the reader's budget, like any other request.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame, message_of
from shieldwall._protocol.timing import FRAME_HISTORY, ticks

_KEPT_TICKS = ticks(FRAME_HISTORY)
_ANSWER_BYTES = 64 * 1024  # once an answer is this long, later ticks wait for the next request


class RecentFrames:
    def __init__(self) -> None:
        self._ticks: deque[tuple[int, list[bytes]]] = deque(maxlen=_KEPT_TICKS)

    def add(self, tick: int, frames: Sequence[Frame]) -> None:
        self._ticks.append((tick, list(map(message_of, frames))))

    def answer(self, request: wire.Fields, held: Iterable[Frame], remote: bool) -> bytes:
        """Return the frames after the requested tick, or `held` if the reader is new or behind."""
        after = None if request.get("after") is None else wire.integer(request["after"], "after")
        tick = self._ticks[-1][0] if self._ticks else 0
        if after is None or not tick - len(self._ticks) <= after <= tick:
            batches: list[tuple[int, Iterable[bytes]]] = [(tick, map(message_of, held))]
        else:
            batches = [batch for batch in self._ticks if batch[0] > after]
        packed: list[bytes] = []
        for number, messages in batches:
            packed += map(_without_keys, messages) if remote else messages
            if sum(map(len, packed)) >= _ANSWER_BYTES:
                tick = number
                break
        return wire.pack("frames", {"tick": tick, "frames": packed})


def _without_keys(message: bytes) -> bytes:
    """Spectators on other machines must not see what is typed at the table."""
    return encode_frame(replace(decode_frame(message), keys=()))
