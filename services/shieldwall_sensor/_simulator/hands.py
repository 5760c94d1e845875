"""Hands and forearms, as capsules whose height above the glass blurs and dims them."""

import cmath
from dataclasses import dataclass, field

import cv2
import numpy as np

from shieldwall_sensor._simulator.canvas import FINGER_MM, Array, Canvas, Dice, TrueTip, step
from shieldwall_sensor._simulator.rigs import Rig

# From thumb to little finger: the knuckle (mm from the palm's middle), the direction when the
# fingers are closed and when they are spread, the length, and the radius in fingers.
_FINGERS = (
    (-18 - 32j, -0.35, -1.25, 64, 1.15),
    (36 - 27j, 0.05, -0.36, 70, 1.0),
    (40 - 8j, 0.0, -0.05, 78, 1.02),
    (37 + 11j, -0.03, 0.24, 72, 0.97),
    (28 + 28j, -0.08, 0.62, 56, 0.87),
)
_WRIST = -52
_ON_GLASS = 9.0  # mm of height within which skin counts as lying on the glass


@dataclass(frozen=True, slots=True)
class _Joint:
    at: complex  # mm
    height: float
    radius: float
    shade: float = 1.0


_Bone = tuple[_Joint, _Joint]


@dataclass(slots=True)
class Pose:
    """A hand about the middle of its palm, pointing along +x."""

    bones: list[_Bone] = field(default_factory=list)  # the forearm is the last
    pressed: list[tuple[_Joint, complex]] = field(default_factory=list)  # tips, with directions
    lifted: list[tuple[_Joint, complex]] = field(default_factory=list)
    bumps: list[tuple[_Joint, float]] = field(default_factory=list)  # with a share of a pad's light
    arm_rests: bool = False


def random_pose(dice: Dice, rig: Rig, name: str | None = None) -> Pose:
    """`name` is flat, tips, point, pinch, fist or hover."""
    name = name or dice.pick(flat=2.2, tips=3, point=2, pinch=1, fist=0.9, hover=2.6)
    lift = rig.lowest_hover * dice.scale(1, 2.2) + dice.between(0, 4) if name == "hover" else 0.0
    if lift:
        name = dice.pick(flat=5, tips=2, point=3, pinch=1)
    palm = dice.between(0, 7) if name in ("flat", "fist") else dice.between(10, 50)
    if name == "point" and dice.chance(0.35):
        palm = dice.between(0, 10)
    pose, opening, curl = Pose(), dice.between(0.1, 1.1), dice.between(0.3, 1)
    gather = dice.between(0.1, 0.6) if name == "tips" and dice.chance(0.25) else 0.0
    out = {"point": (1,) if dice.chance(0.8) else (1, 2), "pinch": (0, 1), "fist": ()}
    clench = dice.between(6, 18)  # mm by which curled fingers reach beyond their knuckles
    fade = dice.between(0.25, 0.75) if rig.kind == "clear" else 1.0
    for index, (knuckle, closed, spread, length, girth) in enumerate(_FINGERS):
        radius = FINGER_MM * girth * dice.between(0.92, 1.08)
        way = cmath.rect(1, closed + (spread - closed) * opening + dice.between(-0.09, 0.09))
        base = _Joint(knuckle, lift + palm + 1, radius * (1.15 if index else 1.5))
        pose.bones.append((_Joint(-34 + 0.55j * knuckle.imag, base.height, 17), base))
        if index not in out.get(name, range(5)):
            # Fingers close up as they curl. The thumb of a pointing hand may stay out a little.
            loose = dice.between(0, 0.2 if index or name == "fist" else 0.7)
            way += (cmath.rect(1, closed) - way) * (1 - loose)
            bend = knuckle + way * (clench + dice.between(-3, 3) if index else dice.between(20, 42))
            joint = _Joint(bend, lift + palm * dice.between(0.6, 1), radius * 1.2)
            pose.bones.append((base, joint))
            if rig.kind == "clear" or name == "fist":
                pose.bumps.append((joint, dice.between(0, 0.35)))
            continue
        reach = length * dice.between(0.9, 1.1)
        if name != "flat":
            reach *= min(curl * dice.between(0.8, 1.2) + 0.4 * (name != "tips"), 1)
        end = knuckle + way * reach
        end += (62 - 14j - end) * gather
        if any(abs(end - other.at) < 15.5 for other, _ in pose.pressed + pose.lifted):
            end += 12j
        raised = name in ("flat", "tips") and dice.chance(0.1)
        height = lift + raised * (rig.lowest_hover * dice.scale(1, 2) + 3)
        middle = (knuckle + end) / 2 + way * 1j * dice.between(-3, 3)
        arch = (height + base.height) / 2 + dice.between(0, 0.35) * palm + dice.between(0, 2)
        joint = _Joint(middle, arch, radius * dice.between(0.9, 1.1), (1 + fade) / 2)
        tip = _Joint(end, height, radius * dice.between(0.85, 1), fade)
        pose.bones += [(base, joint), (joint, tip)]
        heading = end - knuckle + 12 * way
        (pose.lifted if height else pose.pressed).append((tip, heading / abs(heading)))
        if name == "flat" and not height and dice.chance(0.3):
            pose.bumps += [(joint, dice.between(0, 0.45)), (base, dice.between(0, 0.5))]
    centre = _Joint(18, lift + palm + dice.between(0, 5), 29)
    pose.bones.append((_Joint(-28, lift + palm, 31), centre))
    if palm + lift < 5 and dice.chance(0.4):
        pose.bumps += [(_Joint(-28 + y * 1j, 0, 17), dice.between(0, 0.8)) for y in (-15, 17)]
    pose.arm_rests = palm + lift < 5 and rig.kind in ("diffuse", "shadow") and dice.chance(0.12)
    rise = 0.0 if pose.arm_rests else dice.between(40, 220)
    shade = dice.between(0.7, 2.8) if rig.kind == "clear" else dice.between(0.8, 1.15)
    cuff, girth = 1 + (shade - 1) * dice.between(0, 0.6), dice.between(17, 28)
    if dice.chance(0.25):  # a sleeve
        cuff = shade = dice.between(0.6, 2.4) if pose.arm_rests else dice.between(-0.3, 2.4)
        girth += dice.between(2, 8)
    wrist = _Joint(_WRIST - 12, lift + palm + rise * dice.between(0, 0.1), girth, cuff)
    elbow = _WRIST + cmath.rect(260, cmath.pi + dice.between(-0.6, 0.6))
    pose.bones.append(
        (wrist, _Joint(elbow, wrist.height + rise, girth * dice.between(1.3, 2), shade))
    )
    return pose


def draw_hand(
    canvas: Canvas, dice: Dice, rig: Rig, pose: Pose, at: complex, direction: complex
) -> None:
    """`at` is the middle of the palm, in pixels."""
    size, side = dice.between(0.88, 1.15), 1 if dice.chance(0.5) else -1
    along, across = canvas.axes(at, direction)
    along, across = along / size, across * (side / size)
    depth, height, shade, rounding = _capsules(pose.bones, along, across)
    blur = np.sqrt(np.square(height * rig.spread) + rig.focus**2)
    curve = dice.between(0.2, 0.6) if rig.kind == "clear" else dice.between(-0.15, 0.3)
    shade *= (1 - max(curve, 0) * rounding) / (1 + height / rig.reach)
    parts = step(depth, blur) * shade
    skin = parts.max(axis=0)
    if rig.kind != "clear":  # blurred parts overlap, and so add up
        skin += (
            dice.between(0, 0.8)
            * (np.sqrt(np.square(parts).sum(axis=0)) - skin)
            * (np.clip(blur[-2] / 8 - 0.3, 0, 0.6))
        )
    skin += rig.glow * canvas.blur(skin, dice.between(10, 28)) * (1.15 - np.minimum(skin, 1))
    mottle = dice.between(0.04, 0.2) if rig.kind == "clear" else dice.between(0, 0.07)
    skin *= 1 + mottle * dice.clouds(canvas.shape, dice.scale(9, 40) * canvas.scale)
    if rig.kind == "shadow" and dice.chance(0.4):  # a second lamp casts another shadow
        shift = dice.direction() * dice.between(4, 20) * canvas.scale
        matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag]])
        raised = (parts * np.minimum(height / 25, 1)).max(axis=0)
        second = cv2.warpAffine(raised, matrix, canvas.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        skin += dice.between(0.2, 0.6) * canvas.blur(second, dice.between(1, 8)) * (1.2 - skin)
    light = skin * rig.skin

    def placed(point: complex) -> complex:
        return complex(point.real, side * point.imag) * direction

    def pad(joint: _Joint, way: complex) -> tuple[complex, Array]:
        centre = at + placed(joint.at) * size * canvas.scale
        width = joint.radius * size * dice.between(0.55, 1.0)
        radii = width * dice.scale(0.95, 2.0 if rig.pad > rig.skin else 1.5), width
        spot = canvas.spot(centre, placed(way), radii, rig.focus * dice.scale(1, 1.6))
        if dice.chance(0.25):  # lit from one side
            spot *= np.clip(1 + 0.05 * canvas.axes(centre, dice.direction())[0], 0.3, 1.5)
        return centre, spot

    pads = np.zeros_like(light)
    for joint, way in pose.pressed:
        centre, spot = pad(joint, way)
        light += spot * (rig.pad * dice.between(0.55, 1.2))
        pads = np.maximum(pads, spot)
        canvas.tips.append(TrueTip(centre, placed(way), FINGER_MM * size * canvas.scale))
    for joint, share in pose.bumps:
        light += pad(joint, dice.direction())[1] * (rig.pad * share)
    for joint, way in pose.lifted:
        if dice.chance(0.35) and rig.skin > 0.1 * rig.pad:  # the print that it has just left
            light += pad(joint, way)[1] * (rig.pad * dice.between(0.03, 0.25))

    inside = np.clip(depth * (size * canvas.scale) + 0.5, 0, 1)
    if not pose.arm_rests:
        inside[-1] = 0
    visible = (blur < 14) & (shade * rig.skin > max(2.5 * rig.noise, 0.1 * rig.pad))
    seen = np.maximum((inside * visible).max(axis=0), pads)
    low = np.maximum((inside * (visible & (height < _ON_GLASS))).max(axis=0), pads)
    _merge(canvas, light, seen, low * (not pose.lifted or bool(pose.pressed)))


def _capsules(bones: list[_Bone], x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
    """For each bone and pixel: the depth inside it, its height, its shade, and how far out of
    its axis the pixel is, from 0 to 1."""
    table = [[(j.at.real, j.at.imag, j.height, j.radius, j.shade) for j in bone] for bone in bones]
    first, last = np.array(table, np.float32).transpose(1, 2, 0)[..., None, None]
    span = last - first
    x, y = x - first[0], y - first[1]
    share = np.clip((x * span[0] + y * span[1]) / (span[0] ** 2 + span[1] ** 2 + 1e-3), 0, 1)
    distance = np.sqrt(np.square(x - share * span[0]) + np.square(y - share * span[1]))
    height, radius, shade = first[2:] + share * span[2:]
    return radius - distance, height, shade, np.square(np.minimum(distance / radius, 1))


def _merge(canvas: Canvas, light: Array, seen: Array, low: Array) -> None:
    """What lies on the glass already hides the hand, and is parted from it by a thin gap."""
    hidden = canvas.down
    light = light * (1 - hidden)
    alike = (light > 0) & (canvas.light > 0)
    canvas.light += light - 0.7 * alike * np.minimum(light, canvas.light)
    free = 1 - cv2.dilate(hidden, np.ones((3, 3), np.uint8))
    canvas.things = np.maximum(canvas.things, seen * free)
    canvas.down = np.maximum(canvas.down, low * free)
