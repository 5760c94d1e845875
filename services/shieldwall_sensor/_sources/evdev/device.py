"""A live touch device, which recovers from dropped events and reconnects after it is unplugged."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._config.schema import EvdevConfig
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import REPEAT, Reading, Size, lost
from shieldwall_sensor._sources.evdev.listing import touch_devices
from shieldwall_sensor._sources.evdev.node import EventNode
from shieldwall_sensor._sources.evdev.panel import TouchDecoder

log = logging.getLogger("shieldwall")
_RETRY = 5  # readings between attempts to open it again
_GATHER = 1 / 250  # seconds between readings, at least, while nothing lands or lifts


class TouchDevice:
    origin: Origin = "person"
    device: Device = "touchscreen"
    live = True
    sees_outlines = False

    def __init__(self, path: Path, config: EvdevConfig) -> None:
        self.name, self._path, self._config = f"evdev:{path}", path, config
        self._first_node: EventNode | None = EventNode(path)
        self.description = self._first_node.description
        # With two panels of one model, the name cannot tell which one has been plugged in again.
        self._name_is_unique = sum(d.name == self.description.name for d in touch_devices()) == 1

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """Yield readings forever. They are empty while the device is disconnected."""
        began, ids = monotonic(), count(1)
        node, self._first_node = self._first_node, None
        while True:
            if node:
                with closing(node), suppress(OSError):
                    yield from self._read(node, TouchDecoder(node.description, size, ids), began)
                log.warning("%s", lost(self.name).text)
            for _ in range(_RETRY):
                yield Reading(monotonic() - began, problems=(lost(self.name),))
                time.sleep(REPEAT)
            if node := self._reopen():
                log.info("%s is back", self.name)

    def close(self) -> None:
        if self._first_node:
            self._first_node.close()
        self._first_node = None

    def _read(self, node: EventNode, decoder: TouchDecoder, began: float) -> Iterator[Reading]:
        grab = node.is_screen if self._config.grab is None else self._config.grab
        if grab and not node.grab():
            log.warning("another program has grabbed %s; stop it, or no touch arrives", self.name)
        last_sent = newest = Reading(-REPEAT)
        decoder.lost_events = True  # fingers may be down already
        while True:
            due = last_sent.time + (REPEAT if newest is last_sent else _GATHER)
            if decoder.lost_events:
                decoder.lost_events, events = False, list(node.state())
            else:
                events = node.events(began + due - monotonic())
            now = monotonic() - began
            for event in events:
                newest = decoder.take(*event, now) or newest
                if decoder.lost_events:
                    break
                if newest is not last_sent and _ids(newest) != _ids(last_sent):
                    yield (last_sent := newest)
            if now >= last_sent.time + (REPEAT if newest is last_sent else _GATHER):
                last_sent = newest = replace(newest, time=now)
                yield last_sent

    def _reopen(self) -> EventNode | None:
        """Open the device again if it is back, which may be under another number."""
        name = self.description.name
        others = [d.path for d in touch_devices() if self._name_is_unique and d.name == name]
        for path in (self._path, *others):
            with suppress(UserError):
                if (node := EventNode(path)).description == self.description:  # not its pen
                    return node
                node.close()
        return None


def _ids(reading: Reading) -> list[int]:
    return [contact.id for contact in reading.contacts] + [shield.id for shield in reading.shields]
