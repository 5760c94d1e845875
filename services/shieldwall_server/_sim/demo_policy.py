"""The state machine that decides whether people or automated input control the table.

*Automated* input is the demo, and also a replay if the app keeps people's work. It never shares a
run with people for long: a person's action ends its run, and it returns when people have left.
"""

from enum import IntEnum, auto

from shieldwall._protocol.frame import Frame
from shieldwall_server._world.app import App


class Control(IntEnum):  # which is quicker to look up than an `Enum`
    OPEN = auto()  # automated input is accepted, and has not acted in this run
    AUTOMATED = auto()  # automated input is accepted, and has acted in this run
    ATTENDED = auto()  # a person acted recently, so automated input is ignored
    MIXED = auto()  # as ATTENDED, but automated input has acted in this run


_AFTER_PERSON = {Control.OPEN: Control.ATTENDED, Control.AUTOMATED: Control.MIXED}
_AFTER_AUTOMATED = {Control.OPEN: Control.AUTOMATED, Control.ATTENDED: Control.MIXED}
_AFTER_TIMEOUT = {Control.ATTENDED: Control.OPEN, Control.MIXED: Control.AUTOMATED}


class DemoPolicy:
    """The state of one run. A `RunStart` stores `accepts_automated` and `unattended`."""

    def __init__(self, app: type[App] | App, accepts_automated: bool, unattended: int) -> None:
        self._app = app
        self.state = Control.OPEN if accepts_automated else Control.ATTENDED
        self.unattended = unattended  # ticks since a person last acted

    @property
    def accepts_automated(self) -> bool:
        return self.state in (Control.OPEN, Control.AUTOMATED)

    def accepts(self, frame: Frame) -> bool:
        """Return whether the frame may reach the app."""
        if frame.origin == "demo" and not self._app.plays_demo:
            return False
        return self.accepts_automated or not self._is_automated(frame)

    def observe(self, active: list[Frame], demo_is_playing: bool) -> bool:
        """Take the frames in which something happened. Return whether a person ends the run."""
        automated, interrupted = [self._is_automated(frame) for frame in active], False
        self.unattended += 1
        if not all(automated):
            interrupted = demo_is_playing or self.state in (Control.AUTOMATED, Control.MIXED)
            self.state, self.unattended = _AFTER_PERSON.get(self.state, self.state), 0
        if any(automated):
            self.state = _AFTER_AUTOMATED.get(self.state, self.state)
        return interrupted

    def time_out(self, limit: float) -> bool:
        """Accept automated input after `limit` unattended ticks. Return True as that begins."""
        if timed_out := self.state in _AFTER_TIMEOUT and self.unattended >= limit:
            self.state = _AFTER_TIMEOUT[self.state]
        return timed_out

    def _is_automated(self, frame: Frame) -> bool:
        return frame.origin == "demo" or (frame.origin == "replay" and self._app.keeps_work)
