"""Draws what the tracker saw over the image that it saw it in."""

import math

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._protocol.frame import Frame, Points
from shieldwall_sensor._core.images import Image, Pixels

_OUTLINE, _CONTACT, _FLOW = (200, 255, 110), (60, 190, 255), (255, 130, 200)  # blue, green, red
_STREAK = 0.05  # seconds of flow that are drawn
_SUBPIXEL = 3  # bits


def annotate(image: Image, frame: Frame, table: tuple[float, float]) -> Pixels:
    canvas = np.asarray(cv2.cvtColor(image.pixels, cv2.COLOR_GRAY2BGR), np.uint8)
    size = np.array(canvas.shape[1::-1])

    def label(text: object, at: list[int], colour: tuple[int, int, int]) -> None:
        cv2.putText(canvas, str(text), at, cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA)

    def fine(points: Points) -> npt.NDArray[np.int32]:
        return np.asarray(np.round((points - 0.5) * 2**_SUBPIXEL), np.int32)

    for shield in frame.shields:
        rings = [fine(ring * size) for ring in (shield.outline, *shield.holes)]
        cv2.polylines(canvas, rings, True, _OUTLINE, 1, cv2.LINE_AA, _SUBPIXEL)
        if shield.flow is not None:
            streaks = np.stack([shield.outline, shield.outline + shield.flow * _STREAK], axis=1)
            moving = list(fine(streaks * size)[shield.flow.any(axis=1)])
            cv2.polylines(canvas, moving, False, _FLOW, 1, cv2.LINE_AA, _SUBPIXEL)
        name = shield.id if shield.tag is None else f"tag {shield.tag}"
        label(name, (shield.outline.mean(axis=0) * size).astype(int).tolist(), _OUTLINE)
    for contact in frame.contacts:
        at = np.array([contact.x, contact.y]) * size
        radius = max(round(contact.size * size[0] / 2), 3)
        cv2.circle(canvas, at.astype(int).tolist(), radius, _CONTACT, 1, cv2.LINE_AA)
        if contact.angle is not None:
            way = np.array([math.cos(contact.angle), math.sin(contact.angle)]) * size / table
            end = at + way / np.hypot(*way) * radius * 3
            cv2.line(
                canvas, at.astype(int).tolist(), end.astype(int).tolist(), _CONTACT, 1, cv2.LINE_AA
            )
        label(contact.id, (at + radius + 2).astype(int).tolist(), _CONTACT)
    label(frame.seq, [4, 14], (255, 255, 255))
    return canvas
