"""What buttons and keys do to a seat's selection. Each returns whether it did anything."""

from collections.abc import Callable

from .._editor import Studio
from .._model import boxes as _boxes
from .._model.drawing import Drawing
from .._model.history import Scrap
from .._model.ink import Pose
from .._model.seat import Seat
from .._ui.selection import bounds, is_one_group

_PASTE_STEP = 12 + 12j  # mm from the original, as the seat sees it


def _chosen(studio: Studio, seat: Seat) -> list[Drawing]:
    """Nothing, while any of it is in a hand."""
    drawings = studio.canvas.with_groups(seat.selection)
    if any(drawing.holder for drawing in drawings):
        return []
    studio.tumbling.release(drawings)
    return drawings


def flip(studio: Studio, seat: Seat) -> bool:
    if drawings := _chosen(studio, seat):
        step = seat.history.begin()
        step.handle(drawings)
        mirror = Pose.about(_boxes.centre_of(bounds(drawings)), -(seat.facing**2), mirrored=True)
        for drawing in drawings:
            studio.canvas.fix(drawing, mirror)
        studio.settling.drop(drawings, step, stay=True)
    return bool(drawings)


def group(studio: Studio, seat: Seat) -> bool:
    drawings = _chosen(studio, seat)
    if len(drawings) < 2 or is_one_group(drawings):
        return False
    seat.history.begin().handle(drawings)
    studio.canvas.set_group(drawings, next(studio.canvas.numbers))
    return True


def ungroup(studio: Studio, seat: Seat) -> bool:
    if drawings := [drawing for drawing in _chosen(studio, seat) if drawing.group]:
        seat.history.begin().handle(drawings)
        studio.canvas.set_group(drawings, 0)
        studio.canvas.cast_off(drawings)
    return bool(drawings)


def copy(studio: Studio, seat: Seat) -> bool:
    if drawings := _chosen(studio, seat):
        seat.clipboard = [Scrap(drawing.placed, drawing.group) for drawing in drawings]
    return bool(drawings)


def delete(studio: Studio, seat: Seat) -> bool:
    drawings, step = _chosen(studio, seat), seat.history.begin(apart=True)
    for drawing in drawings:
        step.take(drawing.strands, drawing)
        studio.canvas.remove(drawing)
    return bool(drawings)


def cut(studio: Studio, seat: Seat) -> bool:
    return copy(studio, seat) and delete(studio, seat)


def paste(studio: Studio, seat: Seat) -> bool:
    canvas, scraps = studio.canvas, seat.clipboard
    if not (scraps and studio.has_ink_for(sum(s.cost for scrap in scraps for s in scrap.strands))):
        return False
    step = seat.history.begin(apart=True, creates=True)
    groups = {scrap.group: scrap.group and next(canvas.numbers) for scrap in scraps}
    centre = _boxes.centre_of(_boxes.union(s.box for scrap in scraps for s in scrap.strands))
    at, (width, height) = centre + _PASTE_STEP * seat.facing, studio.world.size
    by = complex(min(max(at.real, 0), width), min(max(at.imag, 0), height)) - centre
    seat.tool, seat.selection = "move", []
    for scrap in scraps:
        strands = [
            canvas.line(s.points + by, s.width, s.line.colour).whole() for s in scrap.strands
        ]
        seat.selection.append(canvas.add(strands, groups[scrap.group]))
        step.add(strands, seat.selection[-1])
    studio.settling.drop(seat.selection, step)
    return True


def select_all(studio: Studio, seat: Seat) -> bool:
    seat.tool, seat.selection = "move", list(studio.canvas)
    return bool(seat.selection)


def undo(studio: Studio, seat: Seat) -> bool:
    studio.halt()
    return seat.history.undo()


def redo(studio: Studio, seat: Seat) -> bool:
    studio.halt()
    cost = seat.history.cost_of_redo
    return (not cost or studio.has_ink_for(cost)) and seat.history.redo()


def physics(studio: Studio, _seat: Seat) -> bool:
    studio.tumbling.switch(not studio.tumbling.on)
    return True


EDITS: dict[str, Callable[[Studio, Seat], bool]] = {
    edit.__name__: edit
    for edit in (flip, group, ungroup, copy, cut, paste, delete, select_all, undo, redo, physics)
}
