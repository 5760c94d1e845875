"""The move tool's gesture on ink: it drags, rotates and scales drawings."""

import cmath
import math
from collections.abc import Sequence

from shieldwall_server.api import Touch
from .._editor import Editor
from .._model import aabb, ink
from .._model.drawing import Drawing, bounds
from .._model.ink import Pose
from .._model.seat import Seat
from .._motion.pushing import Drag, push
from .._motion.rigid_bodies import Hull
from .._ui import icons
from .._ui.selection import Badge, Border, is_within_border
from .gesture import Gesture, position_of

_DEAD_ZONE = 0.75  # mm; a smaller movement of a finger is ignored
_BLOCKED_MM, _BLOCKED_TICKS = 70.0, 30  # a blocked drawing floats if pulled so far, so long
_SMALLEST = 6.0  # mm; the smallest size to which a drawing can be scaled
_SNAP = math.radians(2.5)  # the rotate handle snaps this far to a multiple of 45°


class Move(Gesture):
    """One or two fingers that hold drawings. `handle` is "rotate", "scale", or "" for the ink."""

    def __init__(
        self,
        editor: Editor,
        seat: Seat,
        touch: Touch,
        drawings: Sequence[Drawing],
        handle: str = "",
    ) -> None:
        super().__init__(editor, seat, touch)
        self.drawings = list(drawings)
        self.step = seat.history.begin(open=True)
        self.drag: Drag | None = None  # the move that it asks of `push` in this tick
        self._handle = handle
        self._second: Touch | None = None
        self._span = 1 + 0j  # from the first finger to the second, when that was pressed
        self._grip = complex(*touch.pressed_at)  # the point of the drawings that is held
        self._blocked_ticks = 0
        self._reshaped = False
        self._hull: Hull | None = None
        editor.physics.release(self.drawings)
        editor.canvas.hold(self.drawings, seat.name)
        self._floating = any(editor.canvas.floating[drawing.slot] for drawing in drawings)
        self._set_floating(self._floating or bool(handle))
        self._border = editor.world.add(Border(seat, 1.3))
        self._lock = Badge(editor.world, seat, icons.LOCK, "lock", 0.8)

    @property
    def touches(self) -> list[Touch]:
        return [self.touch, self._second] if self._second else [self.touch]

    def join(self, touch: Touch) -> bool:
        """Accept a second finger if it was pressed on the drawings, and return whether it was."""
        at, pose = complex(*touch.pressed_at), self.drawings[0].pose or Pose()
        free = self.touch.down and not (self._second or self._handle)
        if not (free and is_within_border(self.drawings, pose.inverse().of(at), 15)):
            return False
        self._release_hull()
        self._set_floating(True)
        self._second, self._grip = touch, position_of(self.touch)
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
        """Update the grip and the border. Call it after `push`."""
        if drag := self.drag:
            self.drag = None
            self._grip += drag.done
            blocked = abs(drag.wanted - drag.done) > _BLOCKED_MM
            self._blocked_ticks = self._blocked_ticks + 1 if blocked else 0
            if self._blocked_ticks >= _BLOCKED_TICKS:
                self._set_floating(True)
        self._lock.put(self._border.surround(bounds(self.drawings), self.drawings[0].pose))

    def finish(self) -> None:
        editor = self.editor
        if self.drag:
            push(editor.canvas, [self.drag])
        if self._hull:
            editor.physics.throw(self._hull, not self.touch.cancelled)
        else:
            self._apply_pose()
        editor.canvas.hold(self.drawings, "")
        if self._floating or (not self._hull and editor.canvas.page.hides_any(self.drawings)):
            editor.depenetration.drop(self.drawings, self.step, stay=self._reshaped)
        self.step.open = False
        editor.world.remove(self._border)
        self._lock.remove_entities()

    @property
    def _has_body(self) -> bool:
        """Whether the drawings should move as a rigid body. A ramp on a tilted table does not."""
        return self.editor.physics.is_active and not self.editor.tilt.holds_in_place(self.drawings)

    def _pull(self) -> None:
        canvas, physics, at = self.editor.canvas, self.editor.physics, position_of(self.touch)
        if self._hull and not self._has_body:
            self._release_hull()
        if not (self._hull or self._floating) and self._has_body:
            self._hull = physics.grab(self.drawings, self._grip, self.step)
        if self._hull:
            physics.pull(self._hull, at)
            return
        offset = at - self._grip
        wanted = ink.rounded(offset) if abs(offset) >= _DEAD_ZONE or not self.touch.down else 0
        if wanted:
            wanted = canvas.page.limited(bounds(self.drawings), wanted)
        if wanted and not self._floating:
            self.drag = Drag(self.drawings, wanted, self.step)
            if physics.is_active:
                physics.stop_motion(self.drag.swept)
        elif wanted:
            if self._blocked_ticks and self.touch.down:  # it catches up with the finger gently
                wanted = ink.rounded(wanted * min(20 / abs(wanted), 1))
            self.step.record_state(self.drawings)
            canvas.slide(self.drawings, [wanted] * len(self.drawings))
            self._grip += wanted
            caught_up = abs(at - self._grip) < 2
            if caught_up and not (
                canvas.under(self.drawings) or canvas.page.hides_any(self.drawings)
            ):
                self._set_floating(False)

    def _twist(self, second: Touch) -> None:
        one, other = position_of(self.touch), position_of(second)
        if self._span and abs(other - one) > 1:
            turn = self._limited((other - one) / self._span)
            middle = self._grip + self._span / 2
            self._pose(Pose(shift=-middle).then(Pose(turn, (one + other) / 2)))
        if self.touch.down != second.down:
            self.touch, self._second = self.touch if self.touch.down else second, None
            self._grip = position_of(self.touch)
            self._apply_pose()

    def _use_handle(self) -> None:
        centre = aabb.centre_of(bounds(self.drawings))
        before, now = self._grip - centre, position_of(self.touch) - centre
        if min(abs(before), abs(now)) < 1:
            return
        if self._handle == "scale":
            self._pose(Pose.about(centre, self._limited(max((now / before).real, 1e-3))))
            return
        angle = cmath.phase(now / before)
        even = round(angle / (math.pi / 4)) * math.pi / 4
        self._pose(Pose.about(centre, cmath.rect(1, even if abs(even - angle) < _SNAP else angle)))

    def _limited(self, turn: complex) -> complex:
        size, largest = aabb.size_of(bounds(self.drawings)), max(self.editor.world.size)
        scale = min(max(abs(turn), min(_SMALLEST / size, 1)), max(largest / size, 1))
        return turn / abs(turn) * scale

    def _pose(self, pose: Pose) -> None:
        if self.drawings[0].pose or abs(pose.turn - 1) + abs(pose.shift) > 1e-6:
            self._reshaped = True
            self.step.record_state(self.drawings)
            for drawing in self.drawings:
                self.editor.canvas.pose(drawing, pose)

    def _apply_pose(self) -> None:
        for drawing in (drawing for drawing in self.drawings if drawing.pose):
            self.editor.canvas.apply_pose(drawing)

    def _set_floating(self, floating: bool) -> None:
        self._floating = floating
        self._blocked_ticks *= floating
        self.editor.canvas.set_floating(self.drawings, floating)

    def _release_hull(self) -> None:
        if self._hull:
            self._grip = (self.drawings[0].pose or Pose()).of(self._grip)
            self.editor.physics.release(self.drawings)
            self._hull = None
