"""The live sources and the last frame of each, within the limits on their total size."""

from collections.abc import Iterable
from typing import NamedTuple

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.frame import Frame, contents_of
from shieldwall._protocol.timing import SOURCE_TIMEOUT, ticks
from shieldwall_server._input.crowding import FEW_VERTICES, check_crowding


class Load(NamedTuple):
    contacts: int
    shields: int
    vertices: int


MAX_SOURCES = 64
MAX_LOAD = Load(384, 192, 12288)  # of all sources together; 1.5 times one frame's limit
SILENCE_TICKS = ticks(SOURCE_TIMEOUT)


def load_of(frame: Frame) -> Load:
    contents = contents_of(frame)
    return Load(len(contents.contacts), len(contents.shields), len(contents.rings.points))


def check_load(loads: Iterable[Load], limit: Load, whose: str) -> Load:
    """Return the total, or raise BadMessage if it is over the limit."""
    total = Load._make(map(sum, zip(*loads, strict=True)))
    for name, amount, most in zip(Load._fields, total, limit, strict=True):
        if amount > most:
            raise BadMessage(f"{amount} {name} is over the limit of {most} for {whose}")
    return total


class SourceTable:
    def __init__(self, held: tuple[Frame, ...], tick: int) -> None:
        self.frames = {frame.source: frame for frame in held}
        self._heard = dict.fromkeys(self.frames, tick)
        self._loads = {frame.source: load_of(frame) for frame in held}

    def take(self, frame: Frame, tick: int) -> bool:
        """Store a frame, or raise BadMessage. Return whether its source has restarted."""
        last = self.frames.get(frame.source)
        if last is None and len(self.frames) >= MAX_SOURCES:
            raise BadMessage(f"{frame.source} is one source more than the limit of {MAX_SOURCES}")
        if last is not None and last.start == frame.start and frame.seq <= last.seq:
            raise BadMessage(f"{frame.source} sent frame {frame.seq} after frame {last.seq}")
        loads = self._loads | {frame.source: (load := load_of(frame))}
        total = check_load(loads.values(), MAX_LOAD, "the whole table")
        if load.shields and total.vertices > FEW_VERTICES:
            check_crowding((self.frames | {frame.source: frame}).values())
        self.frames[frame.source], self._heard[frame.source], self._loads = frame, tick, loads
        return last is not None and last.start != frame.start

    def drop_silent(self, tick: int) -> list[str]:
        silent = [name for name, heard in self._heard.items() if tick - heard >= SILENCE_TICKS]
        for name in silent:
            del self.frames[name], self._heard[name], self._loads[name]
        return silent

    @property
    def has_demo(self) -> bool:
        return any(frame.origin == "demo" for frame in self.frames.values())
