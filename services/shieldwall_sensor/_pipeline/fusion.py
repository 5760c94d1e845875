"""Fuses several cameras into one source. It uses no clock: frames carry their own times."""

from dataclasses import dataclass
from itertools import count

import shapely

from shieldwall._protocol.frame import Frame, Problem
from shieldwall_sensor._core.frame_limits import State, within_limits
from shieldwall_sensor._core.readings import Size
from shieldwall_sensor._pipeline.fused_contacts import CameraView, FusedContacts
from shieldwall_sensor._pipeline.fused_shields import FusedShields

_STALE = 0.5  # seconds after which a silent camera's last frame no longer counts
_SOON = 0.6  # of a camera's interval: how long its frame may wait for another camera's


@dataclass
class _Camera:
    view: CameraView
    interval: float = 1 / 30
    fresh: bool = True  # its frame has not been used yet


class Fusion:
    def __init__(self, table: Size) -> None:
        ids = count(1)
        self._contacts, self._shields = FusedContacts(table, ids), FusedShields(table, ids)
        self._cameras: dict[int, _Camera] = {}

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The problems of all the cameras."""
        return tuple(p for camera in self._cameras.values() for p in camera.view.frame.problems)

    def take(self, number: int, frame: Frame, blind: shapely.Geometry) -> State | None:
        """Add a camera's frame. Return the fused state, or None while another frame is awaited.

        `blind` is the part of the table, in millimetres, that this camera cannot see.
        """
        now, last = frame.time, self._cameras.get(number)
        camera = self._cameras[number] = _Camera(CameraView(number, frame, blind))
        if last and 0 < (interval := now - last.view.frame.time) < _STALE:
            camera.interval = last.interval + (interval - last.interval) / 4
        self._cameras = {
            n: c for n, c in self._cameras.items() if abs(now - c.view.frame.time) < _STALE
        }
        awaited = any(
            -other.interval < other.view.frame.time + other.interval - now < _SOON * camera.interval
            for other in self._cameras.values()
            if not other.fresh
        )
        if awaited and not (last and last.fresh):
            return None
        for other in self._cameras.values():
            other.fresh = False
        views = [other.view for other in self._cameras.values()]
        shields, hands = self._shields.fuse(views)
        return within_limits(self._contacts.fuse(views, hands, now), shields)
