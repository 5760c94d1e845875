"""The card that fingers move, turn and zoom."""

import cmath

from shieldwall._protocol.looks import Look, Point
from shieldwall_server._input.touch import Touch
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine, Widget

_BOTTOM_LAYER, _TOP_LAYER = 11, 99
_SPREAD = 5.0  # mm from their centre; fingers that are closer together only move the card
_GLIDE = 0.9  # the share of its speed that a released card keeps in each tick
_STILL = 0.05  # mm in a tick


class PhotoCard(Entity):
    """A card with no body. One finger moves it, and two or more also turn and zoom it.

    `zoom` is its least and greatest scale. A touched card rises over the others, in the layers
    from 11 to 99. Its centre stays on the table.
    """

    kind = "photo_card"

    def __init__(
        self,
        look: Look | None,
        at: Point,
        size: Point,
        *,
        angle: float = 0.0,
        zoom: tuple[float, float] = (0.5, 3.0),
    ) -> None:
        if not 0 < zoom[0] <= zoom[1]:
            raise ValueError(f"zoom must be a least and a greatest scale above 0, not {zoom}")
        super().__init__(look, at, angle=angle, layer=_BOTTOM_LAYER)
        self.size, self.zoom = size, zoom
        self.touches: list[Touch] = []  # the fingers that hold it
        self._internals = _Gesture(self)


class _Gesture(Widget):
    """Moves a card by the similarity transform that best fits its fingers (least squares)."""

    def __init__(self, card: PhotoCard) -> None:
        self.card = card
        self._last: dict[Touch, complex] = {}  # each finger's position in the last tick
        self._velocity = 0j  # mm in a tick

    def added(self, engine: Engine) -> None:
        if self.card in engine.hierarchy.parents:
            raise ValueError("a photo card cannot be a child")

    def reach(self) -> float:
        return abs(complex(*self.card.size)) / 2

    def distance(self, engine: Engine, point: complex) -> float | None:
        local, (width, height) = (
            engine.hierarchy.to_local(self.card, point),
            self.card.size,
        )
        inside = (
            local is not None and abs(local.real) <= width / 2 and abs(local.imag) <= height / 2
        )
        return 0.0 if inside else None

    def press(self, engine: Engine, touch: Touch) -> None:
        self._last[touch], self._velocity = complex(*touch.pressed_at), 0j
        others = [w.card for w in engine.widgets.values() if isinstance(w, _Gesture) and w != self]
        top = max((card.layer for card in others), default=_BOTTOM_LAYER)
        if top >= _TOP_LAYER:
            for card in others:
                card.layer = max(card.layer - 1, _BOTTOM_LAYER)
        self.card.layer = min(top + 1, _TOP_LAYER)

    def update(self, engine: Engine) -> None:
        card = self.card
        if self._last:
            now = {touch: complex(*touch.position) for touch in self._last}
            centre = self._follow(list(self._last.values()), list(now.values()))
            self._last = {touch: at for touch, at in now.items() if touch.down}
            card.touches = list(self._last)
        elif abs(self._velocity) > _STILL:
            self._velocity *= _GLIDE
            centre = complex(*card.position) + self._velocity
        else:
            return
        width, height = engine.size
        card.position = min(max(centre.real, 0), width), min(max(centre.imag, 0), height)

    def _follow(self, before: list[complex], after: list[complex]) -> complex:
        """Turn and scale the card as its fingers moved, and return its new centre."""
        card, count = self.card, len(before)
        old, new = sum(before) / count, sum(after) / count
        self._velocity += (new - old - self._velocity) / 2
        spread, change = sum(abs(point - old) ** 2 for point in before), 1 + 0j
        if spread > count * _SPREAD**2:
            pairs = zip(before, after, strict=True)
            change = sum((b - new) * (a - old).conjugate() for a, b in pairs) / spread
            scale = min(max(card.scale[0] * abs(change), card.zoom[0]), card.zoom[1])
            change = cmath.rect(scale / card.scale[0], cmath.phase(change))
            card.scale, card.angle = (scale, scale), card.angle + cmath.phase(change)
        return new + (complex(*card.position) - old) * change
