"""The rule book."""

from typing import Any

from shieldwall_server.api import TICK_RATE, App, Entity, Event, Look, Touch

from . import _art as art
from ._brick import Brick, Weight
from ._brick_world import Site
from ._grip import Grip, Reach
from ._overlay import Overlay
from ._rules import Rules as StackRules
from ._scenes import SCENES, fitted, overhang
from ._shield_contacts import Props, is_pointing
from ._stars import Hint, Stars
from ._tray import PIECES, Tray

_QUAY = 48.0  # mm high
_WATER = 0.11, 0.165  # shares of the width, left and right of the quay
_FINGER_REACH, _MOUSE_REACH = 10.0, 4.0  # mm from a brick
_TWIST_REACH = 75.0  # mm from a finger that holds one
_HAND_LANDS = 20  # ticks from a flat hand's first fingertip to its last
_HINT_TICKS = 20 * TICK_RATE
_TURN_KEYS = {"q": -1, "left": -1, "e": 1, "right": 1}


class Stack(App):
    scenes = tuple(SCENES)
    Rules = StackRules
    rules: StackRules
    controls = (
        ("Press on the sky", "a new brick; let go to drop or throw it"),
        ("Drag a brick", "carry it and its load; rest first to take all"),
        ("Q, E, arrows, corner pads", "turn what you hold; so does a second finger"),
    )

    @classmethod
    def picture(cls, scene: str) -> Look:
        return art.picture(scene, 84)

    def start(self) -> None:
        world, (width, height) = self.world, self.world.size
        left, right, floor = _WATER[0] * width, (1 - _WATER[1]) * width, height - _QUAY
        world.add(Entity(art.sky(width, floor, height), layer=-3))
        world.add(Entity(art.ground(left, right, floor, width, height), layer=20))
        for look in art.all_pieces():  # a look that displays must first fetch would blink
            world.add(Entity(look, (width / 2, height - 20), layer=-4)).scale = 0, 0
        self.site = Site(world, left, right, floor)
        self.tray = Tray(world, (left, right), height - _QUAY / 2 + 2, self._choose)
        self.stars = Stars(self.site, self.rules.stars)
        self.snap, self.overlay, self.piece = self.rules.snap, self.rules.overlay, "flat"
        self._overlay = Overlay(self.site)
        self._props = Props(self.site)
        self._hint = Hint(world, self.tray.buttons["flat"].position)
        self._grips: list[Grip] = []
        self._reaches: list[Reach] = []
        self._lit: dict[Brick, None] = {}
        self._made = 0
        self._used = False
        self._build(self.scene)
        self._show()

    def on_press(self, touch: Touch) -> None:
        if not is_pointing(touch, self.world) or self.tray.press(touch):
            return
        at, reach = complex(*touch.pressed_at), _MOUSE_REACH if touch.is_mouse else _FINGER_REACH
        brick = min(self.site.bricks, key=lambda brick: brick.distance_to(at), default=None)
        if brick and brick.distance_to(at) > reach:
            brick = None
        if first := self._first_finger(touch, brick):
            (first if isinstance(first, Grip) else self._take(first)).twist_with(touch)
        elif brick and brick.carrier is None:
            self._reaches.append(Reach(self.site, touch, brick))
            self.world.emit(Event("pick", touch.position, sound="click"))
            if brick.loose and not brick.rested:  # caught as it falls
                self._take(self._reaches[-1])
        elif brick is None and at.imag < self.site.floor:
            self._add_piece(touch)

    def on_tick(self) -> None:
        world, site = self.world, self.site
        self._used |= world.idle_ticks == 0
        if self._used and 0 < self.rules.abandon_seconds * TICK_RATE <= world.idle_ticks:
            world.restart()
        site.catch_up()
        keys = sum(_TURN_KEYS.get(key, 0) for key in world.keys)
        for reach in list(self._reaches):
            if reach.lost or not is_pointing(reach.touch, world):
                self._withdraw(reach)
            elif reach.dragged or keys:
                self._take(reach)
            elif reach.touch.down:
                reach.update()
            else:
                self._withdraw(reach)
        for grip in list(self._grips):
            self._steer(grip, keys)
        self._props.update()
        site.prepare()
        self._show()

    def status(self) -> dict[str, Any]:
        bricks = self.site.bricks
        return {
            "phase": "standing" if self.site.settled else "moving",
            "bricks": len(bricks),
            "still": sum(brick.still for brick in bricks),
            "held": sum(brick.carrier is not None for brick in bricks),
            "height_mm": round(self.stars.height, 1),
            "stars": self.stars.won,
            "snap": self.snap,
            "overlay": self.overlay,
        }

    def _choose(self, name: str, touch: Touch) -> None:
        if name in PIECES:
            self.piece = name
            self._add_piece(touch)
            return
        if name == "snap":
            self.snap = not self.snap
        elif name == "overlay":
            self.overlay = not self.overlay
            for brick in self.site.bricks:
                self._dress(brick)
        else:
            self._build(name)
        self.world.emit(Event(name, touch.position, effect="ring", sound="blip", size=40))

    def _build(self, scene: str) -> None:
        """A scene stands from its first tick; the first verdict only confirms it."""
        site = self.site
        for grip in list(self._grips):
            self._let_go(grip)
        site.remove(site.bricks)
        middle, poses = (site.left + site.right) / 2, []
        if scene == "overhang":
            middle, poses = site.right, overhang(self.rules.overhang)
        elif scene in SCENES:
            poses = fitted(scene, site.right - site.left, site.floor)
        if scene in SCENES:  # and not the button that clears the table
            self.scene = scene
        self._made = 0
        for x, y, angle in poses:
            self._make(Brick, middle + x, site.floor + y, angle, still=True)
        self.stars.move_on()

    def _make(self, kind: type[Brick], x: float, y: float, angle: float, still: bool) -> Brick:
        brick = self.site.add(kind(None, (x, y), angle), still)
        brick.paint = art.IRON if kind is Weight else art.paint_for(self._made)
        self._made += kind is Brick
        self._dress(brick)
        return brick

    def _add_piece(self, touch: Touch) -> None:
        poses, (x, y) = PIECES[self.piece], touch.position
        if not self._make_room(len(poses)):
            self.world.emit(Event("full", (x, y), effect="ring", sound="thump", size=30))
            return
        kind = Weight if self.piece == "weight" else Brick
        bricks = [self._make(kind, x + dx, y + dy, angle, False) for dx, dy, angle in poses]
        self._grips.append(Grip(self.site, touch, bricks, new=True))
        self.world.emit(Event("new", (x, y), sound="blip"))

    def _make_room(self, count: int) -> bool:
        """At the limit, low bricks that bear nothing are taken back. Structures never are."""
        site = self.site
        if (excess := len(site.bricks) + count - self.rules.bricks) <= 0:
            return True
        strays = [
            brick
            for brick, links in site.graph.links.items()
            if not brick.carrier
            and brick.at.imag > site.floor - 35
            and all(link.bears for link in links)
        ]
        if len(strays) < excess:
            return False
        for brick in strays[:excess]:
            self.world.emit(Event("taken", brick.position, effect="sparks", size=25))
        site.remove(strays[:excess])
        return True

    def _steer(self, grip: Grip, keys: int) -> None:
        touch = grip.touch
        if not is_pointing(touch, self.world):  # it was the first finger of a flat hand
            (self._discard if grip.new and grip.age < _HAND_LANDS else self._let_go)(grip)
        elif touch.down:
            turn = keys + self.tray.turn_at(touch.position)
            grip.update(self.snap, (turn > 0) - (turn < 0))
        elif grip.ghost and touch.position.y > self.site.floor:  # a tap on the tray only chooses
            self._discard(grip)
        else:
            self._let_go(grip)

    def _take(self, reach: Reach) -> Grip:
        self._withdraw(reach)
        bricks = [brick for brick in reach.bricks if brick.alive and brick.carrier is None]
        self._grips.append(Grip(self.site, reach.touch, bricks))
        return self._grips[-1]

    def _withdraw(self, reach: Reach) -> None:
        self._reaches.remove(reach)
        self.world.remove(reach.ring)

    def _let_go(self, grip: Grip) -> None:
        self._grips.remove(grip)
        grip.release(may_throw=not grip.touch.cancelled)

    def _discard(self, grip: Grip) -> None:
        self._let_go(grip)
        self.site.remove(grip.bricks)

    def _first_finger(self, touch: Touch, brick: Brick | None) -> Grip | Reach | None:
        """The one that has the brick under this finger or, on the sky, one that is close by."""
        holders: list[Grip | Reach] = [grip for grip in self._grips if not grip.twister]
        holders += [reach for reach in self._reaches if not reach.lost]
        if brick:
            return next((holder for holder in holders if brick in holder.bricks), None)

        def distance(holder: Grip | Reach) -> float:
            return holder.touch.position.get_distance(touch.pressed_at)

        near = [h for h in holders if h.touch.source == touch.source and distance(h) < _TWIST_REACH]
        return min(near, key=distance, default=None)

    def _dress(self, brick: Brick) -> None:
        lit = brick in self._lit
        brick.look = art.piece(None if self.overlay else brick.paint, brick.half, lit)
        brick.layer, brick.tint = 23 if lit else 0, (255, 255, 255, 120 if brick.ghost else 255)

    def _show(self) -> None:
        world = self.world
        holders: list[Grip | Reach] = [*self._grips, *self._reaches]
        before, self._lit = self._lit, dict.fromkeys(b for holder in holders for b in holder.bricks)
        for brick in before | self._lit:
            self._dress(brick)
        for name, button in self.tray.buttons.items():
            button.on = {"snap": self.snap, "overlay": self.overlay}.get(name, name == self.piece)
        self.tray.update(holding=bool(self._grips))
        self._overlay.update(self.overlay)
        self.stars.update()
        idle = world.idle_ticks > _HINT_TICKS or not self._used
        star = self.stars.star
        self._hint.update(world.tick, star.position + (0, 14) if idle and star.look else None)
