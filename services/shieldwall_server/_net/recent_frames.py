"""The last half second of frames, for scripts that read them.

A reader asks for what came after a tick. Nothing is kept for it or sent unasked, so one that is
slow, or gone, costs nothing; and each answer is charged to its asker, as any query is.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame, encode_frame

_KEPT_TICKS = wire.TICK_RATE // 2
_ANSWER_BYTES = 64 * 1024  # after which the remaining ticks wait for the next question


class RecentFrames:
    def __init__(self) -> None:
        self._ticks: deque[tuple[int, Sequence[Frame]]] = deque(maxlen=_KEPT_TICKS)

    def add(self, tick: int, frames: Sequence[Frame]) -> None:
        self._ticks.append((tick, frames))

    def answer(self, question: wire.Fields, held: Iterable[Frame], remote: bool) -> bytes:
        """A reader that is new, or has fallen behind, gets each source's `held` frame."""
        after = None if question.get("after") is None else wire.integer(question["after"], "after")
        tick = self._ticks[-1][0] if self._ticks else 0
        if after is None or not tick - len(self._ticks) <= after <= tick:
            batches: list[tuple[int, Iterable[Frame]]] = [(tick, held)]
        else:
            batches = [batch for batch in self._ticks if batch[0] > after]
        packed: list[bytes] = []
        for number, frames in batches:
            # What is typed at the table is no business of a spectator's.
            packed += [encode_frame(replace(f, keys=()) if remote else f) for f in frames]
            if sum(map(len, packed)) >= _ANSWER_BYTES:
                tick = number
                break
        return wire.pack("frames", {"tick": tick, "frames": packed})
