"""Tracks outlines from image to image, and measures their rigid motion."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from shieldwall._geometry.motion import Moments, to_complex
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._vision.detection.outlines import Shape

_DROPOUT, _LINGER = 2, 0.3  # an outline that has gone keeps its id for so many images, or seconds
_MAX_DEVIATION = 300.0  # fingertip radii a second that a thing may stray from its course: 2.4 m/s
_FAT = 0.65  # elongation of area, 0 to 1: about twice as long as wide


@dataclass(slots=True, eq=False)
class ShapeTrack:
    """Places and speeds are in the camera's pixels."""

    id: int
    shape: Shape
    pose: Moments  # in millimetres, since angles are those of the real table
    centre: complex
    velocity: complex = 0j
    spin: float = 0.0
    age: int = 0  # images
    missed: int = 0
    unseen: float = 0.0  # seconds
    moved: bool = True  # False if its part of the image has not changed


class ShapeTracker:
    def __init__(self, ids: Iterator[int], pixel: tuple[float, float]) -> None:
        """`pixel` is the size of one of the camera's, in millimetres."""
        self._ids, self._pixel = ids, pixel
        self._bodies: list[ShapeTrack] = []

    def held(self, shape: Shape) -> bool:
        """Return whether it is where a thing was a moment ago, and is more than a trace of that."""
        x, y, width, height = shape.box
        middle, side = shape.grid.to_camera(complex(x + width / 2, y + height / 2)), _side(shape)
        return any(
            abs(body.centre - middle) < side
            and abs(shape.contrast) > 0.35 * abs(body.shape.contrast)
            and 0.5 < _side(body.shape) / side < 2
            for body in self._bodies
        )

    def follow(self, shapes: list[Shape], radius: float, interval: float) -> list[ShapeTrack]:
        if not shapes and not self._bodies:
            return []
        across, down = self._pixel
        old = self._bodies
        known = {body.shape: body.pose for body in old}
        poses = [known.get(shape) or self._pose(shape) for shape in shapes]
        centres = [complex(s.centre.real / across, s.centre.imag / down) for s in poses]
        for body in old:
            body.unseen += interval
        # Size counts as a third dimension, so that a hand keeps its id when a finger parts from it.
        pairs = match_nearest(
            [body.centre + body.velocity * min(body.unseen, 3 * interval) for body in old],
            centres,
            radius * (10 + _MAX_DEVIATION * min(interval, 0.05)),
            ([_side(body.shape) for body in old], [_side(shape) for shape in shapes]),
        )
        bodies = []
        for index, (shape, pose, centre) in enumerate(zip(shapes, poses, centres, strict=True)):
            if index not in pairs:
                bodies.append(ShapeTrack(next(self._ids), shape, pose, centre))
                continue
            body = old[pairs[index]]
            velocity, spin = 0j, 0.0
            alike = bool(body.pose.axis) == bool(pose.axis) and body.missed <= _DROPOUT
            if alike and (motion := body.pose.motion_to(pose)):
                velocity, spin = (centre - body.centre) / body.unseen, motion[1] / body.unseen
                if body.age:
                    velocity, spin = (body.velocity + velocity) / 2, (body.spin + spin) / 2
            course = centre, velocity, spin, body.age + 1
            bodies.append(ShapeTrack(body.id, shape, pose, *course, moved=shape is not body.shape))
        taken = set(pairs.values())
        gone = [body for index, body in enumerate(old) if index not in taken]
        for body in gone:
            body.missed += 1
        self._bodies = bodies + [b for b in gone if b.missed <= _DROPOUT or b.unseen < _LINGER]
        return bodies

    def _pose(self, shape: Shape) -> Moments:
        """Return its moments: of the area for a fat shape, and of the perimeter for a long one."""
        across, down = self._pixel[0] * shape.grid.steps[0], self._pixel[1] * shape.grid.steps[1]
        polygon = shape.polygon + 0.5
        moments = cv2.moments(polygon)
        xx, yy, xy = moments["mu20"], moments["mu02"], moments["mu11"]
        if abs(complex(xx - yy, 2 * xy)) >= _FAT * (xx + yy):
            return Moments.of(to_complex(polygon, (across, down)))
        centre = complex(moments["m10"] * across, moments["m01"] * down) / moments["m00"]
        return Moments(centre, cv2.arcLength(polygon, True) * across, 0j)


def _side(shape: Shape) -> float:
    """Return the side of a square of the same area, in the camera's pixels."""
    return float(max(shape.area, 1) ** 0.5 * shape.grid.step)
