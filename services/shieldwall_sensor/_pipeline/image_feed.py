"""From one source's images to frames on the table, live or offline."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from threading import Event

import shapely

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, TableConfig
from shieldwall._config.source_config import WHOLE_TABLE, SourceConfig
from shieldwall._protocol.frame import Frame
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._calibration.surface import Surface, placing
from shieldwall_sensor._core.images import Image, ImageSource
from shieldwall_sensor._core.pacing import Pace
from shieldwall_sensor._vision.tag_tracker import TagTracker
from shieldwall_sensor._vision.tracker import Tracker


@dataclass(frozen=True, slots=True)
class TrackedImage:
    image: Image  # with what was ignored
    seen: Frame  # in the image, as if that were a table of `picture_mm`
    picture_mm: tuple[float, float]
    frame: Frame  # on the table
    blind: shapely.Geometry  # the part of the table that is not in the image, in millimetres


@dataclass(frozen=True)
class ImageFeed:
    """One source with all that is its own. Feeds share nothing, so each may have a thread."""

    source: ImageSource
    config: Config
    calibration: Calibration | None = None
    place: SourceConfig | None = None

    def track(self) -> Iterator[TrackedImage]:
        """Every image with its frame, as fast as they come."""
        return self._sightings(self.source.images())

    def play(self, stop: Event) -> Iterator[TrackedImage]:
        """Once through, at the source's own pace. Frames bear the time of day."""
        pace = Pace(self.source.live, stop)
        images = takewhile(lambda image: pace.reach(image.time), self.source.images())
        return self._sightings(images, time.time)

    def _sightings(
        self, images: Iterator[Image], clock: Callable[[], float] | None = None
    ) -> Iterator[TrackedImage]:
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
            frame = Frame(
                *header, seen.origin, *surface.place(seen.contacts, seen.shields), device="camera"
            )
            yield TrackedImage(image, seen, surface.picture_mm, frame, surface.blind)

    def _surface(self, image: tuple[int, int]) -> Surface:
        if self.calibration and (misfit := self.calibration.misfit(self.source.name, image)):
            raise UserError(misfit)
        mapping = self.calibration.mapping if self.calibration else placing(self.place)
        return Surface(
            self.config, mapping, image, self.place.region if self.place else WHOLE_TABLE
        )

    def _tracker(self, surface: Surface) -> Tracker:
        width, height = surface.picture_mm
        picture = TableConfig.model_construct(width_mm=width, height_mm=height)
        kind = TagTracker if self.config.tags.enabled else Tracker
        return kind(self.config.model_copy(update={"table": picture}))
