"""Tracks one source's images and maps the results onto the table, live or offline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import shapely

from shieldwall._base.clock import wall_clock
from shieldwall._base.errors import UserError
from shieldwall._config.schema import WHOLE_TABLE, Config, SourceConfig, TableConfig
from shieldwall._protocol.frame import Frame, Problem
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._calibration.surface import Surface, region_mapping
from shieldwall_sensor._core.fingertips import Fingertips
from shieldwall_sensor._core.images import Image, ImageSource
from shieldwall_sensor._core.pacing import Pacer, Wait
from shieldwall_sensor._core.readings import lost
from shieldwall_sensor._vision.tag_tracker import TagTracker
from shieldwall_sensor._vision.tracker import Tracker

_FAULTS = {
    "dark": "is dark; check the lamps, and that nothing covers the lens",
    "blocked": "shows a blank picture; check that nothing covers the lens, and the lamps",
}


@dataclass(frozen=True, slots=True)
class TrackedImage:
    image: Image  # with the mask of ignored pixels
    raw: Frame  # in image coordinates, as if the image were a table of `image_mm`
    image_mm: tuple[float, float]
    frame: Frame  # on the table
    blind: shapely.Geometry  # the part of the table that is not in the image, in millimetres
    fingertips: Fingertips | None = None  # what the tracker has learnt of them


@dataclass
class ImageFeed:
    """An image source with its calibration. Feeds share no state, so each may have a thread."""

    source: ImageSource
    config: Config
    calibration: Calibration | None = None
    place: SourceConfig | None = None

    def track(self) -> Iterator[TrackedImage]:
        """Yield every image with its frame, as fast as possible."""
        return self._track(self.source.images())

    def play(self, wait: Wait) -> Iterator[TrackedImage]:
        """Play the source once at its own speed. Frames carry the wall-clock time."""
        pacer = Pacer(self.source.live, wait)
        images = takewhile(lambda image: pacer.wait_until(image.time), self.source.images())
        return self._track(images, wall_clock)

    def _track(
        self, images: Iterator[Image], clock: Callable[[], float] | None = None
    ) -> Iterator[TrackedImage]:
        surface, tracker = None, None
        for number, image in enumerate(images):
            header = self.source.name, 0, number, clock() if clock else image.time
            raw = Frame(*header, self.source.origin)
            if tracker is None and not image.missing and (misfit := self._misfit(image)):
                if surface is None:
                    raise UserError(misfit)
                # A camera that comes later with another shape must not stop the other sources.
                image = replace(image, missing=True, problem=Problem("absent", misfit))
            if surface is None or (tracker is None and not image.missing):
                surface = self._surface(image)
            if image.missing:  # every touch lifts, and the camera may be aimed anew when it is back
                tracker = None
            else:
                tracker = tracker or self._tracker(surface)
                image = replace(image, ignored=surface.ignored)
                raw = Frame(*header, raw.origin, *tracker.process(image))
            problems: tuple[Problem, ...] = (
                (image.problem or lost(self.source.name),) if image.missing else ()
            )
            if tracker and (fault := tracker.fault):
                problems += (Problem(fault, f"{self.source.name} {_FAULTS[fault]}"),)
            if tracker and (advice := tracker.advice):
                problems += (Problem("setting", f"{self.source.name} {advice}"),)
            placed = surface.place(raw.contacts, raw.shields)
            frame = Frame(*header, raw.origin, *placed, device="camera", problems=problems)
            fingertips = tracker.fingertips if tracker else None
            yield TrackedImage(image, raw, surface.image_mm, frame, surface.blind, fingertips)

    def _misfit(self, image: Image) -> str | None:
        return self.calibration.misfit(self.source.name, image.size) if self.calibration else None

    def _surface(self, image: Image) -> Surface:
        mapping = self.calibration.mapping if self.calibration else region_mapping(self.place)
        return Surface(
            self.config, mapping, image.size, self.place.region if self.place else WHOLE_TABLE
        )

    def _tracker(self, surface: Surface) -> Tracker:
        width, height = surface.image_mm
        given = self.config.table.model_fields_set  # the tracker trusts only a size that was given
        table = TableConfig.model_construct(given, width_mm=width, height_mm=height)
        kind = TagTracker if self.config.tags.enabled else Tracker
        fingertips = self.calibration.fingertips if self.calibration else None
        return kind(self.config.model_copy(update={"table": table}), fingertips)
