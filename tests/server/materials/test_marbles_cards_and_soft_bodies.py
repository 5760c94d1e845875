import numpy as np
import pytest

from shieldwall_server._internals import internals
from shieldwall_server.api import Card, Marble, SoftBody
from support.pieces import RULER, UPRIGHT, together

RED = (255, 0, 0)
CUP = [
    (-30, -55),
    (20, -50),
    (42, 0),
    (20, 50),
    (-30, 55),
    (-30, 40),
    (8, 35),
    (22, 0),
    (8, -35),
    (-30, -40),
]


def marble(table, at, velocity=(0, 0)):
    ball = table.world.add(Marble(at, 18, RED))
    ball.body.velocity = velocity
    return ball


def test_a_thrown_marble_rolls_far_and_its_spots_roll_with_it(table):
    ball = marble(table, (100, 250))
    finger = table.press(100, 250)
    table.step(2)
    finger.move(160, 250, 0.15)
    finger.lift()
    table.wait(0.2)
    spot = max(internals(ball)._spots, key=lambda spot: spot.scale[0])
    before = spot.position - ball.position
    table.step()
    assert (spot.position - ball.position - before).x > 2  # its top outruns its centre
    table.wait(3)
    assert ball.position.x > 400


def test_a_palm_stops_a_marble_dead(table):
    ball = marble(table, (200, 250), (600, 0))
    table.wait(0.3)
    table.put_hand(ball.position.x + 10, 250, fingertips=False)
    table.wait(0.1)
    assert ball.body.velocity.length < 20


def test_a_cupped_hand_catches_a_marble_and_carries_it(table):
    ball = marble(table, (200, 250), (900, 0))
    cup = table.put(CUP, 500, 250)
    table.wait(0.7)
    assert ball.body.velocity.length < 90
    assert ball.position.get_distance((500, 250)) < 45
    cup.move(300, 250, 1)
    assert 200 < ball.position.x < 310


def card(table, x, y=250):
    return table.world.add(Card(None, (x, y), (64, 90)))


def test_the_top_card_takes_the_touch(table):
    lower, upper = card(table, 300), card(table, 320)
    finger = table.press(310, 250)
    table.step(2)
    finger.move(510, 250)
    table.wait(0.2)
    assert lower.position == (300, 250)
    assert upper.position.x == pytest.approx(520, abs=4)


def test_a_palm_takes_only_the_card_that_it_touches(table):
    lower, upper = card(table, 300), card(table, 300)
    hand = table.put_hand(300, 250, fingertips=False)
    table.step(3)
    assert upper.gripped
    assert not lower.gripped
    hand.move(500, 250)
    assert upper.position.x > 470


@pytest.mark.parametrize(("pressed_at", "goes_under"), [(None, False), (500, False), (526, True)])
@pytest.mark.parametrize("newer", [True, False])
def test_a_card_slides_under_only_one_that_is_pressed_at_its_edge(
    table, pressed_at, goes_under, newer
):
    sliding, lying = (
        (card(table, x) for x in (300, 500))
        if not newer
        else [card(table, x) for x in (500, 300)][::-1]
    )
    if pressed_at:
        table.press(pressed_at, 250)
    finger = table.press(290, 250)
    table.step(3)
    finger.move(450, 250, 0.5)
    table.wait(0.1)
    assert lying.tipped == goes_under
    assert (sliding.layer < lying.layer) == goes_under
    assert lying.position.get_distance((500, 250)) < 2


def extent(soft):
    return np.ptp(soft.outline, axis=0)


def test_a_soft_body_squashes_between_fingers_and_recovers(table):
    soft = table.world.add(SoftBody((400, 250), 45, RED))
    whole = extent(soft)
    left, right = table.press(320, 250), table.press(480, 250)
    together(table, 0.5, (left, 364, 250), (right, 436, 250))
    table.wait(0.2)
    assert np.hypot(*(soft.outline - soft.position).T).min() < 32
    assert extent(soft)[1] > whole[1] * 1.03
    left.lift()
    right.lift()
    table.wait(2)
    assert extent(soft) == pytest.approx(whole, rel=0.04)


def test_a_soft_body_recovers_from_being_run_over_and_thrown_about(table):
    soft = table.world.add(SoftBody((700, 250), 45, RED))
    ruler = table.put(RULER, 500, 250, UPRIGHT)
    ruler.move(880, 250, 0.3)
    table.wait(0.3)
    ruler.lift()
    table.wait(0.5)
    finger = table.press(*soft.position)
    table.step(2)
    for x, y in [(100, 100), (800, 490), (5, 250), (400, 250)]:
        finger.move(x, y, 0.15)
    table.wait(0.2)
    finger.lift()
    table.wait(3)
    assert np.hypot(*(soft.outline - soft.position).T) == pytest.approx(45, rel=0.12)


def test_removing_a_material_takes_all_its_parts(table):
    before = table.world.entities
    for material in (
        marble(table, (99, 99)),
        card(table, 300),
        table.world.add(SoftBody((400, 250), 45, RED)),
    ):
        table.step()
        table.world.remove(material)
    table.step()
    assert table.world.entities == before
    assert not table.world.space.constraints
