"""Converts the state of TUIO sessions to contacts and shields."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
import shapely

from shieldwall._config.schema import TuioConfig
from shieldwall._protocol.frame import MAX_CONTACTS, MAX_HOLES, MAX_SHIELDS, Contact, Points, Shield
from shieldwall_sensor._core.frame_limits import State, within_limits
from shieldwall_sensor._core.readings import Size, oval
from shieldwall_sensor._sources.tuio import messages
from shieldwall_sensor._sources.tuio.messages import BLOBS, CURSORS, OBJECTS, TUIO_2, Component

_FINGERTIP = 40.0  # mm: a smaller blob with a cursor at its middle is that finger
_HAND = 0.15  # of the sensor's long side: a larger blob is a shield, even with a cursor's id
_SMALLEST = 6.0  # mm across, for a blob that gives no size
_CURSOR_WAIT = 0.02  # seconds for which a new, small blob waits for its cursor
_EDGE = 0.02  # how far off the sensor a contact still counts, as on the edge


@dataclass(eq=False)
class SessionState:
    """The latest components of one TUIO session id."""

    id: int  # our own id, since session ids are reused and are unique only within a sender
    first_seen: float | None = None
    pointer: messages.Pointer | None = None
    token: messages.Token | None = None
    bounds: messages.Bounds | None = None
    contour: Points | None = None
    holes: tuple[Points, ...] = ()
    owned: bool = False  # a blob that belonged to a cursor or an object, and may briefly outlast it
    at: complex | None = None  # where its newest component lies
    listed_in: int = 0  # the count of its stream's frames when `alive` last had it
    missing_since: float | None = None  # the time at which `alive` left it out

    @property
    def is_placed(self) -> bool:
        return self.first_seen is not None

    @property
    def points(self) -> int:
        return sum(map(len, self.holes)) + (0 if self.contour is None else len(self.contour))

    def contradicts(self, parts: list[Component]) -> bool:
        """Return whether the parts give this session another tag, and so are another object."""
        tags = {part.tag for part in parts if isinstance(part, messages.Token)}
        return bool(self.token and tags - {self.token.tag})

    def update(self, parts: list[Component], now: float) -> None:
        self.first_seen = now if self.first_seen is None else self.first_seen
        self.at = messages.place_of(parts[0])
        for part in parts:
            if isinstance(part, messages.Pointer):
                self.pointer = part
            elif isinstance(part, messages.Token):
                self.token = part
            elif isinstance(part, messages.Bounds):
                self.bounds = part
            elif isinstance(part, messages.OuterContour):
                self.contour, self.holes = part.ring, ()
        if holes := [part.ring for part in parts if isinstance(part, messages.InnerContour)]:
            self.holes = tuple(holes[:MAX_HOLES])


Profiles = dict[str, list[dict[int, SessionState]]]  # by profile, then session id


@dataclass
class Sender:
    profiles: Profiles = field(default_factory=dict)
    has_cursors: bool = False  # it has placed at least one so far


def to_contacts_and_shields(
    senders: Iterable[Sender], size: Size, config: TuioConfig, now: float
) -> State:
    states = [
        state if sender.has_cursors else _as_fingertip(state, size)
        for sender in senders
        for state in _merge_profiles(sender.profiles, size, now)
    ]
    contacts = (c for state in states if (c := _contact(state, size)))
    shields = (s for state in states if (s := _shield(state, size, config.object_mm)))
    kept_contacts, kept_shields = within_limits(
        islice(contacts, MAX_CONTACTS), islice(shields, MAX_SHIELDS)
    )
    return _with_hands(kept_contacts, kept_shields), kept_shields


def _merge_profiles(profiles: Profiles, size: Size, now: float) -> Iterator[SessionState]:
    """Merge what TUIO 1.1 reports in two profiles, matched by session id or by position."""

    def of(profile: str) -> list[tuple[int, SessionState]]:
        pairs = chain.from_iterable(states.items() for states in profiles.get(profile, []))
        return list(islice(((s, t) for s, t in pairs if t.is_placed), MAX_CONTACTS))

    owners = [(session, replace(state)) for session, state in of(CURSORS) + of(OBJECTS)]
    places = np.array([part.at for _, t in owners if (part := t.pointer or t.token)], complex)
    by_session = {session: row for row, (session, _) in enumerate(owners)}
    yield from (state for _, state in of(TUIO_2))
    alone = []
    for session, blob in of(BLOBS):
        assert blob.bounds and blob.first_seen is not None
        length = _length_mm(blob, size)
        steps = places - blob.bounds.at
        gaps = np.hypot(steps.real * size[0], steps.imag * size[1])
        row = by_session.get(session)
        # Senders that number each profile separately give one id to unrelated sessions.
        if row is not None and not blob.owned and gaps[row] > max(length, _FINGERTIP):
            row = None
        if row is None and length < _FINGERTIP and owners and gaps.min() < _FINGERTIP / 4:
            row = int(gaps.argmin())
        if row is not None:
            owners[row][1].bounds, blob.owned = blob.bounds, True
        elif blob.owned and length < _HAND * max(size):
            continue
        elif not (
            CURSORS in profiles and length < _FINGERTIP and now - blob.first_seen < _CURSOR_WAIT
        ):
            alone.append(blob)
    yield from (state for _, state in owners)
    yield from alone


def _as_fingertip(state: SessionState, size: Size) -> SessionState:
    """Give an untagged blob a cursor at its middle, if it is no larger than a fingertip."""
    if state.at is None or state.token or _length_mm(state, size) >= _FINGERTIP:
        return state
    return replace(state, pointer=messages.Pointer(state.at))


def _length_mm(state: SessionState, size: Size) -> float:
    """Return the longer side of a session's contour or bounds, in millimetres."""
    if state.contour is not None:
        return float((np.ptp(state.contour, axis=0) * size).max())
    return max(_millimetres(state.bounds.sides, size)) if state.bounds else 0.0


def _millimetres(sides: Size, size: Size) -> Size:
    return sides[0] * size[0], sides[1] * size[1]


def _contact(state: SessionState, size: Size) -> Contact | None:
    if not state.pointer or state.pointer.hovering:
        return None
    x, y = state.pointer.at.real, state.pointer.at.imag
    if max(abs(x - 0.5), abs(y - 0.5)) > 0.5 + _EDGE:
        return None
    width, height = _millimetres(state.pointer.sides, size)
    if not (width or height) and state.bounds and _length_mm(state, size) < _HAND * max(size):
        width, height = _millimetres(state.bounds.sides, size)
    diameter = min((math.sqrt(width * height) or max(width, height)) / size[0], 1.0)
    x, y = min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)
    return Contact(state.id, x, y, diameter, angle=state.pointer.angle)


def _shield(state: SessionState, size: Size, object_mm: float) -> Shield | None:
    token, bounds, length = state.token, state.bounds, _length_mm(state, size)
    if state.pointer and not token and length < _HAND * max(size):
        return None
    if state.contour is not None:
        outline = state.contour
    elif bounds and (length or not token):
        width, height = (max(side, _SMALLEST) for side in _millimetres(bounds.sides, size))
        outline = oval(bounds.at, (width, height), bounds.angle, size, bounds.square)
    elif token:
        outline = oval(token.at, (object_mm, object_mm), token.angle, size, square=True)
    else:
        return None
    oriented = token or bounds
    return Shield(
        state.id,
        outline,
        state.holes if state.contour is not None else (),
        tag=token.tag if token else None,
        angle=oriented.angle if oriented else None,
    )


def _with_hands(contacts: tuple[Contact, ...], shields: tuple[Shield, ...]) -> tuple[Contact, ...]:
    """Set each contact's hand to the untagged shield in which it lies."""
    hands: dict[int, int] = {}
    places = np.array([(contact.x, contact.y) for contact in contacts])
    for shield in shields if contacts else ():
        if shield.tag is None:
            inside = shapely.contains_xy(shapely.Polygon(shield.outline), places)
            hands |= dict.fromkeys(np.flatnonzero(inside).tolist(), shield.id)
    return tuple(replace(c, hand=hands[n]) if n in hands else c for n, c in enumerate(contacts))
