"""A simulated infrared camera under a table, with uneven light, blur and noise."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from shieldwall._geometry.motion import Ring, to_points
from shieldwall._geometry.silhouettes import FINGER_RADIUS, Silhouette
from shieldwall_sensor._core.images import Pixels

_SUBPIXEL = 4  # bits
_TABLE = 42  # grey levels, in full light
_SKIN, _FINGERTIP, _OBJECT = 62, 120, 95  # grey levels above the table


@dataclass(frozen=True)
class SceneObject:
    """A hand or an object, placed in millimetres. Tests use it as the ground truth."""

    shape: Silhouette
    height: float = 0.0  # 0 on the glass, 1 too far above it to be seen
    shade: float | None = None  # grey levels above the table, or below; by default skin or plastic


class SimulatedCamera:
    def __init__(
        self,
        table: tuple[float, float],
        resolution: tuple[int, int] = (640, 360),
        noise: float = 1.5,
        seed: int = 0,
    ) -> None:
        width, height = resolution
        self._scale = np.array(resolution) / table  # pixels a millimetre
        self._random = np.random.default_rng(seed)
        y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        lamps = sum(
            np.exp(-((x - a) ** 2 + (y - b) ** 2) * 9) for a, b in ((-0.5, 0.1), (0.55, -0.2))
        )
        light = 0.8 - 0.1 * (x**2 + y**2) + 0.05 * x + 0.2 * lamps
        self._light = (light * 250).clip(0, 255).astype(np.uint8)
        self._window = (100 + 150 * np.exp(-((x + 1) ** 2 + (y - 0.4) ** 2))).astype(np.uint8)
        # Each image shows a random window of one sheet of noise, which costs next to nothing.
        sheet = self._random.normal(0, noise, (height + 128, width + 128))
        self._noise = sheet.round().astype(np.int16)

    def photograph(
        self, objects: Iterable[SceneObject], daylight: float = 0.0, exposure: float = 1.0
    ) -> Pixels:
        """Return an image. `daylight` is the grey levels that a window adds at its brightest."""
        scene = np.full_like(self._light, _TABLE)
        for item in objects:
            self._expose(scene, item)
        top, left = self._random.integers(128, size=2)
        noise = self._noise[top : top + scene.shape[0], left : left + scene.shape[1]]
        lit = cv2.multiply(scene, self._light, scale=exposure / 250)
        if daylight:
            lit = cv2.addWeighted(lit, 1, self._window, daylight * exposure / 250, 0)
        return np.asarray(cv2.add(lit, noise, dtype=cv2.CV_8U), np.uint8)

    def _expose(self, scene: Pixels, item: SceneObject) -> None:
        shape, scale = item.shape, float(self._scale[0])
        blur = (1.3 + 14 * item.height) * scale
        outline = to_points(shape.outline) * self._scale
        low = np.maximum(outline.min(axis=0) - 3 * blur, 0).astype(int)
        high = np.maximum(outline.max(axis=0) + 3 * blur + 1, 0).astype(int)
        view = scene[low[1] : high[1], low[0] : high[0]]
        if item.height >= 1 or not view.size:
            return

        def pixels(ring: Ring) -> Any:
            return (
                ((to_points(ring) * self._scale - 0.5 - low) * 2**_SUBPIXEL)
                .round()
                .astype(np.int32)
            )

        patch = np.zeros_like(view)
        shade = item.shade or (_SKIN if shape.tips else _OBJECT)
        level = abs(shade) * (1 - item.height) ** 2
        rings = [pixels(ring) for ring in (shape.outline, *shape.holes)]
        cv2.fillPoly(patch, rings, (level,), cv2.LINE_AA, _SUBPIXEL)
        if item.height == 0 and shade > 0:  # only skin that presses on the glass lights up
            radius = round(FINGER_RADIUS * 0.85 * scale * 2**_SUBPIXEL)
            for centre in pixels(np.array([tip for tip, _ in shape.tips], complex)).tolist():
                cv2.circle(
                    patch, centre, radius, (shade * _FINGERTIP / _SKIN,), -1, cv2.LINE_AA, _SUBPIXEL
                )
        blurred = cv2.GaussianBlur(patch, (0, 0), blur)
        if shade > 0:
            view[:] = cv2.max(view, cv2.add(blurred, (_TABLE,)))
        else:
            view[:] = cv2.subtract(view, blurred)
