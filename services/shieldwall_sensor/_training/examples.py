"""Simulated pictures, encoded as the network's input and the output that is wanted of it."""

import math

import cv2
import numpy as np

from shieldwall_sensor._simulator.canvas import Array, Canvas, Dice
from shieldwall_sensor._simulator.faults import photograph
from shieldwall_sensor._simulator.scenes import lookalike_scene, random_scene
from shieldwall_sensor._simulator.view import draw_frame, stretch
from shieldwall_sensor._vision import encoding

SIDE = 72  # pixels
_PEAK = 0.36  # the deviation of a tip's peak, in fingertip radii
_RADII = {"right": encoding.RADII, "wide": (1.45, 6.2), "far": (0.45, 1.0), "near": (8.5, 17)}


def example(seed: int, number: int) -> tuple[Array, Array]:
    dice = Dice(seed, number)
    # At a wrong scale nothing is a fingertip. That is how the tracker finds the right one.
    zoom = dice.pick(right=7.4, wide=1.5, far=0.4, near=0.7)
    scene = lookalike_scene if dice.chance(0.22) else random_scene
    factor = dice.scale(1.1, 1.7) if dice.chance(0.2) else 1.0
    canvas, rig = scene(dice, (SIDE, SIDE), dice.scale(*_RADII[zoom]) / factor**0.5)
    if dice.chance(0.1):
        draw_frame(canvas, dice)
    if factor > 1:
        stretch(canvas, dice.direction(), factor)
    if zoom in ("far", "near"):
        canvas.tips = []
    return encoding.encode(photograph(canvas, dice, rig) / rig.noise), _wanted(canvas)


def _wanted(canvas: Canvas) -> Array:
    """Probabilities stand where the network gives logits."""
    cells = SIDE // 2
    wanted = np.zeros((encoding.CHANNELS, cells, cells), np.float32)
    wanted[encoding.DOWN] = cv2.resize(canvas.down, (cells, cells), interpolation=cv2.INTER_AREA)
    wanted[encoding.THING] = [canvas.things[y::2, x::2] for y in (0, 1) for x in (0, 1)]
    y, x = np.indices((cells, cells)) * 2 + 0.5
    for tip in canvas.tips:
        dx, dy = tip.at.real - x, tip.at.imag - y
        # The top is flat, so that the nearest cell has the full value wherever the tip lies in it.
        beyond = np.maximum(np.hypot(dx, dy) - 1.3, 0)
        peak = np.exp(-0.5 * np.square(beyond / (_PEAK * tip.radius)))
        own = peak > np.maximum(wanted[encoding.TIP], 0.01)
        wanted[encoding.TIP, own] = peak[own]
        wanted[encoding.OFFSET, own] = dx[own] / 2, dy[own] / 2
        wanted[encoding.DIRECTION, own] = [[tip.direction.real], [tip.direction.imag]]
        wanted[encoding.SIZE, own] = math.log(tip.radius / encoding.USUAL_RADIUS)
    return wanted
