"""`shieldwall sensor --preview`: the camera's image beside what the table is told."""

import cmath
from collections import deque
from collections.abc import Callable
from threading import Event

import numpy as np

from shieldwall._config import DisplayConfig
from shieldwall._looks import Circle, Colour, Look, Part, Polygon, Stroke, Text
from shieldwall_cli._joined import run_joined
from shieldwall_display._page import Page
from shieldwall_sensor._render import annotate
from shieldwall_sensor._service import Feed, Sighting

_PAGE = 1180.0, 664.0
_PICTURE, _MAP = (800.0, 664.0), (340.0, 300.0)  # the room for each
_LEFT = 820.0  # of the map and the figures
_DIM: Colour = (160, 170, 195)
_WARNING: Colour = (255, 190, 70)
_OUTLINE: Colour = (110, 255, 200)
_IGNORED = np.array([25, 25, 80], np.uint8)  # blue, green, red
_GLARE, _DARK = 0.05, 12  # the share of white pixels, and the brightest level, that are warned of


class Preview:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._newest: Sighting | None = None
        self._times: deque[float] = deque(maxlen=60)
        self._rate = 0.0

    def run(self, sense: Callable[[], None], stop: Event) -> None:
        run_joined("Shieldwall: sensor", DisplayConfig(), sense, self.page, stop)

    def add(self, sighting: Sighting) -> None:
        self._times.append(sighting.frame.time)
        self._rate = (len(self._times) - 1) / max(self._times[-1] - self._times[0], 1e-3)
        self._newest = sighting

    def page(self) -> Page:
        if (sighting := self._newest) is None or sighting.image.missing:
            words = "The camera gives no images: check its cable" if sighting else "Starting"
            return Page(_PAGE, Look(Text(words, 28, (590, 332), colour=_WARNING)))
        image = sighting.image
        picture = annotate(image, sighting.seen, sighting.picture_mm)
        if image.ignored is not None:
            picture = np.where(image.ignored[..., None] > 0, picture // 2 + _IGNORED, picture)
        zoom = min(_PICTURE[0] / image.size[0], _PICTURE[1] / image.size[1])
        parts, bottom = self._map(sighting)
        for row, (words, colour) in enumerate(self._figures(sighting)):
            parts.append(Text(words, 16, (_LEFT, bottom + 30 + 25 * row), 0, colour=colour))
        return Page(_PAGE, Look(*parts), picture, (image.size[0] * zoom, image.size[1] * zoom))

    def _map(self, sighting: Sighting) -> tuple[list[Part], float]:
        table = np.array(self._feed.config.size)
        size, corner = table * min(np.divide(_MAP, table)), np.array([_LEFT, 44.0])
        edge = corner + size * [(0, 0), (1, 0), (1, 1), (0, 1)]
        parts: list[Part] = [
            Text("On the table", 16, (_LEFT, 24), 0, colour=_DIM),
            Polygon(edge, colour=(16, 20, 34)),
            Stroke(edge, 1, True, colour=_DIM),
        ]
        for shield in sighting.frame.shields:
            for ring in (shield.outline, *shield.holes):
                parts.append(Stroke(corner + ring.clip(0, 1) * size, 1.2, True, colour=_OUTLINE))
        for contact in sighting.frame.contacts:
            x, y = corner + size * (contact.x, contact.y)
            parts.append(Circle(3, (x, y), colour=_WARNING))
            if contact.angle is not None:
                way = cmath.rect(14, contact.angle)
                parts.append(Stroke([(x, y), (x + way.real, y + way.imag)], 1.2, colour=_WARNING))
        return parts, float(corner[1] + size[1])

    def _figures(self, sighting: Sighting) -> list[tuple[str, Colour]]:
        image, frame, name = sighting.image, sighting.frame, self._feed.source.name
        levels = image.pixels[::4, ::4]
        if image.ignored is not None and not image.ignored[::4, ::4].all():
            levels = levels[image.ignored[::4, ::4] == 0]
        lines = [
            name if len(name) < 38 else f"…{name[-36:]}",
            f"{image.size[0]}×{image.size[1]}, {self._rate:.0f} images a second",
            f"grey levels {levels.min()} to {levels.max()}",
            f"{len(frame.contacts)} contacts, {len(frame.shields)} shields",
            *(["calibrated"] if self._feed.calibration else []),
            *(["red is ignored"] if image.ignored is not None else []),
        ]
        checks = {
            "Not calibrated: shieldwall calibrate": frame.origin == "person"
            and not self._feed.calibration,
            "Too bright: lower camera.exposure_ms": (levels >= 254).mean() > _GLARE,
            "Too dark: check lamps and exposure": levels.max() < _DARK,
        }
        warnings = [(words, _WARNING) for words, applies in checks.items() if applies]
        return [*((line, _DIM) for line in lines), *warnings]
