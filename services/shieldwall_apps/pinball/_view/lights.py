"""Updates the entities of the machine's parts and lamps from its state."""

import cmath
import math
from functools import partial

from shieldwall_server.api import Colour, Entity, Look, Stroke, faded, mixed
from .._physics.machine import Machine
from .._physics.parts import PULL_LENGTH, Rail, Ramp
from .._playfield import entries
from .._playfield.entries import BALL_RADIUS
from .._playfield.geometry import pairs, path, point
from .._scoring import Scoring
from . import art, scenery
from .art import INK, WHITE
from .power_gauge import PowerGauge
from .sprites import CABINET, FLOOR, LAMPS, PARTS, RAMPS, WALLS, Sprites

_FLASH_TICKS = 14
_UNUSED_TICKS = 1200  # a button that is unused for this long is highlighted
_CELEBRATION = (art.PINK, art.GOLD, art.CYAN, art.GREEN)
_SPRING_LENGTH = 48.0


class Lights:
    """The entities of all parts and lamps."""

    def __init__(self, sprites: Sprites, playfield: entries.Playfield, machine: Machine) -> None:
        self._sprites, self._machine, add = sprites, machine, sprites.add
        self._flashes: dict[object, int] = {}  # when each part was last hit
        self.celebrate_until = 0
        self._bulbs: list[Entity] = []
        self._ramps: list[tuple[Ramp, list[Entity], list[Entity]]] = []
        self._add_scenery(playfield)
        self._rails = [(rail, *pair) for rail in machine.rails if (pair := self._build(rail))]
        self._buttons = []
        for flipper in machine.flippers:
            piece = flipper.piece
            flipper.look, flipper.layer = art.flipper(piece.length, piece.rgb), PARTS
            sprites.resize(flipper, 1.0)
            if piece.button:
                at = point(piece.button)
                button = sprites.add_button(art.button(piece.rgb, piece.side), at, piece.side)
                self._buttons.append((flipper, button, self._add_halo(at)))
        self.buttons = [button for _, button, _ in self._buttons]
        self._magnets = []
        for magnet in machine.magnets:
            icon = add(art.MAGNET, magnet.at, LAMPS, kind="magnet")
            self._magnets.append((icon, add(art.field_lines(magnet.piece.reach), magnet.at, LAMPS)))
        drain = path(playfield.every(entries.Drain)[0].points)
        middle = (drain[0] + drain[-1]) / 2
        self._saver = add(art.SAVER, middle - 62j, LAMPS)
        self.power = PowerGauge(sprites, middle - 13j, machine.flippers)
        self._plunger = point(playfield.plunger.at) + (BALL_RADIUS + 3) * 1j
        self._spring = add(art.SPRING, self._plunger, LAMPS)
        self._knob = add(art.KNOB, self._plunger, PARTS, kind="plunger")
        self._beacon = self._add_halo(self._plunger + 24j)
        places = [self._plunger - (44 + 20 * n) * 1j for n in range(6)]
        self._gauge = [add(art.CHEVRON, at, LAMPS, -math.pi / 2) for at in places]

    def _add_scenery(self, playfield: entries.Playfield) -> None:
        sprites, add, theme = self._sprites, self._sprites.add, self._sprites.world.theme
        corners = map(sprites.viewport.to_field, ((0, 0), sprites.world.size))
        sprites.defer(lambda: add(scenery.rays(playfield), 0j, FLOOR))
        sprites.defer(lambda: add(scenery.floor(theme, playfield), 0j, FLOOR))
        sprites.defer(lambda: add(scenery.walls(playfield), 0j, WALLS))
        sprites.defer(lambda: add(scenery.cabinet(theme, playfield, *corners), 0j, CABINET))
        for ramp in self._machine.ramps:
            sprites.defer(partial(self._add_ramp, ramp))
        sprites.defer(
            lambda: self._bulbs.extend(add(look, 0j, LAMPS) for look in scenery.bulbs(playfield))
        )

    def _add_halo(self, at: complex) -> Entity:
        halo = self._sprites.add(art.HALO, at, PARTS)
        halo.players_only = True
        return halo

    def _add_ramp(self, ramp: Ramp) -> None:
        add, way = self._sprites.add, ramp.inward
        add(scenery.ramp(ramp), 0j, RAMPS, kind="ramp")
        places = [ramp.mouth - way * distance for distance in (46, 31, 16)]
        arrows = [add(art.CHEVRON, at, LAMPS, cmath.phase(way)) for at in places]
        lights = [add(scenery.ramp_lights(ramp, n), 0j, RAMPS) for n in range(scenery.BULB_PHASES)]
        self._ramps.append((ramp, arrows, lights))

    def _build(self, rail: Rail) -> tuple[Entity, Entity] | None:
        """Add and return the entities of a part and its light, or None if it has none."""
        add, at, angle = self._sprites.add, rail.middle, cmath.phase(rail.end - rail.start)
        if rail.kind == "bumper":
            body = add(art.bumper(rail.radius, rail.piece.rgb), at, PARTS, kind="bumper")
            return body, add(art.BLAZE, at, PARTS)
        if rail.kind == "slingshot":
            band = Look(Stroke(pairs([rail.start - at, rail.end - at]), 8, glow=24))
            return add(None, at, PARTS, kind="slingshot"), add(band, at, PARTS)
        if rail.kind == "lane":
            return add(None, at, PARTS, kind="lane"), add(art.LAMP, at, LAMPS)
        if rail.kind in ("drop", "stand"):
            lamp = add(art.LAMP, at + cmath.rect(17, angle) * 1j, LAMPS)
            return add(art.TARGET, at, PARTS, angle, "target"), lamp
        return None

    def clear(self) -> None:
        self._flashes.clear()
        self.celebrate_until = 0

    def flash(self, part: object) -> None:
        self._flashes[part] = self._sprites.world.tick

    def _flash_level(self, part: object, ticks: int = _FLASH_TICKS) -> float:
        return max(1 - (self._sprites.world.tick - self._flashes.get(part, -ticks)) / ticks, 0.0)

    def update(self, scoring: Scoring, attract: bool, pull: float | None) -> None:
        """Animate one tick. `pull` is None unless the player can use the plunger."""
        tick = self._sprites.world.tick
        celebrating = scoring.multiball or tick < self.celebrate_until
        for phase, bulbs in enumerate(self._bulbs):
            colour = _CELEBRATION[phase] if celebrating else art.GOLD
            bulbs.tint = faded(colour, _chase(tick / (4 if celebrating else 11), phase, 4))
        self._light_rails(scoring, tick)
        self._light_ramps(scoring, tick)
        for magnet, (icon, lines) in zip(self._machine.magnets, self._magnets, strict=True):
            icon.tint = faded(magnet.piece.rgb, 1 if magnet.on else 0.3)
            lines.tint = faded(magnet.piece.rgb, 0.85 if magnet.on else 0.1)
            lines.angle = (lines.angle + (0.09 if magnet.on else 0.004)) % math.tau
        left = scoring.saver_until - tick
        self._saver.tint = faded(art.CYAN, 1 if left > 120 or (left > 0 and tick % 16 < 8) else 0.1)
        for flipper, button, halo in self._buttons:
            button.icon.tint = WHITE if flipper.pressed else (220, 220, 228)
            button.icon.scale = (0.93 if flipper.pressed else 1,) * 2
            unused = pull is None and not self._flash_level(flipper, _UNUSED_TICKS)
            self._ripple(halo, art.BUTTON_RADIUS, flipper.piece.rgb, attract or unused)
        self._update_plunger(pull, tick)

    def _light_rails(self, scoring: Scoring, tick: int) -> None:
        for rail, body, light in self._rails:
            flash, colour = self._flash_level(rail), rail.piece.rgb
            if rail.kind == "bumper":
                throb = 0.5 * (tick < scoring.frenzy_until and tick % 20 < 10)
                self._sprites.resize(body, 1 + 0.18 * flash)
                self._sprites.resize(light, rail.radius / 10)
                light.tint = faded(mixed(colour, WHITE, 0.6), max(flash, throb))
            elif rail.kind == "slingshot":
                light.tint = faded(WHITE, flash)
            else:
                light.tint = faded(mixed(colour, WHITE, flash), 1 if rail.lit else 0.2)
                down = rail.lit and rail.kind == "drop"
                body.tint = faded(mixed(colour, INK, 0.5), 0.3) if down else colour

    def _light_ramps(self, scoring: Scoring, tick: int) -> None:
        urgent = scoring.multiball or tick < scoring.combo_until
        for ramp, arrows, lights in self._ramps:
            colour = art.GOLD if scoring.multiball else ramp.piece.rgb
            for phase, arrow in enumerate(arrows):
                arrow.tint = faded(colour, _chase(tick / (5 if urgent else 14), phase, 4))
            flash = self._flash_level(ramp, 90)
            for phase, light in enumerate(lights):
                level = _chase(tick / (2 if flash else 12), phase, 4) * (1 if flash else 0.5)
                light.tint = faded(WHITE if flash else colour, level)

    def _update_plunger(self, pull: float | None, tick: int) -> None:
        viewport, travel = self._sprites.viewport, (pull or 0.0) * PULL_LENGTH * 0.8
        self._knob.position = self._spring.position = viewport.to_table(self._plunger + travel * 1j)
        self._knob.tint = (150, 150, 160) if pull is None else WHITE
        self._spring.scale = viewport.zoom, viewport.zoom * (1.3 - travel / _SPRING_LENGTH)
        self._ripple(self._beacon, 16, art.GOLD, pull == 0)
        for step, arrow in enumerate(self._gauge):
            if pull:
                level = 1.0 if pull * len(self._gauge) > step + 0.5 else 0.12
            else:
                level = 0.12 if pull is None else _chase(tick / 6, step, len(self._gauge))
            arrow.tint = faded(mixed(art.GOLD, art.RED, step / 5), level)

    def _ripple(self, halo: Entity, radius: float, colour: Colour, on: bool) -> None:
        """Animate an expanding ring around a control that should be touched."""
        share = self._sprites.world.tick % 60 / 60 if on else 1.0
        self._sprites.resize(halo, (radius + 26 * share * on) / 10)
        halo.tint = faded(colour, 1 - share)


def _chase(time: float, phase: int, phases: int) -> float:
    """Return the brightness of one lamp in a chase light."""
    return 0.18 + 0.82 * (1 - (time - phase) % phases / phases) ** 2
