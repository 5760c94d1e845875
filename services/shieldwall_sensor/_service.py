"""The sensor's two loops: live into a server, and offline through a file."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from threading import Event

from shieldwall._config import Config, TableConfig
from shieldwall._errors import UserError
from shieldwall._frame import Frame
from shieldwall._sockets import FrameSender
from shieldwall_sensor._calibration import Calibration
from shieldwall_sensor._images import Image, ImageSource
from shieldwall_sensor._surface import Surface
from shieldwall_sensor._tracker import Tracker

_MAX_LAG = 0.25  # seconds; a file that falls further behind its pace gives up the lost time


@dataclass(frozen=True, slots=True)
class Sighting:
    image: Image  # with what was ignored
    seen: Frame  # in the image, as if that were a table of `picture_mm`
    picture_mm: tuple[float, float]
    frame: Frame  # on the table


@dataclass(frozen=True)
class Feed:
    """One source with all that is its own. Feeds share nothing, so each may have a thread."""

    source: ImageSource
    config: Config
    calibration: Calibration | None = None

    def track(self) -> Iterator[Sighting]:
        """Every image with its frame, as fast as they come."""
        return self._sightings(self.source.images())

    def play(self, stop: Event) -> Iterator[Sighting]:
        """Once through, at the source's own pace."""
        return self._sightings(self._paced(stop))

    def publish(
        self, sender: FrameSender, stop: Event, watch: Callable[[Sighting, int], None] | None = None
    ) -> None:
        """Send frames until stopped. A file plays over and over; `watch` is told the lap."""
        name, lap = self.source.name[-100:], 0
        while not stop.is_set():
            start = time.time_ns()
            for sighting in self._sightings(self._paced(stop), time.time):
                sender.send(replace(sighting.frame, source=name, start=start))
                if watch:
                    watch(sighting, lap)
            lap += 1
            stop.wait(1 / 30)

    def _paced(self, stop: Event) -> Iterator[Image]:
        began = time.monotonic()
        for image in self.source.images():
            early = 0.0 if self.source.live else began + image.time - time.monotonic()
            if early < -_MAX_LAG:
                began -= early
            if stop.wait(max(early, 0)):
                return
            yield image

    def _sightings(
        self, images: Iterator[Image], clock: Callable[[], float] | None = None
    ) -> Iterator[Sighting]:
        surface, tracker = None, None
        for number, image in enumerate(images):
            header = self.source.name, 0, number, clock() if clock else image.time
            seen = Frame(*header, self.source.origin)
            surface = surface or self._surface(image.size)
            if image.missing:  # every touch lifts, and the camera may be aimed anew when it is back
                tracker = None
            else:
                tracker = tracker or self._tracker(surface)
                image = replace(image, ignored=surface.ignored)
                seen = Frame(*header, seen.origin, *tracker.process(image))
            frame = Frame(*header, seen.origin, *surface.place(seen.contacts, seen.shields))
            yield Sighting(image, seen, surface.picture_mm, frame)

    def _surface(self, image: tuple[int, int]) -> Surface:
        if self.calibration and (misfit := self.calibration.misfit(self.source.name, image)):
            raise UserError(misfit)
        return Surface(self.config, self.calibration.mapping if self.calibration else None, image)

    def _tracker(self, surface: Surface) -> Tracker:
        width, height = surface.picture_mm
        picture = TableConfig.model_construct(width_mm=width, height_mm=height)
        return Tracker(self.config.model_copy(update={"table": picture}))
