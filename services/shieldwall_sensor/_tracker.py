"""The vision pipeline: an image in, its contacts and shields out. It touches no socket or clock."""

import cmath
from dataclasses import dataclass
from itertools import count
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._config import Config
from shieldwall._frame import MAX_CONTACTS, MAX_HOLES, Contact, Shield
from shieldwall._motion import Ring, Stance, to_complex, to_points
from shieldwall_sensor._identities import match_nearest
from shieldwall_sensor._images import Image

Array = npt.NDArray[Any]
_TIP = 0.0065  # a fingertip's sigma, in image widths
_MAX_SHIELDS = 40


@dataclass
class _Seen:
    id: int
    at: complex  # mm
    stance: Stance | None = None


class Tracker:
    def __init__(self, config: Config) -> None:
        self._size = config.size
        self._background: Array | None = None
        self._time = 0.0
        self._ids = count(1)
        self._tips: list[_Seen] = []
        self._shields: list[_Seen] = []

    def process(self, image: Image) -> tuple[tuple[Contact, ...], tuple[Shield, ...]]:
        smooth = cv2.blur(image.pixels, (3, 3))
        if self._background is None:
            self._background = smooth.astype(np.float32)
        difference = cv2.subtract(smooth, self._background, dtype=cv2.CV_32F)
        sample = difference[::12, ::12]
        floor = max(7.0, 7 * float(np.median(np.abs(sample - np.median(sample)))))
        mask = (difference > floor).astype(np.uint8) * 255
        clear = cv2.bitwise_not(cv2.dilate(mask, np.ones((15, 15), np.uint8)))
        cv2.accumulateWeighted(smooth, self._background, 0.02, clear)
        interval, self._time = max(image.time - self._time, 1e-3), image.time
        self._mm = self._size[0] / smooth.shape[1], self._size[1] / smooth.shape[0]

        outlines: list[list[Ring]] = []
        tips: list[tuple[complex, float | None, int]] = []
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        sigma = _TIP * smooth.shape[1]
        for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:_MAX_SHIELDS]:
            if cv2.contourArea(contour) > 4 * sigma**2:
                self._examine(difference, contour, floor, sigma, outlines, tips)
        shields = self._follow_shields(outlines[:_MAX_SHIELDS], interval)
        return self._follow_tips(tips[:MAX_CONTACTS], shields, 3 * _TIP, interval), shields

    def _examine(
        self,
        difference: Array,
        contour: Array,
        floor: float,
        sigma: float,
        outlines: list[list[Ring]],
        tips: list[tuple[complex, float | None, int]],
    ) -> None:
        x, y, w, h = cv2.boundingRect(contour)
        pad = round(3 * sigma)
        left, top = max(x - pad, 0), max(y - pad, 0)
        patch = difference[top : y + h + pad, left : x + w + pad]
        own = np.zeros(patch.shape, np.uint8)
        cv2.drawContours(own, [contour], 0, (1,), -1, offset=(-left, -top))
        level = max(floor, 0.55 * float(np.median(patch[(own > 0) & (patch > floor)])))
        solid = ((patch > level) & (own > 0)).astype(np.uint8)
        rings, tree = cv2.findContours(solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        peaks = cv2.GaussianBlur(patch, (0, 0), sigma * 0.7) - cv2.GaussianBlur(
            patch, (0, 0), sigma * 1.8
        )
        reach = 2 * round(sigma * 1.5) + 1
        tops = (peaks == cv2.dilate(peaks, np.ones((reach, reach), np.uint8))) & (
            peaks > 0.3 * level
        )
        spots = np.argwhere(tops & (solid > 0))[:, ::-1]

        def placed(points: Array) -> Ring:
            return to_complex(points.reshape(-1, 2) + np.array([left + 0.5, top + 0.5]), self._mm)

        around = np.exp(2j * np.pi * np.arange(24) / 24) * sigma * 2.6
        for index, ring in enumerate(rings):
            outline = cv2.approxPolyDP(ring, 1.1, True)
            if tree[0, index, 3] >= 0 or len(outline) < 3 or cv2.contourArea(ring) < 4 * sigma**2:
                continue
            inner = [r for r, t in zip(rings, tree[0], strict=True) if t[3] == index]
            holes = [
                cv2.approxPolyDP(r, 1.1, True) for r in inner if cv2.contourArea(r) > 8 * sigma**2
            ]
            for px, py in spots.tolist():
                xs = np.clip(px + around.real.round().astype(int), 0, patch.shape[1] - 1)
                ys = np.clip(py + around.imag.round().astype(int), 0, patch.shape[0] - 1)
                values = patch[ys, xs].clip(0)
                if (values < 0.55 * patch[py, px]).mean() < 0.7 or values.max() > 0.85 * patch[
                    py, px
                ]:
                    continue
                if cv2.pointPolygonTest(ring, (px, py), False) >= 0:
                    pull = -complex((values * around).sum()) / (sigma * 2.6 * patch[py, px])
                    way = complex(pull.real * self._mm[0], pull.imag * self._mm[1])
                    angle = cmath.phase(way) if abs(pull) > 0.4 else None
                    tips.append((complex(placed(np.array([px, py]))[0]), angle, len(outlines)))
            outlines.append([placed(r) for r in (outline, *holes[:MAX_HOLES]) if len(r) >= 3])

    def _follow_shields(self, outlines: list[list[Ring]], interval: float) -> tuple[Shield, ...]:
        stances = [Stance.of(rings[0]) for rings in outlines]
        known = match_nearest([s.at for s in self._shields], [s.centre for s in stances], 90.0)
        shields, seen = [], []
        for index, (rings, stance) in enumerate(zip(outlines, stances, strict=True)):
            old = self._shields[known[index]] if index in known else _Seen(next(self._ids), 0j)
            shift, turn = (old.stance and old.stance.motion_to(stance)) or (0j, 0.0)
            outline, *holes = (to_points(ring) / self._size for ring in rings)
            vx, vy = shift.real / self._size[0] / interval, shift.imag / self._size[1] / interval
            shields.append(Shield(old.id, outline, tuple(holes), vx, vy, turn / interval))
            seen.append(_Seen(old.id, stance.centre, stance))
        self._shields = seen
        return tuple(shields)

    def _follow_tips(
        self,
        tips: list[tuple[complex, float | None, int]],
        shields: tuple[Shield, ...],
        size: float,
        interval: float,
    ) -> tuple[Contact, ...]:
        known = match_nearest([tip.at for tip in self._tips], [tip[0] for tip in tips], 45.0)
        contacts, seen, (width, height) = [], [], self._size
        for index, (at, angle, hand) in enumerate(tips):
            old = self._tips[known[index]] if index in known else _Seen(next(self._ids), at)
            speed = (at - old.at) / interval
            owner = shields[hand].id if hand < len(shields) else None
            place = at.real / width, at.imag / height
            contacts.append(
                Contact(old.id, *place, size, speed.real / width, speed.imag / height, angle, owner)
            )
            seen.append(_Seen(old.id, at))
        self._tips = seen
        return tuple(contacts)
