"""One contact for a finger that several cameras see, with one id across their seams."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import shapely

from shieldwall._protocol.frame import Contact, Frame
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._core.readings import Size

# Millimetres between two cameras' contacts: to be taken for one, to become one, to be two again.
_JOIN, _MERGE, _PART = 18.0, 9.0, 30.0
_RIM = 12.0  # mm from a camera's blind part, within which it sees only half a fingertip
_DEEP = 200.0  # mm; further in, one camera is as good as another
_HANDOVER = 0.12  # seconds for which a finger that left one view waits for the next to find it
_DOUBT = 0.03  # seconds: a moving finger may be this far from where its speed puts it

Key = tuple[int, int, int]  # a camera, its start, and its own id for a thing


@dataclass(frozen=True, slots=True)
class View:
    camera: int
    frame: Frame  # on the table
    blind: shapely.Geometry

    def key(self, number: int) -> Key:
        return self.camera, self.frame.start, number

    def depth(self, at: complex) -> float:
        """How far inside the view that is, in millimetres."""
        if shapely.is_empty(self.blind):
            return _DEEP
        return min(float(shapely.distance(self.blind, shapely.Point(at.real, at.imag))), _DEEP)


@dataclass(frozen=True, slots=True)
class _Sight:
    contact: Contact
    at: complex  # mm, moved on to the present
    velocity: complex
    depth: float


@dataclass(eq=False)
class _Finger:
    id: int
    sight: _Sight  # of all its cameras together
    seen: float
    keys: list[Key] = field(default_factory=list)

    def expected(self, now: float) -> complex:
        return self.sight.at + self.sight.velocity * (now - self.seen)


class FusedContacts:
    def __init__(self, table: Size, ids: Iterator[int]) -> None:
        self._table, self._ids = table, ids
        self._fingers: list[_Finger] = []  # the oldest first

    def fuse(self, views: list[View], hands: dict[Key, int], now: float) -> list[Contact]:
        sights = {
            view.key(contact.id): self._sight(view, contact, hands, now)
            for view in views
            for contact in view.frame.contacts
        }
        for finger in self._fingers:
            finger.keys = _agreeing([key for key in finger.keys if key in sights], sights)
            self._blend(finger, sights, now)
        for view in views:
            self._adopt(view, views, sights, now)
        self._merge()
        for finger in self._fingers:
            self._blend(finger, sights, now)
        self._fingers = [f for f in self._fingers if f.keys or _is_crossing(f, now)]
        return [self._contact(finger, set(hands.values())) for finger in self._fingers]

    def _sight(self, view: View, contact: Contact, hands: dict[Key, int], now: float) -> _Sight:
        width, height = self._table
        at = complex(contact.x * width, contact.y * height)
        velocity = complex(contact.vx * width, contact.vy * height)
        hand = None if contact.hand is None else hands.get(view.key(contact.hand))
        ahead = min(max(now - view.frame.time, 0), 2 * _DOUBT)
        return _Sight(replace(contact, hand=hand), at + velocity * ahead, velocity, view.depth(at))

    def _adopt(self, view: View, views: list[View], sights: dict[Key, _Sight], now: float) -> None:
        known = {key for finger in self._fingers for key in finger.keys}
        new = [key for key in sights if key[0] == view.camera and key not in known]
        if not new:
            return
        open_to = [
            finger
            for finger in self._fingers
            if all(key[0] != view.camera for key in finger.keys)
            and (finger.keys or _is_crossing(finger, now))
        ]
        places = [finger.expected(now) for finger in open_to]
        reaches = [_reach(_JOIN, finger.sight, now - finger.seen) for finger in open_to]
        partners = match_nearest(places, [sights[k].at for k in new], max(reaches, default=0))
        for row, key in enumerate(new):
            sight, partner = sights[key], partners.get(row)
            if partner is not None and abs(places[partner] - sight.at) < reaches[partner]:
                open_to[partner].keys.append(key)
            # An arm cut off by the image's edge can look like a tip. A better view decides.
            elif sight.depth > _RIM or all(v.depth(sight.at) < 2 * _RIM for v in views):
                self._fingers.append(_Finger(next(self._ids), sight, now, [key]))

    def _merge(self) -> None:
        for old, young in combinations([f for f in self._fingers if f.sight.depth < _DEEP], 2):
            if old.keys and young.keys and abs(old.sight.at - young.sight.at) < _MERGE:
                cameras = [key[0] for key in old.keys + young.keys]
                if len(set(cameras)) == len(cameras):
                    old.keys, young.keys, young.seen = old.keys + young.keys, [], -float("inf")

    def _blend(self, finger: _Finger, sights: dict[Key, _Sight], now: float) -> None:
        """Weighted by depth, so that cameras which disagree hand over without a jump."""
        if not (own := [sights[key] for key in finger.keys]):
            return
        total = sum(sight.depth + 1 for sight in own)
        at = sum(sight.at * (sight.depth + 1) for sight in own) / total
        velocity = sum(sight.velocity * (sight.depth + 1) for sight in own) / total
        best = max(own, key=lambda sight: sight.depth)
        finger.sight, finger.seen = _Sight(best.contact, at, velocity, best.depth), now

    def _contact(self, finger: _Finger, hands: set[int]) -> Contact:
        (width, height), sight = self._table, finger.sight
        return replace(
            sight.contact,
            id=finger.id,
            x=min(max(sight.at.real / width, 0.0), 1.0),
            y=min(max(sight.at.imag / height, 0.0), 1.0),
            vx=sight.velocity.real / width,
            vy=sight.velocity.imag / height,
            hand=sight.contact.hand if sight.contact.hand in hands else None,
        )


def _reach(least: float, sight: _Sight, unseen: float = 0.0) -> float:
    return least + abs(sight.velocity) * (_DOUBT + unseen / 2)


def _agreeing(keys: list[Key], sights: dict[Key, _Sight]) -> list[Key]:
    """The camera that has seen it longest keeps it, if they have come to follow two fingers."""
    first = sights[keys[0]] if keys else None
    return [k for k in keys if first and abs(sights[k].at - first.at) < _reach(_PART, first)]


def _is_crossing(finger: _Finger, now: float) -> bool:
    """Anywhere but at the rim of a view, a finger that is no longer seen has lifted."""
    return 0 <= now - finger.seen < _HANDOVER and finger.sight.depth < _reach(_RIM, finger.sight)
