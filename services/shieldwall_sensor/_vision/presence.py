"""Which shapes are things on the glass, which are ghosts, and what the background may learn."""

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, grow, quantile
from shieldwall_sensor._vision.background import Background
from shieldwall_sensor._vision.bodies import Bodies
from shieldwall_sensor._vision.fingers import Fingers
from shieldwall_sensor._vision.outlines import Shape
from shieldwall_sensor._vision.regions import Layer
from shieldwall_sensor._vision.touches import Touch

_EASE = 0.7  # a thing that is there already need meet only this share of each demand


class Presence:
    def __init__(self, background: Background, fingers: Fingers, bodies: Bodies) -> None:
        self._background, self._fingers, self._bodies = background, fingers, bodies

    def is_ghost(self, shape: Shape, image: Array) -> bool:
        """Whether it is the bare table, where the background still holds a thing."""
        if shape.real < 0.3:
            return True
        if not self._fingers.sure_of_sign or shape.sign == self._fingers.sign:
            return False
        if self._bodies.held(shape):
            return shape.real < 0.5
        # A hand that was down at start-up and shifts a little bares a patch of table whose edges
        # are partly its own. Unlike a dark object, the patch is no darker than the table nearby.
        x, y, width, height = shape.box
        reach = round(10 * self._fingers.radius)
        nearby = self._background.expected[
            max(y - reach, 0) : y + height + reach : 2, max(x - reach, 0) : x + width + reach : 2
        ]
        table = quantile(shape.sign * nearby, 0.7)
        inside = quantile(shape.sign * image[_paint(image, [shape]) > 0], 0.5)
        return shape.real < 0.7 or inside - table < 0.25 * shape.contrast

    def is_solid(self, shape: Shape, usual: float) -> bool:
        """Whether a shape with no touch on it lies on the glass. `usual` is a fingertip's."""
        floor, radius = self._background.floor, self._fingers.radius
        ease = _EASE if self._bodies.held(shape) else 1.0
        return (
            shape.real > 0.75 * ease
            and shape.crisp > 0.4 * ease**2
            and shape.area > 8 * radius**2 * ease
            and shape.contrast > max(2.5 * floor, 0.25 * usual) * ease
        )

    def owner(self, touch: Touch, shapes: list[Shape]) -> Shape | None:
        reach = 1.5 * self._fingers.radius
        near = [s for s in shapes if s.sign == self._fingers.sign and s.is_near(touch.at, reach)]
        if len(near) == 1 and near[0].convexity < 0.8:
            return near[0]
        owner = max(near, key=lambda shape: shape.depth_of(touch.at), default=None)
        return owner if owner and owner.depth_of(touch.at) > -reach else None

    def teach(
        self,
        difference: Array,
        layers: list[Layer],
        ghosts: list[Shape],
        solid: list[Shape],
        touches: list[Touch],
    ) -> None:
        background, radius = self._background, self._fingers.radius
        if ghosts:
            lifted = np.zeros(difference.shape, np.uint8)
            for layer in layers:
                if haunted := [ghost.region for ghost in ghosts if ghost.sign == layer.sign]:
                    inside = np.isin(layer.labels, haunted, kind="table")
                    lifted[layer.window] |= inside & (layer.relief > 0)
            lifted &= 1 - _paint(difference, [s for s in solid if s.sign == ghosts[0].sign])
            background.absorb(lifted, difference)
        if background.wants_lesson:
            covered, aloft = _paint(difference, solid), np.zeros(difference.shape, np.uint8)
            for touch in touches:
                centre = round(touch.at.real), round(touch.at.imag)
                cv2.circle(covered, centre, round(2 * radius), (1,), -1)
            for layer in layers:
                if layer.sign == self._fingers.sign:
                    aloft[layer.window] = layer.labels
            background.learn(difference, grow(covered, round(1.5 * radius) + 2), aloft)


def _paint(like: Array, shapes: list[Shape]) -> Array:
    mask = np.zeros(like.shape, np.uint8)
    for shape in shapes:
        cv2.fillPoly(mask, [shape.polygon.round().astype(np.int32)], (1,))
    return mask
