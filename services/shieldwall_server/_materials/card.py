"""Cards: flat things that slide over and under one another."""

import cmath

import pymunk

from shieldwall._protocol.looks import Look, Point
from shieldwall_server._manipulation.filtered_input import FingerTrace
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine, Material

_BOTTOM_LAYER, _TOP_LAYER = -100, -1
_FILTER = pymunk.ShapeFilter(group=2**31 - 2)
_EDGE = 14.0  # mm: a finger this near the edge tips the card up
_STILL = 60.0  # mm/s


class Card(Entity):
    """A card. It slides over another, unless a finger holds that one by its edge.

    The world sets the cards' layers, from -100 to -1. The newest card begins on top.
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
        body = pymunk.Body(mass, pymunk.moment_for_box(mass, size))
        shape = pymunk.Poly.create_box(body, size)
        shape.friction, shape.filter = 0.6, _FILTER
        self.attach(body, shape)
        self._internals = _Stacking(self, size)


class _Stacking(Material):
    """Keeps a card's rank in the pile of all cards, and the set of those that it overlaps."""

    def __init__(self, card: Card, size: Point) -> None:
        self.card, self.half = card, complex(*size) / 2
        self.radius = abs(self.half)
        self.rank = 0
        self.overlapped: dict[_Stacking, None] = {}
        self.pose = 0j, 1 + 0j  # its centre and rotation; set when it is added

    def added(self, engine: Engine) -> None:
        others = [card for card in _pile(engine) if card is not self]
        _stack([*others, self])
        self.pose = complex(*self.card.position), cmath.rect(1, self.card.angle)
        for other in others:
            if self._overlaps(other):
                self.overlapped[other] = other.overlapped[self] = None

    def removing(self, engine: Engine) -> None:
        for other in self.overlapped:
            del other.overlapped[self]
        self.overlapped = {}

    def after_physics(self, engine: Engine) -> None:
        pose = complex(*self.card.position), cmath.rect(1, self.card.angle)
        moved, self.pose = pose != self.pose, pose
        self.card.tipped = self.card.gripped and self._is_pressed_at_edge(engine)
        if not moved:
            return
        for other in _pile(engine):
            if other is self or self._overlaps(other) == (other in self.overlapped):
                continue
            if other in self.overlapped:
                del self.overlapped[other], other.overlapped[self]
                continue
            lying, sliding = sorted((other, self), key=lambda one: one.card.body.velocity.length)
            upper, lower = (lying, sliding) if lying.card.tipped else (sliding, lying)
            upper.rise_over(lower, engine)
            self.overlapped[other] = other.overlapped[self] = None

    def rise_over(self, lower: "_Stacking", engine: Engine) -> None:
        """Move this card and those on it above `lower`, unless `lower` is one of them."""
        if self.rank > lower.rank:
            return
        pile, rising = _pile(engine), {self: None}
        for card in pile[pile.index(self) + 1 : pile.index(lower) + 1]:
            if any(other in rising for other in card.overlapped):
                rising[card] = None
        if lower not in rising:
            rest = [card for card in pile if card not in rising]
            above = rest.index(lower) + 1
            _stack([*rest[:above], *rising, *rest[above:]])

    def _is_pressed_at_edge(self, engine: Engine) -> bool:
        if self.card.body.velocity.length > _STILL:
            return False
        above = [card for card in self.overlapped if card.rank > self.rank]
        return any(
            -6 < self.depth(trace.at) < _EDGE and all(c.depth(trace.at) < 0 for c in above)
            for trace in engine.manipulator.traces.values()
            if isinstance(trace, FingerTrace)
        )

    def depth(self, point: complex) -> float:
        """Return how far inside the card's edge a point lies."""
        local = (point - self.pose[0]) / self.pose[1]
        return min(self.half.real - abs(local.real), self.half.imag - abs(local.imag))

    def _overlaps(self, other: "_Stacking") -> bool:
        if abs(self.pose[0] - other.pose[0]) > self.radius + other.radius:
            return False
        return self.spans_meet(other) and other.spans_meet(self)

    def spans_meet(self, other: "_Stacking") -> bool:
        """Return whether it overlaps a card along both own axes (the separating axis test)."""
        offset = (other.pose[0] - self.pose[0]) / self.pose[1]
        turn = other.pose[1] / self.pose[1]
        cos, sin, x, y = abs(turn.real), abs(turn.imag), other.half.real, other.half.imag
        return (
            abs(offset.real) < self.half.real + cos * x + sin * y
            and abs(offset.imag) < self.half.imag + sin * x + cos * y
        )

    def hashed_state(self) -> bytes:
        return self.rank.to_bytes(4)


def _pile(engine: Engine) -> list[_Stacking]:
    """Return the world's cards from the bottom up."""
    cards = (card for card in engine.materials.values() if isinstance(card, _Stacking))
    return sorted(cards, key=lambda card: card.rank)


def _stack(pile: list[_Stacking]) -> None:
    for rank, one in enumerate(pile):
        one.rank = rank
        one.card.layer = max(_TOP_LAYER - (len(pile) - 1 - rank), _BOTTOM_LAYER)
