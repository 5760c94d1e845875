"""What people put on a table: boxes, phones, cards, mugs, coins, pens, keys and coats."""

import cmath
from collections.abc import Callable

import cv2
import numpy as np

from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import open_hand, pointing_hand
from shieldwall_sensor._simulator.canvas import FINGER_MM, Array, Canvas, Dice, TrueTip, step
from shieldwall_sensor._simulator.rigs import Rig

# From each pixel's place along and across an object, in mm: its depth inside the object in mm,
# and the object's shade there, which is about 1.
_Maker = Callable[[Canvas, Dice, Array, Array], tuple[Array, Array | float]]


def draw_object(canvas: Canvas, dice: Dice, rig: Rig, at: complex, name: str | None = None) -> None:
    name = name or dice.pick(
        box=2.5, phone=0.8, round=2, coin=1.3, pen=3.5, trinket=1.5, stone=1.2, coat=0.9
    )
    along, across = canvas.axes(at, dice.direction())
    depth, shade = _MAKERS[name](canvas, dice, along, across)
    least = (9 if name in ("pen", "trinket", "coin") else 6.5) * rig.noise
    level = dice.scale(max(least, 0.1 * rig.contrast), max(min(3 * rig.contrast, 220), 2 * least))
    if dice.chance(0.3):
        level = -dice.scale(least, max(0.8 * rig.contrast, 2 * least))
    if name in ("box", "stone", "coat") and dice.chance(0.3):  # one side is off the glass
        rise = np.clip(along / dice.between(20, 90), 0, 1)
        blur: Array | float = rig.focus + rise * dice.between(1, 4)
        shade = shade * (1 - dice.between(0, 0.55) * rise)
    else:
        blur = rig.focus * dice.between(0.8, 1.25)
    if isinstance(shade, np.ndarray):
        shade = canvas.blur(shade.astype(np.float32), rig.focus)
    cover = step(depth, blur)
    light = cover * shade * level
    if dice.chance(0.5):  # its sides, which are above the glass
        halo = dice.between(0, 0.45) if level > 0 else dice.between(-0.4, 0.3)
        light += halo * canvas.blur(light, dice.between(4, 16)) * (1 - cover)
    if name == "round" and dice.chance(0.4):  # a handle
        handle = step(7 - np.hypot(np.maximum(np.abs(along - 48) - 10, 0), across), 5)
        light += handle * (1 - cover) * (level * dice.between(0.1, 0.4))
    inside = np.clip(depth * canvas.scale + 0.5, 0, 1)
    canvas.light += light * (1 - canvas.down) - canvas.light * cover * (1 - canvas.down)
    canvas.things = np.maximum(canvas.things, inside)
    canvas.down = np.maximum(canvas.down, inside)


def draw_flat_hand(canvas: Canvas, dice: Dice, rig: Rig, at: complex) -> None:
    """A hand of one even shade, as a gloved hand or a hard shadow shows, down or hovering."""
    hand = open_hand() if dice.chance(0.6) else pointing_hand()
    heading = dice.direction()
    wrist = at + heading * (hand.outline.real.min() + dice.between(0, 20)) * canvas.scale
    hand = hand.placed(0, cmath.phase(heading))
    fine = np.zeros(np.multiply(canvas.shape, 3), np.uint8)
    ring = to_points((hand.outline * canvas.scale + at) * 3 + (1 + 1j))
    cv2.fillPoly(fine, [(ring * 16).round().astype(np.int32)], (255,), cv2.LINE_8, 4)
    inside = cv2.resize(fine, canvas.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    free = 1 - cv2.dilate(canvas.down, np.ones((3, 3), np.uint8))
    level, hovers = max(rig.skin, 8 * rig.noise), dice.chance(0.35)
    blur = dice.scale(3.3, 9) if hovers else min(rig.focus, 1.8)
    light, gain = canvas.blur(inside, blur), dice.between(0, 1.1) * dice.chance(0.6)
    for tip, angle in () if hovers else hand.tips:
        centre, way = tip * canvas.scale + at, cmath.rect(1, angle)
        light += gain * canvas.spot(centre, way, (7.2, 7.2), blur)
        canvas.tips.append(TrueTip(centre, way, 1.06 * FINGER_MM * canvas.scale))
    if dice.chance(0.45):  # its forearm, in the air
        along, across = canvas.axes(wrist, -heading)
        arm = np.minimum(along, dice.between(22, 30) + 0.04 * along - np.abs(across))
        light = np.maximum(light, step(arm, blur + dice.between(3.5, 10)) * dice.between(0.3, 1.3))
    canvas.light += light * level * (1 - canvas.down)
    canvas.things = np.maximum(canvas.things, inside * free)
    canvas.down = np.maximum(canvas.down, inside * free * (not hovers))


def _rectangle(x: Array, y: Array, length: float, width: float, corner: float = 0.0) -> Array:
    """The depth inside a rectangle with round corners."""
    x, y = np.abs(x) - length / 2 + corner, np.abs(y) - width / 2 + corner
    outside = np.sqrt(np.square(np.maximum(x, 0)) + np.square(np.maximum(y, 0)))
    return np.asarray(corner - outside - np.minimum(np.maximum(x, y), 0))


def _print(canvas: Canvas, dice: Dice, x: Array, y: Array) -> Array | float:
    """The shade of a surface that is plain, or has letters, cells, dots or blots on it."""
    kind, ink = dice.pick(plain=3, letters=2, cells=1, dots=1, blots=1), dice.between(-0.15, 0.7)
    if kind == "plain":
        return 1 + dice.between(0, 0.12) * dice.clouds(canvas.shape, 30 * canvas.scale)
    sheet = np.zeros((96, 96), np.uint8)
    pitch = dice.scale(0.5, 3)  # mm to a pixel of the sheet
    if kind == "letters":
        for row in range(12, 96, dice.count(14, 26)):
            text = "".join(chr(dice.count(48, 90)) for _ in range(9))
            cv2.putText(sheet, text, (0, row), dice.count(0, 4), 0.55, (255,), dice.count(1, 2))
    elif kind == "cells":
        sheet = np.kron(dice.numpy.integers(2, size=(16, 16)), np.full((6, 6), 255)).astype("u1")
    elif kind == "dots":
        for _ in range(dice.count(5, 40)):
            centre = dice.count(0, 95), dice.count(0, 95)
            cv2.circle(sheet, centre, dice.count(2, 7), (255,), -1)
    else:
        sheet[dice.clouds(sheet.shape, dice.between(5, 20)) > 0.4] = 255
    inked = cv2.remap(sheet, x / pitch, y / pitch, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    marks = inked / np.float32(255)
    return 1 - marks * (1 - ink) if dice.chance(0.7) else 0.45 + marks * dice.between(0.3, 1)


def _box(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    width = dice.scale(20, 170)
    length = width * dice.scale(1, 3) if dice.chance(0.75) else dice.between(150, 320)
    depth = _rectangle(x, y, length, width, dice.between(0, 0.3) * width * dice.chance(0.5))
    return depth, np.where(depth > dice.between(2, 8), _print(canvas, dice, x, y), 1)


def _phone(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    width = dice.scale(42, 150)
    depth = _rectangle(x, y, width * 2.1, width, dice.between(3, 12))
    screen = _rectangle(x - dice.between(0, 0.4) * width, y, width * 1.2, width * 0.8)
    shade = np.where(screen > 0, dice.between(0.1, 0.8), _print(canvas, dice, x, y))
    return depth, np.where(depth < 3, dice.between(0.7, 1.6), shade)


def _round(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """A mug, a glass, a lid or a plate."""
    radius = dice.scale(19, 75)
    depth = radius - np.hypot(x, y)
    rim = dice.between(5, 13)
    reach = radius + dice.between(14, 34)
    handle = _rectangle(x - reach + 16, y, 32, width := dice.between(8, 18), width / 2)
    if radius < 28 or dice.chance(0.6):
        handle = np.full_like(x, -99)
    if radius > 25 and dice.chance(0.4):
        return np.maximum(np.minimum(depth, rim - depth), handle), 1.0
    middle = _print(canvas, dice, x, y) * dice.between(0.45, 1.1)
    return np.maximum(depth, handle), np.where(depth < rim, 1, middle)


def _mug(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """A rim and a handle, as a mug that lies upside down shows."""
    radius, width = dice.between(32, 48), dice.between(9, 18)
    x = x + radius
    depth = radius - np.hypot(x, y)
    handle = _rectangle(x - radius - 10, y, dice.between(26, 42), width, width / 2)
    return np.maximum(np.minimum(depth, dice.between(6, 13) - depth), handle), 1.0


def _ruler(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    length = dice.between(90, 300)
    return _rectangle(x + length * dice.between(0.3, 0.5), y, length, dice.scale(8, 28)), 1.0


def _coin(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """A coin with its relief, or a sticker or a cap with marks on it."""
    radius = dice.between(8.5, 16)
    depth = radius - np.hypot(x, y)
    if radius > 11.5 and dice.chance(0.6):
        relief = dice.between(0.15, 0.4) * dice.clouds(canvas.shape, 5 * canvas.scale)
        return depth, np.where(depth < 2.5, 1.1, 0.8 + relief)
    shade = np.ones_like(x)
    for _ in range(dice.count(1, 3)):
        at = dice.direction() * radius * dice.between(0, 0.6)
        mark = _rectangle(x - at.real, y - at.imag, dice.between(3.5, 7), dice.between(3.5, 7))
        shade -= shade * dice.between(0.6, 1) * np.clip(mark * canvas.scale + 0.5, 0, 1)
    return depth, shade


def _pen(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """Its cap, barrel and label differ in shade."""
    length, width = dice.scale(50, 190), dice.between(7, 24)
    x = x + length * dice.between(-0.5, 0.5)
    depth = _rectangle(x, y, length, width, width / 2 * dice.between(0, 1) * dice.chance(0.7))
    if dice.chance(0.25):  # a ruler or a stick
        return depth, 1.0
    if dice.chance(0.3):
        depth = np.minimum(depth, (length / 2 - x) * 0.3 + 1 - np.abs(y))
    shade = np.ones_like(x)
    for _ in range(dice.count(0, 2)):
        start = dice.between(-0.6, 0.4) * length
        part = (x > start) & (x < start + dice.between(8, 50))
        shade[part] = dice.between(0.4, 1.8) if dice.chance(0.7) else dice.between(-0.6, -0.2)
    if dice.chance(0.5):
        cap = x * (1 if dice.chance(0.5) else -1) > length / 2 - dice.between(10, 45)
        shade[cap] = dice.between(-1.1, -0.3) if dice.chance(0.6) else dice.between(0.4, 2)
    shade *= 1 + dice.between(0, 0.25) * dice.clouds(canvas.shape, dice.scale(8, 40) * canvas.scale)
    if dice.chance(0.4):
        shade *= 0.4 + 0.6 * _print(canvas, dice, x, y)
    return depth, shade * (1 - dice.between(0, 0.75) * np.minimum(np.square(2 * y / width), 1))


def _trinket(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """A small shiny thing such as a key or a plug, perhaps on a cable."""
    length = dice.between(24, 60)
    depth = _rectangle(x, y, length, dice.between(4, 10), 1)
    for _ in range(dice.count(1, 3)):
        shifted = x - dice.between(-0.5, 0.5) * length
        depth = np.maximum(depth, _rectangle(shifted, y, dice.between(3, 18), dice.between(7, 18)))
    glints = np.exp(dice.between(0.1, 0.45) * dice.clouds(canvas.shape, 6 * canvas.scale))
    if dice.chance(0.5):
        course = y - dice.between(-0.01, 0.01) * np.square(x - length / 2)
        cable = np.minimum(dice.between(0, 1.5) - np.abs(course), x)
        return np.maximum(depth, cable), np.where(depth > -2, glints, 0.4 * glints)
    return depth, glints


def _stone(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """Any shape: a convex one, perhaps with a wedge cut out of it."""
    radius, sides = dice.scale(18, 90), dice.count(3, 9)
    depth = 1.4 * radius - np.hypot(x, y)
    for angle in (np.arange(sides) + dice.numpy.uniform(-0.3, 0.3, sides)) * 6.283 / sides:
        face = x * float(np.cos(angle)) + y * float(np.sin(angle))
        depth = np.minimum(depth, radius * dice.between(0.6, 1) - face)
    if radius > 40 and dice.chance(0.4):
        depth = np.minimum(depth, np.abs(y) - (x + 0.3 * radius) * dice.between(0.25, 0.8))
    return depth, _print(canvas, dice, x, y)


def _coat(canvas: Canvas, dice: Dice, x: Array, y: Array) -> tuple[Array, Array | float]:
    """Cloth or paper that reaches out of the picture, with folds."""
    hem = dice.between(0, 16) * dice.clouds(canvas.shape, dice.between(50, 150) * canvas.scale)
    folds = dice.clouds(canvas.shape, dice.scale(14, 70) * canvas.scale)
    shade = 1 + dice.between(0, 0.3) * (np.abs(folds) - 0.8 if dice.chance(0.5) else folds)
    if dice.chance(0.25):
        shade = shade * _print(canvas, dice, x, y)
    return hem - x, shade


_MAKERS: dict[str, _Maker] = {
    "box": _box,
    "phone": _phone,
    "round": _round,
    "mug": _mug,
    "ruler": _ruler,
    "coin": _coin,
    "pen": _pen,
    "trinket": _trinket,
    "stone": _stone,
    "coat": _coat,
}
