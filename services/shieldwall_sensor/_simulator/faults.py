"""What shows in an image and is nothing: smudges, stray light, and the camera's own faults."""

import cv2
import numpy as np

from shieldwall_sensor._simulator.canvas import Array, Canvas, Dice, step
from shieldwall_sensor._simulator.rigs import Rig


def draw_smudges(canvas: Canvas, dice: Dice, rig: Rig) -> None:
    """Fingerprints, wipes and dust."""
    # With no pad to compare it with, only a faint print can be told from a light touch.
    brightest = 0.25 * rig.contrast if canvas.tips else min(0.25 * rig.contrast, 8 * rig.noise)
    for _ in range(dice.count(1, 5)):
        level, width = brightest * dice.between(0.2, 1), dice.between(4, 9)
        length = width * (dice.between(1, 1.6) if dice.chance(0.7) else dice.between(2, 8))
        if dice.chance(0.2):
            level, width, length = rig.contrast * dice.between(0.2, 1), 1.5, dice.between(1.5, 3)
        spot = canvas.spot(canvas.place(dice), dice.direction(), (length, width), rig.focus)
        grain = 1 + dice.between(0, 0.3) * dice.clouds(canvas.shape, 2)
        canvas.light += spot * grain * level * (1 - canvas.down)


def draw_stray_light(canvas: Canvas, dice: Dice, rig: Rig) -> None:
    """What the background has not learnt: room light, bands, lamps, stains and trembling edges."""
    shape, noise = canvas.shape, rig.noise
    strong = max(min(0.5 * rig.contrast, 25), 3 * noise)
    canvas.light += noise * dice.between(0, 1.2) * dice.clouds(shape, dice.scale(15, 90))
    if dice.chance(0.2):
        canvas.light += dice.scale(noise, strong) * dice.clouds(shape, dice.scale(45, 150))
    if dice.chance(0.25):  # a lamp, or the shadow of a person
        size = dice.between(25, 130)
        radii = size * dice.between(1, 2.5), size
        blur = dice.between(max(12, 0.25 * size), 45)
        patch = canvas.spot(canvas.place(dice, 20), dice.direction(), radii, blur)
        patch *= 1 + dice.between(0, 0.15) * dice.clouds(shape, dice.scale(1, 12))
        level = max(strong, rig.skin * dice.between(0, 0.6)) if canvas.tips else 22 * noise
        canvas.light += patch * dice.between(-1.3, 1.7) * level
    if dice.chance(0.12):
        wave = np.sin(canvas.y * (6.283 / dice.scale(14, 120)) + dice.between(0, 6.3))
        canvas.light += (
            wave * dice.scale(noise, min(strong, 12)) * (1 + 0.3 * dice.clouds(shape, 80))
        )
    if dice.chance(0.25):  # a hot spot that flickers, or a dark corner that compression spoils
        radius = dice.scale(12, 140)
        spot = canvas.spot(canvas.place(dice, 10), 1, (radius, radius), dice.scale(2, radius / 3))
        speckle = dice.between(0.7, 3.5) * dice.clouds(shape, dice.between(1, 4))
        canvas.light += spot * noise * (speckle + dice.between(-1, 1) * min(radius / 6, 8))
    if dice.chance(0.15):  # an edge of the background that has moved
        along, across = canvas.axes(canvas.place(dice), dice.direction())
        line = np.exp(-np.square((across + along**2 * dice.between(0, 0.002)) * canvas.scale))
        canvas.light += line * noise * dice.between(-6, 6) * (1 + 0.5 * dice.clouds(shape, 6))
    if dice.chance(0.15):  # a stain, or what is left of a ghost
        stain = step(dice.clouds(shape, dice.between(8, 40)) - dice.between(0.5, 1.5), 0.1)
        canvas.light += stain * noise * dice.between(-3, 3)


def photograph(canvas: Canvas, dice: Dice, rig: Rig) -> Array:
    """The difference from the empty table, as a cheap camera gives it."""
    light, shape = canvas.light, canvas.shape
    light = light * np.exp(dice.between(0, 0.3) * dice.clouds(shape, dice.scale(40, 120)))
    if rig.contrast > 40 * rig.noise and dice.chance(0.35):  # one lamp, whose light falls off
        along = canvas.axes(canvas.place(dice), dice.direction())[0]
        light = light * np.clip(np.exp(along / dice.scale(40, 160)), 0.3, 1.5)
    if dice.chance(0.2):  # motion blur
        streak, way = np.zeros((9, 9), np.float32), dice.direction() * dice.between(0.5, 2.5)
        ends = [(round(16 * (4 + end.real)), round(16 * (4 + end.imag))) for end in (way, -way)]
        cv2.line(streak, ends[0], ends[1], (1,), 1, cv2.LINE_8, 4)
        light = cv2.filter2D(light, -1, streak / streak.sum())
    if dice.chance(0.4):  # gamma
        bend = np.abs(light) / rig.contrast + 0.3
        light = light * bend ** dice.between(-0.3, 0.25)
    if dice.chance(0.08):  # a sensor that saturates
        light = np.minimum(light, max(rig.skin + rig.pad * dice.between(0.6, 1), 12 * rig.noise))
    grain = dice.numpy.standard_normal(shape, np.float32)
    if dice.chance(0.4):
        grain = cv2.GaussianBlur(grain, (0, 0), 0.6) * 1.8
    grain *= np.exp(dice.between(0, 0.4) * dice.clouds(shape, 40))
    light = light + grain * (rig.noise * dice.between(0.25, 1.15))
    if dice.chance(0.3):  # compression, which works on the camera's own finer pixels
        table = 60 + 10 * dice.clouds(shape, 30)
        fine = cv2.resize(light + table, None, fx=2, fy=2).clip(0, 255).round().astype(np.uint8)
        packed = cv2.imencode(".jpg", fine, [cv2.IMWRITE_JPEG_QUALITY, dice.count(35, 85)])[1]
        unpacked = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.float32)
        light = light + cv2.resize(unpacked - fine, shape[::-1], interpolation=cv2.INTER_AREA)
    return np.asarray(light, np.float32)
