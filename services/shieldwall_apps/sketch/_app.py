"""The rules of Sketch: what a press begins, and the order of a tick."""

from typing import Any

from shieldwall_server.api import TICK_RATE, App, Entity, Event, Look, Shield, Touch

from ._editor import Studio
from ._model.history import Step
from ._model.ink import Mark
from ._model.seat import Seat, Tool
from ._motion.pushing import push
from ._rules import Rules as SketchRules
from ._storage.canvas_store import Keeper
from ._tools.edits import EDITS
from ._tools.eraser import Eraser
from ._tools.gesture import Gesture
from ._tools.lasso import Lasso
from ._tools.move import Hold
from ._tools.palette_drag import Carry
from ._tools.pen import Pen
from ._ui import icons
from ._ui.seats import Place, Seats
from ._ui.selection import is_within_border

_TOOLS: dict[str, Tool] = {"pen": "pen", "eraser": "eraser", "move": "move"}
_KEYS = {"1": "pen", "2": "eraser", "3": "move", "delete": "delete", "backspace": "delete"}
_CTRL_KEYS = {
    "z": "undo",
    "y": "redo",
    "x": "cut",
    "c": "copy",
    "v": "paste",
    "a": "select_all",
    "g": "group",
}
_CTRL_SHIFT_KEYS = {"z": "redo", "g": "ungroup"}
_CTRL, _SHIFT = {"lctrl", "rctrl", "lcommand", "rcommand"}, {"lshift", "rshift"}
_PEN_RETURNS = 120 * TICK_RATE
_FLAT_HAND = 3  # fingertips; with full physics, such a hand sweeps and uses no tool


class Sketch(App):
    Rules = SketchRules
    rules: SketchRules
    keeps_work = True
    controls = (
        ("Drag", "draw, erase or move: pick the tool on the palette"),
        ("1, 2, 3", "pen, eraser, move"),
        ("Shift and click", "select several, or loop them with the move tool"),
        ("Ctrl Z, Y", "undo, redo"),
        ("Ctrl C, X, V, G", "copy, cut, paste, group"),
    )

    @classmethod
    def picture(cls, scene: str) -> Look:
        return icons.emblem()

    def start(self) -> None:
        world = self.world
        world.add(Entity(icons.paper(*world.size), layer=-1))
        self._invitation = world.add(Entity(icons.invitation(), world.size / 2))
        self._invited = 0.0
        self.studio = Studio(world, self.rules.ink_points)
        self.studio.tumbling.switch(self.rules.physics)
        self.canvas = self.studio.canvas
        self.seats = Seats(self.canvas, self.rules.palettes)
        self._gestures: list[Gesture] = []
        self._keys = dict(world.sources)
        self._keeper = Keeper(self.studio, self._unfinished, self._forget)

    def on_press(self, touch: Touch) -> None:
        place, button = self.seats.claim(touch)
        if self._is_sweeping(touch):
            return
        gesture: Gesture | None = None
        if button is None:
            gesture = self._use_tool(place.seat, touch)
        elif button == "grip":
            gesture = Carry(self.studio, self.seats, place, touch)
        elif button in ("rotate", "scale"):
            gesture = self._take(place.seat, touch, button)
        elif button:
            self._press(place, button, touch.pressed_at)
        if gesture:
            self._gestures.append(gesture)

    def on_tick(self) -> None:
        studio = self.studio
        self.seats.tick()
        self._take_keys()
        self._sort_out_hands()
        for gesture in self._gestures:
            gesture.update()
        holds = self._holds
        push(self.canvas, [hold.drag for hold in holds if hold.drag])
        studio.tumbling.tick(self._begin_sweep)
        for hold in holds:
            hold.follow()
        for gesture in list(self._gestures):
            if not any(touch.down for touch in gesture.touches):
                self._gestures.remove(gesture)
                gesture.finish()
        self.canvas.tick()
        studio.settling.tick()
        studio.notice.tick()
        self.seats.show(studio.tumbling.on)
        self._invite()
        self._tidy_if_idle()
        self._keeper.tick()

    def on_command(self, name: str, value: Any) -> None:
        if name == "canvas":
            self._keeper.obey(value)

    def on_stop(self) -> None:
        self._keeper.save()

    def status(self) -> dict[str, Any]:
        return {
            "drawings": len(self.canvas),
            "ink": self.canvas.cost,
            "ink_limit": self.canvas.limit,
            "physics": self.studio.tumbling.on,
            "seats": {seat.name: seat.tool for seat in self.seats},
            "saved": self._keeper.is_saved,
            "notice": self.studio.notice.text,
            "problem": self._keeper.problem,
            "replies": self._keeper.replies,
        }

    @property
    def _holds(self) -> list[Hold]:
        return [gesture for gesture in self._gestures if isinstance(gesture, Hold)]

    def _use_tool(self, seat: Seat, touch: Touch) -> Gesture | None:
        at = complex(*touch.pressed_at)
        if seat.tool != "move":
            return (Pen if seat.tool == "pen" else Eraser)(self.studio, seat, touch)
        drawing = self.studio.pick(at, inside=False)
        for hold in self._holds:
            if (
                hold.seat is seat
                and (drawing is None or drawing in hold.drawings)
                and hold.join(touch)
            ):
                return None
        adding = bool(_SHIFT & set(self.world.sources.get(touch.source, ())))
        selection = self.canvas.with_groups(seat.selection)
        free = selection and not (adding or any(chosen.holder for chosen in selection))
        if free and (drawing in selection if drawing else is_within_border(selection, at)):
            return self._take(seat, touch)
        drawing = drawing or self.studio.pick(at)
        members = self.canvas.with_groups([drawing] if drawing else [])
        if any(member.holder for member in members):
            self._refuse(touch.pressed_at)
            return None
        if not adding:
            seat.selection = members
        elif drawing in selection:
            seat.selection = [chosen for chosen in selection if chosen not in members]
        else:
            seat.selection = selection + members
        if not drawing:
            return Lasso(self.studio, seat, touch)
        return None if adding else self._take(seat, touch)

    def _take(self, seat: Seat, touch: Touch, handle: str = "") -> Hold | None:
        drawings = self.canvas.with_groups(seat.selection)
        if not drawings or any(drawing.holder for drawing in drawings):
            return None
        return Hold(self.studio, seat, touch, drawings, handle)

    def _press(self, place: Place, button: str, at: tuple[float, float]) -> None:
        seat, (kind, _, number) = place.seat, button.partition(" ")
        if button in _TOOLS:
            seat.tool = _TOOLS[button]
        elif kind == "ink":
            seat.ink, seat.tool = int(number), "pen"
        elif kind == "size":
            seat.size, seat.tool = int(number), "eraser" if seat.tool == "eraser" else "pen"
        elif not EDITS[button](self.studio, seat):
            self._refuse(at)
            return
        if seat.tool != "move":
            seat.selection = []
        if button == "copy":  # shows where it can be pasted from
            paste = place.palette.place_of("paste")
            at = paste.real, paste.imag
        self.world.emit(Event(kind, at, effect="ring", sound="click", colour=seat.accent, size=22))

    def _refuse(self, at: tuple[float, float]) -> None:
        self.world.emit(Event("refused", at, effect="ring", sound="thump", colour=icons.WARNING))

    def _take_keys(self) -> None:
        before, self._keys = self._keys, dict(self.world.sources)
        for source, held in self._keys.items():
            for key in (key for key in held if key not in before.get(source, ())):
                keys = _KEYS
                if _CTRL.intersection(held):
                    keys = _CTRL_SHIFT_KEYS if _SHIFT.intersection(held) else _CTRL_KEYS
                if key in keys:
                    place = self.seats.of(source, self.seats.places[0].palette.at)
                    self._press(place, keys[key], place.palette.position)

    def _begin_sweep(self, shield: Shield) -> Step:
        return self.seats.of(shield.source, complex(*shield.position)).seat.history.begin()

    def _is_sweeping(self, touch: Touch) -> bool:
        tips = sum(other.shield is touch.shield for other in self.world.touches)
        return self.studio.tumbling.on and touch.shield is not None and tips >= _FLAT_HAND

    def _sort_out_hands(self) -> None:
        """A hand that is using a tool sweeps nothing, and a lone fingertip needs no outline."""
        working = []
        for gesture in self._gestures:
            if isinstance(gesture, Pen) and self._is_sweeping(gesture.touch):
                gesture.abandon()
            else:
                working += [touch.shield for touch in gesture.touches]
        for shield in self.world.shields:
            shield.solid = self.studio.tumbling.on and not (shield.is_finger or shield in working)
            shield.colour = icons.PAPER if shield.is_finger else icons.HAND[shield.solid]

    def _invite(self) -> None:
        empty = not (len(self.canvas) or self._gestures)
        self._invited = min(max(self._invited + (0.02 if empty else -0.1), 0), 1)
        self._invitation.tint = 255, 255, 255, round(255 * self._invited)

    def _tidy_if_idle(self) -> None:
        if self.world.idle_ticks == _PEN_RETURNS:  # whoever comes next expects to draw
            for seat in (seat for seat in self.seats if not seat.source):
                seat.tool, seat.selection = "pen", []
        patience = max(round(self.rules.archive_minutes * 60 * TICK_RATE), 1)
        if self.rules.archive_minutes and self._keeper.idle_ticks == patience and len(self.canvas):
            self._keeper.replace(None, lambda reply: None)

    def _unfinished(self) -> list[Mark]:
        pens = (gesture for gesture in self._gestures if isinstance(gesture, Pen))
        return [Mark(pen.points, pen.width, pen.colour) for pen in pens if len(pen.points)]

    def _forget(self) -> None:
        while self._gestures:
            self._gestures.pop().finish()
        for seat in self.seats:
            seat.history.done.clear()
            seat.history.undone.clear()
