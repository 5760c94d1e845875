"""Maps a touch source's readings onto the table, and measures their velocities."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

from shieldwall._base.clock import wall_clock
from shieldwall._base.repeater import Repeater
from shieldwall._config.schema import Config, SourceConfig
from shieldwall._geometry.spans import with_spanning_shields
from shieldwall._protocol.frame import Contact, Frame, Shield
from shieldwall_sensor._calibration.surface import Surface, region_mapping
from shieldwall_sensor._core.frame_limits import State, within_limits
from shieldwall_sensor._core.pacing import Pacer, Wait
from shieldwall_sensor._core.readings import REPEAT, Reading, TouchSource

# Seconds: the least interval to measure a speed over, and to report rest.
_SHORTEST, _RESTING = 0.004, 0.06
_MAX_SPEED = 100.0  # table widths, or radians, a second


@dataclass(frozen=True)
class TouchFeed:
    source: TouchSource
    config: Config
    place: SourceConfig | None = None

    def track(self) -> Iterator[Frame]:
        """Yield a frame for every reading, as fast as possible."""
        return self._frames(None)

    def play(self, wait: Wait) -> Iterator[Frame]:
        """Play the source once at its own speed, repeating a frame while nothing changes."""
        return self._frames(wait)

    def _frames(self, wait: Wait | None) -> Iterator[Frame]:
        surface = Surface(self.config, region_mapping(self.place), (256, 256))
        velocities = _VelocityEstimator()
        with closing(self.source.readings(surface.image_mm)) as readings:
            for number, reading in enumerate(self._paced(readings, wait) if wait else readings):
                contacts, shields = surface.place(reading.contacts, reading.shields)
                state = velocities.update(reading.time, contacts, shields)
                captured = wall_clock() if wait else reading.time
                header = self.source.name, 0, number, captured, self.source.origin
                yield Frame(
                    *header, *state, (), reading.dropped, self.source.device, reading.problems
                )

    def _paced(self, readings: Iterator[Reading], wait: Wait) -> Iterator[Reading]:
        pacer, repeater = Pacer(self.source.live, wait), Repeater[Reading](REPEAT)
        repeater.hold(self.source.name, Reading(0.0), 0.0)
        for reading in readings:
            repeats = () if self.source.live else repeater.due(reading.time)
            for each in chain((replace(held, time=at) for held, at in repeats), [reading]):
                if not pacer.wait_until(each.time):
                    return
                yield each
            repeater.hold(self.source.name, reading, reading.time)


class SpanShields:
    """Adds shields between nearby fingers, for a source that reports only points."""

    def __init__(self, feed: TouchFeed) -> None:
        self._table, self._sees_outlines = feed.config.size, feed.source.sees_outlines
        self._before: tuple[Contact, ...] = ()

    def added_to(self, frame: Frame) -> Frame:
        points = [c for c in frame.contacts if not (self._sees_outlines and c.size)]
        self._before, spans = with_spanning_shields(points, self._table, self._before)
        joined = {contact.id: contact for contact in self._before}
        tips = (joined.get(contact.id, contact) for contact in frame.contacts)
        contacts, shields = within_limits(tips, frame.shields + spans)
        return replace(frame, contacts=contacts, shields=shields)


@dataclass(frozen=True, slots=True)
class _Motion:
    time: float
    at: complex
    angle: float | None
    velocity: complex = 0j
    spin: float = 0.0


class _VelocityEstimator:
    """Measures velocities, since panels give none and TUIO senders differ in their units."""

    def __init__(self) -> None:
        self._contacts: dict[int, _Motion] = {}
        self._shields: dict[int, _Motion] = {}

    def update(
        self, now: float, contacts: tuple[Contact, ...], shields: tuple[Shield, ...]
    ) -> State:
        tips = self._contacts = {
            c.id: _moved(self._contacts.get(c.id), now, complex(c.x, c.y), None) for c in contacts
        }
        bodies = self._shields = {
            s.id: _moved(self._shields.get(s.id), now, complex(*s.outline.mean(axis=0)), s.angle)
            for s in shields
        }
        return tuple(
            replace(c, vx=m.velocity.real, vy=m.velocity.imag)
            for c, m in zip(contacts, tips.values(), strict=True)
        ), tuple(
            replace(s, vx=m.velocity.real, vy=m.velocity.imag, spin=m.spin)
            for s, m in zip(shields, bodies.values(), strict=True)
        )


def _moved(last: _Motion | None, now: float, at: complex, angle: float | None) -> _Motion:
    if last is None:
        return _Motion(now, at, angle)
    interval, still = now - last.time, (at, angle) == (last.at, last.angle)
    if interval < (_RESTING if still else _SHORTEST):  # this reading was caused by another contact
        return last
    interval = min(interval, REPEAT)
    velocity, spin = (at - last.at) / interval, 0.0
    if angle is not None and last.angle is not None:
        # An axis repeats every half turn.
        spin = math.remainder(angle - last.angle, math.pi) / interval
    return _Motion(now, at, angle, velocity / max(abs(velocity) / _MAX_SPEED, 1), spin)
