"""Labelled real footage, altered as another table's camera might alter it, and its scores."""

import cmath
import json
import math
import os
import statistics
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from shieldwall._config.schema import Config
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._sources.files import Video
from shieldwall_sensor._vision.tracker import Tracker
from support.paths import BESIDE_CHECKOUT

NO_FLOW = Config.model_validate({"tracker": {"flow": False}})


def default_folder():
    data = BESIDE_CHECKOUT / "data"
    return Path(os.environ.get("SHIELDWALL_TEST_DATA", data)) / "camera"


@cache
def _sheet(shape, noise):
    return np.random.default_rng(1).normal(0, noise, np.add(shape, 256)).round().astype(np.int16)


@cache
def _camera_noise(shape):
    """Return the noise of each image in the film of a still."""
    random = np.random.default_rng(0)
    return [random.normal(0, 1.5, shape).round().astype(np.int8) for _ in range(45)]


def add_noise(pixels, noise, random):
    top, left = random.integers(256, size=2)
    window = _sheet(pixels.shape, noise)[top:, left:][: pixels.shape[0], : pixels.shape[1]]
    return cv2.add(pixels, window, dtype=cv2.CV_8U)


@dataclass(frozen=True)
class Variant:
    mirror: bool = False
    zoom: float = 1.0
    gain: float = 1.0
    bars: float = 0.0  # on each side, as a share of the image
    noise: float = 0.0
    invert: bool = False
    bands: tuple[float, float] | None = None  # of ±12 levels: how many, and radians an image

    def alter(self, pixels, random, number=0):
        if self.mirror:
            pixels = cv2.flip(pixels, 1)
        if self.zoom != 1:
            method = cv2.INTER_AREA if self.zoom < 1 else cv2.INTER_LINEAR
            pixels = cv2.resize(pixels, None, fx=self.zoom, fy=self.zoom, interpolation=method)
        if self.gain != 1:
            pixels = cv2.convertScaleAbs(pixels, alpha=self.gain)
        if self.invert:
            pixels = 255 - pixels
        if self.bands:
            turns = np.linspace(0, math.tau * self.bands[0], len(pixels))[:, None]
            wave = (12 * np.sin(turns + number * self.bands[1])).round().astype(np.int16)
            pixels = cv2.add(pixels, wave.repeat(pixels.shape[1], 1), dtype=cv2.CV_8U)
        if self.noise:
            pixels = add_noise(pixels, self.noise, random)
        if self.bars:
            bar = round(pixels.shape[1] * self.bars)
            pixels = cv2.copyMakeBorder(pixels, 0, 0, bar, bar, cv2.BORDER_CONSTANT, value=0)
        return pixels

    def restore(self, x, y, size):
        """Map a point of the altered image back to the pixels of the original."""
        x = x * (1 + 2 * self.bars) - self.bars
        return (1 - x if self.mirror else x) * size[0] + 1j * y * size[1]

    def track(self, images, config=NO_FLOW):
        tracker, random = Tracker(config), np.random.default_rng(0)
        altered = (Image(self.alter(i.pixels, random, n), i.time) for n, i in enumerate(images))
        return [tracker.process(image) for image in altered]


VARIANTS = {
    "plain": Variant(),
    "mirrored": Variant(mirror=True),
    "smaller": Variant(zoom=0.75),
    "larger": Variant(zoom=1.5),
    "dimmed": Variant(gain=0.5),
    "letterboxed": Variant(bars=0.15),
    "noisy": Variant(noise=3),
    "inverted": Variant(invert=True),
    "wide bands": Variant(bands=(3, 0.15)),
    "narrow bands": Variant(bands=(10, 1.1)),
}


class Footage:
    def __init__(self, folder):
        self._folder = folder
        self.labels = json.loads((folder / "labels.json").read_text())
        self._films = {}

    def film(self, name):
        if name not in self._films:
            self._films[name] = list(Video(self._folder / name).images())
        return self._films[name]

    def still(self, name, empty):
        """Return images of the empty table and then of the object, with camera noise."""
        before, after = (cv2.imread(str(self._folder / n), 0) for n in (empty, name))
        shots = zip([before] * 30 + [after] * 15, _camera_noise(before.shape), strict=True)
        return [Image(cv2.add(*shot, dtype=cv2.CV_8U), n / 30) for n, shot in enumerate(shots)]

    def score(self, variant):
        """Return the figures of each clip and object, as (text, whether the target is met)."""
        groups = (("clips", self.score_clip), ("objects", self.score_object))
        return {
            item.get("name", item["file"]): list(score(item, variant))
            for group, score in groups
            for item in self.labels[group]
        }

    def score_clip(self, clip, variant):
        start, size = clip.get("start", 0), clip["size"]
        images = self.film(clip["file"])
        if start:  # as `shieldwall track` plays a folder of the remaining images
            images = [Image(image.pixels, n / 30) for n, image in enumerate(images[start:])]
        states = dict(enumerate(variant.track(images), start))
        places = {
            number: {c.id: variant.restore(c.x, c.y, size) for c in contacts}
            for number, (contacts, _) in states.items()
        }
        hits, total, errors, tolerance = 0, 0, [], clip.get("tolerance", 7)
        for number, tips in clip["tips"].items():
            found = list(places[int(number)].values())
            pairs = match_nearest(found, [complex(*tip[:2]) for tip in tips], tolerance)
            hits, total = hits + len(pairs), total + len(found) + len(tips)
            errors += [
                _direction_error(states[int(number)][0][contact], tips[tip][2], variant, size)
                for tip, contact in pairs.items()
                if len(tips[tip]) > 2
            ]
        yield f"F1 {2 * hits / total:.3f}", 2 * hits / total >= 0.95
        if errors:
            yield f"direction {statistics.median(errors):.0f}°", statistics.median(errors) <= 15
        if "most" in clip:
            over = statistics.mean(len(found) > clip["most"] for found in places.values())
            yield f"too many {over:.1%}", over <= 0.02
        if "empty" in clip:
            ghosts = sum(any(states[n]) for a, b in clip["empty"] for n in range(a, b + 1))
            yield f"ghosts {ghosts}", ghosts == 0
        if held := clip.get("held"):
            span = [places[n] for n in range(held["from"], held["to"] + 1)]
            ids = len(set().union(*span))
            gaps = sum(len(found) != held["fingers"] for found in span)
            swaps = sum(abs(a[k] - b[k]) > 20 for a, b in pairwise(span) for k in a.keys() & b)
            met = ids == held["fingers"] and gaps <= 2 and not swaps
            yield f"{ids} ids ({swaps} swaps, {gaps} miscounts)", met

    def score_object(self, item, variant):
        images = self.still(item["file"], item["empty"])
        table = dict(zip(("width_mm", "height_mm"), item.get("surface_mm", ()), strict=False))
        if table:
            table["width_mm"] *= 1 + 2 * variant.bars
        config = Config.model_validate({"table": table, "tracker": {"flow": False}})
        contacts, shields = variant.track(images, config)[-1]
        shape = images[0].pixels.shape

        def mask(rings):
            points = [np.column_stack([r.real, r.imag]).round().astype(np.int32) for r in rings]
            return cv2.fillPoly(np.zeros(shape, np.uint8), points, (1,))

        masks = [
            mask([variant.restore(*ring.T, shape[::-1]) for ring in (s.outline, *s.holes)])
            for s in shields
        ]
        if "outline" in item:
            truth = mask([np.array(item["outline"]) @ [1, 1j]])
            iou = max(((m & truth).sum() / (m | truth).sum() for m in masks), default=0.0)
            yield f"IoU {iou:.3f}", iou >= 0.85
        wrong = sum(
            any(m[y, x] for m in masks) != (kind == "solid")
            for kind in ("solid", "free")
            for x, y in item.get(kind, [])
        )
        if "solid" in item or "free" in item:
            yield f"wrong points {wrong}", wrong == 0
        if tips := item.get("tips"):
            found = [variant.restore(c.x, c.y, shape[::-1]) for c in contacts]
            true = [complex(*tip) for tip in tips]
            right = len(match_nearest(found, true, item.get("tolerance", 7)))
            yield f"{right} of {len(tips)} tips in {len(found)}", right == len(tips) == len(found)
        if "most" in item:
            yield f"contacts {len(contacts)}", len(contacts) <= item["most"]


def _direction_error(contact, degrees, variant, size):
    if contact.angle is None:
        return 180
    width, height = NO_FLOW.size
    step = math.cos(contact.angle) / width, math.sin(contact.angle) / height
    way = variant.restore(*step, size) - variant.restore(0, 0, size)
    return abs(math.degrees(cmath.phase(way / cmath.rect(1, math.radians(degrees)))))
