import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.sketch.sketching import (
    Person,
    arc,
    bounds,
    drawings,
    gap,
    line,
    new_table,
    smallest_gap,
)

RULER = [(-10, -100), (10, -100), (10, 100), (-10, 100)]


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_drag_pushes_a_chain_without_turning_it(table, ann, seconds):
    rings = [ann.draw(arc(x, y, 25)) for x, y in ((200, 250), (280, 265), (360, 245))]
    bystander = ann.draw(arc(300, 130, 25))
    before = [bounds(drawing) for drawing in (*rings, bystander)]
    ann.drag((175, 250), (475, 250), seconds)
    moves = np.array([bounds(d) - was for d, was in zip((*rings, bystander), before, strict=True)])
    assert moves[0] == pytest.approx([300, 0, 300, 0])
    assert not moves[:, 1].any() and not moves[3].any()
    assert moves[:, 0] == pytest.approx(moves[:, 2])
    assert 0 < gap(*rings[:2]) < 2.5 and 0 < gap(*rings[1:]) < 2.5


def test_a_small_drawing_can_sit_inside_a_c(table, ann):
    c, small = ann.draw(arc(400, 250, 60, 45, 315)), ann.draw(arc(550, 250, 12))
    before = bounds(c)
    ann.drag((562, 250), (412, 250))
    table.wait(0.5)
    assert bounds(c) == pytest.approx(before)
    assert small.position.get_distance((400, 250)) < 1
    ann.drag((412, 250), (312, 250))
    assert bounds(c)[0] < before[0] - 40 and gap(c, small) > 0


def test_a_slanting_drag_leaves_alone_what_is_beside_its_way(ann):
    ann.draw(arc(200, 120, 15))
    beside = ann.draw(arc(400, 120, 15))
    ann.drag((215, 120), (465, 370), 0)
    assert beside.position == (400, 120)


def test_nothing_is_pushed_off_the_table_and_a_jammed_drawing_lifts_over(table, ann):
    one, other = ann.draw(arc(600, 130, 25)), ann.draw(arc(760, 130, 70))
    finger = ann.drag((575, 130), (790, 130), 0.2, lift=False)
    assert 880 < bounds(other)[2] < 885 and gap(one, other) > 0
    assert one.position.x < 740
    table.wait(1)
    finger.lift()
    assert one.position.x == 815 and gap(one, other) > 0


def test_members_of_a_group_never_collide_however_sudden_the_move(table, ann):
    members = [ann.draw(arc(x, 250, 20)) for x in (300, 346, 392)]
    ann.select(260, 210, 430, 290)
    ann.edit("group")
    ann.draw(arc(150, 250, 20))
    ann.drag((130, 250), (400, 250), 0)
    finger = ann.press(*(members[0].position + (-20, 0)))
    for x, y in ((700, 100), (100, 400), (700, 400), (300, 250)):
        finger.move(x, y, 0)
        assert [m.position - members[0].position for m in members] == [(0, 0), (46, 0), (92, 0)]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(80, 800), st.integers(60, 440)), min_size=6, max_size=6))
def test_two_people_dragging_wildly_never_make_ink_overlap(targets):
    table = new_table()
    ann, bob = Person(table, "mouse-remote-a"), Person(table, "mouse-remote-b")
    for n in range(12):
        ann.draw(arc(250 + n % 4 * 110, 150 + n // 4 * 100, 20 + n * 2, 0, 250, steps=6))
    ann.click("move")
    bob.click("move")
    fingers = ann.press(270, 150), bob.press(622, 350)
    for pair in zip(targets[::2], targets[1::2], strict=True):
        for finger, target in zip(fingers, pair, strict=True):
            finger.glide(*target, 0.05)
        table.step(3)
        assert smallest_gap(table) > 0


def test_a_drawing_in_hand_is_locked_and_shown_so_until_it_is_let_go(table, ann, bob):
    ring, other = ann.draw(arc(400, 250, 40)), bob.draw(arc(250, 250, 20))
    finger = ann.drag((440, 250), (440, 250), lift=False)
    assert table.entities("lock") and ring.details()["held_by"] == ann.source
    before = bounds(ring), ring.length
    bob.drag((360, 250), (360, 100))
    bob.erase(line(400, 180, 400, 320))
    bob.drag((230, 250), (370, 250), 0.2)
    assert (bounds(ring) == before[0]).all() and ring.length == before[1]
    assert gap(ring, other) > 0
    finger.lift()
    assert not table.entities("lock")
    bob.drag((440, 250), (440, 150))
    assert ring.position.y == 150


def test_a_lock_ends_when_its_holder_disconnects(table, ann, bob):
    ring = ann.draw(arc(400, 250, 40))
    ann.drag((440, 250), (450, 250), lift=False)
    del table._sources[ann.source]
    table.wait(0.6)
    assert not table.entities("lock")
    bob.drag((450, 250), (450, 150))
    assert ring.position.y == 150


def test_without_full_physics_objects_move_nothing(table, ann):
    ring = ann.draw(arc(400, 250, 30))
    table.put(RULER, 250, 250).move(550, 250, 0.4)
    assert ring.position == (400, 250)


@pytest.mark.parametrize("seconds", [0.35, 1.5])
def test_with_full_physics_an_object_sweeps_drawings_aside_and_undo_returns_them(table, seconds):
    ann = Person(table, "test", "palette-1")
    rings = [ann.draw(arc(x, 330, 20)) for x in (330, 390, 450)]
    ann.click("physics")
    ruler = table.put(RULER, 200, 330)
    ruler.move(520, 330, seconds)
    ruler.lift()
    table.wait(2)
    assert all(bounds(ring)[0] > 520 or abs(ring.position.y - 330) > 100 for ring in rings)
    assert smallest_gap(table) > 0 and not table.entities("hull")
    ann.click("undo")
    table.wait(0.1)
    assert [tuple(ring.position) for ring in rings] == [(330, 330), (390, 330), (450, 330)]


def test_with_full_physics_a_flat_hand_sweeps_and_draws_nothing(table, ann):
    ring = ann.draw(arc(450, 230, 30))
    ann.click("physics")
    hand = table.put_hand(250, 250)
    hand.move(520, 250, 0.8)
    hand.lift()
    table.wait(1)
    assert drawings(table) == [ring] and len(ring.strands) == 1
    assert ring.position.get_distance((450, 230)) > 80


def test_with_full_physics_an_off_centre_push_spins_and_friction_stops_it(table, ann):
    bar, _ = ann.draw(line(400, 170, 400, 330)), ann.draw(arc(300, 185, 15))
    ann.click("physics")
    ann.drag((285, 185), (430, 185))
    table.wait(2)
    left, _, right, _ = rest = bounds(bar)
    assert right - left > 30 and bar.length == pytest.approx(160, abs=0.01)
    table.wait(0.5)
    assert (bounds(bar) == rest).all() and not table.entities("hull")


def test_with_full_physics_a_flicked_group_slides_on_as_one(table, ann):
    one, other = (ann.draw(arc(x, 250, 20)) for x in (200, 246))
    ann.select(160, 210, 290, 290)
    ann.edit("group")
    ann.click("physics")
    ann.drag((266, 250), (420, 250), 0.2)
    table.wait(2)
    assert other.position.x > 480
    assert one.position.get_distance(other.position) == pytest.approx(46, abs=1.5)
