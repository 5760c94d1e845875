"""A live touch device, through dropped events and any unplugging."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._config.source_config import EvdevConfig
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import REPEAT, Reading, Size
from shieldwall_sensor._sources.evdev.listing import touch_devices
from shieldwall_sensor._sources.evdev.node import Node
from shieldwall_sensor._sources.evdev.panel import Panel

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
        self._unused: Node | None = Node(path)
        self.description = self._unused.description
        # One of two panels of a make must not come back as the other.
        self._is_only = sum(d.name == self.description.name for d in touch_devices()) == 1

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """Endless. While the device is gone, they are empty."""
        began, ids = time.monotonic(), count(1)
        node, self._unused = self._unused, None
        while True:
            if node:
                with closing(node), suppress(OSError):
                    yield from self._follow(node, Panel(node.description, size, ids), began)
                log.warning("%s is gone; waiting for it, check its cable", self.name)
            for _ in range(_RETRY):
                yield Reading(time.monotonic() - began)
                time.sleep(REPEAT)
            if node := self._reopen():
                log.info("%s is back", self.name)

    def close(self) -> None:
        if self._unused:
            self._unused.close()
        self._unused = None

    def _follow(self, node: Node, panel: Panel, began: float) -> Iterator[Reading]:
        grab = node.is_screen if self._config.grab is None else self._config.grab
        if grab and not node.grab():
            log.warning("another program has grabbed %s; stop it, or no touch arrives", self.name)
        told = newest = Reading(-REPEAT)
        panel.lost_events = True  # fingers may be down already
        while True:
            due = told.time + (REPEAT if newest is told else _GATHER)
            if panel.lost_events:
                panel.lost_events, events = False, list(node.state())
            else:
                events = node.events(began + due - time.monotonic())
            now = time.monotonic() - began
            for event in events:
                newest = panel.take(*event, now) or newest
                if panel.lost_events:
                    break
                if newest is not told and _ids(newest) != _ids(told):
                    yield (told := newest)
            if now >= told.time + (REPEAT if newest is told else _GATHER):
                told = newest = replace(newest, time=now)
                yield told

    def _reopen(self) -> Node | None:
        """It may come back under another number."""
        name = self.description.name
        others = [d.path for d in touch_devices() if self._is_only and d.name == name]
        for path in (self._path, *others):
            with suppress(UserError):
                if (node := Node(path)).description.name == name:
                    return node
                node.close()
        return None


def _ids(reading: Reading) -> list[int]:
    return [contact.id for contact in reading.contacts] + [shield.id for shield in reading.shields]
