"""Decodes the kernel's touch protocols: multi-touch types A and B (slots), and single touch.

It uses no device or clock. Documentation/input/multi-touch-protocol.rst is the reference.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from shieldwall._protocol.frame import MAX_CONTACTS, Contact, Shield
from shieldwall_sensor._core.frame_limits import within_limits
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._core.readings import Reading, Size, oval

# As in linux/input-event-codes.h.
EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_MT_REPORT, SYN_DROPPED = 0, 2, 3
BTN_LEFT, BTN_TOOL_PEN, BTN_TOUCH = 0x110, 0x140, 0x14A
ABS_X, ABS_Y, ABS_PRESSURE = 0x00, 0x01, 0x18
MT_SLOT, MT_MAJOR, MT_MINOR, MT_ORIENTATION, MT_X, MT_Y = 0x2F, 0x30, 0x31, 0x34, 0x35, 0x36
MT_TOOL, MT_ID, MT_PRESSURE, MT_DISTANCE = 0x37, 0x39, 0x3A, 0x3B
MT_CODES = range(0x30, 0x3E)
PROP_DIRECT = 1  # the property of a device that lies on a screen
_PALM = 2  # a tool

MAX_SLOTS = 1024  # the kernel's own limit
_MAX_STEP = 0.15  # of the panel: how far a contact that has no id may move between two reports
_CONFIRM_WITHIN = 0.25  # seconds that a contact may stay unconfirmed, once events were lost
_PALM_MM = 70.0  # across, at least
_UNKNOWN_ID = 2**31  # stands for the tracking id of a contact whose landing was not seen


def set_bits(mask: bytes) -> frozenset[int]:
    """Return the codes that are set in one of the kernel's bit masks."""
    return frozenset(bit for bit in range(8 * len(mask)) if mask[bit // 8] >> bit % 8 & 1)


@dataclass(frozen=True)
class Axis:
    low: int
    high: int
    resolution: int = 0  # units a millimetre, if known

    def normalise(self, value: int) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)


@dataclass(frozen=True)
class Description:
    name: str
    axes: dict[int, Axis]
    keys: frozenset[int] | None = None  # if known

    def has(self, *codes: int) -> bool:
        return all(c in self.axes and self.axes[c].low != self.axes[c].high for c in codes)

    @property
    def is_touch(self) -> bool:
        presses = self.keys is None or self.keys & {BTN_TOUCH, BTN_LEFT} or self.has(ABS_PRESSURE)
        return self.has(MT_X, MT_Y) or (self.has(ABS_X, ABS_Y) and bool(presses))


@dataclass
class _Slot:
    """The values of one slot. The kernel sends only changes, so they outlast their contact."""

    values: dict[int, int] = field(default_factory=dict)
    id: int | None = None  # our own id, while it touches
    unconfirmed: float | None = None  # the time at which events were lost, until it moves again


class TouchDecoder:
    def __init__(self, description: Description, size: Size, ids: Iterator[int]) -> None:
        self._description, self._size = description, size
        self._ids = ids
        self._slots: dict[int, _Slot] = {}
        self._slot = 0
        self._listed: list[_Slot] = []  # type A: the contacts of the report under way
        self._last: list[_Slot] = []
        self._used_axes: set[int] = set()  # without slots: the signs of touch seen above zero
        self._has_slots = MT_SLOT in description.axes
        self._is_empty = True  # the report under way has no event yet
        self._single = _Slot()  # with its keys among its values
        self._multi = self._type_a = self._dropping = False
        self.lost_events = False  # True until the caller has queried the device's state

    def take(self, kind: int, code: int, value: int, now: float) -> Reading | None:
        """Decode one event. Return a reading if it ends a report."""
        was_empty, self._is_empty = self._is_empty, (kind, code) == (EV_SYN, SYN_REPORT)
        if (kind, code) == (EV_ABS, MT_SLOT):
            self._slot, self._has_slots = value, True
        elif (kind, code) == (EV_SYN, SYN_DROPPED):
            self._dropping = True
        elif (kind, code) == (EV_SYN, SYN_REPORT):
            if not self._dropping:
                if was_empty and self._is_slotless and BTN_TOUCH not in self._used_axes:
                    self._lift_the_unconfirmed()
                return self._report(now)
            self._recover(now)
        elif self._dropping:
            pass
        elif (kind, code) == (EV_SYN, SYN_MT_REPORT):
            self._type_a, self._multi = True, self._description.has(MT_X, MT_Y)
            if (slot := self._slots.pop(self._slot, None)) and len(self._listed) < MAX_CONTACTS:
                self._listed.append(slot)
        elif kind == EV_ABS and code in MT_CODES:
            self._set(code, value)
        elif (kind == EV_KEY and code in (BTN_TOUCH, BTN_LEFT)) or (
            kind == EV_ABS and code in (ABS_X, ABS_Y, ABS_PRESSURE)
        ):
            self._single.values[code], self._single.unconfirmed = value, None
            if (code, value) == (BTN_TOUCH, 0):
                self._lift_the_unconfirmed()
        return None

    @property
    def _is_slotless(self) -> bool:
        """Whether it reports one contact on the multi-touch axes, with neither type's framing."""
        return not (self._has_slots or self._type_a)

    def _set(self, code: int, value: int) -> None:
        if not (0 <= self._slot < MAX_SLOTS and self._description.has(MT_X, MT_Y)):
            return
        self._multi, slot = True, self._slots.setdefault(self._slot, _Slot())
        if code == MT_ID and value != slot.values.get(MT_ID):
            slot.id = None
        elif code in (MT_X, MT_Y):
            slot.values.setdefault(MT_ID, _UNKNOWN_ID)  # only what touches moves
        slot.values[code], slot.unconfirmed = value, None

    def _lift_the_unconfirmed(self) -> None:
        """Lift only unconfirmed contacts: some drivers release BTN_TOUCH when any finger lifts."""
        for slot in self._slots.values() if not self._type_a else ():
            if self._is_slotless:  # its next position is a new contact, with or without an id
                slot.values.pop(MT_ID, None)
            elif slot.unconfirmed is not None or slot.values.get(MT_ID) == _UNKNOWN_ID:
                slot.values[MT_ID] = -1

    def _recover(self, now: float) -> None:
        """Mark all contacts unconfirmed after lost events. Those that do not move again lift."""
        self._dropping, self.lost_events, self._listed = False, True, []
        self._single.unconfirmed = now
        if self._type_a:
            self._slots.clear()
        for slot in self._slots.values():
            if slot.values.get(MT_ID, -1) < 0:
                slot.values.pop(MT_ID, None)
            slot.unconfirmed = now

    def _report(self, now: float) -> Reading:
        if self._type_a and self._multi:
            touching = self._type_a_contacts()
        else:
            touching = []
            for slot in self._slots.values() if self._multi else [self._single]:
                unconfirmed = (
                    slot.unconfirmed is not None and now - slot.unconfirmed > _CONFIRM_WITHIN
                )
                if not unconfirmed and (self._touches(slot) if self._multi else self._presses()):
                    slot.id = slot.id or next(self._ids)
                    touching.append(slot)
                else:
                    slot.id = None
        self._fill_in_position(touching)
        items = [self._contact_or_shield(slot) for slot in touching]
        contacts = (item for item in items if isinstance(item, Contact))
        return Reading(now, *within_limits(contacts, (t for t in items if isinstance(t, Shield))))

    def _touches(self, slot: _Slot) -> bool:
        if self._is_slotless:  # any of these may be the one that falls to zero at a lift
            values = self._single.values | slot.values
            signs = {BTN_TOUCH, BTN_LEFT, ABS_PRESSURE, MT_MAJOR, MT_PRESSURE} & values.keys()
            self._used_axes |= {code for code in signs if values[code]}
            if not all(values[code] for code in signs & self._used_axes):
                return False
        return slot.values.get(MT_ID, -1) >= 0 and slot.values.get(MT_DISTANCE, 0) <= 0

    def _presses(self) -> bool:
        values = self._single.values
        keys = self._description.keys or values.keys()
        if key := next((key for key in (BTN_TOUCH, BTN_LEFT) if key in keys), None):
            return bool(values.get(key))
        axis = self._description.axes.get(ABS_PRESSURE)
        return axis is not None and values.get(ABS_PRESSURE, axis.low) > axis.low

    def _type_a_contacts(self) -> list[_Slot]:
        """Return a type A report's contacts, matched to the last report's by id or position."""
        listed, self._listed = self._listed, []
        self._slots.clear()
        self._used_axes |= {c for s in listed for c in (MT_MAJOR, MT_PRESSURE) if s.values.get(c)}
        # Many drivers list a lifted finger once more, with no size or pressure.
        touch_axis = MT_PRESSURE if MT_PRESSURE in self._used_axes else MT_MAJOR
        listed = [
            slot
            for slot in listed
            if self._touches(slot)
            and {MT_X, MT_Y} <= slot.values.keys()
            and (touch_axis not in self._used_axes or slot.values.get(touch_axis) != 0)
        ]
        numbers = [slot.values[MT_ID] for slot in listed]
        if _UNKNOWN_ID not in numbers and len(set(numbers)) == len(numbers):
            rows = {slot.values[MT_ID]: row for row, slot in enumerate(self._last)}
            partners = {row: rows[n] for row, n in enumerate(numbers) if n in rows}
        else:
            old, new = ([self._position(s) or 0j for s in slots] for slots in (self._last, listed))
            partners = match_nearest(old, new, _MAX_STEP)
        for row, slot in enumerate(listed):
            slot.id = self._last[partners[row]].id if row in partners else next(self._ids)
        self._last = listed
        return listed

    def _fill_in_position(self, touching: list[_Slot]) -> None:
        """Fill in axes that were never sent, because they have kept their first value.

        A lone contact takes ABS_X or ABS_Y. Otherwise it is 0, with which the kernel starts.
        """
        if self._multi and len(touching) == 1:
            for code, emulated in ((MT_X, ABS_X), (MT_Y, ABS_Y)):
                if emulated in self._single.values:
                    touching[0].values.setdefault(code, self._single.values[emulated])
        for slot in touching:
            if slot.values.get(MT_ID) != _UNKNOWN_ID or self._is_slotless:
                for code in (MT_X, MT_Y) if self._multi else (ABS_X, ABS_Y):
                    slot.values.setdefault(code, 0)

    def _position(self, slot: _Slot) -> complex | None:
        codes = (MT_X, MT_Y) if self._multi else (ABS_X, ABS_Y)
        if not (self._description.has(*codes) and set(codes) <= slot.values.keys()):
            return None
        return complex(*(self._description.axes[c].normalise(slot.values[c]) for c in codes))

    def _contact_or_shield(self, slot: _Slot) -> Contact | Shield | None:
        if (at := self._position(slot)) is None or slot.id is None:
            return None
        major = self._length(slot, MT_MAJOR)
        minor, angle = self._length(slot, MT_MINOR) or major, self._angle(slot)
        if slot.values.get(MT_TOOL) == _PALM:
            long, short = (max(side * self._size[0], _PALM_MM) for side in (major, minor))
            return Shield(slot.id, oval(at, (long, short), angle or 0.0, self._size), angle=angle)
        return Contact(slot.id, at.real, at.imag, math.sqrt(major * minor), angle=angle)

    def _length(self, slot: _Slot, code: int) -> float:
        """Return a length in panel widths. It comes in x's units, unless resolutions are given."""
        axes = self._description.axes
        if code not in slot.values:
            return 0.0
        across, own = axes[MT_X], axes.get(code)
        known = own and own.resolution > 0 and across.resolution > 0
        scale = across.resolution / own.resolution if own and known else 1.0
        return min(max(slot.values[code] * scale / abs(across.high - across.low), 0.0), 1.0)

    def _angle(self, slot: _Slot) -> float | None:
        """Return the angle, if any. The axis runs from up (0) to a quarter turn clockwise."""
        axis = self._description.axes.get(MT_ORIENTATION)
        if axis is None or axis.high <= 1 or MT_ORIENTATION not in slot.values:
            return None  # an axis from 0 to 1 gives no angle
        return math.remainder((slot.values[MT_ORIENTATION] / axis.high - 1) * math.pi / 2, math.tau)
