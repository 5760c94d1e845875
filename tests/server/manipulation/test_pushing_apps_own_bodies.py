"""Hands push any body that opts in, whatever its shapes, its unit of mass and the gravity."""

import pymunk
import pytest

from shieldwall_server.api import App, Entity
from shieldwall_server.testing import Table
from support.paths import DOCS

RULER = [(-11, -110), (11, -110), (11, 110), (-11, 110)]


class Empty(App):
    pass


def add(table, at, mass, make_shapes, **attributes):
    entity, body = Entity(None, at), pymunk.Body()
    shapes = make_shapes(body)
    for shape in shapes:
        shape.mass, shape.friction = mass / len(shapes), 0.7
    entity.attach(body, *shapes)
    for name, value in {"pushable": True, **attributes}.items():
        setattr(entity, name, value)
    return table.world.add(entity)


def stroke(body):
    return [pymunk.Segment(body, (0, y), (0, y + 20), 1.5) for y in range(-40, 40, 20)]


def brick(body):
    return [pymunk.Poly.create_box(body, (75, 15))]


@pytest.mark.parametrize("mass", [0.001, 1, 5000])
@pytest.mark.parametrize("seconds", [1, 0.15])
def test_a_ruler_sweeps_a_thin_stroke_ahead_of_it(mass, seconds):
    table = Table(Empty)
    line = add(table, (250, 250), mass, stroke, table_friction=0.4)
    table.put(RULER, 150, 250).move(450, 250, seconds)
    table.wait(0.1)
    assert line.position.x > 460


def test_what_has_not_opted_in_is_left_alone_until_it_does():
    table = Table(Empty)
    add(table, (700, 100), 1, brick)
    line = add(table, (250, 250), 1, stroke, pushable=False)
    ruler = table.put(RULER, 150, 250)
    ruler.move(350, 250)
    assert line.position == (250, 250)
    line.pushable = True
    ruler.move(200, 250)
    assert line.position.x < 190


def test_an_app_that_opts_nothing_in_has_no_hands_in_its_space():
    table = Table(Empty)
    table.put_hand(300, 250)
    assert not table.world.space.bodies


def test_a_hand_that_lands_on_a_piece_does_not_throw_it_out():
    table = Table(Empty)
    piece = add(table, (300, 250), 1, brick)
    table.put_hand(300, 250)
    table.wait(0.5)
    assert piece.position.get_distance((300, 250)) < 0.01


def test_a_ruler_holds_a_brick_up_against_gravity_and_drops_it_when_hollow():
    table = Table(Empty)
    table.world.space.gravity = 0, 9810
    table.put([(y, x) for x, y in RULER], 300, 300)
    piece = add(table, (300, 250), 0.05, brick)
    table.wait(1)
    assert piece.position.y == pytest.approx(280, abs=2.5)
    table.world.shields[0].solid = False
    table.wait(0.3)
    assert piece.position.y > 400


def test_a_ruler_does_not_crush_a_brick_through_the_floor():
    table = Table(Empty)
    table.world.space.gravity = 0, 9810
    table.world.add_walls(0, 1)
    piece = add(table, (300, 490), 1, brick)
    ruler = table.put([(y, x) for x, y in RULER], 300, 400)
    ruler.glide(300, 520, 1)
    for _ in range(90):
        table.step()
        assert piece.position.get_distance((300, 490.5)) < 4


def test_the_manuals_example_runs(tmp_path):
    manual = (DOCS / "hands.md").read_text()
    (tmp_path / "toys.py").write_text(manual.split("```python\n")[1].split("```")[0])
    table = Table(str(tmp_path / "toys.py"))
    table.press(300, 250).move(560, 250, 0.5)
    assert table.entities("box")[0].position.x == pytest.approx(560, abs=5)
    assert table.entities("ball")[0].position.x > 610
