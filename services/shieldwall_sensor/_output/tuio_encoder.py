"""Encodes frames as TUIO bundles. Each holds the whole state, so a client may join at any time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
import shapely

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Contact, Frame, Points, Shield
from shieldwall_sensor._sources.tuio.messages import BLOBS, CURSORS, OBJECTS, TUIO_2
from shieldwall_sensor._sources.tuio.osc import write_bundle, write_message

DATAGRAM = 1472  # bytes: what Ethernet carries unfragmented
MOST_ALIVE = 200  # session ids, so that their list leaves room in a datagram
_NTP_TO_UNIX = 2_208_988_800  # seconds
_HEARTBEAT = 0.5  # seconds between the bundles of a profile that holds nothing
_CONTOUR_BYTES = 40, 10  # of a contour's message: at most this for itself, and for each point


@dataclass(frozen=True, slots=True)
class _Session:
    id: int
    time: float
    speed: float  # table sides a second
    spin: float  # turns a second
    acceleration: float = 0.0
    spin_acceleration: float = 0.0


class TuioEncoder:
    """Joins the newest frames of all sources, as one TUIO sender."""

    def __init__(self, config: Config, name: str) -> None:
        self._config, self._name = config, name
        self._frames: dict[str, Frame] = {}
        self._sessions: dict[tuple[str, int, bool, int], _Session] = {}
        self._ids, self._number = count(1), 0
        self._idle: dict[str, float] = {}  # when each empty profile was last sent

    def bundles(self, frame: Frame) -> list[bytes]:
        self._frames[frame.source] = frame
        self._number = self._number % (2**31 - 1) + 1
        contacts, shields = self._track()
        if self._config.tuio.out_version == "2.0":
            return list(self._tuio_2(contacts, shields, frame.time))
        boxes = [(session, shield, self._box(shield)) for session, shield in shields]
        profiles = {
            CURSORS: {s.id: self._cursor(s, contact) for s, contact in contacts},
            OBJECTS: {
                s.id: _set(OBJECTS, [s.id, _tag(shield)], *_pose(shield, box), *_motion(s, shield))
                for s, shield, box in boxes
                if shield.tag is not None
            },
            BLOBS: {s.id: _set(BLOBS, [s.id], *box, *_motion(s, x)) for s, x, box in boxes},
        }
        return [b for name, sets in profiles.items() for b in self._tuio_1(name, sets, frame.time)]

    def final_bundles(self, now: float) -> list[bytes]:
        """Return the bundles that end every session."""
        self._frames.clear()
        self._idle.clear()
        return self.bundles(Frame("", 0, 0, now))

    def _track(self) -> tuple[list[tuple[_Session, Contact]], list[tuple[_Session, Shield]]]:
        before, self._sessions = self._sessions, {}

        def session(frame: Frame, item: Contact | Shield) -> _Session:
            key = frame.source, frame.start, isinstance(item, Shield), item.id
            speed = math.hypot(item.vx, item.vy)
            spin = item.spin / math.tau if isinstance(item, Shield) else 0.0
            if (last := before.get(key)) is None:
                last = _Session(next(self._ids) % 2**31, frame.time, speed, spin)
            elif (interval := frame.time - last.time) > 1e-3:
                rates = (speed - last.speed) / interval, (spin - last.spin) / interval
                last = _Session(last.id, frame.time, speed, spin, *rates)
            self._sessions[key] = last
            return last

        frames = self._frames.values()
        contacts = [(session(f, contact), contact) for f in frames for contact in f.contacts]
        shields = [(session(f, shield), shield) for f in frames for shield in f.shields]
        return contacts[:MOST_ALIVE], shields[: max(MOST_ALIVE - len(contacts), 0)]

    def _box(self, shield: Shield) -> tuple[float, ...]:
        """Return x, y, angle, width, height and area of the minimum bounding box, in TUIO units."""
        width, height = self._config.size
        rings = [(r * (width, height)).astype(np.float32) for r in (shield.outline, *shield.holes)]
        (x, y), (long, short), degrees = cv2.minAreaRect(rings[0])
        if long < short:
            long, short, degrees = short, long, degrees + 90
        area = max(cv2.contourArea(rings[0]) - sum(map(cv2.contourArea, rings[1:])), 0)
        angle = math.radians(degrees % 180)
        return x / width, y / height, angle, long / width, short / height, area / width / height

    def _cursor(self, session: _Session, c: Contact) -> bytes:
        width, height = self._config.size
        sides = (c.size, c.size * width / height) if self._config.tuio.out_sizes else ()
        return _set(CURSORS, [session.id], c.x, c.y, c.vx, c.vy, session.acceleration, *sides)

    def _tuio_1(self, profile: str, sets: dict[int, bytes], now: float) -> Iterator[bytes]:
        if sets:
            self._idle.pop(profile, None)
        # Cursors go with every frame, as Community Core Vision sends them.
        elif profile != CURSORS and 0 <= now - self._idle.get(profile, -math.inf) < _HEARTBEAT:
            return
        else:
            self._idle[profile] = now
        head = [
            write_message(profile, "ss", "source", self._name),
            write_message(profile, "s" + "i" * len(sets), "alive", *sets),
        ]
        tail = write_message(profile, "si", "fseq", self._number)
        yield from _split(head, [[message] for message in sets.values()], tail)

    def _tuio_2(
        self,
        contacts: list[tuple[_Session, Contact]],
        shields: list[tuple[_Session, Shield]],
        now: float,
    ) -> Iterator[bytes]:
        width, height = self._config.size
        time, sides = (
            round((now + _NTP_TO_UNIX) * 2**32) % 2**64,
            round(width) << 16 | round(height),
        )
        head = write_message(f"{TUIO_2}/frm", "itis", self._number, time, sides, self._name)
        alive = [session.id for session, _ in (*contacts, *shields)]
        tail = write_message(f"{TUIO_2}/alv", "i" * len(alive), *alive)
        groups = []
        for s, c in contacts:
            pose = c.x, c.y, (c.angle or 0.0) % math.tau, 0, c.size * width / height / 2, 1
            groups.append([_part("ptr", [s.id, 0, 0], *pose, c.vx, c.vy, 0, s.acceleration, 0)])
        for s, shield in shields:
            box, motion = self._box(shield), _motion(s, shield)
            group = [_part("bnd", [s.id], *box, *motion)]
            if shield.tag is not None:
                group.insert(0, _part("tok", [s.id, 0, _tag(shield)], *_pose(shield, box), *motion))
            outline, *holes = self._simplified(shield, _free_bytes([head, tail, *group]))
            group.append(_part("ocg", [s.id], *outline.ravel().tolist()))
            groups.append(group + [_part("icg", [s.id], *hole.ravel().tolist()) for hole in holes])
        return _split([head], groups, tail)

    def _simplified(self, shield: Shield, free: int) -> list[Points]:
        """Simplify a shield's rings until they fit `free` bytes, as a contour cannot be split."""
        rings, tolerance = [shield.outline, *shield.holes], 0.25  # mm
        while sum(_CONTOUR_BYTES[0] + _CONTOUR_BYTES[1] * len(ring) for ring in rings) > free:
            if tolerance > 2 and len(rings) > 1:
                rings.pop()
                continue
            lines = [shapely.LinearRing(ring * self._config.size) for ring in rings]
            rough = shapely.simplify(lines, tolerance, preserve_topology=False)
            points = [shapely.get_coordinates(line)[:-1] / self._config.size for line in rough]
            rings = [p if len(p) >= 3 else r[:3] for p, r in zip(points, rings, strict=True)]
            tolerance *= 1.5
        return rings


def _set(profile: str, ints: list[int], *floats: float) -> bytes:
    return write_message(profile, "s" + "i" * len(ints) + "f" * len(floats), "set", *ints, *floats)


def _part(kind: str, ints: list[int], *floats: float) -> bytes:
    return write_message(f"{TUIO_2}/{kind}", "i" * len(ints) + "f" * len(floats), *ints, *floats)


def _tag(shield: Shield) -> int:
    return (shield.tag or 0) % 2**32


def _pose(shield: Shield, box: tuple[float, ...]) -> tuple[float, float, float]:
    return box[0], box[1], box[2] if shield.angle is None else shield.angle % math.tau


def _motion(session: _Session, shield: Shield) -> tuple[float, ...]:
    rates = session.spin, session.acceleration, session.spin_acceleration
    return shield.vx, shield.vy, *rates


def _free_bytes(messages: list[bytes]) -> int:
    """Return the bytes that are left in a datagram that holds these messages."""
    return DATAGRAM - 16 - sum(4 + len(message) for message in messages)


def _split(head: list[bytes], groups: list[list[bytes]], tail: bytes) -> Iterator[bytes]:
    """Pack the groups into bundles. Each is a complete frame with the same frame number."""
    body: list[bytes] = []
    for group in groups:
        if body and _free_bytes([*head, *body, *group, tail]) < 0:
            yield write_bundle([*head, *body, tail])
            body = []
        body += group
    yield write_bundle([*head, *body, tail])
