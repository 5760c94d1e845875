"""The editor: the canvas together with the systems that move its drawings."""

from shieldwall_server.api import World, translatable
from ._model import aabb
from ._model.aabb import Box
from ._model.canvas import Canvas
from ._model.drawing import Drawing
from ._model.pacing import Rounds, paced
from ._motion.depenetration import Depenetration
from ._motion.rigid_bodies import RigidBodies
from ._motion.tilt import Tilt
from ._ui.notice import Notice

_FULL = translatable("The canvas is full. Erase something to draw more.")
_REACH = 8.0  # mm; a finger this close to ink picks it
_SMALL = 180.0  # mm; a drawing up to this size can also be picked inside its bounding box


class Editor:
    """The state that all tools share."""

    def __init__(self, world: World, limit: int) -> None:
        self.world = world
        self.rounds = Rounds()
        self.canvas = Canvas(world, limit)
        self.depenetration = Depenetration(self.canvas)
        self.physics = RigidBodies(self.canvas, self.depenetration)
        self.tilt = Tilt(self.canvas, self.physics)
        self.notice = Notice(world)

    def stop_motion(self, box: Box | None = None) -> None:
        """Stop the moving drawings in `box`, or all, so that their strands are up to date."""
        self.physics.stop_motion(box)

    def has_ink_for(self, cost: int) -> bool:
        """Return whether `cost` more points fit the ink limit, and show a notice if not."""
        if self.canvas.cost + cost > self.canvas.limit:
            self.notice.show(_FULL)
            return False
        return True

    def pick(self, at: complex, inside: bool = True, zoom: float = 1.0) -> Drawing | None:
        """Return the drawing with the nearest ink, or else the smallest one around `at`."""
        box = aabb.around(at, margin=_REACH * zoom)
        self.stop_motion(box)
        near = self.canvas.near(box)
        inked = [
            (distance, -drawing.id, drawing)
            for drawing in paced(near, 10)
            if (strands := drawing.strands_in(box))
            and (distance := max(min(s.distance(at - drawing.at) for s in paced(strands, 3)), 0))
            <= _REACH * zoom
        ]
        hit = [drawing for drawing in near if inside and aabb.contains(drawing.box, at)]
        around = [(size, -d.id, d) for d in hit if (size := aabb.size_of(d.box)) < _SMALL]
        return min(inked or around)[2] if inked or around else None
