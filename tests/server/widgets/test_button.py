import math

import pytest

from shieldwall_server.api import App, Button, Entity, Vec2d
from shieldwall_server.testing import Table

AT = 400, 200


class Panel(App):
    def start(self):
        self.calls = []

    def on_press(self, touch):
        self.calls.append("press")

    def on_lift(self, touch):
        self.calls.append("lift")


def add_button(table, at=AT, name="action", parent=None, **options):
    calls = table.app.calls
    return table.world.add(Button("Go", at, lambda: calls.append(name), **options), parent)


def test_a_tap_acts_at_the_lift_and_is_kept_from_the_app():
    table = Table(Panel)
    button = add_button(table)
    idle = button.look
    finger = table.press(*AT)
    assert (table.app.calls, button.touch.position) == ([], pytest.approx(AT, abs=0.1))
    assert button.look is not idle
    finger.lift()
    table.tap(400, 225)
    assert (table.app.calls, button.touch, button.look) == (["action", "press", "lift"], None, idle)


def test_a_finger_that_slides_off_or_on_does_nothing():
    table = Table(Panel)
    add_button(table)
    for start, end in (AT, (450, 200)), ((450, 200), AT):
        finger = table.press(*start)
        finger.move(*end)
        finger.lift()
    assert table.app.calls == ["press", "lift"]


def test_an_instant_button_acts_once_at_the_press():
    table = Table(Panel)
    add_button(table, instant=True)
    finger = table.press(*AT)
    assert table.app.calls == ["action"]
    finger.lift()
    assert table.app.calls == ["action"]


@pytest.mark.parametrize("instant", [False, True])
def test_a_hold_acts_once_after_its_time_and_taps_do_not_add_up(instant):
    table = Table(Panel)
    add_button(table, hold=0.5, instant=instant)
    for _ in range(40):
        table.tap(*AT)
    finger = table.press(*AT)
    table.step(28)
    assert table.app.calls == []
    table.step()
    assert table.app.calls == ["action"]
    table.wait(2)
    finger.lift()
    assert table.app.calls == ["action"]


def test_a_mouse_need_not_hold():
    table = Table(Panel, laptop=True)
    add_button(table, hold=2)
    table.tap(*AT)
    assert table.app.calls == ["action"]


@pytest.mark.parametrize("options", [{}, {"instant": True}, {"hold": 0.2}])
def test_a_flat_hand_presses_nothing(options):
    table = Table(Panel)
    add_button(table, **options)
    hand = table.put_hand(AT[0] + 10, AT[1] + 106)
    assert min(touch.position.get_distance(AT) for touch in table.world.touches) < 18
    table.wait(0.5)
    hand.lift()
    assert "action" not in table.app.calls


def test_a_button_can_be_made_to_take_a_palm():
    table = Table(Panel)
    add_button(table, instant=True, palms=True)
    table.put_hand(AT[0] + 10, AT[1] + 106)
    assert "action" in table.app.calls


def test_fingers_that_land_one_by_one_on_a_panel_of_points_are_a_palm():
    table = Table(Panel)
    add_button(table)
    for finger in [table.press(400 + 30 * n, 200) for n in range(4)]:
        finger.lift()
    assert "action" not in table.app.calls


def test_two_people_can_tap_neighbouring_buttons_together():
    table = Table(Panel)
    add_button(table, name="a"), add_button(table, (440, 200), "b")
    for finger in table.press(*AT), table.press(440, 200):
        finger.lift()
    assert table.app.calls == ["a", "b"]


def test_the_highest_button_takes_the_press_and_a_removed_one_takes_none():
    table = Table(Panel)
    top = add_button(table, name="top", layer=111)
    add_button(table, name="bottom")
    table.tap(*AT)
    finger = table.press(*AT)
    table.world.remove(top)
    finger.lift()
    table.tap(*AT)
    table.world.add(top)
    table.tap(*AT)
    assert table.app.calls == ["top", "bottom", "top"]
    assert top.icon.alive


def test_an_oblong_button_is_pressed_where_its_parent_has_put_it():
    table = Table(Panel)
    parent = table.world.add(Entity(None, AT, angle=math.pi / 2))
    parent.scale = 2, 2
    add_button(table, (50, 0), parent=parent, width=100)
    table.tap(*Vec2d(*AT) + (0, 195))
    table.tap(*Vec2d(*AT) + (45, 100))
    assert table.app.calls == ["action", "press", "lift"]


def test_the_menu_button_survives_an_app_that_removes_everything():
    table = Table(Panel)
    for entity in table.world.entities:
        table.world.remove(entity)
    table.step()
    assert len(table.entities("menu")) == 2
