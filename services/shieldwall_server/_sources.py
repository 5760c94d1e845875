"""Which sources are alive, and what each last said."""

from shieldwall._errors import BadMessage
from shieldwall._frame import Frame
from shieldwall._wire import TICK_RATE

MAX_SOURCES = 64
SILENCE_TICKS = TICK_RATE // 2


class Sources:
    def __init__(self, held: tuple[Frame, ...], tick: int) -> None:
        self.frames = {frame.source: frame for frame in held}
        self._heard = dict.fromkeys(self.frames, tick)

    def take(self, frame: Frame, tick: int) -> bool:
        """True if the source has restarted. Raises BadMessage for a frame that must be dropped."""
        last = self.frames.get(frame.source)
        if last is None and len(self.frames) >= MAX_SOURCES:
            raise BadMessage(f"{frame.source} is one source more than the limit of {MAX_SOURCES}")
        if last is not None and last.start == frame.start and frame.seq <= last.seq:
            raise BadMessage(f"{frame.source} sent frame {frame.seq} after frame {last.seq}")
        self.frames[frame.source], self._heard[frame.source] = frame, tick
        return last is not None and last.start != frame.start

    def drop_silent(self, tick: int) -> list[str]:
        silent = [name for name, heard in self._heard.items() if tick - heard >= SILENCE_TICKS]
        for name in silent:
            del self.frames[name], self._heard[name]
        return silent

    @property
    def has_demo(self) -> bool:
        return any(frame.origin == "demo" for frame in self.frames.values())
