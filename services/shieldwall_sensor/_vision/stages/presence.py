"""Tells objects on the glass from ghosts (objects that have left), and updates the background."""

import cv2
import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, dilate, quantile
from shieldwall_sensor._vision.stages.background import Background, Difference
from shieldwall_sensor._vision.stages.bodies import ShapeTracker
from shieldwall_sensor._vision.stages.fingertip_model import FingertipModel
from shieldwall_sensor._vision.stages.regions import Layer
from shieldwall_sensor._vision.stages.shape import Shape
from shieldwall_sensor._vision.stages.touches import TouchTrack

_HYSTERESIS = 0.7  # a shape that is already tracked must meet only this share of each limit


class Presence:
    def __init__(self, background: Background, model: FingertipModel, bodies: ShapeTracker) -> None:
        self._background, self._model, self._bodies = background, model, bodies

    def is_ghost(self, shape: Shape, image: Array) -> bool:
        """Return whether a shape is bare table where the background still holds an object."""
        was_tracked = self._bodies.was_tracked(shape)
        if was_tracked and not self._background.needs_update:
            return False
        if not self._model.sign_is_known or shape.sign == self._model.sign:
            return shape.sharp_share > 0.3 and shape.image_edge_share < 0.4
        if was_tracked or shape.area > 80 * self._model.radius**2:
            return shape.image_edge_share < (0.5 if was_tracked else 0.7)
        # A hand that was down at start-up and shifts a little bares a patch of table whose edges
        # are partly its own. Unlike a dark object, the patch is no darker than the table nearby.
        inside = quantile(image[_paint(image, [shape]) > 0], 0.5)
        reach = max(shape.box[2:]) / 2 + 10 * self._model.radius
        excess = self._background.excess(inside, shape.sign, shape.middle, reach)
        return shape.image_edge_share < 0.7 or excess < 0.25 * shape.contrast

    def is_solid(self, shape: Shape, typical: float) -> bool:
        """Return whether a shape with no touch is on the glass. `typical` is a tip's strength."""
        floor, radius = self._background.floor, self._model.radius
        # Noise and stains make no large shapes, so those may be fainter.
        faintest = (1.9 if shape.area > 250 * self._model.likely_radius**2 else 2.5) * floor
        if shape.sign == self._model.sign:
            faintest = max(faintest, 0.25 * typical)
        factor = _HYSTERESIS if self._bodies.was_tracked(shape) else 1.0
        return (
            shape.area > 8 * radius**2 * factor
            and shape.contrast > faintest * factor
            and shape.sharp_share > 0.4 * factor**2
            and shape.image_edge_share > 0.75 * factor  # the most costly test
        )

    def owners(self, touches: list[TouchTrack], shapes: list[Shape]) -> list[Shape | None]:
        """Return the shape that each touch is part of."""
        hands = [shape for shape in shapes if shape.sign == self._model.sign]
        reach = 1.5 * self._model.radius
        return [_owner(touch, hands, reach) for touch in touches]

    def update_background(
        self,
        difference: Difference,
        layers: list[Layer],
        ghosts: list[Shape],
        solid: list[Shape],
        touches: list[TouchTrack],
    ) -> None:
        background, radius = self._background, self._model.radius
        for layer in layers:
            if ghost_regions := [ghost.region for ghost in ghosts if ghost.sign == layer.sign]:
                kept = _paint(difference.fine, [s for s in solid if s.sign == layer.sign])
                lifted = np.zeros_like(kept)
                lifted[layer.window] = np.isin(layer.labels, ghost_regions) & (layer.signal > 0)
                background.absorb(lifted > dilate(kept, 2), difference)
        if background.needs_update:
            covered, hovering = _paint(difference.coarse, solid, 0.5), _paint(difference.coarse, [])
            for touch in touches:
                centre = round(touch.at.real / 2), round(touch.at.imag / 2)
                cv2.circle(covered, centre, round(radius), (1,), -1)
            for layer in layers:
                if layer.sign == self._model.sign:
                    cv2.drawContours(hovering, layer.contours, -1, (1,), -1)
            background.learn(
                difference, dilate(covered, round(0.75 * radius) + 1), dilate(hovering, 1)
            )


def _owner(touch: TouchTrack, shapes: list[Shape], reach: float) -> Shape | None:
    near = [shape for shape in shapes if shape.is_near_box(touch.at, reach)]
    if not near:
        return None
    if len(near) == 1 and near[0].region == touch.tip.region:
        return near[0]
    for shape in near:
        if shape.contains(touch.at):
            return shape
    owner = max(near, key=lambda shape: shape.signed_distance(touch.at))
    return owner if owner.signed_distance(touch.at) > -reach else None


def _paint(like: Array, shapes: list[Shape], scale: float = 1.0) -> Array:
    mask = np.zeros(like.shape, np.uint8)
    for shape in shapes:
        cv2.fillPoly(mask, [(shape.polygon * scale).round().astype(np.int32)], (1,))
    return mask
