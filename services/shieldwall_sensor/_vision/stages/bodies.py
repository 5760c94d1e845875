"""Tracks outlines from image to image, and gives each an id and a rigid motion."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from shieldwall._geometry.motion import Moments, to_complex
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._vision.stages.shape import Shape

_DROPOUT = 2  # images for which an id is kept for an outline that has gone
_MAX_DEVIATION = 300.0  # fingertip radii a second that an object may stray from its course: 2.4 m/s
_MIN_ELONGATION = 0.65  # elongation of area, 0 to 1: about twice as long as wide


@dataclass(slots=True, eq=False)
class ShapeTrack:
    id: int
    shape: Shape
    pose: Moments  # in millimetres, since angles are those of the real table
    centre: complex
    velocity: complex = 0j
    spin: float = 0.0
    age: int = 0
    missed: int = 0


class ShapeTracker:
    def __init__(self, ids: Iterator[int], pixel: tuple[float, float]) -> None:
        self._ids, self._pixel = ids, pixel
        self._bodies: list[ShapeTrack] = []

    def was_tracked(self, shape: Shape) -> bool:
        """Return whether a similar shape was tracked near this one in the last image."""
        for body in self._bodies:
            old, area = body.shape, shape.area
            near = abs(old.middle - shape.middle) ** 2 < area
            if near and old.sign == shape.sign and 0.4 * area < old.area < 2.5 * area:
                return True
        return False

    def follow(self, shapes: list[Shape], radius: float, interval: float) -> list[ShapeTrack]:
        across, down = self._pixel
        if not shapes and not self._bodies:
            return []
        poses = [self._pose(shape) for shape in shapes]
        centres = [complex(s.centre.real / across, s.centre.imag / down) for s in poses]
        old = self._bodies
        # Size counts as a third dimension, so that a hand keeps its id when a finger parts from it.
        pairs = match_nearest(
            [body.centre + body.velocity * interval * (body.missed + 1) for body in old],
            centres,
            radius * (8 + _MAX_DEVIATION * min(interval, 0.05)),
            ([body.shape.area**0.5 for body in old], [shape.area**0.5 for shape in shapes]),
        )
        bodies = []
        for index, (shape, pose, centre) in enumerate(zip(shapes, poses, centres, strict=True)):
            if index not in pairs:
                bodies.append(ShapeTrack(next(self._ids), shape, pose, centre))
                continue
            body = old[pairs[index]]
            elapsed = interval * (body.missed + 1)
            velocity, spin = 0j, 0.0
            if bool(body.pose.axis) == bool(pose.axis) and (motion := body.pose.motion_to(pose)):
                shift = centre - body.centre
                velocity = (body.velocity + shift / elapsed) / 2 if body.age else shift / elapsed
                spin = (body.spin + motion[1] / elapsed) / 2 if body.age else motion[1] / elapsed
            bodies.append(ShapeTrack(body.id, shape, pose, centre, velocity, spin, body.age + 1))
        taken = set(pairs.values())
        gone = [b for index, b in enumerate(old) if index not in taken and b.missed < _DROPOUT]
        for body in gone:
            body.missed += 1
        self._bodies = bodies + gone
        return bodies

    def _pose(self, shape: Shape) -> Moments:
        """Return the moments of a long shape's perimeter, or a compact one's centroid (quicker)."""
        moments, (across, down) = cv2.moments(shape.polygon), self._pixel
        xx, yy, xy = moments["mu20"], moments["mu02"], moments["mu11"]
        if abs(complex(xx - yy, 2 * xy)) >= _MIN_ELONGATION * (xx + yy):
            return Moments.of(to_complex(shape.polygon, self._pixel))
        centre = complex(moments["m10"] * across, moments["m01"] * down) / moments["m00"]
        return Moments(centre, cv2.arcLength(shape.polygon, True) * across, 0j)
