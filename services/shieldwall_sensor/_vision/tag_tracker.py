"""A tracker that also reads printed tags. Each is a shield of its own, the size of its card."""

import cmath
import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import shapely

from shieldwall._config.schema import Config
from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.frame import Contact, Points, Shield
from shieldwall_sensor._core.fingertips import Fingertips
from shieldwall_sensor._core.frame_limits import State, within_limits
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._vision.markers import MarkerDetector
from shieldwall_sensor._vision.tracker import Tracker

_HOLD = 0.25  # seconds for which a tag that is blurred or half covered stays where it was
# A contact or a whole outline within these multiples of a card's size is the card's own print.
_NO_FINGERS, _NO_OUTLINES = 1.1, 1.5
_MOST_TAGS = 64
_MIN_INTERVAL = 1 / 240  # seconds between two images
_FIRST_ID = 2**31  # above the tracker's own


@dataclass(frozen=True, slots=True, eq=False)
class _Card:
    id: int
    tag: int
    centre: complex  # mm
    corners: Ring  # about the centre
    angle: float
    seen: float
    velocity: complex = 0j
    spin: float = 0.0


class TagTracker(Tracker):
    def __init__(self, config: Config, fingertips: Fingertips | None = None) -> None:
        super().__init__(config, fingertips)
        self._size = config.size
        self._markers = MarkerDetector(config.tags)
        self._card_ids = count(_FIRST_ID)
        self._cards: list[_Card] = []

    def process(self, image: Image) -> State:
        contacts, shields = super().process(image)
        self._track_cards(image)
        if not self._cards:
            return contacts, shields
        tagged = [self._shield(card, image.time) for card in self._cards]
        cards, halos = self._area(_NO_FINGERS), self._area(_NO_OUTLINES)
        others = tuple(s for s in shields if not shapely.contains_xy(halos, s.outline).all())
        others = within_limits((), (*tagged, *others))[1][len(tagged) :]  # the tags always fit
        hands = {shield.id for shield in others}
        fingers: list[Contact] = [
            contact if contact.hand in hands else replace(contact, hand=None)
            for contact in contacts
            if not shapely.contains_xy(cards, contact.x, contact.y)
        ]
        return tuple(fingers), (*others, *tagged)

    def _track_cards(self, image: Image) -> None:
        waiting = [card for card in self._cards if 0 <= image.time - card.seen <= _HOLD]
        found = self._read(image)
        # Copies of one tag may lie on the table: the nearest are paired first.
        pairs = [(new, old) for new in found for old in waiting if new.tag == old.tag]
        self._cards = []
        for new, old in sorted(pairs, key=lambda pair: abs(pair[0].centre - pair[1].centre)):
            if new in found and old in waiting:
                found.remove(new)
                waiting.remove(old)
                interval = max(new.seen - old.seen, _MIN_INTERVAL)
                velocity = (new.centre - old.centre) / interval
                spin = math.remainder(new.angle - old.angle, math.tau) / interval
                self._cards.append(replace(new, id=old.id, velocity=velocity, spin=spin))
        self._cards += [replace(new, id=next(self._card_ids)) for new in found]
        self._cards = sorted(self._cards + waiting, key=lambda card: card.id)[:_MOST_TAGS]

    def _read(self, image: Image) -> list[_Card]:
        cards, cells = [], self._markers.cells
        for marker in self._markers.find(image.pixels)[:_MOST_TAGS]:
            x, y = marker.corners.mean(axis=0).astype(int).tolist()
            if image.ignored is not None and image.ignored[y, x]:
                continue
            ring = to_complex((marker.corners + 0.5) / image.size, self._size)
            centre = complex(ring.mean())
            angle = cmath.phase(ring[1] - ring[0] + ring[2] - ring[3])
            corners = (ring - centre) * (cells + 2) / cells  # a white cell all round
            if (np.conj(corners[0]) * corners[1]).imag < 0:
                corners = corners[::-1]
            cards.append(_Card(0, marker.tag, centre, corners, angle, image.time))
        return cards

    def _area(self, scale: float) -> shapely.Geometry:
        corners = shapely.multipoints([self._ring(card, scale) for card in self._cards])
        return shapely.union_all(shapely.convex_hull(corners))

    def _ring(self, card: _Card, scale: float) -> Points:
        return to_points(card.centre + card.corners * scale) / self._size

    def _shield(self, card: _Card, now: float) -> Shield:
        velocity, spin = (card.velocity, card.spin) if card.seen == now else (0j, 0.0)
        vx, vy = velocity.real / self._size[0], velocity.imag / self._size[1]
        return Shield(card.id, self._ring(card, 1), (), vx, vy, spin, None, card.tag, card.angle)
