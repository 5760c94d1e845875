"""Proxies that are one disc. The techniques differ in what they do to the piece under it."""

import cmath

from shieldwall._geometry.motion import pair
from shieldwall._protocol.looks import Circle, Part, Stroke
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._manipulation.filtered_input import FingerTrace, Trace
from shieldwall_server._manipulation.geometry import distance_to_shapes
from shieldwall_server._manipulation.grip import Grip
from shieldwall_server._manipulation.movables import Piece, Pieces
from shieldwall_server._manipulation.proxy import FEEDBACK_COLOUR, Disc, Proxy, make_solid

_PAD = 6.0  # mm: a finger that lands this near a piece is on it
_RADIUS = 15.0
_PAD_LEVER = 4.0  # mm, at which a finger whose direction is known resists a twist
_FORCE_GAIN = 30.0  # mm/s² of the piece for each mm/s of the finger
_FORCE_LIMIT = 1.1  # of the finger's speed, at most; the table's friction takes some back
_SPRING_BREAKS = 70.0  # mm


class PointProxy(Proxy):
    """One proxy for each contact: it drags by friction at a point."""

    def __init__(self, trace: Trace, pieces: Pieces) -> None:
        super().__init__(trace, pieces)
        self._radius = trace.radius if isinstance(trace, FingerTrace) else _RADIUS
        self._disc = Disc(self.body, self._radius)
        self._disc_radius = self._radius  # less while a piece beside it leaves no room
        make_solid(self._disc)
        self.shapes.append(self._disc)
        self.space.add(self._disc)
        self.top: Piece | None = None  # the piece that it is on; it then collides with no other

    def meets(self, piece: Piece) -> bool:
        return self.top is None and piece not in self.under

    def release_piece(self, piece: Piece) -> None:
        super().release_piece(piece)
        if piece is self.top:
            self.top = None

    def feedback(self) -> list[Part]:
        at = pair(self.trace.at)
        if self.top:
            return [Circle(5, at, colour=FEEDBACK_COLOUR, glow=6)]
        return [Circle(self._disc_radius - 1, self.body.position, 2, colour=FEEDBACK_COLOUR)]

    def _on_pad(self) -> dict[Piece, float]:
        """Return the distance to each piece that it lies on, or nearly."""
        return self.pieces.distances(self.near, self.at, _PAD)

    def _land(self) -> None:
        self.release_all()
        on_pad = self._on_pad()
        self.under = dict.fromkeys(on_pad)
        if tops := [piece for piece in self.under if piece.entity.draggable]:
            self.top = max(tops, key=lambda p: (-max(on_pad[p], 0), p.entity.layer, p.entity.id))
            self._grip(self.top)
        self._fit_radius(_PAD)

    def _fit_radius(self, least: float) -> None:
        """Fit the disc to the free space, so that landing beside a piece does not push it."""
        radius = max(self.pieces.clearance(self.near, self.at, self._radius, self.under), least)
        if radius != self._disc_radius:
            self._disc_radius = radius
            self._disc.unsafe_set_radius(radius)

    def _slide(self) -> None:
        if top := self.top:
            if not self._drag(top):
                self._land_again()
        elif self.under and self._release_passed():
            self.reset_contacts(self.shapes)
            self._fit_radius(_PAD)
        elif self._disc_radius < self._radius:
            self._fit_radius(self._disc_radius)

    def _release_passed(self) -> bool:
        """Release the pieces that it has slid off. Return whether there were any."""
        on_pad = self._on_pad()
        passed = [piece for piece in self.under if piece not in on_pad]
        for piece in passed:
            self.release_piece(piece)
        return bool(passed)

    def _land_again(self) -> None:
        self._land()
        self.reset_contacts(self.shapes)

    def _grip(self, piece: Piece) -> None:
        self.under[piece] = grip = Grip(self.target, piece)
        anchor = self.pieces.local(piece, self.target_at)
        grip.place(anchor, 0j, 1, self._lever(piece, anchor))

    def _lever(self, piece: Piece, anchor: complex) -> float:
        return 0.0

    def _drag(self, piece: Piece) -> bool:
        """Drag the piece for a tick. Return False if the finger has come off it."""
        grip = self.under[piece]
        assert grip is not None
        finger = self.pieces.local(piece, self.target_at)
        stretch = finger - grip.anchor
        slipped = abs(stretch) > self._slack
        anchor = finger - stretch / abs(stretch) * self._slack if slipped else grip.anchor
        if slipped or self.trace.is_mouse:  # a mouse moves in jumps, and must not lose its piece
            fingers = 1 + self.trace.is_mouse * self._slack / 25
            grip.place(anchor, 0j, fingers, self._lever(piece, anchor))
        return not slipped or _is_on(piece, anchor)


class FingerProxy(PointProxy):
    """The hybrid technique's finger: it grips a small patch, so it can also twist a piece."""

    def _lever(self, piece: Piece, anchor: complex) -> float:
        """Return the torque arm. Without a finger angle, only a central grip resists turning."""
        if isinstance(self.trace, FingerTrace) and self.trace.touch.angle is not None:
            return _PAD_LEVER
        middle = abs(anchor - self.pieces.centres.item(piece.row)) < piece.gyration * 0.6
        return _PAD_LEVER / (5 if middle else 200)


class SpringProxy(PointProxy):
    """Pulls the point that it landed on with a spring, which never slips but can break."""

    def _drag(self, piece: Piece) -> bool:
        grip = self.under[piece]
        assert grip is not None
        stretch = abs(grip.point - self.target_at)
        grip.place(grip.anchor, 0j, 0.1 + stretch / 40, 0)
        return stretch < _SPRING_BREAKS + self._slack

    def feedback(self) -> list[Part]:
        if self.top and (grip := self.under[self.top]):
            ends = [pair(self.trace.at), pair(grip.point)]
            return [
                Stroke(ends, 3, colour=FEEDBACK_COLOUR, glow=5),
                Circle(7, ends[1], 2, colour=FEEDBACK_COLOUR),
            ]
        return super().feedback()


class ForceProxy(PointProxy):
    """Accelerates the piece under it to about its own speed. At rest it holds nothing."""

    def _grip(self, piece: Piece) -> None:
        pass

    def _drag(self, piece: Piece) -> bool:
        at = self.trace.before
        if not _is_on(piece, self.pieces.local(piece, at)):
            return False
        if speed := abs(self.trace.velocity):
            direction = self.trace.velocity / speed
            current = (complex(*piece.body.velocity_at_world_point(pair(at))) / direction).real
            gain = min(speed * _FORCE_GAIN / TICK_RATE, max(speed * _FORCE_LIMIT - current, 0))
            arm = at - complex(*piece.body.local_to_world(piece.body.center_of_gravity))
            # The effective mass at the point, which is less where a push also turns the piece.
            mass = piece.mass / (1 + ((arm / direction).imag / piece.gyration) ** 2)
            piece.body.apply_impulse_at_world_point(pair(direction * gain * mass), pair(at))
        return True

    def feedback(self) -> list[Part]:
        parts, at, arrow = super().feedback(), self.trace.at, self.trace.mean_velocity * 0.12
        if self.top and abs(arrow) > 4:
            tip, back = at + arrow, arrow / abs(arrow) * -9
            barbs = [tip + back * cmath.rect(1, 0.5), tip, tip + back * cmath.rect(1, -0.5)]
            for line in ([at, tip], barbs):
                parts.append(
                    Stroke([pair(point) for point in line], 3, colour=FEEDBACK_COLOUR, glow=5)
                )
        return parts


def _is_on(piece: Piece, local: complex) -> bool:
    return distance_to_shapes(piece.footprint.edges, local) <= _PAD
