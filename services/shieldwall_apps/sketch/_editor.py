"""The studio: the canvas, and what acts on it by itself."""

from shieldwall_server.api import World

from ._model import boxes as _boxes
from ._model.boxes import Box
from ._model.canvas import Canvas
from ._model.drawing import Drawing
from ._motion.depenetration import Settling
from ._motion.rigid_bodies import Tumbling
from ._ui.notice import Notice

_FULL = "The canvas is full. Erase something to draw more."
_REACH = 8.0  # mm from ink, at which a finger still takes it
_SMALL = 180.0  # mm; a drawing up to this size can be taken by its inside too


class Studio:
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
            self.notice.show(_FULL)
            return False
        return True

    def pick(self, at: complex, inside: bool = True) -> Drawing | None:
        box = _boxes.around(at, margin=_REACH)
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
            if inside
            and _boxes.holds(drawing.box, at)
            and (size := _boxes.size_of(drawing.box)) < _SMALL
        ]
        return min(inked or around)[2] if inked or around else None
