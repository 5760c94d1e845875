"""Turns the frames of every source into the touches, shields and keys of one world."""

from dataclasses import dataclass, field
from itertools import compress, count

import numpy as np
from pymunk import Vec2d

from shieldwall._protocol.frame import (
    MAX_CONTACTS,
    MAX_SHIELDS,
    MICE,
    Contents,
    Frame,
    Points,
    contents_of,
)
from shieldwall._protocol.looks import WHITE, Colour
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.shield_table import ShieldTable
from shieldwall_server._input.touch import Touch, lift, touch_table
from shieldwall_server._input.touch_table import TouchTable
from shieldwall_server._internals import internals

_SHORTEST_INTERVAL = 1 / 240
_LONGEST_INTERVAL = 0.1  # seconds; motion after a longer pause is spread over this time
# A token bucket limits a source's new contacts and shields. It holds enough for the largest frame.
_MAX_ARRIVALS, _ARRIVALS_PER_TICK = MAX_CONTACTS + MAX_SHIELDS, 32
_NO_CONTACTS, _NO_FINGERS = np.empty((0, 3)), np.empty(0, complex)


@dataclass
class _Source:
    frame: Frame
    members: object = None  # the frame's ids, and which contact belongs to which shield
    arrivals: int = _MAX_ARRIVALS  # that it may still have
    touches: dict[int, Touch] = field(default_factory=dict)  # oldest first
    shields: dict[int, Shield] = field(default_factory=dict)
    fingers: dict[int, Shield] = field(default_factory=dict)  # by contact id
    finger_rows: list[int] = field(default_factory=list)  # of those contacts
    shield_rows: list[Shield] = field(default_factory=list)  # its shields, then its fingers
    touch_table: TouchTable = field(default_factory=TouchTable)
    shield_table: ShieldTable = field(default_factory=ShieldTable)
    keys: tuple[str, ...] = ()  # held in this tick
    pressed: tuple[str, ...] = ()  # keys pressed since the last tick, even if released again


class InputState:
    def __init__(self, size: Vec2d, shield_colour: Colour = WHITE) -> None:
        self._size = size
        self.shield_colour = shield_colour  # of each new shield
        self.sources: dict[str, _Source] = {}
        self._ids = count(1)
        self._changes: list[tuple[Touch, bool]] = []
        self.touches: list[Touch] = []
        self.shields: list[Shield] = []
        self._touch_tables: list[TouchTable] = []
        self._shield_tables: list[tuple[ShieldTable, list[Shield]]] = []  # with their rows
        self.keys: tuple[str, ...] = ()
        self.pressed_keys: list[str] = []  # since the last tick, in order

    def take(self, frame: Frame) -> bool:
        """Apply one frame. Return whether something was pressed, put down or moved in it."""
        source = self.sources.get(frame.source)
        if source is None:
            source = self.sources[frame.source] = _Source(Frame("", 0, 0, frame.time))
        interval = frame.time - source.frame.time
        if interval < _SHORTEST_INTERVAL:  # the source's clock has stopped or runs backwards
            interval = 1 / TICK_RATE
        interval = min(interval, _LONGEST_INTERVAL)
        ticks = max(1, round(interval * TICK_RATE))
        pressed = tuple(key for key in frame.keys if key not in source.frame.keys)
        active, source.pressed = bool(pressed), source.pressed + pressed
        source.frame = frame
        contents = contents_of(frame)
        if _members(contents) != source.members:
            contents = _admitted(source, contents)
            source.members = _members(contents)
            active |= self._change_members(source, contents)
        contacts, shields = contents.contacts, contents.shields
        is_mouse = frame.device in MICE
        for shield, reported in zip(source.shield_rows, shields, strict=False):
            shield.is_mouse, shield.tag, shield.angle = is_mouse, reported.tag, reported.angle
        if contacts:
            active |= source.touch_table.report(contacts, self._size, ticks)
        if source.shield_rows:
            rows = source.finger_rows
            fingers = source.touch_table.targets(rows) if rows else _NO_FINGERS
            active |= source.shield_table.report(contents, fingers, self._size, interval, ticks)
        return active

    def release(self, name: str) -> None:
        if source := self.sources.pop(name, None):
            for touch in source.touches.values():
                self._lift(touch, cancelled=True)

    def advance(self) -> list[tuple[Touch, bool]]:
        """Advance one tick. Return the presses (True) and lifts (False) since the last tick."""
        sources = self.sources.values()
        self.touches, self._touch_tables, self.shields, self._shield_tables = [], [], [], []
        for source in sources:
            source.arrivals = min(source.arrivals + _ARRIVALS_PER_TICK, _MAX_ARRIVALS)
            if source.touches:
                self.touches += source.touches.values()
                self._touch_tables.append(source.touch_table)
                source.touch_table.advance()
            if source.shield_rows:
                self.shields += source.shield_rows
                self._shield_tables.append((source.shield_table, source.shield_rows))
                source.shield_table.advance()
        self.pressed_keys = [key for source in sources for key in source.pressed]
        for source in sources:
            source.keys, source.pressed = (
                tuple(dict.fromkeys(source.frame.keys + source.pressed)),
                (),
            )
        self.keys = tuple(sorted({key for source in sources for key in source.keys}))
        changes, self._changes = self._changes, []
        return changes

    def shields_near(self, start: complex, end: complex, distance: float) -> list[Shield]:
        tables = self._shield_tables
        return [rows[n] for table, rows in tables for n in table.near(start, end, distance)]

    @property
    def amount(self) -> float:
        """The number of touches and shields, where sixteen reported vertices count as one more."""
        vertices = sum([len(contents_of(s.frame).rings.points) for s in self.sources.values()])
        return len(self.touches) + len(self.shields) + vertices / 16

    def drawn_contacts(self) -> Points:
        """Return a row for each touch: its x, its y, and its angle or NaN."""
        return np.concatenate([_NO_CONTACTS, *[table.drawn for table in self._touch_tables]])

    def hashed_state(self) -> bytes:
        """Return the exact positions of the touches and the shields."""
        places = [table.rows["at"] for table in self._touch_tables]
        places += [table.rows["centre"] for table, _ in self._shield_tables]
        return b"".join([column.tobytes() for column in places])

    def _change_members(self, source: _Source, contents: Contents) -> bool:
        """Add and remove touches and shields to match a frame. Return whether a touch is new."""
        name, touches, (width, height) = source.frame.source, source.touches, self._size
        shields = source.shields = {
            each.id: source.shields.get(each.id) or self._new_shield(name)
            for each in contents.shields
        }
        present = {contact.id for contact in contents.contacts}
        for number in [number for number in touches if number not in present]:
            self._lift(touches.pop(number), cancelled=False)
        pressed, fingers, is_mouse = False, source.fingers, source.frame.device in MICE
        source.fingers, source.finger_rows = {}, []
        for row, contact in enumerate(contents.contacts):
            if not (touch := touches.get(contact.id)):
                touch = Touch(
                    next(self._ids), name, contact.x * width, contact.y * height, is_mouse
                )
                pressed, touches[contact.id] = True, touch
                self._changes.append((touch, True))
            if contact.hand in shields:
                touch.shield = shields[contact.hand]
                continue
            if not (finger := fingers.get(contact.id)):
                finger = self._new_shield(name)
                finger.is_finger, finger.is_mouse = True, touch.is_mouse
            touch.shield = source.fingers[contact.id] = finger
            source.finger_rows.append(row)
        source.touch_table = touch_table([touches[contact.id] for contact in contents.contacts])
        if (rows := [*shields.values(), *source.fingers.values()]) != source.shield_rows:
            source.shield_rows = rows
            source.shield_table = ShieldTable([*map(internals, rows)], source.shield_table.points)
        return pressed

    def _new_shield(self, source: str) -> Shield:
        return Shield(next(self._ids), source, self.shield_colour)

    def _lift(self, touch: Touch, cancelled: bool) -> None:
        lift(touch, cancelled)
        self._changes.append((touch, False))


def _members(contents: Contents) -> object:
    contacts = contents.contacts
    return [s.id for s in contents.shields], [c.id for c in contacts], [c.hand for c in contacts]


def _admitted(source: _Source, contents: Contents) -> Contents:
    """Leave out the new contacts and shields that are over the limit, until a later frame."""
    contacts = [each.id for each in contents.contacts if each.id not in source.touches]
    shields = [each.id for each in contents.shields if each.id not in source.shields]
    room, new = source.arrivals, len(contacts) + len(shields)
    source.arrivals = max(room - new, 0)
    if new <= room:
        return contents
    first_late = len(shields) * room // new
    late_shields, late_contacts = set(shields[first_late:]), set(contacts[room - first_late :])
    kept = [each.id not in late_shields for each in contents.shields]
    return Contents(
        [each for each in contents.contacts if each.id not in late_contacts],
        [*compress(contents.shields, kept)],
        contents.rings.select(kept),
    )
