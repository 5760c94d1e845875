"""`shieldwall sensor --preview`: shows the cameras' images beside a map of the table's frames."""

import cmath
import math
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event, Lock

import numpy as np

from shieldwall._config.schema import Config, DisplayConfig
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.looks import Circle, Colour, Look, Part, Polygon, Stroke, Text
from shieldwall_cli._screens.sensor_window import run_joined
from shieldwall_display._facade import Page
from shieldwall_sensor._facade import Feed, FeedResult, ImageFeed, Pixels, TrackedImage, annotate

_PAGE = 1180.0, 664.0
_IMAGE_AREA, _MAP = (800.0, 664.0), (340.0, 300.0)  # the room for each
_LONE_MAP = 1100.0, 500.0  # with no camera beside it
_LEFT = 820.0  # of the map and the figures
_DIM: Colour = (160, 170, 195)
_BRIGHT: Colour = (230, 235, 250)
_WARNING: Colour = (255, 190, 70)
_OUTLINE: Colour = (110, 255, 200)
_IGNORED = np.array([25, 25, 80], np.uint8)  # blue, green, red
_GLARE, _DARK = 0.05, 12  # the share of white pixels, and the brightest level, that are warned of


class Preview:
    def __init__(self, feeds: Sequence[Feed], config: Config) -> None:
        self._feeds, self._table = feeds, config.size
        self._cameras = {n: feed for n, feed in enumerate(feeds) if isinstance(feed, ImageFeed)}
        self._tracked: dict[int, TrackedImage] = {}
        self._frames: dict[str, Frame] = {}
        self._times = {number: deque[float](maxlen=60) for number in self._cameras}
        self._lock = Lock()

    def run(self, sense: Callable[[], None], stop: Event) -> None:
        run_joined("Shieldwall: sensor", DisplayConfig(), sense, self.page, stop)

    def add(self, result: FeedResult) -> None:
        with self._lock:
            if result.tracked:
                self._times[result.feed].append(result.tracked.frame.time)
                self._tracked[result.feed] = result.tracked
            if result.frame:
                self._frames[result.frame.source] = result.frame

    def page(self) -> Page:
        with self._lock:
            images, frames = dict(sorted(self._tracked.items())), list(self._frames.values())
            rates = {n: (len(t) - 1) / max(t[-1] - t[0], 1e-3) for n, t in self._times.items() if t}
        if not frames:
            return Page(_PAGE, Look(Text("Starting", 28, (590, 332), colour=_WARNING)))
        room, left = (_MAP, _LEFT) if self._cameras else (_LONE_MAP, 40.0)
        parts, bottom = self._map(frames, room, left)
        contacts = sum(len(frame.contacts) for frame in frames)
        shields = sum(len(frame.shields) for frame in frames)
        lines = [(f"{contacts} contacts, {shields} shields", _DIM)]
        for number, feed in enumerate(self._feeds):
            name = feed.source.name
            lines.append((name if len(name) < 38 else f"…{name[-36:]}", _BRIGHT))
            if number in images:
                lines += _status_lines(self._cameras[number], images[number], rates[number])
        step = min(25.0, (_PAGE[1] - bottom - 30) / len(lines))
        for row, (text, colour) in enumerate(lines):
            parts.append(
                Text(text, step * 0.64, (left, bottom + 30 + step * row), 0, colour=colour)
            )
        if not images:
            return Page(_PAGE, Look(*parts))
        pixels = _tiled([_annotated(tracked) for tracked in images.values()])
        height, width = pixels.shape[:2]
        zoom = min(_IMAGE_AREA[0] / width, _IMAGE_AREA[1] / height)
        return Page(_PAGE, Look(*parts), pixels, (width * zoom, height * zoom))

    def _map(
        self, frames: list[Frame], room: tuple[float, float], left: float
    ) -> tuple[list[Part], float]:
        table = np.array(self._table)
        size, corner = table * min(np.divide(room, table)), np.array([left, 44.0])
        edge = corner + size * [(0, 0), (1, 0), (1, 1), (0, 1)]
        parts: list[Part] = [
            Text("On the table", 16, (left, 24), 0, colour=_DIM),
            Polygon(edge, colour=(16, 20, 34)),
            Stroke(edge, 1, True, colour=_DIM),
        ]
        for place in (feed.place for feed in self._feeds if feed.place):
            (x0, y0), (x1, y1) = corner + size * place.region
            parts.append(Stroke([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], 1, True, colour=_DIM))
        for shield in (shield for frame in frames for shield in frame.shields):
            for ring in (shield.outline, *shield.holes):
                parts.append(Stroke(corner + ring.clip(0, 1) * size, 1.2, True, colour=_OUTLINE))
        for contact in (contact for frame in frames for contact in frame.contacts):
            x, y = corner + size * (contact.x, contact.y)
            parts.append(
                Circle(max(contact.size * size[0] / 2, size[0] / 120), (x, y), colour=_WARNING)
            )
            if contact.angle is not None:
                direction = cmath.rect(14, contact.angle)
                parts.append(
                    Stroke([(x, y), (x + direction.real, y + direction.imag)], 1.2, colour=_WARNING)
                )
        return parts, float(corner[1] + size[1])


def _annotated(tracked: TrackedImage) -> Pixels:
    pixels = annotate(tracked.image, tracked.raw, tracked.image_mm)
    if (ignored := tracked.image.ignored) is None:
        return pixels
    return np.where(ignored[..., None] > 0, pixels // 2 + _IGNORED, pixels)


def _tiled(tiles: list[Pixels]) -> Pixels:
    if len(tiles) == 1:
        return tiles[0]
    height, width = (max(pixels.shape[axis] for pixels in tiles) + 4 for axis in (0, 1))
    columns = min(
        range(1, len(tiles) + 1),
        key=lambda n: max(
            n * width / _IMAGE_AREA[0], -(-len(tiles) // n) * height / _IMAGE_AREA[1]
        ),
    )
    mosaic = np.zeros((math.ceil(len(tiles) / columns) * height, columns * width, 3), np.uint8)
    for number, pixels in enumerate(tiles):
        top, left = number // columns * height, number % columns * width
        mosaic[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return mosaic


def _status_lines(feed: ImageFeed, tracked: TrackedImage, rate: float) -> list[tuple[str, Colour]]:
    image = tracked.image
    if image.missing:
        return [("It gives no images: check its cable", _WARNING)]
    levels = image.pixels[::4, ::4]
    if image.ignored is not None and not image.ignored[::4, ::4].all():
        levels = levels[image.ignored[::4, ::4] == 0]
    lines = [
        f"{image.size[0]}×{image.size[1]}, {rate:.0f} images a second",
        f"grey levels {levels.min()} to {levels.max()}",
        *(["calibrated"] if feed.calibration else []),
        *(["red is ignored"] if image.ignored is not None and image.ignored.any() else []),
    ]
    checks = {
        "Not calibrated: shieldwall calibrate": feed.source.live and not feed.calibration,
        "Too bright: lower camera.exposure_ms": (levels >= 254).mean() > _GLARE,
        "Too dark: check lamps and exposure": levels.max() < _DARK,
    }
    warnings = [(text, _WARNING) for text, applies in checks.items() if applies]
    return [*((line, _DIM) for line in lines), *warnings]
