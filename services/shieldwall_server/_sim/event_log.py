"""The events of the last half second, which every snapshot repeats."""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence

import msgpack
import msgspec

from shieldwall._protocol import wire
from shieldwall._protocol.events import Event, event_row
from shieldwall._protocol.snapshot import MAX_EVENTS, EncodedEvents
from shieldwall._protocol.timing import EVENT_LIFETIME, ticks

_LIFETIME = ticks(EVENT_LIFETIME)
_array_header = msgpack.Packer().pack_array_header


class EventLog:
    """Encodes each event once. Only its age changes, which is one byte of its row."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids, self._tick = ids, 0
        self._events: deque[tuple[int, int, Event]] = deque()
        self._rows = bytearray()
        self._sizes, self._age_places = array("l"), array("l")  # of each row, and within it

    def advance(self, tick: int, new: Sequence[Event]) -> EncodedEvents:
        """Add a tick's events, and return all that a display may still need."""
        events, rows, new = self._events, self._rows, new[-MAX_EVENTS:]
        while events and (events[0][1] <= tick - _LIFETIME or len(events) + len(new) > MAX_EVENTS):
            del events[0], rows[: self._sizes.pop(0)], self._age_places[0]
        start, passed, self._tick = 0, tick - self._tick, tick
        for size, place in zip(self._sizes, self._age_places, strict=True):
            rows[start + place] += passed
            start += size
        for event in new:
            number = next(self._ids)
            row = wire.packed((number, 0, event_row(event)))
            events.append((number, tick, event))
            rows += row
            self._sizes.append(len(row))
            self._age_places.append(1 + len(wire.packed(number)))  # after the header and the id
        recent = EncodedEvents(events)
        recent.tick, recent.encoded = tick, msgspec.Raw(_array_header(len(events)) + rows)
        return recent
