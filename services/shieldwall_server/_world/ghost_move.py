"""What an app tells a ghost hand to do."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from shieldwall._protocol.looks import Point


@dataclass(frozen=True)
class GhostMove:
    """A hand goes to the first point of `path`, comes down, follows the path, and lifts."""

    path: Sequence[Point]
    seconds: float = 0.2  # for which it is down
    _: KW_ONLY
    flat: bool = False  # an open hand, which presses nothing; or else one finger
    top: bool = False  # whether it reaches in from the table's top edge
    rest: float = 0.4  # seconds after it has lifted

    def __post_init__(self) -> None:
        if not len(self.path):
            raise ValueError("a ghost's path needs at least one point")
