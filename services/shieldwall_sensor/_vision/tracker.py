"""The vision pipeline: finds the contacts and shields in each image. It uses no socket or clock.

docs/tracker.md describes the stages, which are in `stages/`.
"""

from collections.abc import Iterator
from itertools import count

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Contact, Shield
from shieldwall_sensor._core.frame_limits import State, outlines_that_fit
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._vision.stages.arrays import Array
from shieldwall_sensor._vision.stages.background import Background, Difference
from shieldwall_sensor._vision.stages.bodies import ShapeTrack, ShapeTracker
from shieldwall_sensor._vision.stages.fingers import TipDetector
from shieldwall_sensor._vision.stages.fingertip_model import FingertipModel
from shieldwall_sensor._vision.stages.flow import find_flow
from shieldwall_sensor._vision.stages.outlines import OutlineDetector
from shieldwall_sensor._vision.stages.presence import Presence
from shieldwall_sensor._vision.stages.regions import find_layers
from shieldwall_sensor._vision.stages.scale import Scale
from shieldwall_sensor._vision.stages.shape import Shape
from shieldwall_sensor._vision.stages.touches import TouchTrack, TouchTracker

_SMALLEST = 16  # pixels on a side; a smaller image shows nothing
_MIN_INTERVAL, _DEFAULT_INTERVAL, _MAX_INTERVAL = 2e-3, 1 / 30, 10.0  # seconds between two images


class Tracker:
    """Tracks contacts and shields. Positions run from 0 to 1 across the image."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._ids = count(1)
        self._last: Image | None = None
        self._stages: _Stages | None = None

    def process(self, image: Image) -> State:
        last, self._last = self._last, image
        if not last or last.pixels.shape != image.pixels.shape or last.ignored is not image.ignored:
            usable = min(image.pixels.shape) >= _SMALLEST
            self._stages = _Stages(image, self._config, self._ids) if usable else None
        elif self._stages:
            interval = image.time - last.time if image.time > last.time else _DEFAULT_INTERVAL
            return self._stages.process(
                image.pixels, min(max(interval, _MIN_INTERVAL), _MAX_INTERVAL)
            )
        return (), ()


class _Stages:
    """The state of every stage. It is replaced when the image's size or mask changes."""

    def __init__(self, first: Image, config: Config, ids: Iterator[int]) -> None:
        self._scale = scale = Scale(first.pixels.shape, config.size)
        noise = config.tracker.noise and config.tracker.noise * scale.noise_factor
        seen = scale.seen(first.pixels, first.ignored)
        self._background = Background(scale.reduce(first.pixels), seen, noise)
        self._model = FingertipModel(config.tracker, scale.side)
        self._outlines = OutlineDetector()
        self._fingers = TipDetector(self._model, self._background)
        self._touches = TouchTracker(ids)
        self._bodies = ShapeTracker(ids, scale.pixel)
        self._presence = Presence(self._background, self._model, self._bodies)
        self._flow_enabled = config.tracker.flow
        self._before: Difference | None = None
        self._now: Difference | None = None

    def process(self, pixels: Array, interval: float) -> State:
        background, model, presence = self._background, self._model, self._presence
        image = self._scale.reduce(pixels)
        difference = background.subtract(image, interval)
        self._before, self._now = self._now, difference
        layers = find_layers(image, difference, background, model.radius) if difference else []
        shapes = self._outlines.find(layers, model.radius, interval)
        ghosts = [shape for shape in shapes if presence.is_ghost(shape, image)]
        shapes = [shape for shape in shapes if shape not in ghosts]

        tips = self._fingers.find(layers, shapes, interval, self._touches.all)
        typical = model.strength
        touches = self._touches.follow(tips, model.radius, typical, interval)
        owners = presence.owners(touches, shapes)
        solid = [shape for shape in shapes if shape in owners or presence.is_solid(shape, typical)]
        largest_first = sorted(solid, key=lambda shape: -shape.area)
        sendable = outlines_that_fit(largest_first, lambda shape: (shape.polygon, *shape.holes))
        bodies = self._bodies.follow(sendable, model.radius, interval)

        hands: dict[Shape | None, int] = {body.shape: body.id for body in bodies}
        contacts = tuple(map(self._contact, touches, map(hands.get, owners)))
        shields = tuple(self._shield(body, interval) for body in bodies)
        if difference:
            presence.update_background(difference, layers, ghosts, solid, touches)
        return contacts, shields

    def _contact(self, touch: TouchTrack, hand: int | None) -> Contact:
        width, height = self._scale.width, self._scale.height
        x, y = (touch.at.real + 0.5) / width, (touch.at.imag + 0.5) / height
        if not (0 <= x <= 1 and 0 <= y <= 1):
            x, y = min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)
        size = min(2 * touch.radius / width, 1.0)
        vx, vy = touch.velocity.real / width, touch.velocity.imag / height
        angle = self._scale.angle(touch.direction) if touch.pointing else None
        return Contact(touch.id, x, y, size, vx, vy, angle, hand)

    def _shield(self, body: ShapeTrack, interval: float) -> Shield:
        scale, flow = self._scale, None
        if self._flow_enabled and self._now is not None and self._before is not None:
            noise = self._background.noise
            flow = scale.steps(find_flow(body, self._before, self._now, noise, interval))
        shape = body.shape
        outline, holes = (
            scale.ring(shape.polygon, shape.at_border),
            tuple(map(scale.ring, shape.holes)),
        )
        vx, vy = body.velocity.real / scale.width, body.velocity.imag / scale.height
        return Shield(body.id, outline, holes, vx, vy, body.spin, flow)
