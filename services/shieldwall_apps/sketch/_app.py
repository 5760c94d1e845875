"""The Sketch app: it starts a gesture for each press, and runs the parts of a round in order."""

from collections.abc import Iterator
from typing import Any

from shieldwall_server.api import (
    TICK_RATE,
    App,
    Entity,
    Event,
    GhostMove,
    Look,
    Shield,
    Touch,
    translatable,
)
from ._editor import Editor
from ._model.history import UndoStep
from ._model.ink import Mark
from ._model.pacing import paced, share_of_budget
from ._model.seat import Seat, Tool
from ._motion.pushing import push
from ._rules import Rules as SketchRules
from ._storage.canvas_store import CanvasStore
from ._storage.pages import Pages
from ._tools.edits import EDITS
from ._tools.eraser import Eraser
from ._tools.gesture import Gesture
from ._tools.lasso import Lasso
from ._tools.move import Move
from ._tools.palette_drag import PaletteDrag
from ._tools.pen import Pen
from ._ui import icons
from ._ui.ghosts import demonstrate
from ._ui.seats import Seats, SeatView
from ._ui.selection import is_within_border
from ._ui.slope import Slope

_TOOLS: dict[str, Tool] = {"pen": "pen", "eraser": "eraser", "move": "move"}
_KEYS = {
    "1": "pen",
    "2": "eraser",
    "3": "move",
    "t": "tilt",
    "delete": "delete",
    "backspace": "delete",
}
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
_HOLD_HINT = translatable("Hold for a new page")
_IN_USE_HINT = translatable("Someone is still drawing")
_TOOL_RESET_TICKS = 120 * TICK_RATE
_OPENING_TICKS, _OPENING_BUDGETS = 3, 2.5  # so that an ordinary canvas appears at once
_TOUCH_COST = 50.0  # microseconds in a tick
_MAX_WAITING = 600  # actions; beyond this, edits are refused until Sketch has caught up
_MAX_TOOLS = 64  # in use at once; a further finger does nothing, except on a palette
_MAX_UNFINISHED = 192  # likewise, counting the tools whose lift waits for a round
_MANY_PENS = 50  # if there are more, each is drawn in every other tick
_STILL = 20.0  # mm/s; a slower finger may be a smudge, and does not prevent a new page
_FLAT_HAND = 3  # fingertips; with full physics, such a hand sweeps and uses no tool


class Sketch(App):
    """A shared canvas on which people draw, erase and move drawings that push each other."""

    title = "Sketch"
    instruction = "Draw a ball above a ramp, then tilt the page"
    Rules = SketchRules
    rules: SketchRules
    keeps_work = True
    controls = (
        ("Drag", "draw, erase or move: pick the tool on the palette"),
        ("1, 2, 3", "pen, eraser, move"),
        ("T", "tilt the page, or level it"),
        ("Shift and click", "select several, or loop them with the move tool"),
        ("Ctrl Z, Y", "undo, redo"),
        ("Ctrl C, X, V, G", "copy, cut, paste, group"),
    )

    @classmethod
    def picture(cls, scene: str) -> Look:
        return icons.launcher_picture()

    def start(self) -> None:
        world = self.world
        world.add(Entity(icons.paper(world.theme, *world.size), layer=-1))
        logo = world.theme.logo_within(120 * world.scale, 50 * world.scale, 0.3)
        world.add(Entity(logo, (world.size.x / 2, world.size.y * 0.75), layer=-1))
        self._hint = world.add(Entity(icons.empty_hint(), world.size / 2))
        self._hint_opacity, self._hint.players_only = 0.0, True
        self._hint.scale = (max(world.scale, 1),) * 2
        self._slope = world.add(Slope(world))
        self.editor = self.studio = Editor(world, self.rules.ink_points)  # `studio` is public
        self.editor.physics.switch(self.rules.physics)
        self.canvas = self.editor.canvas
        self.seats = Seats(self.canvas, self.rules.palettes, self._on_palette)
        self.canvas.set_covers(self.seats.covers())
        self._on_palettes: list[Touch] = []  # the server reports no lift for these
        self._gestures: list[Gesture] = []
        self._using_tools: set[Touch] = set()  # until they lift
        self._waiting_lifts = 0
        self._rounds = self.editor.rounds
        self._keys = dict(world.sources)
        self._store = CanvasStore(self.editor, self._unfinished, self._reset)
        self._pages = Pages(self.editor, self._store)
        self._used_at = 0  # the last tick in which a tool was moved
        self._show()

    def on_press(self, touch: Touch) -> None:
        if self._is_full and touch not in self._on_palettes:
            return
        view, button = self.seats.claim(touch)
        seat = view.seat
        if self._is_sweeping(touch):
            return
        view.palette.note_press(button)
        if button in (None, "grip", "rotate", "scale"):
            self._using_tools.add(touch)
        if button is None and seat.tool != "move":
            self._gestures.append((Pen if seat.tool == "pen" else Eraser)(self.editor, seat, touch))
        elif button == "grip":
            self._gestures.append(PaletteDrag(self.editor, self.seats, view, touch))
        elif button in (None, "rotate", "scale"):
            self._rounds.defer(self._grab, seat, touch, button)
        elif button and button != "open":
            self._press(view, button, touch.pressed_at)

    def on_lift(self, touch: Touch) -> None:
        if touch in self._using_tools:
            self._using_tools.remove(touch)
            self._waiting_lifts += 1
            self._rounds.defer(self._lift, touch)

    def _on_palette(self, touch: Touch) -> None:
        self._on_palettes.append(touch)
        self.on_press(touch)

    def on_tick(self) -> None:
        for touch in [touch for touch in self._on_palettes if not touch.down]:
            self._on_palettes.remove(touch)
            self.on_lift(touch)
        self.seats.tick()
        self._handle_keys()
        self._update_shields()
        for gesture in self._gestures:
            gesture.sample()
        pens = [gesture for gesture in self._gestures if isinstance(gesture, Pen)]
        for pen in pens if len(pens) <= _MANY_PENS else pens[self.world.tick % 2 :: 2]:
            pen.show()
        if any(gesture.touch.velocity.length > _STILL for gesture in self._gestures):
            self._used_at = self.world.tick
        self._reset_if_idle()
        self._rounds.tick(self._update_canvas, self._budgets)
        self._show()

    def on_command(self, name: str, value: Any) -> None:
        if name == "canvas":
            self._rounds.defer(self._store.handle_request, value)

    def on_stop(self) -> None:
        self._rounds.finish()
        self._store.save()

    def ghost_hands(self) -> list[Iterator[GhostMove]]:
        return [demonstrate(self.world, self.seats)]

    def has_work_in_progress(self) -> bool:
        return not self._store.is_saved or bool(self.rules.archive_minutes and len(self.canvas))

    def status(self) -> dict[str, Any]:
        return {
            "drawings": len(self.canvas),
            "ink": self.canvas.cost,
            "ink_limit": self.canvas.limit,
            "physics": self.editor.physics.on,
            "tilt": bool(self.editor.tilt.down),
            "seats": {seat.name: seat.tool for seat in self.seats},
            "saved": self._store.is_saved and not self._rounds.is_busy,
            "notice": self.editor.notice.text,
            "problem": self._store.problem,
            "replies": self._store.replies,
        }

    @property
    def _is_full(self) -> bool:
        """Whether as many fingers use tools as may at once."""
        in_use = len(self._using_tools)
        return in_use >= _MAX_TOOLS or in_use + self._waiting_lifts >= _MAX_UNFINISHED

    @property
    def _moves(self) -> list[Move]:
        return [gesture for gesture in self._gestures if isinstance(gesture, Move)]

    @property
    def _budgets(self) -> float:
        """The round's share of this tick. It shrinks under a crowd, and on a full canvas."""
        if self.world.tick <= _OPENING_TICKS and not (self._store.is_large or self._waiting_lifts):
            return _OPENING_BUDGETS
        touches = _TOUCH_COST * len(self.world.touches)
        return share_of_budget(touches + self.canvas.load + self.editor.physics.load)

    def _show(self) -> None:
        editor = self.editor
        switches = {"physics": editor.physics.on, "tilt": bool(editor.tilt.down)}
        self.seats.show_palettes(switches, self._pages.can_turn_back)
        self._slope.update(editor.tilt.down)
        self._fade_hint()
        if any(view.palette.is_page_held for view in self.seats.views):
            editor.notice.hint(_HOLD_HINT)

    def _update_canvas(self) -> None:
        """The part of a round that follows the presses, lifts and commands."""
        self.canvas.set_covers(self.seats.covers())
        for gesture in paced(list(self._gestures), 3):
            gesture.update()
        moves = self._moves
        push(self.canvas, [move.drag for move in moves if move.drag])
        self.editor.tilt.tick(self._begin_sweep)
        for move in paced(moves, 20):
            move.follow()
        self.canvas.tick()
        self.editor.depenetration.tick()
        self.seats.show_handles()
        self._store.tick()

    def _lift(self, touch: Touch) -> None:
        """End the gesture of which this was the last finger."""
        for gesture in [gesture for gesture in self._gestures if touch in gesture.touches]:
            if not any(other.down for other in gesture.touches):
                self._gestures.remove(gesture)
                gesture.update()
                gesture.finish()
        self._waiting_lifts -= 1

    def _grab(self, seat: Seat, touch: Touch, handle: str | None) -> None:
        gesture = self._start_move(seat, touch, handle) if handle else self._select(seat, touch)
        if gesture:
            gesture.sample()
            self._gestures.append(gesture)

    def _select(self, seat: Seat, touch: Touch) -> Gesture | None:
        at = complex(*touch.pressed_at)
        drawing = self.editor.pick(at, inside=False, zoom=seat.zoom)
        for move in self._moves:
            on_drawings = drawing is None or drawing in move.drawings
            if move.seat is seat and on_drawings and move.join(touch):
                return None
        adding = bool(_SHIFT & set(self.world.sources.get(touch.source, ())))
        selection = self.canvas.with_groups(seat.selection)
        free = selection and not (adding or any(chosen.holder for chosen in selection))
        if free and (drawing in selection if drawing else is_within_border(selection, at)):
            return self._start_move(seat, touch)
        drawing = drawing or self.editor.pick(at, zoom=seat.zoom)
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
            return Lasso(self.editor, seat, touch)
        return None if adding else self._start_move(seat, touch)

    def _start_move(self, seat: Seat, touch: Touch, handle: str = "") -> Move | None:
        drawings = self.canvas.with_groups(seat.selection)
        if not drawings or any(drawing.holder for drawing in drawings):
            return None
        return Move(self.editor, seat, touch, drawings, handle)

    def _press(self, view: SeatView, button: str, at: tuple[float, float]) -> None:
        seat, (kind, _, number) = view.seat, button.partition(" ")
        if button in _TOOLS:
            seat.tool = _TOOLS[button]
        elif kind == "ink":
            seat.ink, seat.tool = int(number), "pen"
        elif kind == "size":
            seat.size, seat.tool = int(number), "eraser" if seat.tool == "eraser" else "pen"
        elif len(self._rounds.waiting) > _MAX_WAITING:
            self._refuse(at)
        else:
            self._rounds.defer(self._edit, view, button, at)
        if button not in (*EDITS, "page"):
            self._confirm(view, kind, at)

    def _edit(self, view: SeatView, button: str, at: tuple[float, float]) -> None:
        done = self._turn_page() if button == "page" else EDITS[button](self.editor, view.seat)
        if done or (button == "undo" and self._pages.turn_back()):
            self._confirm(view, button, at)
        else:
            self._refuse(at)

    def _turn_page(self) -> bool:
        if self._gestures and self.world.tick < self._used_at + TICK_RATE:
            self.editor.notice.hint(_IN_USE_HINT)
            return False
        return self._pages.turn()

    def _confirm(self, view: SeatView, kind: str, at: tuple[float, float]) -> None:
        seat = view.seat
        if seat.tool != "move":
            seat.selection = []
        if kind == "copy":  # highlight the paste button
            paste = view.palette.position_of("paste")
            at = paste.real, paste.imag
        self.world.emit(Event(kind, at, effect="ring", sound="click", colour=seat.accent, size=22))

    def _refuse(self, at: tuple[float, float]) -> None:
        self.world.emit(Event("refused", at, effect="ring", sound="thump", colour=icons.WARNING))

    def _handle_keys(self) -> None:
        before, self._keys = self._keys, dict(self.world.sources)
        for source, held in self._keys.items():
            for key in (key for key in held if key not in before.get(source, ())):
                keys = _KEYS
                if _CTRL.intersection(held):
                    keys = _CTRL_SHIFT_KEYS if _SHIFT.intersection(held) else _CTRL_KEYS
                if key in keys:
                    view = self.seats.of(source, self.seats.views[0].palette.at)
                    self._press(view, keys[key], view.palette.position)

    def _begin_sweep(self, shield: Shield) -> UndoStep:
        return self.seats.of(shield.source, complex(*shield.position)).seat.history.begin()

    def _is_sweeping(self, touch: Touch) -> bool:
        if not self.editor.physics.is_active or touch.shield is None or touch.shield.is_finger:
            return False
        return sum(other.shield is touch.shield for other in self.world.touches) >= _FLAT_HAND

    def _update_shields(self) -> None:
        """Make shields solid, except for lone fingertips and hands that are using a tool."""
        working: set[Shield | None] = set()
        for gesture in self._gestures:
            if isinstance(gesture, Pen) and self._is_sweeping(gesture.touch):
                gesture.abandon()
            else:
                working.update([touch.shield for touch in gesture.touches])
        paper, idle, sweeping = icons.hand_colours(self.world.theme)
        is_active = self.editor.physics.is_active
        for shield in self.world.shields:
            shield.solid = is_active and not (shield.is_finger or shield in working)
            shield.colour = paper if shield.is_finger else sweeping if shield.solid else idle

    def _fade_hint(self) -> None:
        empty = not (len(self.canvas) or self._gestures)
        self._hint_opacity = min(max(self._hint_opacity + (0.02 if empty else -0.1), 0), 1)
        self._hint.tint = 255, 255, 255, round(255 * self._hint_opacity)

    def _reset_if_idle(self) -> None:
        if self.world.idle_ticks == _TOOL_RESET_TICKS:  # the next person expects the pen
            for seat in (seat for seat in self.seats if not seat.source):
                seat.tool, seat.selection = "pen", []
            self._rounds.defer(self.editor.tilt.set, 0)
        timeout = max(round(self.rules.archive_minutes * 60 * TICK_RATE), 1)
        if self.rules.archive_minutes and self._store.idle_ticks == timeout and len(self.canvas):
            self._rounds.defer(self._store.replace, None, lambda reply: None)

    def _unfinished(self) -> list[Mark]:
        pens = (gesture for gesture in self._gestures if isinstance(gesture, Pen))
        return [Mark(part.points, pen.width, pen.colour) for pen in pens for part in pen.sections]

    def _reset(self) -> None:
        gestures, self._gestures = self._gestures, []
        for gesture in gestures:
            gesture.finish()
        self.editor.tilt.set(0)
        for seat in self.seats:
            seat.history.done.clear()
            seat.history.undone.clear()
