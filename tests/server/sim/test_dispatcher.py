import math

from shieldwall import Frame
from shieldwall_server.api import App, Button, Entity, box
from shieldwall_server.testing import Table


class Listener(App):
    def start(self):
        self.calls = []

    def on_key(self, key):
        super().on_key(key)
        self.calls.append(key)

    def on_tag(self, tag, shield):
        self.calls.append((tag, round(shield.position.x)))

    def on_tag_lost(self, tag, shield):
        self.calls.append((-tag, round(shield.position.x)))


def test_a_key_is_reported_once_for_each_press_however_short():
    table = Table(Listener)
    table.keys = ["n"]
    table.step(5)
    keys = ("a",), (), ("a",), ()
    table._inputs += [Frame("other", 0, n, 0, keys=held) for n, held in enumerate(keys)]
    table.step(2)
    assert table.app.calls == ["n", "a", "a"]


def test_tags_are_reported_as_they_come_and_go_and_again_to_a_new_run():
    table = Table(Listener)
    table.put(box(50, 50), 100, 100)
    first = table.put(box(50, 50), 200, 100, tag=7)
    table.put(box(50, 50), 400, 100, tag=7)
    first.move(300, 100)
    first.lift()
    assert table.app.calls == [(7, 200), (7, 400), (-7, 300)]
    table.world.restart()
    table.step(2)
    assert table.app.calls == [(7, 400)]


class OfTheFirstRelease(App):
    """It uses, for its own purposes, names that the API took later."""

    on_tag_lost = 3

    def title(self):
        return "mine"

    def start(self):
        self.calls, self.on_tag, world = [], False, self.world
        world.scale = world.theme = world.after = world.animate = world.translate = "mine"
        entity = world.add(Entity())
        entity.parent = entity.children = "mine"
        world.add(Button("Go", (100, 300)))

    def on_tick(self):
        [self.on_key(key, True) for key in self.world.keys]

    def on_key(self, key, down):
        self.calls.append(key)


def test_an_older_app_keeps_the_names_that_it_already_used():
    table = Table(OfTheFirstRelease)
    table.put(box(50, 50), 200, 100, tag=7).lift()
    table.keys = ["n"]
    table.step()
    assert (table.app.calls, table.world.scale) == (["n"], "mine")


def test_an_app_that_calls_its_own_hook_is_told_the_remedy(caplog):
    Table(OfTheFirstRelease)
    assert any("on_key" in line and "another name" in line for line in caplog.messages)


def test_a_button_that_is_turned_in_a_stretched_parent_takes_a_press_at_its_far_end():
    table, pressed = Table(App), []
    parent = table.world.add(Entity(at=(400, 100)))
    button = table.world.add(
        Button("go", (0, 50), lambda: pressed.append(button), width=80), parent
    )
    parent.scale, button.scale, button.angle = (1, 2), (2, 1), math.pi / 2
    table.tap(400, 200 + 155)
    table.tap(400, 200 + 260)
    assert pressed == [button]
