"""How the camera sees the table: cut off by its frame, and out of shape near the edge of a lens."""

import cv2
import numpy as np

from shieldwall_sensor._simulator.canvas import Array, Canvas, Dice, TrueTip, step


def draw_frame(canvas: Canvas, dice: Dice) -> None:
    """Hide what lies beyond a straight edge, which mostly crosses a hand behind its fingers."""
    at, outward = canvas.place(dice), dice.direction()
    if canvas.tips and (tip := canvas.tips[0]).direction:
        outward = -tip.direction * np.exp(1j * dice.between(-0.7, 0.7))
        at = tip.at + outward * dice.between(30, 110) * canvas.scale
    inside = -canvas.axes(at, complex(outward))[0]
    canvas.light *= step(inside, dice.scale(0.2, 1.2) / canvas.scale)
    canvas.things *= inside > 0
    canvas.down *= inside > 0
    canvas.tips = [t for t in canvas.tips if ((at - t.at) / outward).real > 0.5 * t.radius]


def stretch(canvas: Canvas, way: complex, factor: float) -> None:
    """Stretch the picture about its middle along a direction, by a factor of 1 or more."""
    middle = complex(*canvas.shape[::-1]) / 2

    def stretched(vector: complex) -> complex:
        return vector + (factor - 1) * (vector / way).real * way

    columns = stretched(1), stretched(1j), middle - stretched(middle)
    matrix = np.array([np.real(columns), np.imag(columns)])

    def warp(pixels: Array, method: int) -> Array:
        return cv2.warpAffine(
            pixels, matrix, canvas.shape[::-1], None, method, cv2.BORDER_REPLICATE
        )

    canvas.light = warp(canvas.light, cv2.INTER_CUBIC)
    canvas.things = warp(canvas.things, cv2.INTER_LINEAR)
    canvas.down = warp(canvas.down, cv2.INTER_LINEAR)
    canvas.tips = [
        TrueTip(
            middle + stretched(tip.at - middle),
            complex(np.sign(stretched(tip.direction))),
            tip.radius * factor**0.5,
        )
        for tip in canvas.tips
    ]
