"""What every tool's gesture has: the finger, its seat, and the studio that it works in."""

from shieldwall_server.api import Touch

from .._editor import Studio
from .._model.seat import Seat


class Gesture:
    def __init__(self, studio: Studio, seat: Seat, touch: Touch) -> None:
        self.studio, self.seat, self.touch = studio, seat, touch

    @property
    def touches(self) -> list[Touch]:
        """It ends in the tick in which the last of these lifts."""
        return [self.touch]

    def update(self) -> None:
        """Once a tick, the last time with the finger where it lifted."""

    def finish(self) -> None:
        pass


def place_of(touch: Touch) -> complex:
    return complex(*touch.position)
