"""The base class of the tools' gestures."""

from shieldwall_server.api import Touch
from .._editor import Editor
from .._model.seat import Seat


class Gesture:
    """One use of a tool, from a finger's press to its lift."""

    def __init__(self, editor: Editor, seat: Seat, touch: Touch) -> None:
        self.editor, self.seat, self.touch = editor, seat, touch

    @property
    def touches(self) -> list[Touch]:
        """Its fingers. The gesture ends in the tick in which the last of them lifts."""
        return [self.touch]

    def sample(self) -> None:
        """Note where the fingers are. It is called in every tick, and may not change the canvas."""

    def update(self) -> None:
        """Follow the fingers. It is called once in each round, and before `finish`."""

    def finish(self) -> None:
        """Complete the gesture, after the last `update`."""


def position_of(touch: Touch) -> complex:
    return complex(*touch.position)
