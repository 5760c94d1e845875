"""The kinds of table, as the ways in which skin shows at a height above the glass."""

from dataclasses import dataclass

from shieldwall_sensor._simulator.canvas import Dice


@dataclass(frozen=True, slots=True)
class Rig:
    kind: str
    noise: float  # grey levels
    skin: float  # grey levels by which skin at the glass stands out
    pad: float  # grey levels that pressing adds to that
    focus: float  # mm of blur at the glass
    spread: float  # mm of blur added by each mm of height
    reach: float  # mm of height at which skin is half as bright
    glow: float  # the share of a hand's light that is scattered widely
    lowest_hover: float  # mm; no image tells a lower finger from one that touches

    @property
    def contrast(self) -> float:
        return self.skin + self.pad


def random_rig(dice: Dice, scale: float, kind: str | None = None) -> Rig:
    """`scale` is pixels to a millimetre. The kinds:

    - diffuse: lit from behind a diffuser, which blurs and dims what is above it.
    - edge: lit through the glass (FTIR), so that only pads are bright.
    - clear: bright pads and no diffuser, so that hands and arms in the air are sharp.
    - shadow: lit from above. Height blurs a hand, and hardly dims it.
    """
    kind = kind or dice.pick(diffuse=4.5, edge=1.5, clear=1.5, shadow=2.5)
    noise = dice.scale(0.6, 1.2) if dice.chance(0.6) else dice.scale(1.2, 3.5)
    focus = max(dice.between(0.5, 2.0), dice.between(0.3, 0.55) / scale)
    if kind in ("edge", "clear"):
        pad = dice.scale(16 * noise, 220)
        if kind == "edge":
            skin = pad * dice.between(0, 0.16) * dice.chance(0.65)
            spread, reach = dice.scale(0.03, 0.4), dice.scale(20, 150)
        else:
            skin = pad * dice.between(0.15, 0.6)
            spread, reach = dice.scale(0.003, 0.05), dice.scale(50, 300)
        return Rig(kind, noise, skin, pad, focus, spread, reach, dice.between(0, 0.15), 3.0)
    skin = dice.scale(7 * noise, 150)
    if kind == "diffuse":
        gain = dice.scale(0.08, 1.1) * dice.chance(0.9)
        spread, reach, glow = dice.scale(0.12, 0.55), dice.scale(10, 70), dice.between(0, 0.6)
    else:
        gain = dice.scale(0.05, 0.8) * dice.chance(0.6)
        spread, reach, glow = dice.scale(0.025, 0.35), dice.scale(30, 400), dice.between(0, 0.4)
    lowest = (2.6 if gain > 0.4 else 3.5 if gain else 4.3) / spread
    return Rig(kind, noise, skin, skin * gain, focus, spread, reach, glow, lowest)
