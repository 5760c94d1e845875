"""Which shapes are things on the glass, which are ghosts, and what the background may learn."""

import cv2
import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, grow, quantile
from shieldwall_sensor._vision.stages.background import Background, Difference
from shieldwall_sensor._vision.stages.bodies import Bodies
from shieldwall_sensor._vision.stages.fingertip_model import FingertipModel
from shieldwall_sensor._vision.stages.regions import Layer
from shieldwall_sensor._vision.stages.shape import Shape
from shieldwall_sensor._vision.stages.touches import Touch

_EASE = 0.7  # a thing that is there already need meet only this share of each demand


class Presence:
    def __init__(self, background: Background, habits: FingertipModel, bodies: Bodies) -> None:
        self._background, self._habits, self._bodies = background, habits, bodies

    def is_ghost(self, shape: Shape, image: Array) -> bool:
        """Whether it is the bare table, where the background still holds a thing."""
        held = self._bodies.held(shape)
        if held and not self._background.wants_lesson:
            return False
        if not self._habits.sure_of_sign or shape.sign == self._habits.sign:
            return shape.crisp > 0.3 and shape.real < 0.4
        if held or shape.area > 80 * self._habits.radius**2:
            return shape.real < (0.5 if held else 0.7)
        # A hand that was down at start-up and shifts a little bares a patch of table whose edges
        # are partly its own. Unlike a dark object, the patch is no darker than the table nearby.
        inside = quantile(image[_paint(image, [shape]) > 0], 0.5)
        reach = max(shape.box[2:]) / 2 + 10 * self._habits.radius
        excess = self._background.excess(inside, shape.sign, shape.middle, reach)
        return shape.real < 0.7 or excess < 0.25 * shape.contrast

    def is_solid(self, shape: Shape, usual: float) -> bool:
        """Whether a shape with no touch on it lies on the glass. `usual` is a fingertip's."""
        floor, radius = self._background.floor, self._habits.radius
        # Noise and stains make no large shapes, so those may be fainter.
        faintest = (1.9 if shape.area > 250 * self._habits.likely_radius**2 else 2.5) * floor
        if shape.sign == self._habits.sign:
            faintest = max(faintest, 0.25 * usual)
        ease = _EASE if self._bodies.held(shape) else 1.0
        return (
            shape.area > 8 * radius**2 * ease
            and shape.contrast > faintest * ease
            and shape.crisp > 0.4 * ease**2
            and shape.real > 0.75 * ease  # the dearest test
        )

    def owners(self, touches: list[Touch], shapes: list[Shape]) -> list[Shape | None]:
        """The shape that each touch is part of."""
        hands = [shape for shape in shapes if shape.sign == self._habits.sign]
        reach = 1.5 * self._habits.radius
        return [_owner(touch, hands, reach) for touch in touches]

    def teach(
        self,
        difference: Difference,
        layers: list[Layer],
        ghosts: list[Shape],
        solid: list[Shape],
        touches: list[Touch],
    ) -> None:
        background, radius = self._background, self._habits.radius
        for layer in layers:
            if haunted := [ghost.region for ghost in ghosts if ghost.sign == layer.sign]:
                kept = _paint(difference.fine, [s for s in solid if s.sign == layer.sign])
                lifted = np.zeros_like(kept)
                lifted[layer.window] = np.isin(layer.labels, haunted) & (layer.relief > 0)
                background.absorb(lifted > grow(kept, 2), difference)
        if background.wants_lesson:
            covered, aloft = _paint(difference.coarse, solid, 0.5), _paint(difference.coarse, [])
            for touch in touches:
                centre = round(touch.at.real / 2), round(touch.at.imag / 2)
                cv2.circle(covered, centre, round(radius), (1,), -1)
            for layer in layers:
                if layer.sign == self._habits.sign:
                    cv2.drawContours(aloft, layer.contours, -1, (1,), -1)
            background.learn(difference, grow(covered, round(0.75 * radius) + 1), grow(aloft, 1))


def _owner(touch: Touch, shapes: list[Shape], reach: float) -> Shape | None:
    near = [shape for shape in shapes if shape.is_near(touch.at, reach)]
    if not near:
        return None
    if len(near) == 1 and near[0].region == touch.tip.region:
        return near[0]
    for shape in near:
        if shape.holds(touch.at):
            return shape
    owner = max(near, key=lambda shape: shape.depth_of(touch.at))
    return owner if owner.depth_of(touch.at) > -reach else None


def _paint(like: Array, shapes: list[Shape], scale: float = 1.0) -> Array:
    mask = np.zeros(like.shape, np.uint8)
    for shape in shapes:
        cv2.fillPoly(mask, [(shape.polygon * scale).round().astype(np.int32)], (1,))
    return mask
