"""The display's frame sender, which keeps a finger down while the window is slow to draw."""

from shieldwall._base.clock import monotonic
from shieldwall._net.address import Address
from shieldwall._net.repeating_sender import RepeatingSender
from shieldwall._net.sockets import FrameSender
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import LIVE_REPEAT_INTERVAL

_MAX_AGE = 2.0  # seconds; a window that sends nothing for this long has hung, so its touches lift


class SteadySender(RepeatingSender):
    """Repeats the last frame of each source, and limits the rate of a source that stays empty."""

    def __init__(self, address: Address) -> None:
        super().__init__(FrameSender(address), _MAX_AGE)
        self._idle_until: dict[str, float] = {}  # by source: no empty frame is sent before then

    def send(self, frame: Frame) -> bool:
        now, is_empty = monotonic(), not (frame.contacts or frame.shields or frame.keys)
        if is_empty and now < self._idle_until.get(frame.source, now):
            return False
        self._idle_until[frame.source] = now + LIVE_REPEAT_INTERVAL if is_empty else now
        return super().send(frame)
