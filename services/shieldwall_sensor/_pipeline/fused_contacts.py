"""Fuses the contacts of several cameras, so that a finger keeps one id across their seams."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import shapely

from shieldwall._protocol.frame import Contact, Frame
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._core.readings import Size

# Millimetres between two cameras' contacts: to join a new one, to merge two, and to split them.
_JOIN, _MERGE, _PART = 18.0, 9.0, 30.0
_RIM = 12.0  # mm from a camera's blind part, within which it sees only half a fingertip
_MAX_DEPTH = 200.0  # mm; further in, one camera is as good as another
_HANDOVER = 0.12  # seconds for which a finger that left one view waits for the next to find it
_TIME_SLACK = 0.03  # seconds: a moving finger may be this far from where its speed puts it

Key = tuple[int, int, int]  # a camera, its start time, and its own id for a contact or shield


@dataclass(frozen=True, slots=True)
class CameraView:
    camera: int
    frame: Frame  # on the table
    blind: shapely.Geometry

    def key(self, number: int) -> Key:
        return self.camera, self.frame.start, number

    def depth(self, at: complex) -> float:
        """Return how far a point is from the camera's blind area, in millimetres."""
        if shapely.is_empty(self.blind):
            return _MAX_DEPTH
        return min(float(shapely.distance(self.blind, shapely.Point(at.real, at.imag))), _MAX_DEPTH)


@dataclass(frozen=True, slots=True)
class _Sample:
    """One camera's contact, in millimetres."""

    contact: Contact
    at: complex  # mm, extrapolated to the present
    velocity: complex
    depth: float


@dataclass(eq=False)
class _Finger:
    id: int
    sample: _Sample  # the blend of all its cameras' samples
    seen: float
    keys: list[Key] = field(default_factory=list)

    def expected(self, now: float) -> complex:
        return self.sample.at + self.sample.velocity * (now - self.seen)


class FusedContacts:
    def __init__(self, table: Size, ids: Iterator[int]) -> None:
        self._table, self._ids = table, ids
        self._fingers: list[_Finger] = []  # the oldest first

    def fuse(self, views: list[CameraView], hands: dict[Key, int], now: float) -> list[Contact]:
        samples = {
            view.key(contact.id): self._sample(view, contact, hands, now)
            for view in views
            for contact in view.frame.contacts
        }
        for finger in self._fingers:
            finger.keys = _agreeing([key for key in finger.keys if key in samples], samples)
            self._blend(finger, samples, now)
        for view in views:
            self._assign_new(view, views, samples, now)
        self._merge()
        for finger in self._fingers:
            self._blend(finger, samples, now)
        self._fingers = [f for f in self._fingers if f.keys or _is_crossing(f, now)]
        return [self._contact(finger, set(hands.values())) for finger in self._fingers]

    def _sample(
        self, view: CameraView, contact: Contact, hands: dict[Key, int], now: float
    ) -> _Sample:
        width, height = self._table
        at = complex(contact.x * width, contact.y * height)
        velocity = complex(contact.vx * width, contact.vy * height)
        hand = None if contact.hand is None else hands.get(view.key(contact.hand))
        ahead = min(max(now - view.frame.time, 0), 2 * _TIME_SLACK)
        return _Sample(replace(contact, hand=hand), at + velocity * ahead, velocity, view.depth(at))

    def _assign_new(
        self, view: CameraView, views: list[CameraView], samples: dict[Key, _Sample], now: float
    ) -> None:
        known = {key for finger in self._fingers for key in finger.keys}
        new = [key for key in samples if key[0] == view.camera and key not in known]
        if not new:
            return
        candidates = [
            finger
            for finger in self._fingers
            if all(key[0] != view.camera for key in finger.keys)
            and (finger.keys or _is_crossing(finger, now))
        ]
        places = [finger.expected(now) for finger in candidates]
        radii = [_radius(_JOIN, finger.sample, now - finger.seen) for finger in candidates]
        partners = match_nearest(places, [samples[k].at for k in new], max(radii, default=0))
        for row, key in enumerate(new):
            sample, partner = samples[key], partners.get(row)
            if partner is not None and abs(places[partner] - sample.at) < radii[partner]:
                candidates[partner].keys.append(key)
            # An arm cut off by the image's edge can look like a tip. A better view decides.
            elif sample.depth > _RIM or all(v.depth(sample.at) < 2 * _RIM for v in views):
                self._fingers.append(_Finger(next(self._ids), sample, now, [key]))

    def _merge(self) -> None:
        for old, new in combinations([f for f in self._fingers if f.sample.depth < _MAX_DEPTH], 2):
            if old.keys and new.keys and abs(old.sample.at - new.sample.at) < _MERGE:
                cameras = [key[0] for key in old.keys + new.keys]
                if len(set(cameras)) == len(cameras):
                    old.keys, new.keys, new.seen = old.keys + new.keys, [], -float("inf")

    def _blend(self, finger: _Finger, samples: dict[Key, _Sample], now: float) -> None:
        """Average a finger's samples, weighted by depth, so that a handover has no jump."""
        if not (own := [samples[key] for key in finger.keys]):
            return
        total = sum(sample.depth + 1 for sample in own)
        at = sum(sample.at * (sample.depth + 1) for sample in own) / total
        velocity = sum(sample.velocity * (sample.depth + 1) for sample in own) / total
        best = max(own, key=lambda sample: sample.depth)
        finger.sample, finger.seen = _Sample(best.contact, at, velocity, best.depth), now

    def _contact(self, finger: _Finger, hands: set[int]) -> Contact:
        (width, height), sample = self._table, finger.sample
        return replace(
            sample.contact,
            id=finger.id,
            x=min(max(sample.at.real / width, 0.0), 1.0),
            y=min(max(sample.at.imag / height, 0.0), 1.0),
            vx=sample.velocity.real / width,
            vy=sample.velocity.imag / height,
            hand=sample.contact.hand if sample.contact.hand in hands else None,
        )


def _radius(least: float, sample: _Sample, unseen: float = 0.0) -> float:
    return least + abs(sample.velocity) * (_TIME_SLACK + unseen / 2)


def _agreeing(keys: list[Key], samples: dict[Key, _Sample]) -> list[Key]:
    """Keep the samples that are near the oldest one; the others are other fingers."""
    first = samples[keys[0]] if keys else None
    return [k for k in keys if first and abs(samples[k].at - first.at) < _radius(_PART, first)]


def _is_crossing(finger: _Finger, now: float) -> bool:
    """Return whether an unseen finger may be crossing a seam. Elsewhere it has lifted."""
    return 0 <= now - finger.seen < _HANDOVER and finger.sample.depth < _radius(_RIM, finger.sample)
