"""The edits that buttons and keys apply to a selection. Each returns whether it did anything."""

from collections.abc import Callable

from shieldwall_server.api import translatable
from .._editor import Editor
from .._model import aabb
from .._model.drawing import Drawing, bounds
from .._model.history import Fragment
from .._model.ink import Pose
from .._model.pacing import paced
from .._model.seat import Seat
from .._ui.selection import is_one_group

_PHYSICS_HINT = translatable("Sweep drawings with a flat hand, or flick them")
_TILT_HINT = translatable("Draw a ball above a ramp: closed shapes fall, lines stay")
_PASTE_STEP = 12 + 12j  # mm from the original, as the seat sees it


def _selected(editor: Editor, seat: Seat) -> list[Drawing]:
    """Return the seat's selection, or an empty list while any of it is held."""
    drawings = editor.canvas.with_groups(seat.selection)
    if any(drawing.holder for drawing in drawings):
        return []
    editor.physics.release(drawings)
    return drawings


def flip(editor: Editor, seat: Seat) -> bool:
    if drawings := _selected(editor, seat):
        step = seat.history.begin()
        step.record_state(drawings)
        mirror = Pose.about(aabb.centre_of(bounds(drawings)), -(seat.facing**2), mirrored=True)
        for drawing in drawings:
            editor.canvas.apply_pose(drawing, mirror)
        editor.depenetration.drop(drawings, step, stay=True)
    return bool(drawings)


def group(editor: Editor, seat: Seat) -> bool:
    drawings = _selected(editor, seat)
    if len(drawings) < 2 or is_one_group(drawings):
        return False
    seat.history.begin().record_state(drawings)
    editor.canvas.set_group(drawings, next(editor.canvas.numbers))
    return True


def ungroup(editor: Editor, seat: Seat) -> bool:
    if drawings := [drawing for drawing in _selected(editor, seat) if drawing.group]:
        seat.history.begin().record_state(drawings)
        editor.canvas.set_group(drawings, 0)
        editor.canvas.mark_unsettled(drawings)
    return bool(drawings)


def copy(editor: Editor, seat: Seat) -> bool:
    if drawings := _selected(editor, seat):
        seat.clipboard = [Fragment(drawing.placed, drawing.group) for drawing in paced(drawings, 6)]
    return bool(drawings)


def delete(editor: Editor, seat: Seat) -> bool:
    drawings, step = _selected(editor, seat), seat.history.begin(separate=True)
    for drawing in paced(drawings, 6):
        step.record_removal(drawing.strands, drawing)
        editor.canvas.remove(drawing)
    return bool(drawings)


def cut(editor: Editor, seat: Seat) -> bool:
    return copy(editor, seat) and delete(editor, seat)


def paste(editor: Editor, seat: Seat) -> bool:
    canvas, fragments = editor.canvas, seat.clipboard
    cost = sum(strand.cost for fragment in fragments for strand in fragment.strands)
    if not (fragments and editor.has_ink_for(cost)):
        return False
    step = seat.history.begin(separate=True, creates=True)
    groups = {fragment.group: fragment.group and next(canvas.numbers) for fragment in fragments}
    centre = aabb.centre_of(aabb.union(s.box for fragment in fragments for s in fragment.strands))
    at, (width, height) = centre + _PASTE_STEP * seat.facing, editor.world.size
    by = complex(min(max(at.real, 0), width), min(max(at.imag, 0), height)) - centre
    seat.tool, seat.selection, pasted = "move", [], []
    for fragment in fragments:
        lines = [
            canvas.line(s.points + by, s.width, s.line.colour) for s in paced(fragment.strands, 3)
        ]
        strands = [line.whole() for line in lines]
        pasted.append(canvas.add(strands, groups[fragment.group]))
        step.record_addition(strands, pasted[-1])
    editor.depenetration.drop(pasted, step)
    seat.selection = pasted if seat.tool == "move" else []
    return True


def select_all(editor: Editor, seat: Seat) -> bool:
    seat.tool, seat.selection = "move", list(editor.canvas)
    return bool(seat.selection)


def undo(editor: Editor, seat: Seat) -> bool:
    if editor.tilt.down and any(step.states for step in list(seat.history.done)[-1:]):
        editor.tilt.set(0)  # or what is put back would fall again
    editor.stop_motion()
    return seat.history.undo()


def redo(editor: Editor, seat: Seat) -> bool:
    editor.stop_motion()
    cost = seat.history.cost_of_redo
    return (not cost or editor.has_ink_for(cost)) and seat.history.redo()


def physics(editor: Editor, _seat: Seat) -> bool:
    editor.physics.switch(not editor.physics.on)
    if editor.physics.on:
        editor.notice.hint(_PHYSICS_HINT)
    return True


def tilt(editor: Editor, seat: Seat) -> bool:
    """Tilt the table towards the seat, or level it."""
    if editor.tilt.down:
        editor.tilt.set(0)
    else:
        on_screen = seat.source or editor.world.at_laptop
        editor.tilt.set(1j if on_screen else 1j * seat.facing, seat.history.begin())
        if all(editor.tilt.holds_in_place([drawing]) for drawing in editor.canvas):
            editor.notice.hint(_TILT_HINT)
    return True


EDITS: dict[str, Callable[[Editor, Seat], bool]] = {
    edit.__name__: edit
    for edit in (flip, group, ungroup, copy, cut, paste, delete, select_all, undo, redo)
} | {"physics": physics, "tilt": tilt}
