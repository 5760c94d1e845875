import pytest

from apps.sketch.sketching import (
    Person,
    arc,
    bounds,
    drawings,
    gap,
    ink_of,
    is_in_reach,
    line,
    same_ink,
    settle,
)
from shieldwall_server.testing import Table


@pytest.fixture
def person(table):
    return Person(table, "test", "palette-1")


def test_a_ball_above_a_ramp_rolls_down_it_and_undo_puts_it_back(table, person):
    ramp = person.draw(line(500, 340, 150, 270))
    ball = person.draw(arc(200, 255, 15, 90, 440))  # not quite closed
    before = ink_of(table)
    person.click("tilt")
    table.wait(1)
    assert 280 < ball.position.x < 480 and 0 < gap(ball, ramp) < 3
    assert ball.pose and table.app.status()["tilt"]
    settle(table)
    assert bounds(ramp) == pytest.approx([150, 270, 500, 340], abs=0.01)
    assert bounds(ball)[1] > 400 and is_in_reach(table)
    person.click("undo")
    settle(table)
    assert same_ink(ink_of(table), before) and not table.app.status()["tilt"]


def test_a_ball_rolls_on_while_someone_draws_where_it_began(table, person):
    person.draw(line(800, 400, 150, 270))
    ball = person.draw(arc(200, 255, 15))
    person.click("tilt")
    table.wait(1)
    start = ball.position.x
    table.step(6)
    middle = ball.position.x
    table.tap(200, 255)
    table.step(4)
    assert ball.position.x - middle > 0.8 * (middle - start) > 15  # it loses one tick


def test_a_ball_falls_when_it_is_drawn_and_again_when_its_shelf_is_erased(table, ann):
    ann.draw([(300, 250), (300, 300), (400, 300), (500, 300), (500, 250)])
    ann.click("tilt")
    assert "ball above a ramp" in table.app.status()["notice"]
    ball = ann.draw(arc(400, 100, 20))
    settle(table)
    assert bounds(ball)[3] == pytest.approx(295, abs=4)
    ann.erase(line(320, 304, 480, 304))
    settle(table)
    assert bounds(ball)[3] > 440 and is_in_reach(table)


@pytest.mark.parametrize(("laptop", "falls"), [(False, -1), (True, 1)])
def test_the_page_tilts_towards_whoever_asks_and_on_a_screen_downwards(laptop, falls):
    table = Table("sketch", laptop=laptop)
    person = Person(table, "test", "palette-2")
    ball = person.draw(arc(150, 249, 20))
    person.click("tilt")
    table.wait(0.4)
    assert (ball.position.y - 249) * falls > 100


def test_a_falling_ball_stops_where_it_is_when_the_page_is_levelled(table, person):
    ball = person.draw(arc(150, 260, 20))
    person.click("tilt")
    table.wait(0.25)
    person.click("tilt")
    at = ball.position
    table.wait(0.5)
    assert 290 < at.y < 400 and ball.position.get_distance(at) < 1


def test_the_ghost_draws_ramps_and_a_ball_that_rolls_down_them():
    table = Table("sketch", server={"attract": True, "demo_returns_seconds": 0.1})
    for _ in range(100):
        table.wait(0.1)
        if table.app.status()["tilt"]:
            break
    ball = drawings(table)[2]
    table.wait(2.3)
    assert table.world.demo and ball.position.x > 550
