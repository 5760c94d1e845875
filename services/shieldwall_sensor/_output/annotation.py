"""Draws a frame's contacts and shields over a camera's image, or over a blank table."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._protocol.frame import Frame, Points
from shieldwall_sensor._core.images import Image, Pixels
from shieldwall_sensor._core.readings import Size

_OUTLINE, _CONTACT, _FLOW = (200, 255, 110), (60, 190, 255), (255, 130, 200)  # blue, green, red
_STREAK = 0.05  # seconds of flow that are drawn
_SUBPIXEL = 3  # bits
_RATE = 30  # images a second
_WIDTH = 640  # pixels


def annotate(image: Image, frame: Frame, table: tuple[float, float]) -> Pixels:
    canvas = np.asarray(cv2.cvtColor(image.pixels, cv2.COLOR_GRAY2BGR), np.uint8)
    size = np.array(canvas.shape[1::-1])

    def label(text: object, at: list[int], colour: tuple[int, int, int]) -> None:
        cv2.putText(canvas, str(text), at, cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA)

    def subpixel(points: Points) -> npt.NDArray[np.int32]:
        return np.asarray(np.round((points - 0.5) * 2**_SUBPIXEL), np.int32)

    for shield in frame.shields:
        rings = [subpixel(ring * size) for ring in (shield.outline, *shield.holes)]
        cv2.polylines(canvas, rings, True, _OUTLINE, 1, cv2.LINE_AA, _SUBPIXEL)
        if shield.flow is not None:
            streaks = np.stack([shield.outline, shield.outline + shield.flow * _STREAK], axis=1)
            moving = list(subpixel(streaks * size)[shield.flow.any(axis=1)])
            cv2.polylines(canvas, moving, False, _FLOW, 1, cv2.LINE_AA, _SUBPIXEL)
        name = shield.id if shield.tag is None else f"tag {shield.tag}"
        label(name, (shield.outline.mean(axis=0) * size).astype(int).tolist(), _OUTLINE)
    for contact in frame.contacts:
        at = np.array([contact.x, contact.y]) * size
        radius = max(round(contact.size * size[0] / 2), 3)
        cv2.circle(canvas, at.astype(int).tolist(), radius, _CONTACT, 1, cv2.LINE_AA)
        if contact.angle is not None:
            direction = np.array([math.cos(contact.angle), math.sin(contact.angle)]) * size / table
            end = at + direction / np.hypot(*direction) * radius * 3
            cv2.line(
                canvas, at.astype(int).tolist(), end.astype(int).tolist(), _CONTACT, 1, cv2.LINE_AA
            )
        label(contact.id, (at + radius + 2).astype(int).tolist(), _CONTACT)
    label(frame.seq, [4, 14], (255, 255, 255))
    return canvas


class TableView:
    """Draws the whole table for `--render`, when no single camera image shows it."""

    def __init__(self, table: Size) -> None:
        self._table, self._drawn = table, 0
        self._blank = Image(
            np.zeros((round(_WIDTH / 2 * table[1] / table[0]) * 2, _WIDTH), np.uint8), 0
        )
        self._frames: dict[str, Frame] = {}

    def images(self, frame: Frame) -> Iterator[tuple[Pixels, float]]:
        """Yield the images that are due up to this frame, with their times, at a steady rate."""
        while (time := self._drawn / _RATE) < frame.time + 0.5 / _RATE:
            if time > frame.time - 0.5 / _RATE:
                self._frames[frame.source] = frame
            contacts = tuple(c for held in self._frames.values() for c in held.contacts)
            shields = tuple(s for held in self._frames.values() for s in held.shields)
            whole = replace(frame, contacts=contacts, shields=shields)
            yield annotate(self._blank, whole, self._table), time
            self._drawn += 1
        self._frames[frame.source] = frame
