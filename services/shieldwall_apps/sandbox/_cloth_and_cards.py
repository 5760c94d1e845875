"""The cloth scene and the cards scene."""

import math
from functools import cache

from shieldwall_server.api import (
    Card,
    Circle,
    Cloth,
    Look,
    Polygon,
    Stroke,
    Text,
    Vec2d,
    box,
    translatable,
)
from . import _art as art
from ._scene import Scene

_CARD = Vec2d(68, 96)
_RANKS = ("9", "10", "J", "Q", "K", "A")
_CRIMSON = (214, 40, 62)


class Cloths(Scene):
    goal = translatable("Fold the cloth, or pull it apart with two fingers")
    picture = Look(
        Polygon([(-40, -36), (14, -36), (40, -10), (40, 36), (-40, 36)], colour=art.RED, glow=5),
        Polygon([(-40, -36), (14, -36), (40, -10), (40, 36), (-40, 36)], 9, colour=(255, 200, 205)),
        Polygon([(14, -36), (40, -10), (12, -8)], colour=art.WHITE),
    )

    def lay_out(self) -> None:
        zoom = self.zoom
        self.add(
            Cloth(
                self.spot(0.35, 0.5),
                (336 * zoom, 280 * zoom),
                (226, 56, 78),
                angle=self.turn - 0.08,
            )
        )
        self.add(Cloth(self.spot(0.76, 0.5), (168 * zoom, 168 * zoom), (50, 120, 235), angle=0.3))


def _suit(suit: int, size: float, at: Vec2d, up: int = 1) -> list[Polygon | Circle]:
    """Return the symbol of a suit: 0 is hearts, 1 spades, 2 diamonds and 3 clubs."""
    colour = art.INK if suit % 2 else _CRIMSON

    def placed(points: list[tuple[float, float]]) -> Polygon:
        return Polygon([at + Vec2d(*point) * size * up for point in points], colour=colour)

    angles = [math.tau * n / 28 for n in range(28)]
    ys = [(5 * math.cos(2 * a) + 2 * math.cos(3 * a) - 13 * math.cos(a)) / 16 for a in angles]
    heart = [(math.sin(a) ** 3, y - 0.1) for a, y in zip(angles, ys, strict=True)]
    stem = placed([(0, 0.1), (0.32, 1.05), (-0.32, 1.05)])
    if suit == 0:
        return [placed(heart)]
    if suit == 1:
        return [placed([(x * 0.9, -y * 0.9 - 0.15) for x, y in heart]), stem]
    if suit == 2:
        return [placed([(0, -1.05), (0.8, 0), (0, 1.05), (-0.8, 0)])]
    leaves = [at + Vec2d(x, y) * size * up for x, y in art.regular(3, 0.52)]
    return [*(Circle(size * 0.47, leaf, colour=colour) for leaf in leaves), stem]


@cache
def _face(rank: str, suit: int) -> Look:
    edge, colour = box(*_CARD), art.INK if suit % 2 else _CRIMSON
    return Look(
        Stroke(art.shrunk(edge, 5), 15, True, colour=(0, 0, 0, 70)),
        *art.rounded(edge, 5, (236, 234, 226)),
        Text(rank, 19, (-21, -35), colour=colour),
        *_suit(suit, 6, Vec2d(-21, -17)),
        *_suit(suit, 17, Vec2d(4, 6)),
        *_suit(suit, 6, Vec2d(23, 36), -1),
    )


class Cards(Scene):
    goal = translatable("Press a card's edge, and slide another under it")
    picture = Look(
        *art.rounded(box(48, 68, (-14, -7)), 5, art.GREY),
        *art.rounded(box(48, 68, (12, 7)), 5, art.WHITE),
        *_suit(0, 15, Vec2d(12, 7)),
    )
    floor_tint = (16, 90, 58), 0.65

    def lay_out(self) -> None:
        random, zoom = self.world.random, self.zoom
        deck = [(rank, suit) for suit in range(4) for rank in _RANKS]
        random.shuffle(deck)
        self._cards = []
        (width, height), rows = self.world.size, 2 if self.turn else 1  # the cards stay upright
        for number, face in enumerate(deck):
            if number < 18:  # fans, and the rest dealt in rows below them
                row, column = divmod(number, 18 // rows)
                angle = (column - (18 / rows - 1) / 2) * 0.062
                offset, y = (
                    Vec2d(0, -560).rotated(angle) + (0, 560),
                    0.3 if rows == 1 else 0.21 + 0.19 * row,
                )
            else:
                row, column = divmod(number - 18, 6 // rows)
                angle = random.uniform(-0.15, 0.15)
                offset, y = (
                    Vec2d((column - (6 / rows - 1) / 2) * 98, 0),
                    0.7 if rows == 1 else 0.62 + 0.15 * row,
                )
            at = Vec2d(width / 2, height * y) + offset * zoom
            self._cards.append(self.add(Card(_face(*face), at, _CARD * zoom, angle=angle)))
            self._cards[-1].scale = zoom, zoom

    def update(self) -> None:
        """Enlarge the cards that are tipped up, so that they look closer."""
        for card in self._cards:
            size, wanted = card.scale[0], self.zoom * (1.1 if card.tipped else 1)
            if size != wanted:
                size += min(max(wanted - size, -0.02), 0.02)
                card.scale = size, size
