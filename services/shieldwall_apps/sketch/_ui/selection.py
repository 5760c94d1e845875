"""The border around selected or held drawings, and the handles of a selection."""

import cmath
from collections.abc import Sequence

from shieldwall_server.api import Entity, Look, Stroke, World
from .._model import aabb
from .._model.aabb import Box
from .._model.canvas import Canvas
from .._model.drawing import Drawing, bounds
from .._model.ink import Pose
from .._model.pacing import spend
from .._model.points import to_points
from .._model.seat import Seat
from . import icons

_LAYER = 30
_HANDLE_LAYER = 50
_PADDING = 7.0
_SMALLEST = 16.0  # mm from the centre to a side, so that handles do not cover the drawing
_PITCH = 24.0
_RADIUS = 12.0  # mm; the touch radius of a handle
_ICONS = {
    "rotate": icons.ROTATE,
    "scale": icons.SCALE,
    "flip": icons.FLIP,
    "copy": icons.COPY,
    "group": icons.GROUP,
    "ungroup": icons.UNGROUP,
    "delete": icons.DELETE,
}


def _half(box: Box, scale: float = 1.0) -> complex:
    sides = box[2] - box[0], box[3] - box[1]
    return complex(*(round(max(side * scale / 2 + _PADDING, _SMALLEST), 1) for side in sides))


def is_within_border(drawings: Sequence[Drawing], point: complex, margin: float = 0.0) -> bool:
    box = bounds(drawings)
    centre, half = aabb.centre_of(box), _half(box)
    return aabb.contains(aabb.around(centre - half, centre + half, margin=margin), point)


def is_one_group(drawings: Sequence[Drawing]) -> bool:
    return len(drawings) > 1 and all(0 != d.group == drawings[0].group for d in drawings)


class Badge:
    """An icon on a disc, in a seat's colour."""

    def __init__(self, world: World, seat: Seat, icon: Look, kind: str, size: float = 1.0) -> None:
        self.at = 0j
        self._world, angle = world, cmath.phase(seat.facing)
        looks = icons.KNOB, icon
        self._parts = [Entity(look, angle=angle, layer=_HANDLE_LAYER) for look in looks]
        self._parts[0].tint, self._parts[1].kind = seat.accent, kind
        for part, share in zip(self._parts, (1.0, 0.9), strict=True):
            part.scale, part.players_only = (size * share * seat.zoom,) * 2, True
            world.add(part)

    def put(self, at: complex) -> None:
        self.at = at
        for part in self._parts:
            part.position = at.real, at.imag

    def remove_entities(self) -> None:
        for part in self._parts:
            self._world.remove(part)


class Border(Entity):
    """A rounded rectangle around drawings."""

    kind = "frame"
    players_only = True

    def __init__(self, seat: Seat, width: float) -> None:
        super().__init__(layer=_LAYER)
        self.tint = seat.accent
        self._width, self._half = width, 0j

    def surround(self, box: Box, pose: Pose | None = None) -> complex:
        """Fit the border around `box` in `pose`, and return its top left corner."""
        self.live, pose = pose is not None, pose or Pose()  # scaling changes its look each tick
        centre, (scale, angle) = pose.of(aabb.centre_of(box)), cmath.polar(pose.turn)
        if (half := _half(box, scale)) != self._half:
            self._half = half
            self.look = Look(Stroke(to_points(icons.rounded_box(half, 5)), self._width, True))
        self.position = centre.real, centre.imag
        if angle != self.angle:
            self.angle = angle
        return centre - half * cmath.rect(1, angle)


class Handles:
    """The border and buttons around a seat's selection, shown while that is at rest."""

    def __init__(self, canvas: Canvas, seat: Seat) -> None:
        self._canvas, self._seat = canvas, seat
        self._border = Border(seat, 0.7)
        self._badges: dict[str, Badge] = {}
        self._shown: tuple[Box, list[str], complex] | None = None
        self._seen: object = None  # what the last update depended on

    def button_at(self, point: complex) -> str | None:
        near = {name: abs(badge.at - point) for name, badge in self._badges.items()}
        nearest = min(near, key=near.__getitem__, default=None)
        return nearest if nearest and near[nearest] <= _RADIUS * self._seat.zoom else None

    def update(self) -> None:
        canvas, seat, world = self._canvas, self._seat, self._canvas.world
        if not self._badges and (not seat.selection or seat.selection[0].holder == seat.name):
            return
        if (state := (canvas.revision, list(seat.selection), seat.facing)) == self._seen:
            return
        self._seen, chosen = state, canvas.with_groups(seat.selection)
        spend(0.6 * len(chosen))
        chosen = [drawing for drawing in chosen if drawing.holder in ("", seat.name)]
        seat.selection = chosen = chosen if seat.selection else []  # a new tool has cleared it
        if not chosen or any(drawing.holder or drawing.pose for drawing in chosen):
            self.remove_entities()
            return
        box, names = bounds(chosen), ["flip", "copy", "delete"]
        if len(chosen) > 1:
            names.insert(2, "ungroup" if is_one_group(chosen) else "group")
        if (box, names, seat.facing) == self._shown:
            return
        if not self._shown or self._shown[1:] != (names, seat.facing):
            self.remove_entities()
            world.add(self._border)
            for name in ("rotate", "scale", *names):
                self._badges[name] = Badge(world, seat, _ICONS[name], name)
        self._shown = box, names, seat.facing
        self._border.surround(box)
        self._arrange(box, names)

    def remove_entities(self) -> None:
        self._canvas.world.remove(self._border)
        for badge in self._badges.values():
            badge.remove_entities()
        self._badges, self._shown = {}, None

    def _arrange(self, box: Box, names: list[str]) -> None:
        """Position the handles, upright for the seat and within the table."""
        facing, middle = self._seat.facing, complex(*self._canvas.world.size) / 2
        centre = (aabb.centre_of(box) - middle) / facing
        zoom, pitch = self._seat.zoom, _PITCH * self._seat.zoom
        corner = _half(box) + (zoom - 1) * _RADIUS * (1 + 1j)
        half, room = (_upright(v / facing) for v in (corner, middle - 38 - zoom * (14 + 14j)))

        def within(at: complex, margin: float = 0.0) -> complex:
            x = min(max(at.real, margin - room.real), room.real - margin)
            return complex(x, min(max(at.imag, -room.imag), room.imag))

        places = {"rotate": within(centre + half.conjugate()), "scale": within(centre + half)}
        side = 1 if centre.imag - half.imag < 60 * zoom - room.imag else -1
        bar = within(centre + side * 1j * (half.imag + pitch), len(names) * pitch / 2)
        for index, name in enumerate(names):
            places[name] = bar + (index - (len(names) - 1) / 2) * pitch
        for name, at in places.items():
            self._badges[name].put(middle + at * facing)


def _upright(size: complex) -> complex:
    return complex(abs(size.real), abs(size.imag))
