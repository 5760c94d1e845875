"""The move tool on ink: drawings in hand, dragged, turned and scaled."""

import cmath
import math
from collections.abc import Sequence

from shieldwall_server.api import Touch

from .._editor import Studio
from .._model import boxes as _boxes
from .._model import ink
from .._model.drawing import Drawing
from .._model.ink import Pose
from .._model.seat import Seat
from .._motion.pushing import Drag
from .._motion.rigid_bodies import Hull
from .._ui import icons
from .._ui.selection import Badge, Border, bounds, is_within_border
from .gesture import Gesture, place_of

_SLACK = 0.75  # mm; a trembling finger moves nothing
_STRAIN, _STRAIN_TICKS = 70.0, 30  # pulled this far for this long, a jammed drawing lifts over
_SMALLEST = 6.0  # mm, that scaling leaves of a drawing
_SNAP = math.radians(2.5)  # to a multiple of 45°, when turned by its handle


class Hold(Gesture):
    """With `handle`, the finger is on the selection's "rotate" or "scale"."""

    def __init__(
        self,
        studio: Studio,
        seat: Seat,
        touch: Touch,
        drawings: Sequence[Drawing],
        handle: str = "",
    ) -> None:
        super().__init__(studio, seat, touch)
        self.drawings = list(drawings)
        self.step = seat.history.begin(open=True)
        self.drag: Drag | None = None  # what it asks of this tick's pushing
        self._handle = handle
        self._second: Touch | None = None
        self._span = 1 + 0j  # from the first finger to the second, as that came down
        self._grip = complex(*touch.pressed_at)  # the point of the drawings that is held
        self._strained = 0
        self._reshaped = False
        self._hull: Hull | None = None
        studio.tumbling.release(self.drawings)
        studio.canvas.hold(self.drawings, seat.name)
        self._afloat = any(studio.canvas.afloat[drawing.slot] for drawing in drawings)
        self._float(self._afloat or bool(handle))
        self._border = studio.world.add(Border(seat, 1.3))
        self._lock = Badge(studio.world, seat, icons.LOCK, "lock", 0.8)

    @property
    def touches(self) -> list[Touch]:
        return [self.touch, self._second] if self._second else [self.touch]

    def join(self, touch: Touch) -> bool:
        """Take a second finger of the same seat, if it came down on the drawings."""
        at, pose = complex(*touch.pressed_at), self.drawings[0].pose or Pose()
        free = self.touch.down and not (self._second or self._handle)
        if not (free and is_within_border(self.drawings, pose.inverse().of(at), 15)):
            return False
        self._let_hull_go()
        self._float(True)
        self._second, self._grip = touch, place_of(self.touch)
        self._span = at - self._grip if abs(at - self._grip) > 5 else 0
        return True

    def update(self) -> None:
        self.drag = None
        if self._second:
            self._twist(self._second)
        elif self._handle:
            self._use_handle()
        else:
            self._pull()

    def follow(self) -> None:
        """After the pushing."""
        if drag := self.drag:
            self._grip += drag.done
            jammed = abs(drag.wanted - drag.done) > _STRAIN
            self._strained = self._strained + 1 if jammed else 0
            if self._strained >= _STRAIN_TICKS:
                self._float(True)
        self._lock.put(self._border.surround(bounds(self.drawings), self.drawings[0].pose))

    def finish(self) -> None:
        studio = self.studio
        if self._hull:
            studio.tumbling.throw(self._hull, not self.touch.cancelled)
        else:
            self._fix()
        studio.canvas.hold(self.drawings, "")
        if self._afloat:
            studio.settling.drop(self.drawings, self.step, stay=self._reshaped)
        self.step.open = False
        studio.world.remove(self._border)
        self._lock.vanish()

    def _pull(self) -> None:
        canvas, tumbling, at = self.studio.canvas, self.studio.tumbling, place_of(self.touch)
        if self._hull and not tumbling.on:
            self._let_hull_go()
        if tumbling.on and not (self._hull or self._afloat):
            self._hull = tumbling.seize(self.drawings, self._grip, self.step)
        if self._hull:
            tumbling.pull(self._hull, at)
            return
        way = at - self._grip
        wanted = ink.rounded(way) if abs(way) >= _SLACK or not self.touch.down else 0
        if wanted and not self._afloat:
            self.drag = Drag(self.drawings, wanted, self.step)
            if tumbling.on:
                tumbling.halt(self.drag.swept)
        elif wanted:
            if self._strained:  # it catches up with the finger gently
                wanted = (
                    ink.rounded(wanted * min(20 / abs(wanted), 1)) if self.touch.down else wanted
                )
            self.step.handle(self.drawings)
            canvas.slide(self.drawings, [wanted] * len(self.drawings))
            self._grip += wanted
            if abs(at - self._grip) < 2 and not canvas.under(self.drawings):
                self._float(False)

    def _twist(self, second: Touch) -> None:
        one, other = place_of(self.touch), place_of(second)
        if self._span and abs(other - one) > 1:
            turn = self._limited((other - one) / self._span)
            middle = self._grip + self._span / 2
            self._pose(Pose(shift=-middle).then(Pose(turn, (one + other) / 2)))
        if self.touch.down != second.down:
            self.touch, self._second = self.touch if self.touch.down else second, None
            self._grip = place_of(self.touch)
            self._fix()

    def _use_handle(self) -> None:
        centre = _boxes.centre_of(bounds(self.drawings))
        before, now = self._grip - centre, place_of(self.touch) - centre
        if min(abs(before), abs(now)) < 1:
            return
        if self._handle == "scale":
            self._pose(Pose.about(centre, self._limited(max((now / before).real, 1e-3))))
            return
        angle = cmath.phase(now / before)
        even = round(angle / (math.pi / 4)) * math.pi / 4
        self._pose(Pose.about(centre, cmath.rect(1, even if abs(even - angle) < _SNAP else angle)))

    def _limited(self, turn: complex) -> complex:
        size, largest = _boxes.size_of(bounds(self.drawings)), max(self.studio.world.size)
        scale = min(max(abs(turn), min(_SMALLEST / size, 1)), max(largest / size, 1))
        return turn / abs(turn) * scale

    def _pose(self, pose: Pose) -> None:
        if self.drawings[0].pose or abs(pose.turn - 1) + abs(pose.shift) > 1e-6:
            self._reshaped = True
            self.step.handle(self.drawings)
            for drawing in self.drawings:
                self.studio.canvas.pose(drawing, pose)

    def _fix(self) -> None:
        for drawing in (drawing for drawing in self.drawings if drawing.pose):
            self.studio.canvas.fix(drawing)

    def _float(self, afloat: bool) -> None:
        self._afloat = afloat
        self._strained *= afloat
        self.studio.canvas.set_afloat(self.drawings, afloat)

    def _let_hull_go(self) -> None:
        if self._hull:
            self._grip = (self.drawings[0].pose or Pose()).of(self._grip)
            self.studio.tumbling.release(self.drawings)
            self._hull = None
