import pytest

from apps.pinball.placing import count, place
from shieldwall_server.testing import Table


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
