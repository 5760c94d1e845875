import math
import random
import re

import pytest
import shapely

from shieldwall_server.api import App, Circle, Entity, Label, Look, PhotoCard, arc, box, ring
from shieldwall_server.testing import Table
from support.drawn import drawn, texts
from support.paths import DOCS

DOT = Look(Circle(5))


class Empty(App):
    pass


@pytest.mark.parametrize(
    ("side", "expected"),
    [
        ("bottom", [("Hi", 100, 400, 0)]),
        ("top", [("Hi", 100, 400, 3.14)]),
        ("both", [("Hi", 100, 400, 0), ("Hi", 785, 98, 3.14)]),
    ],
)
def test_a_label_faces_its_side_at_a_table_and_is_upright_at_a_laptop(side, expected):
    table = Table(Empty, laptop=True)
    label = table.world.add(Label("", (100, 400), side=side))
    label.text = "Hi"
    table.step()
    assert table.world.at_laptop
    assert texts(table) == [("Hi", 100, 400, 0)]
    table._device = "camera"
    table.step()
    assert texts(table) == expected
    table.world.remove(label)
    assert texts(table) == []


def test_the_twin_of_a_child_label_is_turned_around_the_parent():
    table = Table(Empty)
    table.world.add(Label("Hi", (0, 30), side="both"), table.world.add(Entity(None, (200, 100))))
    table.step()
    assert texts(table) == [("Hi", 200, 130, 0), ("Hi", 200, 70, 3.14)]


def card_on(table, at=(400, 250)):
    return table.world.add(PhotoCard(DOT, at, (200, 100)))


def test_two_fingers_turn_and_zoom_a_card_around_themselves():
    table = Table(Empty)
    card = card_on(table)
    table.press(350, 250), table.press(450, 250).move(350, 450)
    assert (*card.position, card.angle, *card.scale) == pytest.approx(
        (350, 350, math.pi / 2, 2, 2), abs=0.1
    )


def test_a_card_keeps_within_its_zoom_and_on_the_table_whatever_fingers_do():
    table, chance = Table(Empty), random.Random(1)
    card = card_on(table)
    for _ in range(25):
        fingers = [table.press(*card.position + (x, 0)) for x in chance.choices((0, 1, 30), k=3)]
        for finger in fingers:
            finger.glide(chance.uniform(0, 885), chance.uniform(0, 498), 0.05)
        table.step(2)
        for finger in fingers:
            finger.lift()
        table.step(3)
        assert 0.5 <= card.scale[0] <= 3
        assert 0 <= card.position.x <= 885 and 0 <= card.position.y <= 498
        assert card.touches == []


def test_a_thrown_card_glides_to_a_stop_and_one_that_is_put_down_stays():
    table = Table(Empty)
    thrown, placed = card_on(table, (200, 100)), card_on(table, (200, 400))
    for card, pause in (thrown, 0), (placed, 0.3):
        finger = table.press(*card.position)
        finger.move(300, finger.y, 0.2)
        table.wait(pause)
        finger.lift()
    table.wait(1)
    assert 320 < thrown.position.x < 400
    assert placed.position.x == pytest.approx(300, abs=0.1)


def test_the_card_that_was_touched_last_is_on_top_with_its_caption():
    table = Table(Empty)
    cards = card_on(table, (300, 250)), card_on(table, (450, 250))
    caption = table.world.add(Label("Hi", (0, 0)), cards[0])
    for number in range(101):
        table.tap(*cards[number % 2].position)
        assert cards[number % 2].layer > cards[1 - number % 2].layer
    assert drawn(table)[caption.id].layer == cards[0].layer == 99
    table.press(375, 250)
    assert [len(card.touches) for card in cards] == [1, 0]


@pytest.mark.parametrize("radius", [0, 8, 20, 500])
def test_a_box_has_its_size_and_the_area_that_its_corners_leave(radius):
    shape = shapely.Polygon(box(100, 40, (10, 5), radius))
    assert shape.is_valid
    assert shape.bounds == pytest.approx((-40, -15, 60, 25))
    assert shape.area == pytest.approx(4000 - (4 - math.pi) * min(radius, 20) ** 2, rel=0.01)


def test_arcs_and_rings_run_clockwise():
    assert arc(10, 0, math.pi / 2, (1, 1))[-1] == pytest.approx((1, 11))
    first, *_, last = ring(10, 0.25).points
    assert (*first, *last) == pytest.approx((0, -10, 10, 0))


def test_the_example_in_the_manual_counts(tmp_path):
    (source,) = re.findall(r"```python\n(.*?)```", (DOCS / "widgets.md").read_text(), re.DOTALL)
    (tmp_path / "counter.py").write_text(source)
    table = Table(str(tmp_path / "counter.py"))
    table.tap(*table.entities("button")[0].position)
    table.keys = ["space"]
    table.wait(1.1)
    assert table.app.label.text == "2"
