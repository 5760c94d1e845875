"""Whole pictures: a random rig, with a random crowd of hands, objects and faults."""

from dataclasses import replace

import numpy as np

from shieldwall_sensor._simulator.canvas import FINGER_MM, Canvas, Dice, TrueTip
from shieldwall_sensor._simulator.faults import draw_smudges, draw_stray_light
from shieldwall_sensor._simulator.hands import draw_hand, random_pose
from shieldwall_sensor._simulator.objects import draw_flat_hand, draw_object
from shieldwall_sensor._simulator.rigs import Rig, random_rig


def random_scene(dice: Dice, shape: tuple[int, int], radius: float) -> tuple[Canvas, Rig]:
    """`radius` is a fingertip's, in pixels."""
    canvas = Canvas(shape, radius / FINGER_MM)
    rig = random_rig(dice, canvas.scale)
    kind = dice.pick(hands=4.8, both=2.2, objects=2.5, empty=0.5)
    for _ in range(dice.count(1, 3 if kind == "objects" else 2) * (kind in ("both", "objects"))):
        draw_object(canvas, dice, rig, canvas.place(dice, -6))
    for _ in range((1 + dice.chance(0.25)) * (kind in ("hands", "both"))):
        _add_hand(canvas, dice, rig)
    if rig.kind == "edge" and dice.chance(0.5):
        _add_lone_pads(canvas, dice, rig)
    if kind == "hands" and dice.chance(0.07):  # a thing of the other polarity, and a hand's shape
        canvas.light, canvas.tips = -canvas.light, []
    if dice.chance(0.3):
        draw_smudges(canvas, dice, rig)
    draw_stray_light(canvas, dice, rig)
    return canvas, rig


def lookalike_scene(dice: Dice, shape: tuple[int, int], radius: float) -> tuple[Canvas, Rig]:
    """Return a picture of what is most like a pressing finger, or of a plain one that presses."""
    canvas = Canvas(shape, radius / FINGER_MM)
    rig = random_rig(dice, canvas.scale, dice.pick(diffuse=3, shadow=2.2, clear=1))
    kind = dice.pick(posed=4, flat=2.5 * (rig.kind != "clear"), objects=4)
    if kind == "posed":
        _add_hand(canvas, dice, rig, dice.pick(fist=2, hover=2.5, point=3, flat=1.5))
    elif kind == "flat":
        draw_flat_hand(canvas, dice, rig, canvas.place(dice, -0.25 * min(shape)))
    else:
        for _ in range(dice.count(1, 3)):
            name = dice.pick(pen=4, coin=1.5, trinket=1, mug=1.5, ruler=1.5)
            draw_object(canvas, dice, rig, canvas.place(dice, -10), name)
    draw_stray_light(canvas, dice, rig)
    return canvas, rig


def _add_hand(canvas: Canvas, dice: Dice, rig: Rig, pose: str | None = None) -> None:
    """Draw a hand, mostly with its fingers in view. What is there already hides its tips."""
    before, covered = len(canvas.tips), canvas.down > 0.5
    target, direction = canvas.place(dice, -0.2 * min(canvas.shape)), dice.direction()
    if not pose and rig.kind in ("diffuse", "shadow") and dice.chance(0.18):
        draw_flat_hand(canvas, dice, rig, target)
    else:
        shade = dice.between(0.8, 1.2)
        own = replace(rig, skin=rig.skin * shade, pad=rig.pad * shade)
        reach = dice.between(20, 90) if dice.chance(0.82) else dice.between(-170, 20)
        palm = target - direction * reach * canvas.scale
        draw_hand(canvas, dice, own, random_pose(dice, rig, pose), palm, direction)
    canvas.tips[before:] = [tip for tip in canvas.tips[before:] if not _lies_on(covered, tip.at)]


def _add_lone_pads(canvas: Canvas, dice: Dice, rig: Rig) -> None:
    for _ in range(dice.count(1, 4 if dice.chance(0.8) else 16)):
        at, way, width = canvas.place(dice), dice.direction(), FINGER_MM * dice.between(0.65, 1.05)
        spot = canvas.spot(at, way, (width * dice.scale(1, 1.5), width), rig.focus)
        if not (canvas.things * canvas.spot(at, 1, (12, 12), 1) > 0.3).any():
            canvas.light += spot * rig.pad * dice.between(0.7, 1.2)
            canvas.things, canvas.down = np.maximum((canvas.things, canvas.down), spot)
            canvas.tips.append(TrueTip(at, 0, FINGER_MM * canvas.scale))


def _lies_on(mask: np.ndarray, at: complex) -> bool:
    row, column = round(at.imag), round(at.real)
    return 0 <= row < mask.shape[0] and 0 <= column < mask.shape[1] and bool(mask[row, column])
