"""From what TUIO says of each thing to contacts and shields."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import shapely

from shieldwall._config.source_config import TuioConfig
from shieldwall._protocol.frame import MAX_CONTACTS, MAX_HOLES, MAX_SHIELDS, Contact, Points, Shield
from shieldwall_sensor._core.frame_limits import State, within_limits
from shieldwall_sensor._core.readings import Size, oval
from shieldwall_sensor._sources.tuio.messages import (
    BLOBS,
    CURSORS,
    OBJECTS,
    TUIO_2,
    Bounds,
    Contour,
    Hole,
    Part,
    Pointer,
    Token,
)

_FINGERTIP = 40.0  # mm: a smaller blob with a cursor at its middle is that finger
_HAND = 0.15  # of the sensor's long side: a larger blob is a shield, even with a cursor's id
_SMALLEST = 6.0  # mm across, for a blob that gives no size
_SIBLING = 0.02  # seconds for which a new, small blob waits for its cursor
_EDGE = 0.02  # how far off the sensor a contact still counts, as on the edge


@dataclass(eq=False)
class Thing:
    id: int  # ours: session ids are reused, and differ only within a sender
    born: float | None = None
    pointer: Pointer | None = None
    token: Token | None = None
    bounds: Bounds | None = None
    contour: Points | None = None
    holes: tuple[Points, ...] = ()
    owned: bool = False  # a blob that was a cursor's or an object's; it may outlive that briefly

    @property
    def is_placed(self) -> bool:
        return self.born is not None

    @property
    def points(self) -> int:
        return sum(map(len, self.holes)) + (0 if self.contour is None else len(self.contour))

    def copy(self) -> "Thing":
        return replace(self)

    def contradicts(self, parts: list[Part]) -> bool:
        """Another tag under the same session id is another object."""
        tags = {part.tag for part in parts if isinstance(part, Token)}
        return bool(self.token and tags - {self.token.tag})

    def update(self, parts: list[Part], now: float) -> None:
        self.born = now if self.born is None else self.born
        for part in parts:
            if isinstance(part, Pointer):
                self.pointer = part
            elif isinstance(part, Token):
                self.token = part
            elif isinstance(part, Bounds):
                self.bounds = part
            elif isinstance(part, Contour):
                self.contour, self.holes = part.ring, ()
        if holes := [part.ring for part in parts if isinstance(part, Hole)]:
            self.holes = tuple(holes[:MAX_HOLES])


Profiles = dict[str, list[dict[int, Thing]]]  # of one sender: its streams' things, by session id


def on_the_table(senders: Iterable[Profiles], size: Size, config: TuioConfig, now: float) -> State:
    things = [thing for profiles in senders for thing in _joined(profiles, size, now)]
    contacts = (c for thing in things if (c := _contact(thing, size)))
    shields = (s for thing in things if (s := _shield(thing, size, config.object_mm)))
    tips, bodies = within_limits(islice(contacts, MAX_CONTACTS), islice(shields, MAX_SHIELDS))
    return _with_hands(tips, bodies), bodies


def _joined(profiles: Profiles, size: Size, now: float) -> Iterator[Thing]:
    """TUIO 1.1 reports one thing in two profiles, under one session id or only at one place."""

    def of(profile: str) -> list[tuple[int, Thing]]:
        pairs = chain.from_iterable(things.items() for things in profiles.get(profile, []))
        return list(islice(((s, t) for s, t in pairs if t.is_placed), MAX_CONTACTS))

    owners = [(session, thing.copy()) for session, thing in of(CURSORS) + of(OBJECTS)]
    places = np.array([part.at for _, t in owners if (part := t.pointer or t.token)], complex)
    by_session = {session: row for row, (session, _) in enumerate(owners)}
    yield from (thing for _, thing in of(TUIO_2))
    alone = []
    for session, blob in of(BLOBS):
        assert blob.bounds and blob.born is not None
        across = _across(blob, size)
        steps = places - blob.bounds.at
        gaps = np.hypot(steps.real * size[0], steps.imag * size[1])
        row = by_session.get(session)
        # Senders that count each profile by itself give one id to things that lie apart.
        if row is not None and not blob.owned and gaps[row] > max(across, _FINGERTIP):
            row = None
        if row is None and across < _FINGERTIP and owners and gaps.min() < _FINGERTIP / 4:
            row = int(gaps.argmin())
        if row is not None:
            owners[row][1].bounds, blob.owned = blob.bounds, True
        elif blob.owned and across < _HAND * max(size):
            continue
        elif not (CURSORS in profiles and across < _FINGERTIP and now - blob.born < _SIBLING):
            alone.append(blob)
    yield from (thing for _, thing in owners)
    yield from alone


def _across(thing: Thing, size: Size) -> float:
    """Its greater side, in millimetres."""
    if thing.contour is not None:
        return float((np.ptp(thing.contour, axis=0) * size).max())
    return max(_millimetres(thing.bounds.sides, size)) if thing.bounds else 0.0


def _millimetres(sides: Size, size: Size) -> Size:
    return sides[0] * size[0], sides[1] * size[1]


def _contact(thing: Thing, size: Size) -> Contact | None:
    if not thing.pointer or thing.pointer.hovering:
        return None
    x, y = thing.pointer.at.real, thing.pointer.at.imag
    if max(abs(x - 0.5), abs(y - 0.5)) > 0.5 + _EDGE:
        return None
    width, height = _millimetres(thing.pointer.sides, size)
    if not (width or height) and thing.bounds and _across(thing, size) < _HAND * max(size):
        width, height = _millimetres(thing.bounds.sides, size)
    diameter = min((math.sqrt(width * height) or max(width, height)) / size[0], 1.0)
    x, y = min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)
    return Contact(thing.id, x, y, diameter, angle=thing.pointer.angle)


def _shield(thing: Thing, size: Size, object_mm: float) -> Shield | None:
    token, bounds, across = thing.token, thing.bounds, _across(thing, size)
    if thing.pointer and not token and across < _HAND * max(size):
        return None
    if thing.contour is not None:
        outline = thing.contour
    elif bounds and (across or not token):
        width, height = (max(side, _SMALLEST) for side in _millimetres(bounds.sides, size))
        outline = oval(bounds.at, (width, height), bounds.angle, size, bounds.square)
    elif token:
        outline = oval(token.at, (object_mm, object_mm), token.angle, size, square=True)
    else:
        return None
    turned = token or bounds
    return Shield(
        thing.id,
        outline,
        thing.holes if thing.contour is not None else (),
        tag=token.tag if token else None,
        angle=turned.angle if turned else None,
    )


def _with_hands(contacts: tuple[Contact, ...], shields: tuple[Shield, ...]) -> tuple[Contact, ...]:
    """A finger belongs to the untagged outline in which it lies."""
    hands: dict[int, int] = {}
    places = np.array([(contact.x, contact.y) for contact in contacts])
    for shield in shields if contacts else ():
        if shield.tag is None:
            inside = shapely.contains_xy(shapely.Polygon(shield.outline), places)
            hands |= dict.fromkeys(np.flatnonzero(inside).tolist(), shield.id)
    return tuple(replace(c, hand=hands[n]) if n in hands else c for n, c in enumerate(contacts))
