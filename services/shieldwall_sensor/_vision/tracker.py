"""The vision pipeline: finds the contacts and shields in each image. It uses no socket or clock.

docs/tracker.md describes the stages.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

import numpy as np

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Contact, Shield
from shieldwall_sensor._core.fingertips import Fingertips
from shieldwall_sensor._core.frame_limits import State, outlines_that_fit
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._vision.arrays import Array, Size, crop
from shieldwall_sensor._vision.background.lighting import Fault
from shieldwall_sensor._vision.detection.detector import Region
from shieldwall_sensor._vision.detection.fingertip_model import FingertipModel
from shieldwall_sensor._vision.detection.outlines import Shape, owner_of
from shieldwall_sensor._vision.detection.tips import Tip
from shieldwall_sensor._vision.motion.bodies import ShapeTrack, ShapeTracker
from shieldwall_sensor._vision.motion.flow import find_flows
from shieldwall_sensor._vision.motion.touches import TouchTrack, TouchTracker
from shieldwall_sensor._vision.perception import Perception
from shieldwall_sensor._vision.scale import Pyramid, hidden_pixels, visible_box

_SMALLEST = 16  # pixels on a side; a smaller image shows nothing
_MIN_INTERVAL, _DEFAULT_INTERVAL, _MAX_INTERVAL = 2e-3, 1 / 30, 10.0  # seconds between two images
_LANDED, _STAYS = 0.55, 0.2  # the share of a shape on the glass that makes a shield, and keeps one
_SHARP = 0.3  # the share of a new shield's edge that must be a step in the image; light has none
_FAINTEST = 4.5  # in units of the noise: the contrast of a new shield


class Tracker:
    """Tracks contacts and shields. Positions run from 0 to 1 across the image."""

    def __init__(self, config: Config, fingertips: Fingertips | None = None) -> None:
        """`fingertips` are what an earlier tracker saw through the same camera."""
        self._config, self._known = config, fingertips
        self._ids = count(1)
        self._last: Image | None = None
        self._stages: _Stages | None = None

    @property
    def fault(self) -> Fault | None:
        """Why the camera does not see the table, if it does not."""
        return self._stages.fault() if self._stages else None

    @property
    def advice(self) -> str | None:
        """Why the settings seem to hide the fingers, if they do."""
        return self._stages.perception.advice() if self._stages else None

    @property
    def fingertips(self) -> Fingertips | None:
        """What it has learnt of them, once it has seen some."""
        return self._stages.fingertips() if self._stages else None

    def process(self, image: Image) -> State:
        last, self._last = self._last, image
        if not last or last.pixels.shape != image.pixels.shape or last.ignored is not image.ignored:
            usable = min(image.pixels.shape) >= _SMALLEST
            self._stages = _Stages(image, self._config, self._known, self._ids) if usable else None
        elif self._stages:
            interval = image.time - last.time if image.time > last.time else _DEFAULT_INTERVAL
            return self._stages.process(
                image.pixels, min(max(interval, _MIN_INTERVAL), _MAX_INTERVAL)
            )
        return (), ()


class _Stages:
    """The state of every stage. It is replaced when the image's size or mask changes."""

    def __init__(
        self, first: Image, config: Config, known: Fingertips | None, ids: Iterator[int]
    ) -> None:
        self._size = width, height = first.size
        self._pixel = config.size[0] / width, config.size[1] / height  # mm
        side = max(config.size) / max(width, height)  # mm, were the pixels square
        sized = bool(config.table.model_fields_set)
        self._model = FingertipModel(config.tracker, side, sized, known, width)
        hidden = hidden_pixels(first.pixels, first.ignored)
        # The stages see only this box, so that what it cuts off is not given a sharp edge.
        self._box = box = visible_box(hidden, _SMALLEST)
        self._corner, self._visible = complex(*box[:2]), (box[2] - box[0], box[3] - box[1])
        self.perception = Perception(
            crop(first.pixels, box), crop(hidden, box), self._model, config.tracker
        )
        self._touches = TouchTracker(ids)
        self._bodies = ShapeTracker(ids, self._pixel)
        self._flow_enabled = config.tracker.flow
        self._touched = False

    def fault(self) -> Fault | None:
        background = self.perception.background
        # An edge-lit table may be black, so the first touch proves that its lamps work.
        unlit = background.is_black and not self._touched
        return background.fault or ("dark" if unlit else None)

    def fingertips(self) -> Fingertips | None:
        model = self._model
        if not (contrast := model.contrast):
            return None
        width = min(2 * model.radius / self._size[0], 1)
        return Fingertips(
            width=width, sign=1 if model.sign > 0 else -1, contrast=min(contrast, 255)
        )

    def process(self, pixels: Array, interval: float) -> State:
        image, model = Pyramid(crop(pixels, self._box)), self._model
        regions = self.perception.see(image, interval)
        tips = [t for r in regions or () for t in r.tips if model.accepts(t, self._table_at)]
        shapes = [shape for region in regions or () for shape in region.shapes]

        contrast_at = self.perception.detector.contrast_at if regions else None
        touches = self._touches.follow(tips, model.radius, model.contrast, interval, contrast_at)
        model.learn([(t.tip, self._table_at(t.tip)) for t in touches if t.take_sample()], interval)
        if touches:
            self._touched = True
            model.note_touch(touches[0].tip, self._table_at)
        owners = self._owners(touches, regions or [])
        solid = [shape for shape in shapes if self._is_solid(shape, shape in owners)]
        largest_first = sorted(solid, key=lambda shape: -shape.area)
        sendable = outlines_that_fit(largest_first, lambda shape: (shape.polygon, *shape.holes))
        bodies = self._bodies.follow(sendable, model.radius, interval)

        hands: dict[Shape | None, int] = {body.shape: body.id for body in bodies}
        contacts = tuple(map(self._contact, touches, map(hands.get, owners)))
        shields = self._shields(bodies, interval)
        if regions is not None:
            self.perception.learn(image, solid, [touch.at for touch in touches])
        return contacts, shields

    def _table_at(self, tip: Tip) -> float:
        width, height = self._visible
        return self.perception.background.level_at(tip.at.real / width, tip.at.imag / height)

    def _owners(self, touches: list[TouchTrack], regions: list[Region]) -> list[Shape | None]:
        """Return the shape that each touch is part of."""
        known = {
            tip: None if index is None else region.shapes[index]
            for region in regions
            for tip, index in zip(region.tips, region.owners, strict=True)
        }
        shapes = [shape for region in regions for shape in region.shapes]
        owners = []
        for touch in touches:
            if touch.tip in known:
                owners.append(known[touch.tip])
            else:
                index = owner_of(self.perception.detector.grid.from_camera(touch.at), shapes)
                owners.append(None if index is None else shapes[index])
        return owners

    def _is_solid(self, shape: Shape, touched: bool) -> bool:
        """A hand is a shield while a finger of it presses. A pad alone, or its print, is none."""
        if touched:
            return not shape.is_small or shape.is_cut
        detector = self.perception.detector
        if shape.is_small:
            usual = self._model.contrast / detector.noise
            if shape.area < 35 or abs(shape.contrast) < max(0.3 * usual, 2.5 * _FAINTEST):
                return False
        faintest = _FAINTEST * (1 + 400 / (400 + shape.area))  # noise makes no large shapes
        if shape.down > _LANDED and shape.sharp > _SHARP and abs(shape.contrast) > faintest:
            return True
        return shape.down > _STAYS and shape.sharp > _SHARP / 2 and self._bodies.held(shape)

    def _contact(self, touch: TouchTrack, hand: int | None) -> Contact:
        width, height = self._size
        at = touch.at + self._corner
        x, y = min(max(at.real / width, 0.0), 1.0), min(max(at.imag / height, 0.0), 1.0)
        size = min(2 * touch.radius / width, 1.0)
        vx, vy = touch.velocity.real / width, touch.velocity.imag / height
        angle = math.atan2(
            touch.direction.imag * self._pixel[1], touch.direction.real * self._pixel[0]
        )
        return Contact(touch.id, x, y, size, vx, vy, angle if touch.pointing else None, hand)

    def _shields(self, bodies: list[ShapeTrack], interval: float) -> tuple[Shield, ...]:
        if not bodies:
            return ()
        detector, shields = self.perception.detector, []
        flows = None
        if self._flow_enabled:
            flows = find_flows(bodies, detector.before, detector.relief, interval)
        scale, origin = _to_image(detector.grid.steps, self._corner, self._size)
        for index, body in enumerate(bodies):
            rings = body.shape.polygon, *body.shape.holes
            outline, *holes = (ring.dot(scale) + origin for ring in rings)
            if body.shape.is_cut:
                outline, *holes = (np.minimum(np.maximum(r, 0), 1) for r in (outline, *holes))
            flow = flows[index].dot(scale / interval) if flows else None
            vx, vy = body.velocity.real / self._size[0], body.velocity.imag / self._size[1]
            shields.append(Shield(body.id, outline, tuple(holes), vx, vy, body.spin, flow))
        return tuple(shields)


@lru_cache(8)
def _to_image(steps: tuple[float, float], corner: complex, size: Size) -> tuple[Array, Array]:
    """Return the matrix and the offset that take a grid's points to the image's, from 0 to 1."""
    scale = np.divide(steps, size)
    return np.diag(scale), np.divide((corner.real, corner.imag), size) + scale / 2
