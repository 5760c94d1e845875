"""Cards: flat things that slide over and under one another."""

import cmath
from collections.abc import Iterator

import pymunk

from shieldwall._protocol.looks import Look, Point
from shieldwall_server._manipulation.filtered_input import FingerTrace
from shieldwall_server._world.material import Material
from shieldwall_server._world.world import World

_BOTTOM_LAYER, _TOP_LAYER = -100, -1
_FILTER = pymunk.ShapeFilter(group=2**31 - 2)
_EDGE = 14.0  # mm: a finger this near the edge tips the card up
_STILL = 60.0  # mm/s


class Card(Material):
    """One that slides on to another goes over it, unless a finger holds that one by its edge.

    The world sets their layers, from -100 to -1. The newest begins on top.
    """

    kind = "card"
    pushable = draggable = True
    table_friction = 0.25
    body: pymunk.Body

    def __init__(
        self, look: Look | None, at: Point, size: Point, *, angle: float = 0.0, mass: float = 0.3
    ) -> None:
        super().__init__(look, at, angle=angle)
        self.tipped = False  # whether a finger on its edge has raised it, so that others go under
        self._half = complex(*size) / 2
        body = pymunk.Body(mass, pymunk.moment_for_box(mass, size))
        shape = pymunk.Poly.create_box(body, size)
        shape.friction, shape.filter = 0.6, _FILTER
        self.attach(body, shape)
        self._rank = 0
        self._overlapped: dict[Card, None] = {}
        self._pose = complex(*at), cmath.rect(1, angle)

    def _enter(self, world: World) -> None:
        others = [card for card in _pile(world) if card is not self]
        _stack([*others, self])
        self._pose = complex(*self.position), cmath.rect(1, self.angle)
        for other in others:
            if self._overlaps(other):
                self._overlapped[other] = other._overlapped[self] = None

    def _leave(self, world: World) -> None:
        for other in self._overlapped:
            del other._overlapped[self]
        self._overlapped = {}

    def _after_physics(self, world: World) -> None:
        pose = complex(*self.position), cmath.rect(1, self.angle)
        moved, self._pose = pose != self._pose, pose
        self.tipped = self.gripped and self._is_pressed_at_edge(world)
        if not moved:
            return
        for other in _pile(world):
            if other is self or self._overlaps(other) == (other in self._overlapped):
                continue
            if other in self._overlapped:
                del self._overlapped[other], other._overlapped[self]
                continue
            lying, sliding = sorted((other, self), key=lambda card: card.body.velocity.length)
            upper, lower = (lying, sliding) if lying.tipped else (sliding, lying)
            upper._rise_over(lower, world)
            self._overlapped[other] = other._overlapped[self] = None

    def _rise_over(self, lower: "Card", world: World) -> None:
        """With all that lies on it. A card cannot rise over one that lies on it through others."""
        if self._rank > lower._rank:
            return
        pile, rising = _pile(world), {self: None}
        for card in pile[pile.index(self) + 1 : pile.index(lower) + 1]:
            if any(other in rising for other in card._overlapped):
                rising[card] = None
        if lower not in rising:
            rest = [card for card in pile if card not in rising]
            above = rest.index(lower) + 1
            _stack([*rest[:above], *rising, *rest[above:]])

    def _is_pressed_at_edge(self, world: World) -> bool:
        if self.body.velocity.length > _STILL:
            return False
        above = [card for card in self._overlapped if card._rank > self._rank]
        return any(
            -6 < self._depth(trace.at) < _EDGE and all(c._depth(trace.at) < 0 for c in above)
            for trace in world._handling.traces.values()
            if isinstance(trace, FingerTrace)
        )

    def _depth(self, point: complex) -> float:
        """How far within its edge a point lies."""
        local = (point - self._pose[0]) / self._pose[1]
        return min(self._half.real - abs(local.real), self._half.imag - abs(local.imag))

    def _overlaps(self, other: "Card") -> bool:
        if abs(self._pose[0] - other._pose[0]) > abs(self._half) + abs(other._half):
            return False
        return all(gap < 0 for a, b in ((self, other), (other, self)) for gap in a._gaps_to(b))

    def _gaps_to(self, other: "Card") -> Iterator[float]:
        """Along each of its own two axes."""
        offset = (other._pose[0] - self._pose[0]) / self._pose[1]
        turn, (x, y) = other._pose[1] / self._pose[1], (other._half.real, other._half.imag)
        yield abs(offset.real) - self._half.real - abs(turn.real) * x - abs(turn.imag) * y
        yield abs(offset.imag) - self._half.imag - abs(turn.imag) * x - abs(turn.real) * y

    def _state(self) -> bytes:
        return self._rank.to_bytes(4)


def _pile(world: World) -> list[Card]:
    """From the bottom up."""
    cards = (card for card in world._materials.values() if isinstance(card, Card))
    return sorted(cards, key=lambda card: card._rank)


def _stack(pile: list[Card]) -> None:
    for rank, card in enumerate(pile):
        card._rank = rank
        card.layer = max(_TOP_LAYER - (len(pile) - 1 - rank), _BOTTOM_LAYER)
