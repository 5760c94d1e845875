"""A picture under construction: the light that things add to the empty table, and the truth."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

FINGER_MM = 8.0  # the radius of a usual finger


class Dice:
    """Seeded random numbers, with the distributions that scenes need."""

    def __init__(self, *seed: int) -> None:
        self.numpy = np.random.default_rng(seed)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.numpy.random()

    def scale(self, low: float, high: float) -> float:
        """Log-uniform."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def chance(self, probability: float) -> bool:
        return self.numpy.random() < probability

    def count(self, low: int, high: int) -> int:
        """Both ends are included."""
        return int(self.between(low, high + 1))

    def pick(self, **weights: float) -> str:
        bounds = np.cumsum(list(weights.values()))
        return list(weights)[int(bounds.searchsorted(self.between(0, bounds[-1])))]

    def direction(self) -> complex:
        angle = self.between(0, math.tau)
        return complex(math.cos(angle), math.sin(angle))

    def clouds(self, shape: tuple[int, ...], grain: float) -> Array:
        """Smooth noise with a deviation of about 1, whose features are `grain` pixels apart."""
        rows, columns = (int(side / max(grain, 1)) + 2 for side in shape)
        coarse = self.numpy.standard_normal((rows, columns), np.float32)
        return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


@dataclass(frozen=True, slots=True)
class TrueTip:
    at: complex  # pixels
    direction: complex  # of length 1, away from the hand
    radius: float  # pixels


class Canvas:
    """Light is in grey levels, and positive in the direction in which fingers change the image."""

    def __init__(self, shape: tuple[int, int], scale: float) -> None:
        """`scale` is pixels to a millimetre."""
        self.shape, self.scale = shape, scale
        self.y, self.x = np.indices(shape, np.float32)
        self.light: Array = np.zeros(shape, np.float32)
        self.things: Array = np.zeros(shape, np.float32)  # 1 on objects, and on hands in sight
        self.down: Array = np.zeros(shape, np.float32)  # 1 where those lie on the glass
        self.tips: list[TrueTip] = []

    def place(self, dice: Dice, margin: float = 0.0) -> complex:
        """A random point, at most `margin` pixels outside the picture."""
        height, width = self.shape
        return complex(
            dice.between(-margin, width + margin), dice.between(-margin, height + margin)
        )

    def axes(self, at: complex, direction: complex) -> tuple[Array, Array]:
        """Each pixel's distance from a point in millimetres, along a direction and across it."""
        x, y = (self.x - at.real) / self.scale, (self.y - at.imag) / self.scale
        return x * direction.real + y * direction.imag, y * direction.real - x * direction.imag

    def spot(
        self, at: complex, direction: complex, radii: tuple[float, float], blur: float
    ) -> Array:
        """An ellipse with a soft edge, from 0 to 1. `radii` and `blur` are in millimetres."""
        along, across = self.axes(at, direction)
        reach = np.sqrt(np.square(along / radii[0]) + np.square(across / radii[1]))
        return step((1 - reach) * min(radii), blur)

    def blur(self, pixels: Array, millimetres: float) -> Array:
        sigma = millimetres * self.scale
        if sigma < 3:
            return cv2.GaussianBlur(pixels, (0, 0), max(sigma, 0.3))
        box = (2 * round(sigma) + 1,) * 2
        return cv2.blur(cv2.blur(cv2.blur(pixels, box), box), box)


def step(depth: Array, blur: Array | float) -> Array:
    """An edge under a Gaussian blur: 0 outside, where `depth` is negative, and 1 inside."""
    return np.asarray(0.5 + 0.5 * np.tanh(depth * (0.85 / blur)))
