"""The earlier states of the bricks, for undo."""

from collections import deque
from typing import NamedTuple

from shieldwall_server.api import Colour
from .._arena import Arena
from .._brick import Brick

_DEPTH = 50
_SAME_MM = 1.0


class Saved(NamedTuple):
    kind: type[Brick]
    at: complex
    turn: complex
    paint: Colour


class History:
    """Keeps the bricks as they were before each move, and before each blow from a hand."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._states: deque[list[Saved]] = deque(maxlen=_DEPTH)
        self._at_rest: list[Saved] | None = None  # the present state, while nothing moves
        self._marked = -1  # a tick

    def clear(self) -> None:
        self._states.clear()
        self._at_rest = None

    def mark(self) -> None:
        """Call it just before a move."""
        if self._marked != self._arena.world.tick:
            self._marked, self._at_rest = self._arena.world.tick, None
            self._keep(self._capture())

    def update(self) -> None:
        if not self._arena.settled and self._at_rest is not None:
            self._keep(self._at_rest)
            self._at_rest = None
        elif self._at_rest is None and self._arena.settled:
            self._at_rest = self._capture()

    def pop(self) -> list[Saved] | None:
        """Return and forget the last state that differs from the present one."""
        now = self._capture()
        while self._states:
            if not _is_same(state := self._states.pop(), now):
                self._at_rest = None
                return state
        return None

    def _keep(self, state: list[Saved]) -> None:
        if not (self._states and _is_same(state, self._states[-1])):
            self._states.append(state)

    def _capture(self) -> list[Saved]:
        return [Saved(type(b), b.at, b.turn, b.paint) for b in self._arena.bricks if not b.carrier]


def _is_same(one: list[Saved], other: list[Saved]) -> bool:
    return len(one) == len(other) and all(
        abs(a.at - b.at) + abs(a.turn - b.turn) * abs(a.kind.half) < _SAME_MM
        for a, b in zip(one, other, strict=True)
    )
