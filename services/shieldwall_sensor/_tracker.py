"""The vision pipeline: an image in, its contacts and shields out. It touches no socket or clock."""

from collections.abc import Iterator
from itertools import count

from shieldwall._config import Config
from shieldwall._frame import MAX_RING_VERTICES, MAX_SHIELDS, MAX_VERTICES, Contact, Shield
from shieldwall_sensor._images import Image
from shieldwall_sensor._vision.arrays import Array
from shieldwall_sensor._vision.background import Background
from shieldwall_sensor._vision.bodies import Bodies, Body
from shieldwall_sensor._vision.fingers import Fingers
from shieldwall_sensor._vision.flow import find_flow
from shieldwall_sensor._vision.outlines import Shape, find_shapes
from shieldwall_sensor._vision.presence import Presence
from shieldwall_sensor._vision.regions import find_layers
from shieldwall_sensor._vision.scale import Scale
from shieldwall_sensor._vision.touches import Touch, Touches

State = tuple[tuple[Contact, ...], tuple[Shield, ...]]

_SMALLEST = 16  # pixels on a side; a smaller image shows nothing
_SHORTEST, _LONGEST = 1e-3, 10.0  # seconds between two images


class Tracker:
    """Positions are those on a table that fills the picture."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._ids = count(1)
        self._time = 0.0
        self._view: _View | None = None

    def process(self, image: Image) -> State:
        interval, self._time = image.time - self._time, image.time
        if min(image.pixels.shape) < _SMALLEST:
            return (), ()
        view = self._view
        if (
            not view
            or view.scale.shape != image.pixels.shape
            or view.scale.ignored is not image.ignored
        ):
            self._view = _View(image, self._config, self._ids)
            return (), ()
        return view.process(
            image.pixels, min(max(interval, _SHORTEST), _LONGEST) if interval > 0 else 1 / 30
        )


class _View:
    """All that is known while the camera keeps its size and its mask."""

    def __init__(self, first: Image, config: Config, ids: Iterator[int]) -> None:
        self.scale = scale = Scale(first.pixels.shape, first.ignored, config.size)
        noise = config.tracker.noise and config.tracker.noise * scale.quieting
        self._background = Background(scale.reduce(first.pixels), scale.seen, noise)
        self._fingers = Fingers(config.tracker, scale.side)
        self._touches = Touches(ids)
        self._bodies = Bodies(ids, scale.pixel)
        self._presence = Presence(self._background, self._fingers, self._bodies)
        self._flowing = config.tracker.flow
        self._before: Array | None = None

    def process(self, pixels: Array, interval: float) -> State:
        background, fingers, presence = self._background, self._fingers, self._presence
        image = self.scale.reduce(pixels)
        difference = background.subtract(image, interval)
        layers = [] if difference is None else find_layers(image, difference, background)
        shapes = [shape for layer in layers for shape in find_shapes(layer, fingers.radius)]
        ghosts = [shape for shape in shapes if presence.is_ghost(shape, image)]
        shapes = [shape for shape in shapes if shape not in ghosts]
        firm, doubtful = fingers.find(layers, shapes, background.gain, interval)
        usual = fingers.strength(background.gain)
        touches = self._touches.follow(firm, doubtful, fingers.radius, usual, interval)
        owners = [presence.owner(touch, shapes) for touch in touches]
        solid = [s for s in shapes if s in owners or presence.is_solid(s, usual)]
        bodies = self._bodies.follow(_within_limits(solid), fingers.radius, interval)
        shields = tuple(self._shield(body, difference, interval) for body in bodies)
        ids: dict[Shape | None, int] = {body.shape: body.id for body in bodies}
        contacts = tuple(
            self._contact(touch, ids.get(owner))
            for touch, owner in zip(touches, owners, strict=True)
        )
        if difference is not None:
            presence.teach(difference, layers, ghosts, solid, touches)
        self._before = difference
        return contacts, shields

    def _contact(self, touch: Touch, hand: int | None) -> Contact:
        scale = self.scale
        size = min(scale.step(2 * touch.radius)[0], 1.0)
        angle = scale.angle(touch.way) if touch.pointing else None
        place, velocity = scale.place(touch.at), scale.step(touch.velocity)
        return Contact(touch.id, *place, size, *velocity, angle, hand)

    def _shield(self, body: Body, difference: Array | None, interval: float) -> Shield:
        scale, flow = self.scale, None
        if self._flowing and difference is not None and self._before is not None:
            noise = self._background.noise
            flow = scale.steps(find_flow(body, self._before, difference, noise, interval))
        outline, holes = scale.ring(body.shape.outline), tuple(map(scale.ring, body.shape.holes))
        return Shield(body.id, outline, holes, *scale.step(body.velocity), body.spin, flow)


def _within_limits(shapes: list[Shape]) -> list[Shape]:
    """As many as a frame can hold, the largest first."""
    kept, room = [], MAX_VERTICES
    for shape in sorted(shapes, key=lambda shape: -shape.area)[:MAX_SHIELDS]:
        sizes = [len(ring) for ring in (shape.outline, *shape.holes)]
        if max(sizes) <= MAX_RING_VERTICES and sum(sizes) <= room:
            kept.append(shape)
            room -= sum(sizes)
    return kept
