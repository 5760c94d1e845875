"""What every tool's gesture has: the finger, its seat, and the studio that it works in."""

from shieldwall_apps.sketch import _ink as ink
from shieldwall_apps.sketch._canvas import Canvas
from shieldwall_apps.sketch._drawing import Drawing
from shieldwall_apps.sketch._ink import Box
from shieldwall_apps.sketch._notice import Notice
from shieldwall_apps.sketch._seat import Seat
from shieldwall_apps.sketch._settling import Settling
from shieldwall_apps.sketch._tumbling import Tumbling
from shieldwall_server.api import Touch, World

FULL = "The canvas is full. Erase something to draw more."
_REACH = 8.0  # mm from ink, at which a finger still takes it
_SMALL = 180.0  # mm; a drawing up to this size can be taken by its inside too


class Studio:
    """The canvas, and what acts on it by itself."""

    def __init__(self, world: World, limit: int) -> None:
        self.world = world
        self.canvas = Canvas(world, limit)
        self.settling = Settling(self.canvas)
        self.tumbling = Tumbling(self.canvas, self.settling)
        self.notice = Notice(world)

    def halt(self, box: Box | None = None) -> None:
        """Stop what slides there, or anywhere, so that its strands are where it is seen."""
        self.tumbling.halt(box)

    def has_ink_for(self, cost: int) -> bool:
        """If not, people are told."""
        if self.canvas.cost + cost > self.canvas.limit:
            self.notice.show(FULL)
            return False
        return True

    def pick(self, at: complex, inside: bool = True) -> Drawing | None:
        box = ink.box_around(at, margin=_REACH)
        self.halt(box)
        near = self.canvas.near(box)
        inked = [
            (distance, -drawing.id, drawing)
            for drawing in near
            if (strands := drawing.strands_in(box))
            and (distance := max(min(s.distance(at - drawing.at) for s in strands), 0)) <= _REACH
        ]
        around = [
            (size, -drawing.id, drawing)
            for drawing in near
            if inside and ink.holds(drawing.box, at) and (size := ink.size_of(drawing.box)) < _SMALL
        ]
        return min(inked or around)[2] if inked or around else None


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
