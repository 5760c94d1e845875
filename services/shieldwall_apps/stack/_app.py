"""The Stack app: it turns presses into new or held bricks, and runs the parts of a tick."""

import cmath
from collections.abc import Iterator
from typing import Any

from shieldwall_server.api import TICK_RATE, App, Button, Entity, Event, GhostMove, Look, Touch
from . import _art as art
from . import _ghosts
from ._arena import Arena
from ._brick import Brick, Weight
from ._controls.history import History
from ._controls.scene_menu import SceneMenu
from ._controls.tray import Tray
from ._grip import Grip, Selection
from ._levels.stars import Stars
from ._overlay import Overlay
from ._rules import Rules as StackRules
from ._scenes import LEVELS, PIECES, SCENES, fitted, fitted_overhang
from ._shield_contacts import ShieldContacts

_GROUND_HEIGHT = 48.0  # mm high
_WATER = 0.11, 0.165  # the shares of the width that are water, left and right of the ground
_OVERHANG_ROOM, _MOST_WATER = 140.0, 0.3  # mm on the right, but no more than this share
_MAX_ZOOM = 2.5  # of the buttons and words on a large table; the bricks keep their size
_FINGER_REACH, _MOUSE_REACH = 10.0, 4.0  # mm from a brick
_TWIST_REACH = 75.0  # mm from a finger that holds one
_HAND_LANDS = 20  # ticks from a flat hand's first fingertip to its last
_PRESSES_A_TICK, _LIFTS_A_TICK = 2, 3  # the others wait for a later tick
_MOST_PRESSES = 256  # that wait
_MOST_LOADS = 32  # in hand at once; a further finger takes no brick
_MOST_IN_ALL = 36  # loads and solid shields together
_CROWD_GRIPS, _CROWD_MM = 10, 850.0  # a crowd holds more, or sweeps with more than two hands
_TURN_KEYS = {"q": -1, "left": -1, "e": 1, "right": 1}
_WHEEL = {"wheel_up": -1, "wheel_down": 1}
_UNDO_KEYS = "z", "backspace"


class Stack(App):
    """A side view of bricks that people stack, carry and knock down."""

    title = "Stacking"
    instruction = "Press the sky for bricks, and build to the stars"
    title_y = 0.17  # in the sky, under the level's goal
    scenes = (LEVELS, *SCENES)
    has_scene_menu = True
    Rules = StackRules
    rules: StackRules
    controls = (
        ("Press on the sky", "a new brick; let go to drop or throw it"),
        ("Drag a brick", "carry it and its load; rest first to take all"),
        ("Wheel, Q, E, corner pads", "turn what you hold; so does a second finger"),
        ("Z, Backspace", "undo"),
    )

    @classmethod
    def picture(cls, scene: str) -> Look:
        return art.picture(scene, 84)

    def start(self) -> None:
        world, (width, height) = self.world, self.world.size
        zoom = min(max(world.scale, 1), _MAX_ZOOM)
        water = max(_WATER[1] * width, min(_OVERHANG_ROOM, _MOST_WATER * width))
        left, right, floor = _WATER[0] * width, width - water, height - _GROUND_HEIGHT * zoom
        world.add(Entity(art.sky(world.theme, width, floor, height), layer=-3))
        logo = world.theme.logo_within(200 * world.scale, 90 * world.scale, 0.35)
        world.add(Entity(logo, (width / 2, 90 * zoom + 45 * world.scale), layer=-3))
        world.add(Entity(art.ground(world.theme, left, right, floor, width, height), layer=20))
        for look in art.all_pieces(world.theme.accent):  # fetched now, so that no brick flickers
            world.add(Entity(look, (width / 2, height - 20), layer=-4)).scale = 0, 0
        self.arena = self.site = Arena(world, left, right, floor)  # `site` is public
        self.tray = Tray(world, (left, right), (floor + height) / 2 + 2, self._choose, zoom)
        self._places = {name: self.tray.buttons[name].position for name in PIECES}
        self.stars = Stars(self.arena, self._places, self._reset, zoom)
        offered = self.scenes if self.rules.stars else tuple(SCENES)
        self._menu = SceneMenu(world, self.tray.buttons["scenes"], offered, self._build)
        self._history = History(self.arena)
        self.snap, self.overlay, self.piece = self.rules.snap, self.rules.overlay, "flat"
        self._overlay = Overlay(self.arena)
        self._shield_contacts = ShieldContacts(self.arena)
        self._presses: list[Touch] = []  # that wait for their turn
        self._grips: list[Grip] = []
        self._selections: list[Selection] = []
        self._lit: dict[Brick, bool] = {}  # the bricks in hand, and whether each is a ghost
        self._made = 0
        self._used = False
        self._build(self.scene)
        if not self.arena.bricks:
            self.arena.stability.warm_up()
        self._show()

    def on_press(self, touch: Touch) -> None:
        if len(self._presses) < _MOST_PRESSES:
            self._presses.append(touch)

    def _press(self, touch: Touch) -> None:
        if self._menu.is_open:
            self._menu.close()
            return
        at, reach = complex(*touch.pressed_at), _MOUSE_REACH if touch.is_mouse else _FINGER_REACH
        brick = self.arena.brick_near(at, reach)
        if first := self._first_finger(touch, brick):
            (first if isinstance(first, Grip) else self._take(first)).twist_with(touch)
        elif self._is_full:
            return
        elif brick and brick.carrier is None:
            self._selections.append(Selection(self.arena, touch, brick))
            self.world.emit(Event("pick", touch.position, sound="click"))
            if brick.loose and not brick.rested:  # caught as it falls
                self._take(self._selections[-1])
        elif brick is None and at.imag < self.arena.floor:
            self._add_piece(touch)

    @property
    def _is_full(self) -> bool:
        loads = len(self._grips) + len(self._selections)
        return loads >= min(_MOST_LOADS, _MOST_IN_ALL - len(self._shield_contacts.solid))

    def on_key(self, key: str) -> None:
        if key in _UNDO_KEYS:
            self._undo()
        elif key in _WHEEL:
            for selection in [s for s in self._selections if s.touch.is_mouse and not s.lost]:
                self._take(selection)
            for grip in self._grips:
                if grip.touch.is_mouse:
                    grip.click(self.snap, _WHEEL[key])

    def on_tick(self) -> None:
        world, arena = self.world, self.arena
        self._used |= world.idle_ticks == 0
        if self._used and 0 < self.rules.abandon_seconds * TICK_RATE <= world.idle_ticks:
            world.restart()
        flat = self._shield_contacts.count_fingertips()
        presses = [touch for touch in self._presses if touch.shield not in flat]
        self._presses = presses[_PRESSES_A_TICK:]
        for touch in presses[:_PRESSES_A_TICK]:
            self._press(touch)
        arena.read_physics()
        keys = sum(_TURN_KEYS.get(key, 0) for key in world.keys)
        for selection in list(self._selections):
            if selection.lost or selection.touch.shield in flat:
                self._deselect(selection)
            elif selection.dragged or keys:
                self._take(selection)
            elif selection.touch.down:
                selection.update()
            else:
                self._deselect(selection)
        ending = [grip for grip in self._grips if not grip.touch.down or grip.touch.shield in flat]
        for grip in list(self._grips):
            if grip in ending[:_LIFTS_A_TICK]:
                self._end(grip, grip.touch.shield in flat)
            else:
                turn = keys + self.tray.turn_at(grip.touch.position)
                grip.update(self.snap, (turn > 0) - (turn < 0))
        self._shield_contacts.update()
        arena.prepare(len(self._grips) > _CROWD_GRIPS or self._shield_contacts.sweeping > _CROWD_MM)
        self._history.update()
        self._show()

    def ghost_hands(self) -> list[Iterator[GhostMove | None]]:
        if self.stars.level:
            return [_ghosts.solve(self.stars, self._places)]
        return [_ghosts.pile_up(self.arena)]

    def has_work_in_progress(self) -> bool:
        return self._used

    def status(self) -> dict[str, Any]:
        bricks = self.arena.bricks
        return {
            "phase": "standing" if self.arena.settled else "moving",
            "bricks": len(bricks),
            "still": sum(brick.still for brick in bricks),
            "held": sum(brick.carrier is not None for brick in bricks),
            "height_mm": round(self.stars.height, 1),
            "stars": self.stars.won,
            "level": self.stars.number,
            "bricks_left": self.stars.bricks_left,
            "snap": self.snap,
            "overlay": self.overlay,
        }

    def _choose(self, button: Button) -> None:
        name, touch = button.name, button.touch
        assert touch is not None
        if name != "scenes":
            self._menu.close()
        if name in PIECES:
            self.piece = name
            self._add_piece(touch)
            return
        if name == "snap":
            self.snap = not self.snap
        elif name == "overlay":
            self.overlay = not self.overlay
            for brick in self.arena.bricks:
                self._update_look(brick)
        elif name == "undo":
            self._undo()
        elif name == "clear":
            self._history.mark()
            self._release_all()
            self.arena.remove(self.arena.bricks)
        elif self._menu.is_open:
            self._menu.close()
        else:
            self._menu.open(self.scene)
        self.world.emit(Event(name, touch.position, effect="ring", sound="blip", size=40))

    def _build(self, scene: str) -> None:
        """Replace all bricks with a scene's. They start still, and statics checks them later."""
        arena = self.arena
        self.scene = "yard" if scene == LEVELS and not self.rules.stars else scene
        if self.scene == LEVELS:
            self.stars.resume()
            return
        self.stars.begin(0)
        middle = (arena.left + arena.right) / 2
        poses = fitted(self.scene, arena.right - arena.left, arena.floor)
        if scene == "overhang":
            middle = arena.right
            poses = fitted_overhang(self.rules.overhang, self.world.size.x - arena.right)
        for x, y, angle in poses:
            self._make(Brick, middle + x, arena.floor + y, angle, still=True)

    def _reset(self) -> None:
        self._release_all()
        self.arena.remove(self.arena.bricks)
        self._history.clear()
        self._made = 0

    def _undo(self) -> None:
        """Put the bricks back as they were before the last move. Statics then checks them."""
        self._release_all()
        if (state := self._history.pop()) is None:
            return
        unmoved = {(b.at, b.turn): b for b in self.arena.bricks if b.still}
        kept = {saved: unmoved.get((saved.at, saved.turn)) for saved in state}
        self.arena.remove([brick for brick in self.arena.bricks if brick not in kept.values()])
        for kind, at, turn, paint in (saved for saved, brick in kept.items() if brick is None):
            brick = self._make(kind, at.real, at.imag, cmath.phase(turn), still=True)
            brick.paint = paint
            self._update_look(brick)

    def _make(self, kind: type[Brick], x: float, y: float, angle: float, still: bool) -> Brick:
        brick = self.arena.add(kind(None, (x, y), angle), still)
        brick.paint = art.IRON if kind is Weight else art.paint_for(self._made)
        self._made += kind is Brick
        self._update_look(brick)
        return brick

    def _add_piece(self, touch: Touch) -> None:
        poses, (x, y) = PIECES[self.piece], touch.position
        if self._is_full or not (self.stars.allow(len(poses)) and self._make_room(len(poses))):
            self.world.emit(Event("full", (x, y), effect="ring", sound="thump", size=30))
            return
        self._history.mark()
        kind = Weight if self.piece == "weight" else Brick
        bricks = [self._make(kind, x + dx, y + dy, angle, False) for dx, dy, angle in poses]
        self._grips.append(Grip(self.arena, touch, bricks, new=True))
        self.world.emit(Event("new", (x, y), sound="blip"))

    def _make_room(self, count: int) -> bool:
        """At the limit, remove low bricks that carry no load. Return whether `count` more fit."""
        arena = self.arena
        if (excess := len(arena.bricks) + count - self.rules.bricks) <= 0:
            return True
        unloaded = [b for b, links in arena.graph.links.items() if all(k.supports for k in links)]
        strays = [b for b in unloaded if not b.carrier and b.at.imag > arena.floor - 35]
        if len(strays) < excess:
            return False
        for brick in strays[:excess]:
            self.world.emit(Event("taken", brick.position, effect="sparks", size=25))
        arena.remove(strays[:excess])
        return True

    def _end(self, grip: Grip, of_flat_hand: bool) -> None:
        if of_flat_hand:  # its other fingers have landed since
            is_mistake = grip.new and grip.age < _HAND_LANDS
        else:  # a tap on the tray only chooses
            is_mistake = grip.ghost and grip.touch.position.y > self.arena.floor
        self._release(grip)
        if is_mistake:
            self.arena.remove(grip.bricks)

    def _take(self, selection: Selection) -> Grip:
        self._deselect(selection)
        self._history.mark()
        bricks = [brick for brick in selection.bricks if brick.alive and brick.carrier is None]
        self._grips.append(Grip(self.arena, selection.touch, bricks))
        return self._grips[-1]

    def _deselect(self, selection: Selection) -> None:
        self._selections.remove(selection)
        self.world.remove(selection.ring)

    def _release(self, grip: Grip) -> None:
        self._grips.remove(grip)
        grip.release(may_throw=not grip.touch.cancelled)

    def _release_all(self) -> None:
        for grip in list(self._grips):
            self._release(grip)

    def _first_finger(self, touch: Touch, brick: Brick | None) -> Grip | Selection | None:
        """Return the finger that has `brick` or, if that is None, a finger close to `touch`."""
        holders: list[Grip | Selection] = [grip for grip in self._grips if not grip.second_touch]
        holders += [selection for selection in self._selections if not selection.lost]
        if brick:
            return next((holder for holder in holders if brick in holder.bricks), None)

        def distance(holder: Grip | Selection) -> float:
            return holder.touch.position.get_distance(touch.pressed_at)

        near = [h for h in holders if h.touch.source == touch.source and distance(h) < _TWIST_REACH]
        return min(near, key=distance, default=None)

    def _update_look(self, brick: Brick) -> None:
        lit = self.world.theme.accent if brick in self._lit else None
        brick.look = art.piece(None if self.overlay else brick.paint, brick.half, lit)
        brick.layer, brick.tint = 23 if lit else 0, (255, 255, 255, 120 if brick.ghost else 255)

    def _show(self) -> None:
        holders: list[Grip | Selection] = [*self._grips, *self._selections]
        before, self._lit = self._lit, {b: b.ghost for holder in holders for b in holder.bricks}
        for brick in before | self._lit:
            if before.get(brick) != self._lit.get(brick):
                self._update_look(brick)
        self._menu.update()
        switches = {"snap": self.snap, "overlay": self.overlay, "scenes": self._menu.is_open}
        for name, button in self.tray.buttons.items():
            button.on = switches.get(name, name == self.piece)
        self.tray.update(holding=bool(self._grips))
        self._overlay.update(self.overlay)
        self.stars.update()
