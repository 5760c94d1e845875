import pytest

from apps.pinball.placing import count, place
from shieldwall_server.testing import Table, Thing
from support.drawn import texts


def angles(table):
    return [flipper.angle for flipper in table.entities("flipper")]


def moved(table, before):
    return [now != then for now, then in zip(angles(table), before, strict=True)]


@pytest.mark.parametrize(
    ("at", "source", "expected"),
    [
        ((176, 424), "test", [True, False]),
        ((709, 424), "test", [False, True]),
        ((60, 480), "test", [True, False]),
        ((490, 440), "test", [False, True]),
        ((442, 230), "test", [False, False]),
        ((442, 230), "mouse", [True, True]),
        ((176, 424), "mouse", [True, False]),
    ],
)
def test_flippers_answer_on_the_tick_of_a_touch(table, at, source, expected):
    before = angles(table)
    table.press(*at, source=source)
    assert moved(table, before) == expected


@pytest.mark.parametrize(("others", "flips"), [(63, True), (64, False)])
def test_a_press_after_too_many_others_in_its_tick_works_nothing(table, others, flips):
    before = angles(table)
    for n in range(others):
        Thing(table, (410 + n, 230), None, None, "test")
    table.press(60, 480)
    assert moved(table, before) == [flips, False]


@pytest.mark.parametrize(("key", "side"), [("left", 0), ("z", 0), ("right", 1), ("slash", 1)])
def test_keys_work_the_flippers(table, key, side):
    before, table.keys = angles(table), [key]
    table.step()
    assert moved(table, before) == [side == 0, side == 1]
    table.keys = []
    table.step(30)
    assert angles(table) == before


def test_the_briefest_tap_is_a_whole_stroke(table):
    rest = angles(table)[0]
    table.tap(176, 424)
    table.step(4)
    assert rest - angles(table)[0] == pytest.approx(0.942, abs=0.001)


def test_blind_presses_use_up_the_power_and_a_pause_brings_it_back(table):
    place(table, 204 + 100j)
    for _ in range(12):
        table.tap(176, 424)
        table.step(6)
    assert count(table, "flip") < 12 and count(table, "no_power") > 1
    assert "WAIT FOR THE BALL" in [text for text, *_ in texts(table)]
    place(table, 204 + 100j)
    table.wait(1.6)
    table.press(176, 424)
    assert table.entities("flipper")[0].pressed


def test_flippers_that_are_held_up_drop(table):
    place(table, 287 + 322j, 130j)
    rest, table.keys = angles(table), ["z", "slash"]
    table.wait(2.5)
    assert moved(table, rest) == [True, True]
    table.wait(1)
    assert angles(table) == rest


def test_a_click_that_strikes_the_ball_costs_no_power(table):
    flipper = table.entities("flipper")[0]
    place(table, flipper.pivot + flipper.heading * (40 - 19j))
    table.tap(442, 100, source="mouse")
    table.step(8)
    assert table.app.status()["power"] > 0.95


def test_the_plunger_is_stronger_when_held_or_dragged():
    speeds = []
    for ticks, drag in ((1, 0), (70, 0), (1, 45)):
        table = Table("pinball")
        finger = table.press(819, 445)
        finger.move(819, 445 + drag, ticks / 60)
        finger.lift()
        table.step(6)
        speeds.append(-table.entities("ball")[0].details()["velocity"][1])
    assert 750 < speeds[0] < 900 < 1050 < min(speeds[1:])


def test_space_or_a_click_anywhere_launches():
    keyboard, mouse = Table("pinball"), Table("pinball")
    keyboard.keys = ["space"]
    keyboard.step(10)
    keyboard.keys = []
    mouse.tap(300, 100, source="mouse")
    for table in (keyboard, mouse):
        table.step(10)
        assert count(table, "launch") == 1 and table.app.phase == "playing"


def test_a_finger_at_a_flipper_is_no_obstacle_and_one_up_the_field_is(table):
    table.press(442, 400)
    table.press(442, 250)
    assert [shield.solid for shield in table.world.shields] == [False, True]
    ball = place(table, 442 + 370j, 200j)
    table.step(14)
    assert ball.at.imag > 420 and count(table, "block") == 0


@pytest.mark.parametrize(("laptop", "words"), [(False, "TOUCH TO PLAY"), (True, "CLICK TO PLAY")])
def test_the_invitation_names_the_input_at_hand(laptop, words):
    table = Table("pinball", laptop=laptop)
    table.step(3)
    assert [text for text, *_ in texts(table) if text.endswith("TO PLAY")] == [words]
