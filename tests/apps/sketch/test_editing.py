import random

import numpy as np
import pytest

from apps.sketch.sketching import (
    Person,
    arc,
    bounds,
    drawings,
    gap,
    ink_of,
    line,
    new_table,
    same_ink,
    smallest_gap,
)

ELL = [*line(360, 200, 360, 300), *line(365, 300, 440, 300)]


def test_two_fingers_turn_and_scale(table):
    ann = Person(table, "test", "palette-1")
    bar = ann.draw(line(360, 330, 440, 330))
    ann.click("move")
    one, other = ann.press(370, 330), ann.press(430, 330)
    one.glide(400, 270, 0.3)
    other.move(400, 390, 0.3)
    one.lift()
    other.lift()
    assert bounds(bar) == pytest.approx([400, 250, 400, 410], abs=0.1)
    assert bar.strands[0].width == pytest.approx(6.4, abs=0.01)


def test_a_mouse_turns_and_scales_by_handles(ann):
    bar = ann.draw(line(360, 250, 440, 250))
    ann.drag((400, 250), (400, 250))
    for name, turn in (("rotate", 1j), ("scale", 2)):
        start = ann.handle(name)
        end = 400 + 250j + (complex(*start) - (400 + 250j)) * turn
        ann.drag(start, (end.real, end.imag))
    assert bounds(bar) == pytest.approx([400, 170, 400, 330], abs=0.1)


def test_flipping_mirrors_left_and_right(ann):
    ell = ann.draw(ELL)
    ann.drag((360, 250), (360, 250))
    ann.edit("flip")
    assert ell.placed[0].points[[0, -1]] == pytest.approx([440 + 200j, 360 + 300j], abs=0.01)


def test_a_group_moves_as_one_until_it_is_ungrouped(ann):
    one, other = (ann.draw(arc(x, 250, 20)) for x in (300, 400))
    ann.click("move")
    ann.trace(arc(350, 250, 100))
    ann.edit("group")
    ann.drag((700, 100), (700, 100))
    ann.drag((280, 250), (280, 200))
    assert (one.position.y, other.position.y) == (200, 200)
    ann.edit("ungroup")
    ann.drag((700, 100), (700, 100))
    ann.drag((280, 200), (280, 150))
    assert (one.position.y, other.position.y) == (150, 200)


def test_a_pasted_copy_glides_calmly_to_a_free_place(table, ann):
    ring = ann.draw(arc(400, 250, 40))
    ann.drag((440, 250), (440, 250))
    ann.edit("copy")
    ann.click("paste")
    _, copy = drawings(table)
    for _ in range(90):
        before = copy.position
        table.step()
        assert copy.position.get_distance(before) < 5
    assert ring.position == (400, 250) and 0 < gap(ring, copy) < 10
    assert copy.length == pytest.approx(ring.length)


def test_many_copies_all_find_room(table, ann):
    ann.draw(arc(400, 250, 25))
    ann.drag((425, 250), (425, 250))
    ann.edit("copy")
    ann.click(*["paste"] * 10)
    table.wait(6)
    assert len(drawings(table)) == 11 and smallest_gap(table) > 0


def test_neighbours_make_room_for_what_has_grown_and_undo_returns_both(table, ann):
    ring, neighbour = ann.draw(arc(400, 250, 30)), ann.draw(arc(335, 250, 15))
    before = ink_of(table)
    ann.drag((430, 250), (430, 250))
    start = ann.handle("scale")
    ann.drag(start, start * 2 - (400, 250))
    table.wait(1.5)
    assert ring.position == (400, 250) and gap(ring, neighbour) > 0
    ann.click("undo")
    assert same_ink(ink_of(table), before)


def test_a_copy_with_no_room_stays_where_it_is(table, ann):
    ann.draw([*line(20, 60, 860, 440), *line(860, 60, 20, 440)])
    ann.drag((230, 155), (230, 155))
    ann.edit("copy")
    ann.click("paste")
    table.wait(0.5)
    before = ink_of(table)
    table.wait(1)
    assert len(drawings(table)) == 2 and same_ink(ink_of(table), before)


def test_every_edit_can_be_undone_and_redone(table, ann):
    def state():
        table.wait(1.2)
        return ink_of(table), sorted(bool(drawing.group) for drawing in drawings(table))

    def turn():
        ann.drag(ann.handle("rotate"), ann.handle("rotate") + (10, 40))

    edits = [
        lambda: ann.draw(ELL),
        lambda: ann.draw(arc(520, 260, 25)),
        lambda: ann.erase(line(340, 250, 380, 250)),
        lambda: ann.drag((420, 300), (540, 270)),
        lambda: (ann.select(200, 100, 760, 400), ann.edit("group")),
        lambda: ann.edit("flip"),
        turn,
        lambda: (ann.edit("copy"), ann.click("paste")),
        lambda: ann.edit("ungroup"),
        lambda: ann.edit("delete"),
    ]
    states = [state()]
    for edit in edits:
        edit()
        states.append(state())
    for button, expected in (("undo", states[-2::-1]), ("redo", states[1:])):
        for ink, groups in expected:
            ann.click(button)
            now = state()
            assert same_ink(now[0], ink) and now[1] == groups


def test_undo_takes_a_stroke_out_of_what_another_has_merged_and_moved(table, ann, bob):
    ann.draw(line(300, 250, 400, 250))
    bob.draw(line(350, 200, 350, 300))
    bob.drag((350, 210), (450, 210))
    ann.click("undo")
    assert bounds(*drawings(table)) == pytest.approx([450, 200, 450, 300], abs=0.01)
    ann.click("undo", "redo")
    assert bounds(*drawings(table)) == pytest.approx([400, 200, 500, 300], abs=0.01)


def test_undo_leaves_what_another_has_moved_since(table, ann, bob):
    ring = ann.draw(arc(300, 250, 20))
    ann.drag((320, 250), (420, 250))
    bob.drag((420, 250), (420, 150))
    ann.click("undo")
    assert ring.position == (400, 150) and table.events[-1].kind == "refused"


def test_undo_does_not_bring_back_what_another_has_erased(table, ann, bob):
    ann.draw(line(300, 250, 400, 250))
    bob.erase(line(350, 200, 350, 300))
    cut = ink_of(table)
    ann.click("undo", "redo")
    assert same_ink(ink_of(table), cut)


def test_undoing_an_erasure_does_not_bring_back_a_stroke_that_its_author_undid(table, ann, bob):
    ann.draw(line(300, 250, 400, 250))
    bob.erase(line(350, 200, 350, 300))
    ann.click("undo")
    bob.click("undo")
    assert not drawings(table)
    ann.click("redo")
    assert ink_of(table).length == pytest.approx(100, abs=0.01)


def test_erased_ink_returns_to_where_another_has_moved_the_rest(table, ann, bob):
    ring = bob.draw(arc(300, 250, 40))
    whole = ring.length
    ann.erase(line(240, 250, 280, 250))
    bob.drag((300, 210), (500, 210))
    ann.click("undo")
    assert drawings(table) == [ring] and ring.length == pytest.approx(whole)
    assert bounds(ring)[0] > 450


def test_undo_waits_while_another_holds_the_ink(table, ann, bob):
    ann.draw(arc(300, 250, 40))
    finger = bob.drag((340, 250), (350, 250), lift=False)
    ann.click("undo")
    assert drawings(table)
    finger.lift()
    ann.click("undo")
    assert not drawings(table)


@pytest.mark.parametrize("seed", range(4))
def test_however_seats_interleave_undoing_all_of_one_leaves_all_of_the_others_ink(seed):
    table, chance = new_table(physics=seed % 2 == 1), random.Random(seed)
    ann, bob = Person(table, "mouse-remote-a"), Person(table, "mouse-remote-b")
    ann.click("ink 0")
    bob.click("ink 1")

    def spot():
        return chance.uniform(300, 560), chance.uniform(150, 350)

    def bobs_length():
        strands = (strand for drawing in drawings(table) for strand in drawing.strands)
        return sum(s.length for s in strands if s.line.colour == bob.palette.seat.colour)

    drawn = 0
    for _ in range(12):
        ann.draw([spot(), spot(), spot()])
        before = bobs_length()
        bob.draw([spot(), spot()])
        drawn += bobs_length() - before
        ann.erase([spot(), spot()])
        chance.choice([ann, bob]).drag(spot(), spot(), 0.1)
    ann.click(*["undo"] * 45)
    assert bobs_length() == pytest.approx(drawn)
    assert np.isclose(ink_of(table).length, drawn)
