import math
import random

import pytest

from shieldwall._geometry.silhouettes import pointing_hand
from shieldwall_apps.stack import Stack
from shieldwall_apps.stack._grip import snapped
from shieldwall_apps.stack._scenes import LEAN, extent
from shieldwall_server.testing import Thing
from support.stacking import Builder

BLOCK = [(-40, -20), (40, -20), (40, 20), (-40, 20)]


def degrees(brick):
    return math.degrees(brick.angle) % 180


def test_a_tap_on_the_sky_drops_a_brick_that_is_heard_and_comes_to_rest():
    table = Builder()
    table.tap(table.middle, 60)
    table.settle()
    (brick,) = table.entities("brick")
    assert table.floor - brick.position.y == pytest.approx(4, abs=0.1)
    assert any(event.sound == "knock" for event in table.events)


def test_a_tap_on_the_tray_chooses_and_a_drag_from_it_brings_a_piece():
    table = Builder()
    table.tap(*table.button("upright"))
    assert (table.bricks, table.app.piece) == ([], "upright")
    finger = table.press(*table.button("pair"))
    finger.move(table.middle, 300)
    finger.move(table.middle, table.floor)
    table.step(10)
    finger.lift()
    table.settle()
    assert [degrees(brick) for brick in table.bricks] == pytest.approx([100, 80], abs=0.3)


def test_one_pointer_can_build_a_house_of_cards():
    table = Builder()
    for x, height, piece in (
        (-30, 36, "pair"),
        (30, 36, "pair"),
        (0, 76, "flat"),
        (0, 118, "pair"),
    ):
        table.place(x, height, piece)
        table.settle()
    assert table.app.status()["height_mm"] == pytest.approx(4 * extent(LEAN)[1] + 8, abs=0.5)


def test_snapping_is_to_eighths_and_to_a_lean_either_way():
    found = {round(math.degrees(snapped(math.radians(a)))) % 180 for a in range(-400, 400)}
    assert found == {0, 45, 80, 90, 100, 135}


@pytest.mark.parametrize(("snap", "turned"), [(True, 80), (False, 72)])
def test_a_second_finger_turns_a_brick(snap, turned):
    table = Builder()
    if not snap:
        table.click("snap")
    table.press(400, 200)
    second = table.press(460, 200)
    second.move(400 + 60 * math.cos(math.radians(72)), 200 + 60 * math.sin(math.radians(72)))
    table.step(20)
    (brick,) = table.bricks
    assert degrees(brick) == pytest.approx(turned, abs=0.5)


def test_keys_and_pads_turn_a_brick_for_a_mouse():
    table = Builder()
    finger = table.press(400, 200, source="mouse")
    table.keys = ["e"]
    table.step(25)
    table.keys = []
    table.step(15)
    assert degrees(table.bricks[0]) == pytest.approx(80, abs=0.5)
    finger.move(48, 48)
    finger.move(400, 200)
    table.step(15)
    assert degrees(table.bricks[0]) == pytest.approx(45, abs=0.5)


@pytest.mark.parametrize(("snap", "turned"), [(True, 80), (False, 10)])
def test_the_wheel_turns_the_brick_of_the_mouse_alone(snap, turned):
    table = Builder(snap=snap)
    table.press(200, 200), table.press(400, 200, source="mouse")
    for key in ("wheel_down", "wheel_down", "wheel_up", "wheel_down"):
        for table.keys in [key], []:
            table.step()
    table.step(15)
    assert [degrees(brick) for brick in table.bricks] == pytest.approx([0, turned], abs=0.5)


def test_several_people_build_at_once():
    table = Builder()
    for level in range(3):
        fingers = [table.press(x, 200) for x in (200, 400, 600)]
        for finger in fingers:
            finger.glide(finger.x, table.floor - 8 * level, 0.3)
        table.wait(0.5)
        assert table.app.status()["held"] == 3
        for finger in fingers:
            finger.lift()
    table.settle()
    places = sorted((round(b.position.x), round(table.floor - b.position.y)) for b in table.bricks)
    assert places == [(x, height) for x in (200, 400, 600) for height in (4, 12, 20)]


def test_a_held_brick_stops_at_a_structure_and_shoves_it_only_if_one_insists():
    table = Builder("tower")
    finger = table.press(200, 200)
    finger.move(table.middle - 60, 200, 0.1)
    table.step(6)
    assert table.bricks[-1].position.x == pytest.approx(table.middle - 75, abs=1)
    assert max(table.shifts()) == 0
    finger.move(table.middle + 100, 200, 0.5)
    table.wait(2)
    assert max(table.shifts()) > 100


def test_a_brick_is_carried_with_all_that_it_bears():
    table = Builder("tower")
    finger = table.press(*table.bricks[30].position)
    finger.move(finger.x, finger.y - 20)
    finger.move(250, finger.y)
    finger.move(250, table.floor + 10)
    table.step(15)
    finger.lift()
    table.settle()
    assert max(table.shifts()[:30]) == 0
    for level, brick in enumerate(table.bricks[30:]):
        assert tuple(brick.position) == pytest.approx((250, table.floor - 4 - 8 * level), abs=1)


@pytest.mark.parametrize("scene", ["cards", "wall", "tower", "lean"])
def test_a_finger_that_waits_carries_the_whole_structure(scene):
    table = Builder(scene, delay=2)
    finger = table.press(*table.bricks[-1].position)
    table.wait(1.3)
    finger.move(finger.x - 120, finger.y - 25)
    finger.move(finger.x, finger.y + 30)
    table.step(15)
    finger.lift()
    table.settle()
    assert table.shifts() == pytest.approx([120] * len(table.shifts()), abs=3)


@pytest.mark.parametrize("scene", ["overhang", "lean", "cards", "tee", "wall"])
def test_touching_a_brick_without_moving_it_brings_nothing_down(scene):
    table = Builder(scene, delay=2)
    finger = table.press(*table.bricks[1].position)
    table.step(10)
    finger.lift()
    table.settle()
    assert max(table.shifts()) < 1


def test_a_thrown_weight_brings_down_the_house():
    table = Builder("cards")
    table.click("weight")
    finger = table.press(90, 200)
    finger.move(220, 190, 0.09)
    finger.lift()
    table.wait(2)
    assert max(table.shifts()) > 200


@pytest.mark.parametrize("seconds", [0.3, 6], ids=["fast", "slow"])
def test_a_flat_hand_knocks_down_and_makes_no_bricks(seconds):
    table = Builder("tower")
    hand = table.put_hand(table.middle - 130, 300)
    hand.move(table.middle + 20, 300, seconds)
    table.wait(1)
    assert len(table.bricks) <= 50
    assert table.shifts()[-1] > 100


def test_an_object_props_a_brick_perfectly_still_until_it_is_lifted():
    table, chance = Builder(), random.Random(1)
    block = table.put(BLOCK, table.middle, 300)
    brick = table.place(0, table.floor - 270)
    table.settle()
    table.remember()
    for _ in range(120):
        block.x, block.y = table.middle + chance.uniform(-1, 1), 300 + chance.uniform(-1, 1)
        table.step()
    assert brick.position.y == pytest.approx(275, abs=2)
    assert max(table.shifts()) == 0
    block.lift()
    table.settle()
    assert table.floor - brick.position.y == pytest.approx(4, abs=0.1)


def test_an_object_lifts_what_lies_on_it_and_props_what_leans():
    table = Builder()
    block = table.put(BLOCK, table.middle + 50, table.floor - 50)
    leaning = table.lay(0, extent(LEAN)[1], -LEAN)
    lying = table.lay(55, 77)
    table.settle()
    assert 95 < degrees(leaning) < 110
    block.move(block.x + 60, block.y - 100, 1)
    table.settle()
    assert table.floor - lying.position.y == pytest.approx(175, abs=4)
    assert abs(math.sin(leaning.angle)) < 0.01


def test_a_hand_that_is_only_put_down_on_a_structure_leaves_it_be():
    table = Builder("cards")
    hand = table.put_hand(table.middle, 300)
    table.wait(0.5)
    hand.lift()
    assert (max(table.shifts()), len(table.bricks)) == (0, 40)


def test_undo_takes_back_a_brick_a_move_a_blow_and_a_clearing():
    def layout():
        table.settle()
        return sorted((round(b.at.real), round(b.at.imag), b.paint) for b in table.bricks)

    table = Builder("vee")
    layouts = [layout()]
    brick = table.place(150, 4)
    layouts.append(layout())
    finger = table.press(*brick.position)
    finger.move(finger.x + 60, finger.y - 5)
    finger.lift()
    layouts.append(layout())
    hand = table.put_hand(table.middle - 130, table.floor - 90, fingertips=False)
    hand.move(table.middle - 20, hand.y, 0.3)
    hand.lift()
    layouts.append(layout())
    table.click("weight")  # only a choice, and no move
    table.click("clear")
    assert len(set(map(tuple, layouts))) == 4
    for expected in [*reversed(layouts), layouts[0]]:
        table.click("undo")
        assert layout() == expected


def test_a_key_undoes_the_brick_in_the_hand():
    table = Builder("vee")
    table.press(200, 200, source="mouse")
    table.keys = ["z"]
    table.step(2)
    assert (len(table.bricks), table.app.status()["held"]) == (2, 0)


def test_one_button_opens_the_scenes_and_a_press_on_the_sky_only_closes_them():
    def offered():
        return [button.name for button in table.entities("button") if button.name in Stack.scenes]

    table = Builder("levels")
    assert not offered()
    table.click("scenes")
    assert offered() == list(Stack.scenes)
    table.tap(150, 200)
    assert not offered() and not table.bricks


def test_a_finger_must_stay_to_clear_the_table():
    table = Builder("wall")
    table.tap(*table.button("clear"))
    table.wait(1)
    assert table.bricks
    table.press(*table.button("clear"))
    table.wait(1)
    assert not table.bricks


def test_at_the_limit_a_stray_brick_goes_and_no_structure_does():
    table = Builder("tower", bricks=60)
    for level in range(9):
        table.lay(-150, 4 + 8 * level)
    stray = table.lay(150, 4)
    table.settle()
    table.place(-150, 76)
    table.settle()
    assert (len(table.bricks), stray.alive) == (60, False)
    table.tap(600, 100)
    assert (len(table.bricks), table.events[-1].kind) == (60, "full")


def test_an_abandoned_table_is_set_up_again():
    table = Builder("vee", abandon_seconds=1)
    table.tap(200, 200)
    table.wait(1.2)
    assert len(table.entities("brick")) == 2


def test_a_trembling_finger_builds_an_overhang_with_a_counterweight():
    table, chance = Builder(delay=3), random.Random(2)
    edge = table.arena.right
    for piece, x, height in (("flat", -6, 4), ("weight", -27, 22)):
        table.click(piece)
        finger = table.press(edge + x, 300)
        finger.move(edge + x, table.floor - height - 3)
        for _ in range(20):
            finger.x = edge + x + chance.uniform(-1, 1)
            table.step(2)
        finger.lift()
        table.settle()
    far = table.place(edge + 26 - table.middle, 12)
    table.settle()
    assert far.position.x + 37.5 - edge == pytest.approx(63.5, abs=1)
    assert len(table.bricks) == 3


def test_a_brick_can_be_pulled_out_of_a_wall():
    table = Builder("wall")
    brick = table.bricks[4]
    finger = table.press(*brick.position)
    finger.move(finger.x - 170, finger.y, 0.5)
    table.step(20)
    assert brick.position.x == pytest.approx(finger.x, abs=1)


def test_a_ring_shows_that_waiting_will_take_the_whole_structure():
    table = Builder("cards")
    table.press(*table.bricks[0].position)
    table.wait(0.7)
    (reach,) = table.app._selections
    assert reach.ring.look and len(reach.bricks) == 1
    table.wait(0.5)
    assert not reach.ring.look and len(reach.bricks) == 40


def test_a_pointing_hand_builds_beside_a_structure_without_touching_it():
    table = Builder("tower")
    hand = table._put(Thing(table, (250, 100), -math.pi / 2, pointing_hand(), "test"))
    hand.move(table.middle + 3, 30, 0.5)
    hand.move(table.middle + 3, 50)
    table.step(10)
    hand.lift()
    table.settle()
    assert (max(table.shifts()), table.app.status()["height_mm"]) == (
        0,
        pytest.approx(408, abs=0.2),
    )


def test_a_crowd_that_presses_at_once_gets_a_brick_each_and_can_drop_them():
    table = Builder()
    places = [(150 + 100 * (n % 6), 60 + 100 * (n // 6)) for n in range(18)]
    fingers = [Thing(table, at, None, None, "test") for at in places]
    table.step(20)
    assert [tuple(brick.position) for brick in table.bricks] == [
        pytest.approx(at, abs=0.1) for at in places
    ]
    for finger in fingers[12:]:
        finger.lift()
    table.wait(1)
    assert [table.floor - b.position.y for b in table.bricks[12:]] == pytest.approx(
        [4] * 6, abs=0.2
    )


@pytest.mark.parametrize(("objects", "held"), [(0, 32), (4, 32), (10, 26)])
def test_a_finger_beyond_the_limit_gets_no_brick(objects, held):
    table = Builder()
    for n in range(objects):
        table.put([(-4, -4), (4, -4), (0, 4)], 200 + 20 * n, 400)
    for n in range(34):
        table.press(45 + 79 * (n % 11), 30 + 79 * (n // 11))
    table.step(3)
    assert table.app.status()["held"] == held


def test_a_crowd_that_lets_go_at_once_throws_every_brick():
    table = Builder()
    fingers = [Thing(table, (150 + 100 * n, 200), None, None, "test") for n in range(6)]
    fingers += [Thing(table, (150 + 100 * n, 100), None, None, "test") for n in range(6)]
    table.step(15)
    for _ in range(6):
        for finger in fingers:
            finger.x += 10
        table.step()
    for finger in fingers:
        table._things.remove(finger)
    table.step()
    assert table.app.status()["held"] == 9
    table.step(3)
    assert [brick.body.velocity.x for brick in table.bricks] == pytest.approx([600] * 12, abs=1)


def test_presses_that_come_faster_than_they_are_taken_do_not_pile_up():
    table = Builder()
    for _ in range(3):
        table._things.clear()
        for n in range(200):
            Thing(table, (100 + 3 * n, 100), None, None, "test")
        table.step()
    assert len(table.app._presses) <= 256
