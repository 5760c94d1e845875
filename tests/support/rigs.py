"""Random simulated rigs, and what the tracker finds on them."""

import numpy as np

from shieldwall._config.schema import Config
from shieldwall_sensor._core.fingertips import Fingertips
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._simulator.canvas import Canvas, Dice
from shieldwall_sensor._simulator.faults import photograph
from shieldwall_sensor._simulator.hands import draw_hand, random_pose
from shieldwall_sensor._simulator.objects import draw_object
from shieldwall_sensor._simulator.rigs import random_rig
from shieldwall_sensor._vision.tracker import Tracker

SHAPE, SCALE = (120, 120), 0.38  # pixels a millimetre
CONFIG = Config(
    table={"width_mm": SHAPE[1] / SCALE, "height_mm": SHAPE[0] / SCALE},
    tracker={"polarity": "bright", "fingertip_mm": 16},
)


def track(draw, seed):
    """Return the truth of a picture on a random, calibrated rig, and what the tracker finds."""
    dice, canvas = Dice(77, seed), Canvas(SHAPE, SCALE)
    rig = random_rig(dice, SCALE)
    seen = Fingertips(width=16 * SCALE / SHAPE[1], sign=1, contrast=min(0.8 * rig.contrast, 215))
    tracker = Tracker(CONFIG, seen)
    draw(canvas, dice, rig)
    empty = [dice.numpy.normal(0, rig.noise, SHAPE) for _ in range(9)]
    for n, light in enumerate(empty + [photograph(canvas, dice, rig)] * 2):
        state = tracker.process(Image((light + 40).round().clip(0, 255).astype(np.uint8), n / 30))
    return canvas, *state


def hand(pose):
    def draw(canvas, dice, rig):
        draw_hand(canvas, dice, rig, random_pose(dice, rig, pose), 60 + 60j, dice.direction())

    return draw


def thing(name):
    return lambda canvas, dice, rig: draw_object(canvas, dice, rig, 60 + 60j, name)


def fingertip_f1(pose, seeds):
    right = total = 0
    for seed in seeds:
        canvas, contacts, _ = track(hand(pose), seed)
        found = [complex(c.x * SHAPE[1] - 0.5, c.y * SHAPE[0] - 0.5) for c in contacts]
        right += sum(any(abs(at - tip.at) < tip.radius for at in found) for tip in canvas.tips)
        total += len(found) + len(canvas.tips)
    return 2 * right / total
