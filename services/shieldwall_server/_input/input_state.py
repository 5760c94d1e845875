"""Turns the frames of every source into the touches, shields and keys of one world."""

from dataclasses import dataclass, field
from itertools import count

from pymunk import Vec2d

from shieldwall._protocol.frame import MICE, Contents, Frame, contents_of
from shieldwall._protocol.looks import WHITE, Colour
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield, regrouped
from shieldwall_server._input.shield_table import ShieldTable
from shieldwall_server._input.touch import Touch
from shieldwall_server._internals import internals

_SHORTEST_INTERVAL = 1 / 240
_LONGEST_INTERVAL = 0.1  # seconds; motion after a longer pause is spread over this time


@dataclass
class _Source:
    frame: Frame
    touches: dict[int, Touch] = field(default_factory=dict)
    shields: dict[int, Shield] = field(default_factory=dict)
    fingers: dict[int, Shield] = field(default_factory=dict)  # by contact id
    rows: list[Shield] = field(default_factory=list)  # its shields, then its fingers
    table: ShieldTable = field(default_factory=ShieldTable)  # their motion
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
        self._tables: list[tuple[ShieldTable, list[Shield]]] = []  # of those, with their rows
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
        self._take_shields(source, contents)
        touched, fingers = self._take_contacts(source, contents, ticks)
        if (rows := [*source.shields.values(), *source.fingers.values()]) != source.rows:
            source.rows, source.table = rows, regrouped(rows, source.table)
        if rows:
            active |= source.table.report(contents, fingers, self._size, interval, ticks)
        return active or touched

    def release(self, name: str) -> None:
        if source := self.sources.pop(name, None):
            for touch in source.touches.values():
                self._lift(touch, cancelled=True)

    def advance(self) -> list[tuple[Touch, bool]]:
        """Advance one tick. Return the presses (True) and lifts (False) since the last tick."""
        sources = self.sources.values()
        self.touches, self.shields, self._tables = [], [], []
        for source in sources:
            self.touches += source.touches.values()
            if source.rows:
                self.shields += source.rows
                self._tables.append((source.table, source.rows))
                source.table.advance()
        self.pressed_keys = [key for source in sources for key in source.pressed]
        for source in sources:
            source.keys, source.pressed = (
                tuple(dict.fromkeys(source.frame.keys + source.pressed)),
                (),
            )
        self.keys = tuple(sorted({key for source in sources for key in source.keys}))
        for touch in self.touches:
            internals(touch).advance()
        changes, self._changes = self._changes, []
        return changes

    def shields_near(self, start: complex, end: complex, distance: float) -> list[Shield]:
        return [rows[n] for table, rows in self._tables for n in table.near(start, end, distance)]

    def _take_shields(self, source: _Source, contents: Contents) -> None:
        before, source.shields, is_mouse = source.shields, {}, source.frame.device in MICE
        for reported in contents.shields:
            if not (shield := before.get(reported.id)):
                shield = Shield(next(self._ids), source.frame.source, self.shield_colour)
            shield.is_mouse, shield.tag, shield.angle = is_mouse, reported.tag, reported.angle
            source.shields[reported.id] = shield

    def _take_contacts(
        self, source: _Source, contents: Contents, ticks: int
    ) -> tuple[bool, list[complex]]:
        """Return whether any was pressed or moved, and the places of those that have no hand."""
        frame, touches, shields = source.frame, source.touches, source.shields
        width, height = self._size
        if gone := touches.keys() - [contact.id for contact in contents.contacts]:
            for number in [number for number in touches if number in gone]:
                self._lift(touches.pop(number), cancelled=False)
        active, places, fingers, source.fingers = False, [], source.fingers, {}
        for contact in contents.contacts:
            at = complex(contact.x * width, contact.y * height)
            if touch := touches.get(contact.id):
                touch.size, touch.angle = contact.size * width, contact.angle
                if internals(touch).move_to(at, ticks):
                    active = True
            else:
                touch = Touch(next(self._ids), frame.source, contact, self._size, frame.device)
                active, touches[contact.id] = True, touch
                self._changes.append((touch, True))
            if contact.angle is not None:
                touch.angles.append(contact.angle)
            if contact.hand in shields:
                touch.shield = shields[contact.hand]
                continue
            if not (finger := fingers.get(contact.id)):
                finger = Shield(next(self._ids), touch.source, self.shield_colour)
                finger.is_finger, finger.is_mouse = True, touch.is_mouse
            touch.shield = source.fingers[contact.id] = finger
            places.append(at)
        return active, places

    def _lift(self, touch: Touch, cancelled: bool) -> None:
        motion = internals(touch)
        motion.at, touch.down, touch.cancelled = motion.target, False, cancelled
        self._changes.append((touch, False))
