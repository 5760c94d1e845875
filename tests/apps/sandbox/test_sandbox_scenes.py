import random

import pytest

from shieldwall._base.errors import UserError
from shieldwall_apps.sandbox import Sandbox
from shieldwall_server._manipulation.manipulator import TECHNIQUES
from shieldwall_server.testing import Table
from support.drawn import texts
from support.pieces import put_mug

LIGHT = {"grains": 150}


def play_roughly(table, seed):
    """A finger, a hand and a mug, all over the table, under each technique in turn."""
    dice, (width, height) = random.Random(seed), table.world.size
    things = [table.press(width * 0.2, height * 0.24), table.put_hand(width / 2, height / 2)]
    things.append(put_mug(table, width * 0.7, height * 0.6))
    for technique in TECHNIQUES:
        table.world.technique = technique
        for thing in things:
            thing.glide(dice.uniform(0, width), dice.uniform(0, height), 0.25)
        table.wait(0.25)
    for thing in things:
        thing.lift()
    table.wait(0.3)


def push(table, name):
    """Tap the first button of that name."""
    button = next(b for b in table.entities("button") if b.details()["name"] == name)
    table.tap(*button.position)
    table.wait(0.3)


@pytest.mark.parametrize("scene", Sandbox.scenes)
def test_rough_play_loses_nothing_and_repeats_exactly(scene):
    tables = [Table("sandbox", scene=scene, rules=LIGHT, rate=30, jitter=0.5) for _ in range(2)]
    for table in tables:
        play_roughly(table, 1)
    assert tables[0]._simulation.run.digest() == tables[1]._simulation.run.digest()
    for entity in table.world.entities:
        assert not entity.body or (0 < entity.position.x < 885 and 0 < entity.position.y < 498)


@pytest.mark.parametrize("size", [(885, 498), (1200, 900), (400, 300), (350, 560), (3000, 1700)])
@pytest.mark.parametrize("scene", Sandbox.scenes)
def test_a_scene_begins_at_rest_on_any_table(scene, size):
    table = Table("sandbox", scene=scene, size=size, rules=LIGHT)
    placed = {entity: entity.position for entity in table.world.entities if entity.body}
    table.wait(0.3)
    assert all(entity.position.get_distance(at) < 1 for entity, at in placed.items())
    assert all(0 < x < size[0] and 0 < y < size[1] for x, y in placed.values())


def test_the_playground_has_boxes_and_balls():
    assert {"box", "ball", "soft"} <= {entity.kind for entity in Table("sandbox").world.entities}


def test_the_config_chooses_the_technique_and_a_mistake_is_named():
    table = Table("sandbox", rules={"technique": "joints", "feedback": True, "buttons": False})
    assert (table.world.technique, table.world.feedback) == ("joints", True)
    assert not table.entities("button")
    with pytest.raises(UserError, match=r"technique.*particles"):
        Table("sandbox", rules={"technique": "magnets"})


def test_buttons_choose_technique_feedback_and_scene():
    table = Table("sandbox", rules={"offer_techniques": True})
    techniques, scenes = table.entities("button")[:2]
    table.tap(*techniques.position)
    table.wait(0.3)
    push(table, "particles")
    push(table, "feedback")
    table.tap(*scenes.position)
    table.wait(0.3)
    push(table, "cloth")
    assert table.app.status() == {"scene": "cloth", "technique": "particles", "feedback": True}
    assert table.entities("cloth")
    assert not (table.entities("box") or table.world.space.constraints)


def test_a_hand_laid_on_a_button_does_not_push_it():
    table = Table("sandbox")
    x, y = table.entities("button")[0].position
    table.put_hand(x + 10, y + 106)  # its middle fingertip
    assert len(table.entities("button")) == 2


@pytest.mark.parametrize("offered", [False, True])
def test_visitors_are_offered_the_techniques_only_if_the_config_asks(offered):
    table = Table("sandbox", rules={"offer_techniques": True} if offered else {})
    for handle in table.entities("button"):
        table.tap(*handle.position)
        names = {button.details()["name"] for button in table.entities("button")}
        assert offered or names == {"more", *Sandbox.scenes}
    assert ("joints" in names) == offered
    assert any("joints" in meaning for _, meaning in table.app.controls) == offered


@pytest.mark.parametrize("size", [(560, 350), (350, 560), (1700, 3000)])
@pytest.mark.parametrize("offered", [False, True])
def test_open_menus_fit_the_table(size, offered):
    table = Table("sandbox", size=size, rules={"offer_techniques": offered})
    for handle in table.entities("button"):
        table.tap(*handle.position)
    table.wait(0.3)
    for button in table.entities("button"):
        radius = 18 * button.scale[0]
        assert all(radius <= button.position[n] <= size[n] - radius for n in (0, 1))
        assert button.players_only


@pytest.mark.parametrize("scene", Sandbox.scenes)
def test_a_scene_says_what_to_do_to_both_sides_or_upright_at_a_laptop(scene):
    for laptop, angles in ((False, [0, 3.14]), (True, [0])):
        table = Table("sandbox", scene=scene, rules=LIGHT, laptop=laptop)
        (goal,) = (label for label in table.entities("label") if label.players_only)
        assert [angle for text, *_, angle in texts(table) if text == goal.text] == angles


def test_keys_do_the_same():
    table = Table("sandbox")
    for key in ("3", "v", "n"):
        table.keys = [key]
        table.step(3)
    assert table.app.status().items() >= {"technique": "joints", "scene": "gather"}.items()
    assert table.world.feedback


def test_an_abandoned_table_tidies_itself_once():
    table = Table("sandbox", rules={"tidy_seconds": 1})
    first = table.world
    table.wait(1.5)
    assert table.world is first
    table.tap(170, 120)
    table.wait(1.2)
    assert table.world is not first


def test_gathering_every_sweet_is_celebrated():
    table = Table("sandbox", scene="gather")
    sweets = [e for e in table.world.entities if e.kind in ("box", "disc", "polygon")]
    assert len(sweets) == 200
    for number, sweet in enumerate(sweets):
        sweet.position = table.world.size / 2 + ((number % 14 - 6.5) * 12, (number // 14 - 7) * 12)
    table.wait(1)
    assert table.app.status()["gathered"] == 200
    assert any(event.effect == "fireworks" for event in table.events)
    table.wait(2)
    assert table.app.status()["gathered"] < 100


def test_sand_is_poured_over_some_ticks_on_a_running_table():
    table = Table("launcher")
    table.command("app", "sandbox:sand")
    table.step(2)
    assert 0 < len(table.entities("grain")) < 100
    table.wait(0.7)
    assert len(table.entities("grain")) == 1200


def test_sand_is_cleared_over_some_ticks_before_the_next_scene_appears():
    table = Table("sandbox", scene="sand", rules={"grains": 800})
    table.keys = ["n"]
    table.step()
    assert table.entities("grain") and not table.entities("cloth")
    table.step(4)
    assert table.entities("cloth") and not table.entities("grain")
